package client

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Compressors lets the producers of several workloads use the same encoders, each of which takes a megabyte or more.
type Compressors map[compression]kgo.Compressor

type compression struct {
	codec                          Codec
	gzipLevel, lz4Level, zstdLevel int
}

// Share gives a producer the compressor of the first that had its codec and levels.
func (all Compressors) Share(p *Producer) {
	key := compression{p.Codec, p.GzipLevel, p.LZ4Level, p.ZstdLevel}
	if all[key] == nil {
		all[key] = p.Compressor()
	}
	p.sharedCompressor = all[key]
}

// Compressor returns the codec at the level nearest to Java's, or nil for no compression.
func (p *Producer) Compressor() kgo.Compressor {
	if p.sharedCompressor != nil {
		return p.sharedCompressor
	}

	var codec kgo.CompressionCodec
	switch p.Codec {
	case Gzip:
		codec = kgo.GzipCompression().WithLevel(p.GzipLevel)
	case Snappy:
		codec = kgo.SnappyCompression()
	case LZ4:
		return &compressor{codec: kgo.CodecLz4, newEncoder: p.newLZ4}
	case Zstd:
		return &compressor{codec: kgo.CodecZstd, newEncoder: p.newZstd}
	default:
		return nil
	}

	standard, _ := kgo.DefaultCompressor(codec) // This fails only for an unknown codec.
	return standard
}

// encoder compresses one batch at a time. Its result may lie in dst.
type encoder func(dst *bytes.Buffer, src []byte) []byte

// newLZ4 returns an encoder that writes Java's frames, with blocks of 64 KiB and no checksum.
// franz-go's blocks of 4 MiB cost that much memory on both sides.
func (p *Producer) newLZ4() encoder {
	// Java's default level means its fast compressor. Any other number picks the high-compression one.
	const javaDefault = 9
	level := lz4.Fast
	if p.LZ4Level != javaDefault {
		level = lz4.Level1 << (min(p.LZ4Level, 9) - 1)
	}

	// Apply cannot fail, because the options are valid.
	writer := lz4.NewWriter(nil)
	_ = writer.Apply(
		lz4.BlockSizeOption(lz4.Block64Kb),
		lz4.ChecksumOption(false),
		lz4.CompressionLevelOption(level),
	)

	return func(dst *bytes.Buffer, src []byte) []byte {
		writer.Reset(dst)
		_, _ = writer.Write(src) // A write to a bytes.Buffer cannot fail.
		writer.Close()
		return dst.Bytes()
	}
}

// newZstd returns an encoder that shrinks a batch with no repeats, such as random letters, to 0.6 of its
// size, as Java does. franz-go would leave such a batch as it is.
func (p *Producer) newZstd() encoder {
	// NewWriter cannot fail, because the options are valid.
	writer, _ := zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(p.ZstdLevel)),
		zstd.WithAllLitEntropyCompression(true),
		zstd.WithWindowSize(1<<20),
		zstd.WithEncoderCRC(false),
		zstd.WithEncoderConcurrency(1),
		zstd.WithLowerEncoderMem(true),
	)

	return func(dst *bytes.Buffer, src []byte) []byte {
		dst.Grow(writer.MaxEncodedSize(len(src)))
		return writer.EncodeAll(src, dst.AvailableBuffer())
	}
}

// compressor keeps as many encoders as were ever busy at once. A sync.Pool would drop them in garbage
// collections, and their megabytes would have to be allocated again.
type compressor struct {
	codec      kgo.CompressionCodecType
	newEncoder func() encoder

	mu   sync.Mutex
	idle []encoder
}

// Compress borrows an idle encoder for one batch. It is safe for concurrent use.
func (c *compressor) Compress(
	dst *bytes.Buffer, src []byte, _ ...kgo.CompressFlag,
) ([]byte, kgo.CompressionCodecType) {
	c.mu.Lock()
	if len(c.idle) == 0 {
		c.idle = append(c.idle, c.newEncoder())
	}
	encode := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	c.mu.Unlock()

	compressed := encode(dst, src)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, encode)

	return compressed, c.codec
}
