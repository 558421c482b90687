package client_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
)

func TestEveryCodecAndLevelRoundTripsBatchAfterBatch(t *testing.T) {
	for _, codec := range client.Codecs[1:] {
		for _, level := range []int{1, 9} {
			compressor := (&client.Producer{Codec: codec, GzipLevel: level, LZ4Level: level, ZstdLevel: level}).Compressor()
			for _, repeats := range []int{100, 30_000, 100} {
				plain := []byte(strings.Repeat("a record ", repeats))
				compressed, kind := compressor.Compress(new(bytes.Buffer), plain)
				back, err := kgo.DefaultDecompressor().Decompress(compressed, kind)
				if err != nil || !bytes.Equal(back, plain) || len(compressed) > len(plain)/2 || client.Codecs[kind] != codec {
					t.Errorf("%s at level %d: %d bytes became %d, with %v", codec, level, len(plain), len(compressed), err)
				}
				// Kafka's own frame header: independent blocks, no checksum, 64 KiB.
				if codec == client.LZ4 && !bytes.Equal(compressed[4:6], []byte{0x60, 0x40}) {
					t.Errorf("the lz4 frame starts with %x", compressed[:7])
				}
			}
		}
	}
}
