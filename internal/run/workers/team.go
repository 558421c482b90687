// Package workers lets several kperf processes share one run. They meet on a small control topic,
// start together and hand in their results there, so Kafka itself carries the coordination.
//
// A worker is one process, and its [Team] is its link to the others. Each worker repeats its whole state on
// the topic as a heartbeat, while it goes from preparing to ready to finished.
//
// Worker 0 is the leader. It waits until the others are ready, admits those whose settings match its own, and
// announces the start. At the end it collects their results. No one waits for a worker that has been silent
// for the timeout.
//
// For a search or a sweep, the team stays together, and worker 0 orders one step after another.
package workers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

const (
	heartbeatInterval = 250 * time.Millisecond
	checkInterval     = time.Millisecond // bounds how far apart workers start, beside the network
)

// Spec is one worker's place in a run.
type Spec struct {
	Client          *client.Config
	Topic           string // the control topic
	Replication     int    // its replication factor
	Worker, Workers int
	Settings        map[string]string // workers that differ in these are not running the same load
	Timeout         time.Duration     // how long to wait for a silent worker
}

// Team is one worker's link to the others.
type Team struct {
	spec Spec
	cl   *kgo.Client
	end  context.CancelFunc
	busy sync.WaitGroup

	// hearing ends, with the cause, if the account may not read the control topic.
	hearing context.Context
	deaf    context.CancelCauseFunc

	refusedWith atomic.Int32 // the error code in the answer to the last write

	mu      sync.Mutex
	encoder encoder
	own     message
	others  []message // the latest message of each worker, by index

	admitted []string // the processes that count; nil before the start
	lost     *LostError
}

// ErrNoLeader means that worker 0, which would have cleaned up, never came.
var ErrNoLeader = errors.New("worker 0 never came")

// Join makes the control topic if it is missing, and starts this worker's heartbeat.
func Join(ctx context.Context, admin *kgo.Client, spec Spec) (*Team, error) {
	endOffset, err := prepareTopic(ctx, admin, spec)
	if err != nil {
		return nil, err
	}

	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	t := &Team{
		spec:    spec,
		end:     cancel,
		encoder: newEncoder(),
		own:     message{Worker: spec.Worker, Process: rand.Text(), Settings: digests(spec.Settings), State: preparing},
		others:  make([]message, spec.Workers),
	}

	t.hearing, t.deaf = context.WithCancelCause(context.Background())

	fromEnd := map[string]map[int32]kgo.Offset{spec.Topic: {0: kgo.NewOffset().At(endOffset)}}
	config := *spec.Client
	config.Producer.Acks = client.AcksAll
	t.cl, err = config.New(
		config.NewTap(life, t.noteRefusal).Option(),
		kgo.WithContext(life),
		kgo.DefaultProduceTopic(spec.Topic),
		kgo.ProducerLinger(0),
		kgo.DisableIdempotentWrite(), // A state that arrives twice does no harm, and one request at a time keeps the order.
		kgo.RecordDeliveryTimeout(max(spec.Timeout, time.Second)),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(32*units.MiB),
		kgo.ConsumePartitions(fromEnd),
	)
	if err != nil {
		return nil, err
	}

	t.busy.Go(func() { t.listen(life) })
	t.busy.Go(func() { t.heartbeat(life) })
	return t, nil
}

// prepareTopic makes the control topic if it is missing, and returns the end offset of its one partition.
func prepareTopic(ctx context.Context, admin *kgo.Client, spec Spec) (int64, error) {
	shape := topics.Shape{
		Partitions:  1,
		Replication: spec.Replication,
		Configs:     map[string]string{"retention.ms": "3600000"},
	}
	if err := topics.Create(ctx, admin, []string{spec.Topic}, shape); err != nil {
		return 0, err
	}

	found, err := topics.Await(ctx, admin, []string{spec.Topic})
	if err != nil {
		return 0, err
	}

	ends, err := topics.Offsets(ctx, admin, topics.NewLayout(found, 0, 1), topics.Latest)
	if err != nil {
		return 0, err
	}
	return ends[0], nil
}

// noteRefusal keeps the broker's answer to a write, because franz-go retries most errors until it can report only a timeout.
func (t *Team) noteRefusal(response kmsg.Response) {
	if produced, ok := response.(*kmsg.ProduceResponse); ok {
		for _, topic := range produced.Topics {
			for _, partition := range topic.Partitions {
				t.refusedWith.Store(int32(partition.ErrorCode))
			}
		}
	}
}

// heartbeat repeats this worker's state until ctx ends.
func (t *Team) heartbeat(ctx context.Context) {
	for {
		_ = t.announce(ctx, nil) // If this heartbeat fails, the next may get through.
		if !wait.For(ctx, heartbeatInterval) {
			return
		}
	}
}

// listen reads the control topic until ctx ends.
func (t *Team) listen(ctx context.Context) {
	for ctx.Err() == nil {
		fetches := t.cl.PollFetches(ctx)
		fetches.EachRecord(t.hear)

		if err := fetches.Err(); client.Denied(err) {
			t.deaf(refusal.In(kmsg.Fetch, err))
		}
	}
}

// hear keeps a record as its worker's latest message. It passes over one that is not from a worker of this run.
func (t *Team) hear(record *kgo.Record) {
	m, err := decode(record.Value)
	if err != nil || m.Worker < 0 || m.Worker >= t.spec.Workers {
		return
	}

	t.mu.Lock()
	defer t.mu.Unlock()

	// Once the run has started, only the processes that worker 0 admitted count.
	if t.admitted != nil && !slices.Contains(t.admitted, m.Process) {
		return
	}

	// Only worker 0 has a use for results. The map is a new one, because others may be reading the old.
	last := t.others[m.Worker]
	switch {
	case t.spec.Worker != 0:
		m.Results = nil
	case last.Process != m.Process || last.Step != m.Step:
	case m.Results == nil:
		m.Results = last.Results
	default:
		maps.Copy(m.Results, last.Results)
	}
	t.others[m.Worker] = m
}

// announce applies a change, if there is one, to this worker's state. It sends the state and waits for the
// broker's acknowledgement.
func (t *Team) announce(ctx context.Context, change func(*message)) error {
	// The record is produced under the lock, so that states reach the topic in the order in which they arose.
	t.mu.Lock()
	if change != nil {
		change(&t.own)
	}
	value, err := t.encoder.encode(t.own)
	t.own.Results = nil // A heartbeat never repeats a result.

	done := make(chan error, 1)
	if err == nil {
		t.cl.Produce(ctx, &kgo.Record{Value: value}, func(_ *kgo.Record, err error) { done <- err })
	}
	t.mu.Unlock()
	if err != nil {
		return err
	}

	select {
	case err = <-done:
		if err != nil {
			err = cmp.Or(refusal.Of(kmsg.Produce, int16(t.refusedWith.Load()), nil), err)
		}
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// change leaves it to the next heartbeat to tell the others.
func (t *Team) change(change func(*message)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.own)
}

// latest returns the last message of each worker, by index.
func (t *Team) latest() []message {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.others)
}

// await waits until each worker with an index in [from, to) is as wanted, has finished, or has been silent
// for the timeout, or until ctx ends. It returns the latest messages of all workers, by index.
func (t *Team) await(ctx context.Context, from, to int, wanted func(message) bool) []message {
	began := time.Now()
	pending := func(m message) bool {
		if wanted(m) || m.State == finished {
			return false
		}
		silence := min(time.Since(m.heard), time.Since(began))
		return silence < t.spec.Timeout
	}

	for {
		others := t.latest()
		if !slices.ContainsFunc(others[from:to], pending) || t.hearing.Err() != nil {
			return others
		}
		if !wait.For(ctx, checkInterval) {
			return others
		}
	}
}

// Start returns when the run begins, with that moment by worker 0's clock.
// The run begins without a worker that stays silent for the timeout.
func (t *Team) Start(ctx context.Context) (time.Time, error) {
	if err := t.announce(ctx, func(m *message) { m.State = ready }); err != nil {
		return time.Time{}, fmt.Errorf("cannot write to the workers' topic: %w", err)
	}

	meet := t.follow
	if t.spec.Worker == 0 {
		meet = t.lead
	}

	start, err := meet(ctx)
	if t.hearing.Err() != nil {
		return time.Time{}, fmt.Errorf("cannot read the workers' topic: %w", context.Cause(t.hearing))
	}
	return start, err
}

// lead waits for the other workers, admits those that are ready to run the same load, and announces the start.
func (t *Team) lead(ctx context.Context) (time.Time, error) {
	admitted := []string{t.own.Process}
	all := t.await(ctx, 1, t.spec.Workers, func(m message) bool { return m.State == ready })
	for _, m := range all[1:] {
		if m.State == ready && len(differing(m.Settings, t.own.Settings)) == 0 {
			admitted = append(admitted, m.Process)
		}
	}

	err := t.announce(ctx, func(m *message) {
		m.State = started
		m.Admitted = admitted
		t.admitted = admitted
		m.Start = time.Now()
	})
	return t.own.Start, err
}

// follow waits for worker 0 to announce the start, and checks that this worker was admitted.
func (t *Team) follow(ctx context.Context) (time.Time, error) {
	all := t.await(ctx, 0, 1, func(m message) bool { return m.State == started })
	leader := all[0]
	unlike := differing(leader.Settings, t.own.Settings)

	switch {
	case ctx.Err() != nil:
		return time.Time{}, ctx.Err()
	case leader.Start.IsZero():
		return time.Time{}, fmt.Errorf("%w in %v, or left before the start", ErrNoLeader, t.spec.Timeout)
	case len(unlike) > 0:
		return time.Time{}, fmt.Errorf("this worker's settings differ from worker 0's in %s", strings.Join(unlike, ", "))
	case !slices.Contains(leader.Admitted, t.own.Process):
		err := errors.New("the run began without this worker: it came late, or another has its index")
		return time.Time{}, err
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.admitted = leader.Admitted
	return leader.Start, nil
}

// Close ends the heartbeat and disconnects.
func (t *Team) Close() {
	t.end()
	t.busy.Wait()
	t.cl.Close()
}
