package client_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/kafkatest"
)

// linked is a link to a broker that wants a login, and that holds one record.
type linked struct {
	*kafkatest.Fake
	config *client.Config
	link   *client.FetchLink
	end    context.CancelFunc
	buffer client.FetchBuffer
	served []byte // by the last fetch
}

func newLinked(t *testing.T, options ...kfake.Opt) *linked {
	t.Parallel()
	l := &linked{Fake: kafkatest.NewFake(t, append(options, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "user", "secret"))...)}
	l.config = &client.Config{
		RequestTimeout: time.Minute, DialTimeout: time.Minute, MetadataMaxAge: time.Minute, IdleTimeout: time.Minute,
		Consumer: client.Consumer{FetchMinBytes: 1, FetchMaxBytes: 1 << 20},
	}
	l.config.Credentials.SASL = scram.Auth{User: "user", Pass: "secret"}.AsSha256Mechanism()
	writer := kafkatest.Client(t, l.Address, kgo.SASL(l.config.Credentials.SASL), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	kafkatest.Must(t, writer.ProduceSync(t.Context(), &kgo.Record{Topic: kafkatest.Topic, Value: []byte("one")}).FirstErr())
	writer.Close()
	life, end := context.WithCancel(t.Context())
	l.link, l.end = l.config.NewFetchLink(life), end
	return l
}

// fetch returns the offset after what the broker served.
func (l *linked) fetch(wait time.Duration) (int64, error) {
	address, _, _ := strings.Cut(l.Address, ",")
	request := l.config.FetchRequest(wait)
	topics.Partition{Topic: kafkatest.Topic, TopicID: l.TopicInfo(kafkatest.Topic).TopicID}.AddTo(request, 0, 1<<20)
	response, err := l.link.Fetch(address, request, &l.buffer)
	if err != nil {
		return 0, err
	}
	l.served = response.Topics[0].Partitions[0].RecordBatches
	_, next := recordbatch.Extent(l.served)
	return next, nil
}

func TestAFetchLinkKeepsOneLoginAndOneBuffer(t *testing.T) {
	t.Parallel()
	for name, versions := range map[string]*kversion.Versions{"newest": kversion.Stable(), "before flexible headers": kversion.V2_4_0()} {
		t.Run(name, func(t *testing.T) {
			l := newLinked(t, kfake.MaxVersions(versions))
			_, err := l.fetch(0)
			kafkatest.Must(t, err)
			l.ControlKey(kmsg.SASLHandshake.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				t.Error("it logged in again")
				return nil, nil, false
			})
			for first, i := &l.served[0], 0; i < 20; i++ {
				if next, err := l.fetch(0); err != nil || next != 1 || first != &l.served[0] {
					t.Fatalf("read to %d, with %v; same buffer: %t", next, err, first == &l.served[0])
				}
			}
		})
	}
}

func TestAFetchLinkOutlivesAHangUp(t *testing.T) {
	l := newLinked(t)
	_, err := l.fetch(0)
	kafkatest.Must(t, err)
	l.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, errors.New("hang up"), true })
	if next, err := l.fetch(0); err != nil || next != 1 {
		t.Errorf("read to %d, with %v", next, err)
	}
}

func TestAFetchLinkStopsWaiting(t *testing.T) {
	t.Parallel()
	for name, reason := range map[string]func(*linked) (wait time.Duration){
		"when its life ends":  func(l *linked) time.Duration { time.AfterFunc(10*time.Millisecond, l.end); return time.Hour },
		"for a silent broker": func(l *linked) time.Duration { l.config.RequestTimeout = 100 * time.Millisecond; return 0 },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLinked(t)
			_, err := l.fetch(0)
			kafkatest.Must(t, err)
			l.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, nil, true })
			if _, err := l.fetch(reason(l)); err == nil {
				t.Error("a fetch that was never answered succeeded")
			}
		})
	}
}
