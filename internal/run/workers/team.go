// Package workers lets several kperf processes share one run. They meet on a small control topic,
// start together and hand in their results there, so Kafka itself carries the coordination.
package workers

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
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
	Topic           string
	Replication     int
	Worker, Workers int
	Settings        string // a digest; workers whose digests differ are not running the same load
	Timeout         time.Duration
}

type state string

const (
	preparing state = "preparing"
	ready     state = "ready"
	started   state = "started" // worker 0 only
	finished  state = "finished"
)

// message is a worker's whole state. It is repeated as a heartbeat, so nobody reads old messages:
// what an earlier run with the same id left in the topic does no harm.
type message struct {
	Worker   int
	Process  string
	Settings string
	State    state
	Start    time.Time       `json:",omitzero"` // by worker 0's clock
	Admitted []string        `json:",omitempty"`
	Result   json.RawMessage `json:",omitempty"`

	heard time.Time
}

// Team is one worker's link to the others.
type Team struct {
	spec Spec
	cl   *kgo.Client
	end  context.CancelFunc
	busy sync.WaitGroup

	mu     sync.Mutex
	own    message
	others []message // the latest of each
}

// ErrNoLeader means that worker 0, which would have cleaned up, never came.
var ErrNoLeader = errors.New("worker 0 never came")

// Join makes the control topic if it is missing, and starts this worker's heartbeat.
func Join(ctx context.Context, admin *kgo.Client, spec Spec) (*Team, error) {
	shape := topics.Shape{Partitions: 1, Replication: spec.Replication, Configs: map[string]string{"retention.ms": "3600000"}}
	if err := topics.Create(ctx, admin, []string{spec.Topic}, shape); err != nil {
		return nil, err
	}
	found, err := topics.Await(ctx, admin, []string{spec.Topic})
	if err != nil {
		return nil, err
	}
	end, err := topics.Offsets(ctx, admin, topics.NewLayout(found, 0, 1), topics.Latest)
	if err != nil {
		return nil, err
	}
	t := &Team{spec: spec, others: make([]message, spec.Workers)}
	t.own = message{Worker: spec.Worker, Process: rand.Text(), Settings: spec.Settings, State: preparing}
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	t.end = cancel
	t.cl, err = spec.Client.New(kgo.WithContext(life), kgo.DefaultProduceTopic(spec.Topic), kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.GzipCompression()), kgo.ProducerBatchMaxBytes(32*units.MiB),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{spec.Topic: {0: kgo.NewOffset().At(end[0])}}))
	if err != nil {
		return nil, err
	}
	t.busy.Go(func() { t.listen(life) })
	t.busy.Go(func() {
		for more := true; more; more = wait.For(life, heartbeatInterval) {
			_ = t.announce(life, nil) // the next one may get through
		}
	})
	return t, nil
}

func (t *Team) listen(ctx context.Context) {
	for ctx.Err() == nil {
		t.cl.PollFetches(ctx).EachRecord(func(record *kgo.Record) {
			m := message{heard: time.Now()}
			if json.Unmarshal(record.Value, &m) != nil || m.Worker < 0 || m.Worker >= t.spec.Workers {
				return
			}
			t.mu.Lock()
			defer t.mu.Unlock()
			// Once the run has started, only the processes that were admitted count.
			if t.others[m.Worker].Result == nil && (t.own.Admitted == nil || slices.Contains(t.own.Admitted, m.Process)) {
				t.others[m.Worker] = m
			}
		})
	}
}

// announce sends this worker's state, after any change to it. A heartbeat never repeats a result.
func (t *Team) announce(ctx context.Context, change func(*message)) error {
	t.mu.Lock()
	if change != nil {
		change(&t.own)
	}
	value, err := json.Marshal(t.own)
	t.own.Result = nil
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
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// await returns the others' states once each is as wanted, has finished, or has been silent for the timeout.
func (t *Team) await(ctx context.Context, from, to int, wanted func(message) bool) []message {
	for began := time.Now(); ; {
		t.mu.Lock()
		others := slices.Clone(t.others)
		t.mu.Unlock()
		waiting := slices.ContainsFunc(others[from:to], func(m message) bool {
			return !wanted(m) && m.State != finished && min(time.Since(m.heard), time.Since(began)) < t.spec.Timeout
		})
		if !waiting || !wait.For(ctx, checkInterval) {
			return others
		}
	}
}

// Start returns when the run begins, with that moment by worker 0's clock.
// It begins without a worker that stays silent for the timeout.
func (t *Team) Start(ctx context.Context) (time.Time, error) {
	if err := t.announce(ctx, func(m *message) { m.State = ready }); err != nil {
		return time.Time{}, fmt.Errorf("cannot write to the workers' topic: %w", err)
	}
	if t.spec.Worker == 0 {
		admitted := []string{t.own.Process}
		for _, m := range t.await(ctx, 1, t.spec.Workers, func(m message) bool { return m.State == ready })[1:] {
			if m.State == ready && m.Settings == t.spec.Settings {
				admitted = append(admitted, m.Process)
			}
		}
		err := t.announce(ctx, func(m *message) { m.State, m.Admitted, m.Start = started, admitted, time.Now() })
		return t.own.Start, err
	}
	leader := t.await(ctx, 0, 1, func(m message) bool { return m.State == started })[0]
	switch {
	case ctx.Err() != nil:
		return time.Time{}, ctx.Err()
	case leader.Start.IsZero():
		return time.Time{}, fmt.Errorf("%w in %v, or left before the start", ErrNoLeader, t.spec.Timeout)
	case leader.Settings != t.spec.Settings:
		return time.Time{}, errors.New("this worker's settings differ from worker 0's")
	case !slices.Contains(leader.Admitted, t.own.Process):
		return time.Time{}, errors.New("the run began without this worker: it came late, or another has its index")
	}
	return leader.Start, nil
}

// HandIn publishes a worker's result. A nil result tells the others not to wait.
func (t *Team) HandIn(ctx context.Context, result json.RawMessage) error {
	return t.announce(ctx, func(m *message) { m.State, m.Result = finished, result })
}

// Collect gives worker 0 the others' results, and the indexes of those that have none.
func (t *Team) Collect(ctx context.Context) (results []json.RawMessage, missing []int) {
	absent := func(m message) bool { return !slices.Contains(t.own.Admitted, m.Process) }
	for worker, m := range t.await(ctx, 1, t.spec.Workers, absent) {
		if m.Result != nil {
			results = append(results, m.Result)
		} else if worker > 0 {
			missing = append(missing, worker)
		}
	}
	return results, missing
}

// Close ends the heartbeat.
func (t *Team) Close() {
	t.end()
	t.busy.Wait()
	t.cl.Close()
}
