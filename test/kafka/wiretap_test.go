//go:build kafka

package kafka

import (
	"encoding/binary"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafkatest"
)

// wiretap relays a producer's connections to the shared brokers, and notes each Produce request. It judges any
// client alike, whatever the client says of itself.
type wiretap struct {
	address string
	ports   map[int32]int32 // from a broker's port to its relay's

	mu       sync.Mutex
	requests []tappedRequest
}

type tappedRequest struct {
	bytes, batches, records int64
}

func newWiretap(t *testing.T) *wiretap {
	w := &wiretap{ports: map[int32]int32{}}

	relays := map[string]net.Listener{}
	for broker := range strings.SplitSeq(shared, ",") {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		kafkatest.Must(t, err)
		t.Cleanup(func() { listener.Close() })

		relays[broker] = listener
		w.address = listener.Addr().String()
		w.ports[portOf(t, broker)] = portOf(t, w.address)
	}

	for broker, listener := range relays {
		go func() {
			for {
				client, err := listener.Accept()
				if err != nil {
					return
				}
				go w.relay(t, client, broker)
			}
		}()
	}
	return w
}

func portOf(t *testing.T, address string) int32 {
	_, text, err := net.SplitHostPort(address)
	kafkatest.Must(t, err)

	port, err := strconv.ParseInt(text, 10, 32)
	kafkatest.Must(t, err)
	return int32(port)
}

// relay serves one connection until either side hangs up.
func (w *wiretap) relay(t *testing.T, client net.Conn, address string) {
	defer client.Close()
	broker, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		return
	}

	var metadataVersions sync.Map // by correlation id
	go func() {
		defer broker.Close()
		copyFrames(broker, client, func(frame []byte) []byte {
			header := kbin.Reader{Src: frame}
			key, version, id := kmsg.Key(header.Int16()), header.Int16(), header.Int32()
			header.NullableString()

			if key == kmsg.Metadata {
				metadataVersions.Store(id, version)
			}
			if key == kmsg.Produce {
				w.note(t, version, header, len(frame))
			}
			return frame
		})
	}()

	copyFrames(client, broker, func(frame []byte) []byte {
		asked, _ := metadataVersions.LoadAndDelete(int32(binary.BigEndian.Uint32(frame)))
		if version, isMetadata := asked.(int16); isMetadata {
			return w.redirect(t, version, frame)
		}
		return frame
	})
}

func copyFrames(to io.Writer, from io.Reader, edit func(frame []byte) []byte) {
	for {
		var length uint32
		if binary.Read(from, binary.BigEndian, &length) != nil {
			return
		}

		frame := make([]byte, length)
		if _, err := io.ReadFull(from, frame); err != nil {
			return
		}

		frame = edit(frame)
		if _, err := to.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)); err != nil {
			return
		}
	}
}

// note takes a request whose header has been read as far as the client id.
func (w *wiretap) note(t *testing.T, version int16, rest kbin.Reader, bytes int) {
	request := kmsg.ProduceRequest{Version: version}
	if request.IsFlexible() {
		kmsg.SkipTags(&rest)
	}
	if err := request.ReadFrom(rest.Src); err != nil {
		t.Errorf("cannot read a Produce request: %v", err)
	}

	tapped := tappedRequest{bytes: int64(bytes)}
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			for batch := range recordbatch.All(partition.Records) {
				tapped.batches++
				tapped.records += batch.Count()
			}
		}
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests = append(w.requests, tapped)
}

// redirect makes a Metadata response name the relays in place of the brokers.
func (w *wiretap) redirect(t *testing.T, version int16, frame []byte) []byte {
	response := kmsg.MetadataResponse{Version: version}
	headerBytes := 4
	if response.IsFlexible() {
		headerBytes++ // Kafka sends no tags here.
	}
	if err := response.ReadFrom(frame[headerBytes:]); err != nil {
		t.Errorf("cannot read a Metadata response: %v", err)
	}

	for i := range response.Brokers {
		broker := &response.Brokers[i]
		broker.Host, broker.Port = "127.0.0.1", w.ports[broker.Port]
	}
	return response.AppendTo(frame[:headerBytes:headerBytes])
}

// brokerLoad is what a producer asked of the brokers, for each record.
type brokerLoad struct{ requests, batches, bytes float64 }

// steadyLoad leaves out the first half of the records, while a JVM is still starting, and the last flush.
func (w *wiretap) steadyLoad(records int64) brokerLoad {
	w.mu.Lock()
	defer w.mu.Unlock()

	var load brokerLoad
	var passed, counted int64
	for _, request := range w.requests {
		passed += request.records
		if passed < records/2 || passed > records*19/20 {
			continue
		}

		counted += request.records
		load.requests++
		load.batches += float64(request.batches)
		load.bytes += float64(request.bytes)
	}

	n := float64(counted)
	return brokerLoad{requests: load.requests / n, batches: load.batches / n, bytes: load.bytes / n}
}
