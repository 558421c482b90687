package client

import (
	"bytes"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Compressor returns the codec at the level nearest to Java's, or nil for no compression.
func (p *Producer) Compressor() kgo.Compressor {
	var codec kgo.CompressionCodec
	switch p.Codec {
	case Gzip:
		codec = kgo.GzipCompression().WithLevel(p.GzipLevel)
	case Snappy:
		codec = kgo.SnappyCompression()
	case LZ4:
		// Java's default, 9, is its fast compressor; any other number picks the high-compression one.
		if codec = kgo.Lz4Compression(); p.LZ4Level != 9 {
			codec = codec.WithLevel(int(lz4.Level1) << (min(p.LZ4Level, 9) - 1))
		}
	case Zstd:
		// franz-go's zstd leaves a batch with no repeats, such as random letters, as it is. Java's shrinks that to 0.6.
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(p.ZstdLevel)),
			zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false)) // the options are valid
		return zstdCompressor{encoder}
	default:
		return nil
	}
	compressor, _ := kgo.DefaultCompressor(codec) // fails only for an unknown codec
	return compressor
}

type zstdCompressor struct{ *zstd.Encoder }

func (z zstdCompressor) Compress(dst *bytes.Buffer, src []byte, _ ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	dst.Grow(z.MaxEncodedSize(len(src)))
	return z.EncodeAll(src, dst.AvailableBuffer()), kgo.CodecZstd
}
