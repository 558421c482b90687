package topics_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/kafkatest"
)

func TestOnlyWhatIsProvenAbandonedIsALeftover(t *testing.T) {
	// Before Kafka 2.6, ListGroups gives no state.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.ListGroups.Int16(), 3)
	fake := kafkatest.NewFake(t, kfake.MaxVersions(versions))
	cl := kafkatest.Client(t, fake.Address)

	topicWrittenAgo := func(age time.Duration) string {
		name := topics.Name("", false)
		kafkatest.Must(t, fake.CreateTopic(name, 1, nil))
		kafkatest.Must(t, cl.ProduceSync(t.Context(), &kgo.Record{Topic: name, Timestamp: time.Now().Add(-age)}).FirstErr())
		return name
	}

	crashed := topicWrittenAgo(0)
	topics.TakeLease(t.Context(), cl, crashed, []string{crashed}).Release()

	var read kadm.Offsets
	read.AddOffset(crashed, 0, 1, -1)
	kafkatest.Must(t, kadm.NewClient(cl).CommitAllOffsets(t.Context(), crashed, read))

	old := topicWrittenAgo(2 * time.Hour)
	unleased := topicWrittenAgo(time.Minute)

	empty := topics.Name("", false)
	kafkatest.Must(t, fake.CreateTopic(empty, 1, nil))

	found, err := topics.FindLeftovers(t.Context(), cl, 0)
	kafkatest.Must(t, err)

	for what, c := range map[string]struct{ got, want []string }{
		"topics":   {found.Topics, slices.Sorted(slices.Values([]string{crashed, old}))},
		"groups":   {found.Groups, []string{crashed}},
		"doubtful": {slices.Sorted(maps.Keys(found.Doubtful)), slices.Sorted(slices.Values([]string{unleased, empty}))},
		"in use":   {found.InUse, nil},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: got %q, want %q", what, c.got, c.want)
		}
	}
}
