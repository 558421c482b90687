package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/run/disruption"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

// rollRest is the time between a broker's return to the ISR and the next one's turn. It lets the load show a recovery.
const rollRest = 4 * time.Second

// operations holds what each action does to a broker, and what undoes it.
var operations = map[fault.Action]struct{ do, undo cluster.Operation }{
	fault.Stop:    {cluster.StopBroker, cluster.StartBroker},
	fault.Kill:    {cluster.KillBroker, cluster.StartBroker},
	fault.Restart: {cluster.StopBroker, cluster.StartBroker},
	fault.Pause:   {cluster.PauseBroker, cluster.ResumeBroker},
	fault.Slow:    {cluster.SlowLink, cluster.RestoreLink},
}

// strike carries out a fault on one broker or one zone, and undoes it if it is told to.
func (d *drill) strike(ctx context.Context, f fault.Fault, undo bool) error {
	brokers := d.run.Cluster.Spec.BrokersOf(f.Target)
	step := d.run.timeline.begin(f.Deed(), brokers)

	d.announce(step.At, brokers, func(broker int32) string { return onBroker(f, broker).Deed() })
	if err := d.do(ctx, f, brokers); err != nil {
		return err
	}
	if f.Action != fault.Pause { // A look at a paused broker would outlast a short pause.
		d.run.watcher.lookNow(ctx)
	}

	if !undo || !wait.For(ctx, time.Until(step.At.Add(f.For))) {
		return ctx.Err()
	}

	step.Undoing = time.Now()
	d.announce(step.Undoing, brokers, func(broker int32) string { return fmt.Sprintf("%s broker %d", operations[f.Action].undo, broker) })
	err := d.atOnce(ctx, cluster.Request{Operation: operations[f.Action].undo}, brokers)
	step.Ended = time.Now()
	return err
}

func onBroker(f fault.Fault, broker int32) fault.Fault {
	f.Target = fault.Target{Kind: fault.Broker, Number: int(broker)}
	return f
}

func (d *drill) announce(at time.Time, brokers []int32, text func(broker int32) string) {
	for _, broker := range brokers {
		d.run.timeline.note(disruption.Event{At: at, Kind: disruption.Fault, Broker: broker, Text: text(broker)})
	}
}

func (d *drill) do(ctx context.Context, f fault.Fault, brokers []int32) error {
	request := cluster.Request{Operation: operations[f.Action].do}
	if f.Action == fault.Slow {
		request.BytesPerSec = cmp.Or(f.BytesPerSec, d.run.Cluster.Spec.Link.BytesPerSec/10, units.MB)
	}
	return d.atOnce(ctx, request, brokers)
}

func (d *drill) atOnce(ctx context.Context, request cluster.Request, brokers []int32) error {
	var requests errgroup.Group
	for _, broker := range brokers {
		own := request
		own.Broker = broker
		requests.Go(func() error { return d.run.own.Do(ctx, own) })
	}
	return requests.Wait()
}

// release resumes the brokers that are paused, and restores the links that are slow. A broker that is down stays down:
// starting it takes long, and its keeper does so if another run needs it.
func (d *drill) release(ctx context.Context) {
	own := d.run.own
	if own == nil {
		return
	}

	for _, request := range own.Lingering() {
		// What fails here is mended before the next run.
		_ = briefly(ctx, func(ctx context.Context) error { return own.Do(ctx, request) })
	}
}

// roll gives each broker its turn, and waits between turns until every replica is in sync.
func (d *drill) roll(ctx context.Context, f fault.Fault) error {
	ids := d.run.Cluster.Spec.IDs()
	for turn, broker := range ids {
		err := ctx.Err()
		if turn > 0 {
			err = d.awaitTurn(ctx, ids[turn-1])
		}
		if err == nil {
			err = d.strike(ctx, onBroker(f, broker), true)
		}

		if err != nil && ctx.Err() != nil {
			return fmt.Errorf("the run ended when %d of %s had had their turn, so it needs a longer --duration",
				turn, units.Plural(len(ids), "broker"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *drill) awaitTurn(ctx context.Context, previous int32) error {
	err := d.awaitCluster(ctx, d.run.workloads[0], func(answer *kmsg.MetadataResponse) bool {
		return lists(answer, previous) && !anyPartition(answer, func(p kmsg.MetadataResponseTopicPartition) bool {
			return slices.ContainsFunc(p.Replicas, func(id int32) bool { return lists(answer, id) && !slices.Contains(p.ISR, id) })
		})
	})
	if err != nil {
		return err
	}

	wait.For(ctx, rollRest)
	return ctx.Err()
}

// awaitCluster returns when the metadata of all topics, Kafka's own included, meets a condition.
func (d *drill) awaitCluster(ctx context.Context, w *workload, met func(*kmsg.MetadataResponse) bool) error {
	cl, err := w.client.New()
	if err != nil {
		return err
	}
	defer cl.Close()

	everything := view{client: cl}
	for {
		answer, err := everything.look(ctx)
		if err == nil && met(answer) {
			return nil
		}
		if !wait.For(ctx, 2*tickLength) {
			return ctx.Err()
		}
	}
}

func lists(answer *kmsg.MetadataResponse, broker int32) bool {
	return slices.ContainsFunc(answer.Brokers, func(b kmsg.MetadataResponseBroker) bool { return b.NodeID == broker })
}

func anyPartition(answer *kmsg.MetadataResponse, is func(kmsg.MetadataResponseTopicPartition) bool) bool {
	return slices.ContainsFunc(answer.Topics, func(t kmsg.MetadataResponseTopic) bool { return slices.ContainsFunc(t.Partitions, is) })
}
