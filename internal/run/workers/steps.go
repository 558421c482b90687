package workers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

// This file is for a team that stays together for a sequence of runs, called steps. Worker 0 orders each step, and the
// others report when they are done with it. Such a team is whole or it is over: no step counts without all its workers.

// watchInterval bounds how long a loss goes unnoticed.
const watchInterval = 20 * time.Millisecond

// LostError says why a team cannot go on.
type LostError struct {
	reason     string
	leaderless bool
}

func (e *LostError) Error() string { return e.reason }

// ErrDismissed means that worker 0 has made its last step.
var ErrDismissed = errors.New("worker 0 has finished")

// Order is a step as worker 0 describes it to the others.
type Order struct {
	Seed string          // of the names of its temporary topics and groups
	What json.RawMessage // It picks from what each worker has already, so no setting travels.
}

// Gather is Start for a sequence of steps. It fails unless every worker is there, with the same settings.
func (t *Team) Gather(ctx context.Context) error {
	if _, err := t.Start(ctx); err != nil || t.spec.Worker != 0 {
		return err
	}

	var reasons []string
	for worker, m := range t.latest() {
		unlike := differing(m.Settings, t.own.Settings)

		switch {
		case worker == 0 || slices.Contains(t.admitted, m.Process):
		case m.Process == "":
			reasons = append(reasons, fmt.Sprintf("worker %d did not come in %s", worker, units.DurationText(t.spec.Timeout)))
		case len(unlike) > 0:
			reasons = append(reasons, fmt.Sprintf("worker %d differs from worker 0 in %s", worker, strings.Join(unlike, ", ")))
		default:
			reasons = append(reasons, fmt.Sprintf("worker %d left before the start", worker))
		}
	}

	if len(reasons) > 0 {
		return &LostError{reason: strings.Join(reasons, "; ")}
	}
	return nil
}

// Lost returns why the team cannot go on, or nil. The first reason stands.
func (t *Team) Lost() *LostError {
	t.mu.Lock()
	defer t.mu.Unlock()

	if t.lost != nil {
		return t.lost
	}

	// Worker 0 minds all the others, and they mind worker 0.
	var reasons []string
	for worker, m := range t.others {
		if (worker == 0) == (t.spec.Worker == 0) {
			continue
		}

		switch {
		case m.Trouble != "":
			reasons = append(reasons, fmt.Sprintf("worker %d %s", worker, m.Trouble))
		case !t.silent(m):
		case time.Since(t.others[t.spec.Worker].heard) > t.spec.Timeout/2:
			t.lost = &LostError{reason: fmt.Sprintf("worker %d did not hear worker %d for %s, and the cluster held up its own "+
				"messages too; raise --worker-timeout if the cluster is only slow",
				t.spec.Worker, worker, units.DurationText(t.spec.Timeout))}
			return t.lost
		default:
			reasons = append(reasons, fmt.Sprintf("worker %d died or was silent for %s", worker, units.DurationText(t.spec.Timeout)))
		}
	}

	if len(reasons) > 0 {
		t.lost = &LostError{reason: strings.Join(reasons, "; "), leaderless: t.spec.Worker != 0 && t.silent(t.others[0])}
	}
	return t.lost
}

// Leaderless reports whether the team was lost because worker 0 died, so that others must clean up.
func (t *Team) Leaderless() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lost != nil && t.lost.leaderless
}

// silent reports whether a worker has stopped without a word.
func (t *Team) silent(m message) bool {
	return m.State != finished && time.Since(m.heard) >= t.spec.Timeout
}

// until waits for a condition on the workers' latest messages, unless the team is lost or ctx ends first.
func (t *Team) until(ctx context.Context, holds func(all []message) bool) ([]message, error) {
	for {
		if lost := t.Lost(); lost != nil {
			return nil, lost
		}
		if all := t.latest(); holds(all) {
			return all, nil
		}
		if !wait.For(ctx, checkInterval) {
			return nil, ctx.Err()
		}
	}
}

func (m *message) begin(step int) {
	m.Step = step
	m.Meetings = 0
	m.Done = false
}

// Give begins the next step, on worker 0.
func (t *Team) Give(ctx context.Context, order Order) error {
	return t.announce(ctx, func(m *message) {
		m.begin(m.Step + 1)
		m.Order = order
	})
}

// Take waits for worker 0's next order. It returns ErrDismissed if there will be none.
func (t *Team) Take(ctx context.Context) (Order, error) {
	all, err := t.until(ctx, func(all []message) bool { return all[0].Step > t.own.Step || all[0].State == finished })
	if err != nil {
		return Order{}, err
	}

	leader := all[0]
	if leader.State == finished {
		if lost := t.Lost(); lost != nil {
			return Order{}, lost
		}
		return Order{}, ErrDismissed
	}

	t.change(func(m *message) { m.begin(leader.Step) })
	return leader.Order, nil
}

// Meet returns when all workers have come as far in the step, with that moment by worker 0's clock.
func (t *Team) Meet(ctx context.Context) (time.Time, error) {
	step, meeting := t.own.Step, t.own.Meetings+1
	behind := func(m message) bool { return m.Step != step || m.Meetings < meeting }
	arrive := func(m *message) {
		m.Meetings = meeting
		m.Start = time.Now()
	}

	if t.spec.Worker == 0 {
		if _, err := t.until(ctx, func(all []message) bool { return !slices.ContainsFunc(all[1:], behind) }); err != nil {
			return time.Time{}, err
		}

		err := t.announce(ctx, arrive)
		return t.own.Start, err
	}

	_ = t.announce(ctx, arrive) // The heartbeat repeats it.
	all, err := t.until(ctx, func(all []message) bool { return !behind(all[0]) })
	if err != nil {
		return time.Time{}, err
	}
	return all[0].Start, nil
}

// Watch returns the context of a step. It ends when ctx does, when the team is lost, or when worker 0 is done with the
// step before the others. Whoever cuts its step short tells the rest first.
func (t *Team) Watch(ctx context.Context) (step context.Context, stop func()) {
	step, cut := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})

	go func() {
		defer close(stopped)
		defer cut()

		for ctx.Err() == nil && t.Lost() == nil && !t.calledOff() {
			if !wait.For(step, watchInterval) && ctx.Err() == nil {
				return
			}
		}

		t.change(func(m *message) {
			m.Done = m.Done || t.spec.Worker == 0
			if ctx.Err() != nil {
				m.Trouble = Interrupted
			}
		})
	}()

	return step, func() {
		cut()
		<-stopped
	}
}

// Interrupted is the trouble of a worker whose context has ended.
const Interrupted = "was interrupted"

func (t *Team) calledOff() bool {
	t.mu.Lock()
	defer t.mu.Unlock()

	leader := t.others[0]
	return t.spec.Worker != 0 && (leader.Step > t.own.Step || leader.Step == t.own.Step && leader.Done)
}

// EndStep says that this worker is done with the step. On worker 0 that calls it off for any that are not, and EndStep
// then waits for them, so that none still uses the step's topics.
func (t *Team) EndStep(ctx context.Context) {
	t.change(func(m *message) { m.Done = true })
	if t.spec.Worker == 0 {
		t.await(ctx, 1, t.spec.Workers, t.doneWithStep)
	}
}

// doneWithStep is also true of a worker that there is no point in waiting for.
func (t *Team) doneWithStep(m message) bool {
	return !slices.Contains(t.admitted, m.Process) || t.silent(m) || m.Step == t.own.Step && m.Done
}

// Leave ends a worker's part in a sequence. Its trouble, if it has any, follows "worker 2" in the others' message.
// Worker 0 then waits until the others have heard, since it will delete the topic.
func (t *Team) Leave(ctx context.Context, trouble string) {
	_ = t.announce(ctx, func(m *message) { // The others will take silence for the same.
		m.State = finished
		m.Trouble = trouble
	})

	if t.spec.Worker == 0 {
		t.await(ctx, 1, t.spec.Workers, t.silent)
	}
}
