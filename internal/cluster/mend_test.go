package cluster

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/kafkatest"
)

func TestAKeptClusterIsMendedBeforeTheNextRun(t *testing.T) {
	t.Parallel()
	var keeper Keeper
	defer keeper.Close()
	order := Order{Spec: Spec{Kind: Embedded, Brokers: 3, MaxDisk: 1e8, Drilled: true, Relayed: true}, Notify: t.Logf}
	held, err := keeper.Ensure(t.Context(), order)
	kafkatest.Must(t, err)

	_, err = kadm.NewClient(kafkatest.Client(t, held.Addresses[0])).CreateTopic(t.Context(), 3, 3, nil, "t")
	kafkatest.Must(t, err)
	for _, request := range []Request{{StopBroker, 0, 0}, {PauseBroker, 1, 0}, {SlowLink, 2, 1}} {
		kafkatest.Must(t, held.Do(t.Context(), request))
	}

	again, err := keeper.Ensure(t.Context(), order)
	kafkatest.Must(t, err)
	if again != held {
		t.Fatal("got a new cluster, want the same one")
	}

	for _, address := range held.Addresses {
		metadata, err := kadm.NewClient(kafkatest.Client(t, address)).Metadata(t.Context(), "t")
		kafkatest.Must(t, err)

		var leaders []int32
		for _, p := range metadata.Topics["t"].Partitions {
			leaders = append(leaders, p.Leader)
			if len(p.ISR) != 3 {
				t.Errorf("partition %d: got the ISR %v, want all three brokers", p.Partition, p.ISR)
			}
		}
		if slices.Sort(leaders); !slices.Equal(leaders, []int32{0, 1, 2}) {
			t.Errorf("got the leaders %v, want each broker once", leaders)
		}
	}
}

func TestARestartedBrokerIsWarmedOnceARunNeedsIt(t *testing.T) {
	var d damage
	d.note(Request{Operation: PauseBroker, Broker: 1}, true)
	afterPause := d.takeRestarted(nil)
	d.note(Request{Operation: StartBroker, Broker: 2}, true)

	got := []bool{afterPause, d.takeRestarted([]int32{2}), d.takeRestarted([]int32{3}), d.takeRestarted(nil)}
	if want := []bool{false, false, true, false}; !slices.Equal(got, want) {
		t.Errorf("after a pause, while idle, when needed, and again: got %v, want %v", got, want)
	}
}
