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
	served []byte // These are the batches of the last fetch.
}

func newLinked(t *testing.T, options ...kfake.Opt) *linked {
	t.Parallel()

	options = append(options, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "user", "secret"))
	l := &linked{Fake: kafkatest.NewFake(t, options...)}

	login := scram.Auth{User: "user", Pass: "secret"}.AsSha256Mechanism()
	l.config = &client.Config{
		RequestTimeout: time.Minute,
		DialTimeout:    time.Minute,
		MetadataMaxAge: time.Minute,
		IdleTimeout:    time.Minute,
		Consumer:       client.Consumer{FetchMinBytes: 1, FetchMaxBytes: 1 << 20},
	}
	l.config.Credentials.SASL = login

	writer := kafkatest.Client(t, l.Address, kgo.SASL(login), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	record := &kgo.Record{Topic: kafkatest.Topic, Value: []byte("one")}
	kafkatest.Must(t, writer.ProduceSync(t.Context(), record).FirstErr())
	writer.Close()

	life, end := context.WithCancel(t.Context())
	l.link = l.config.NewFetchLink(life)
	l.end = end
	return l
}

// fetch returns the offset after what the broker served.
func (l *linked) fetch(wait time.Duration) (int64, error) {
	request := l.config.FetchRequest(wait)
	partition := topics.Partition{Topic: kafkatest.Topic, TopicID: l.TopicInfo(kafkatest.Topic).TopicID}
	partition.AddTo(request, 0, 1<<20)

	address, _, _ := strings.Cut(l.Address, ",")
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

	for name, versions := range map[string]*kversion.Versions{
		"newest":                  kversion.Stable(),
		"before flexible headers": kversion.V2_4_0(),
	} {
		t.Run(name, func(t *testing.T) {
			l := newLinked(t, kfake.MaxVersions(versions))
			_, err := l.fetch(0)
			kafkatest.Must(t, err)
			first := &l.served[0]

			l.ControlKey(kmsg.SASLHandshake.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				t.Error("got a second login, want only one")
				return nil, nil, false
			})

			for i := range 20 {
				next, err := l.fetch(0)
				if err != nil {
					t.Fatalf("fetch %d: got error %v, want none", i, err)
				}
				if next != 1 {
					t.Fatalf("fetch %d: got next offset %d, want 1", i, next)
				}
				if got := &l.served[0]; got != first {
					t.Fatalf("fetch %d: got batches at %p, want them at %p again", i, got, first)
				}
			}
		})
	}
}

func TestAFetchLinkOutlivesAHangUp(t *testing.T) {
	l := newLinked(t)
	_, err := l.fetch(0)
	kafkatest.Must(t, err)

	l.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		return nil, errors.New("hang up"), true
	})

	next, err := l.fetch(0)
	if err != nil {
		t.Fatalf("got error %v, want none", err)
	}
	if next != 1 {
		t.Errorf("got next offset %d, want 1", next)
	}
}

func TestAFetchLinkStopsWaiting(t *testing.T) {
	t.Parallel()

	// Each case gives the link a reason to stop, and returns how long the fetch lets the broker wait.
	for name, arrange := range map[string]func(*linked) (wait time.Duration){
		"when its life ends": func(l *linked) time.Duration {
			time.AfterFunc(10*time.Millisecond, l.end)
			return time.Hour
		},
		"for a silent broker": func(l *linked) time.Duration {
			l.config.RequestTimeout = 100 * time.Millisecond
			return 0
		},
	} {

		t.Run(name, func(t *testing.T) {
			l := newLinked(t)
			_, err := l.fetch(0)
			kafkatest.Must(t, err)

			l.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				return nil, nil, true
			})

			wait := arrange(l)
			if _, err := l.fetch(wait); err == nil {
				t.Error("a fetch that was never answered: got no error, want one")
			}
		})
	}
}
