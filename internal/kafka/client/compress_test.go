package client_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
)

func TestEveryCodecAndLevelRoundTripsBatchAfterBatch(t *testing.T) {
	for _, codec := range client.Codecs[1:] {
		for _, level := range []int{1, 9} {
			t.Run(fmt.Sprintf("%s at level %d", codec, level), func(t *testing.T) {
				producer := client.Producer{Codec: codec, GzipLevel: level, LZ4Level: level, ZstdLevel: level}
				compressor := producer.Compressor()

				for _, repeats := range []int{100, 30_000, 100} {
					plain := []byte(strings.Repeat("a record ", repeats))
					checkRoundTrip(t, compressor, codec, plain)
				}
			})
		}
	}
}

func checkRoundTrip(t *testing.T, compressor kgo.Compressor, codec client.Codec, plain []byte) {
	t.Helper()

	compressed, kind := compressor.Compress(new(bytes.Buffer), plain)
	if got := client.Codecs[kind]; got != codec {
		t.Errorf("codec: got %s, want %s", got, codec)
	}
	if got, most := len(compressed), len(plain)/2; got > most {
		t.Errorf("compressing %d bytes: got %d, want at most %d", len(plain), got, most)
	}

	back, err := kgo.DefaultDecompressor().Decompress(compressed, kind)
	if err != nil {
		t.Errorf("decompressing to %d bytes: got error %v, want none", len(plain), err)
	}
	if !bytes.Equal(back, plain) {
		t.Errorf("round trip: got %d bytes that differ, want the original %d", len(back), len(plain))
	}

	if codec == client.LZ4 {
		// Kafka's own frame header says that blocks are independent, have no checksum, and hold 64 KiB.
		want := []byte{0x60, 0x40}
		if got := compressed[4:6]; !bytes.Equal(got, want) {
			t.Errorf("lz4 frame descriptor: got %x, want %x", got, want)
		}
	}
}

func TestProducersShareACompressorOnlyAtTheSameLevel(t *testing.T) {
	first := client.Producer{Codec: client.Zstd, ZstdLevel: 3}
	all := client.Compressors{}
	all.Share(&first)

	for _, c := range []struct {
		producer client.Producer
		want     bool
	}{
		{client.Producer{Codec: client.Zstd, ZstdLevel: 3, BatchSize: 1 << 20}, true},
		{client.Producer{Codec: client.Zstd, ZstdLevel: 19}, false},
		{client.Producer{Codec: client.LZ4, ZstdLevel: 3}, false},
	} {
		all.Share(&c.producer)

		if got := c.producer.Compressor() == first.Compressor(); got != c.want {
			t.Errorf("%s at level %d: got shared %t, want %t", c.producer.Codec, c.producer.ZstdLevel, got, c.want)
		}
	}
}
