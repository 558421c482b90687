package run

import (
	"context"
	"time"

	"github.com/kperf/kperf/internal/run/disruption"
	"github.com/kperf/kperf/internal/wait"
)

// Event is something that happens to a workload during the measurement. It waits for both of its times.
type Event struct {
	At       time.Duration // from the start of the measurement
	After    time.Duration // from the end of the event before it
	Workload int           // an index of Spec.Workloads
	Action   Action
}

// Action is what an event does.
type Action interface {
	// happen is given a context that ends when the workload's load does. Its error is that workload's failure.
	happen(ctx context.Context, w *workload) error
}

// play carries out the events one after another, until ctx ends.
func (r *run) play(ctx context.Context) {
	for _, event := range r.Events {
		pause := max(event.After, time.Until(r.began.at.Add(event.At)))
		if !wait.For(ctx, pause) {
			return
		}
		r.workloads[event.Workload].undergo(event.Action)
	}
}

// undergo lets an action happen, unless the workload's load has ended.
func (w *workload) undergo(action Action) {
	w.acting.Lock()
	defer w.acting.Unlock()

	if w.loading.Err() != nil {
		return
	}

	err := action.happen(w.loading, w)
	if err != nil && w.loading.Err() == nil {
		w.fail("The run was stopped: %v.", err)
		w.endLoading()
	}
}

// closeToEvents returns once no event is at work on the workload, and none will be.
func (w *workload) closeToEvents() {
	w.endLoading()

	w.acting.Lock()
	defer w.acting.Unlock()
}

// startLate lets a workload go that has waited since the others began.
type startLate struct{}

func (startLate) happen(_ context.Context, w *workload) error {
	w.run.timeline.note(disruption.Event{At: time.Now(), Kind: disruption.WorkloadStart, Broker: disruption.NoBroker, Workload: w.Name})
	close(w.due)
	return nil
}

// endLoad ends the load of a scripted workload.
type endLoad struct{}

func (endLoad) happen(_ context.Context, w *workload) error {
	w.endLoading()
	return nil
}
