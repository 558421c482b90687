package run

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

// drill carries out a run's faults.
type drill struct {
	run *run

	mu      sync.Mutex
	failure string // the first
}

// play begins each fault at its time, and returns when all have ended. The measurement ends with measuring, and an interrupt
// ends running.
func (d *drill) play(running, measuring context.Context) {
	var faults sync.WaitGroup
	for _, f := range d.run.Faults {
		if f.Standing {
			continue
		}

		faults.Go(func() {
			err := d.carryOut(running, measuring, f)
			if err != nil && running.Err() == nil {
				d.fail(f.String(), err)
			}
		})
	}
	faults.Wait()
}

func (d *drill) carryOut(running, measuring context.Context, f fault.Fault) error {
	if !wait.For(measuring, time.Until(d.run.began.at.Add(f.At))) {
		return fmt.Errorf("the run ended after %s, before it was due", units.Seconds(time.Since(d.run.began.at).Seconds()))
	}

	switch {
	case f.Action == fault.Run:
		return d.command(running, measuring, f)
	case f.Target.Kind == fault.EachBroker:
		return d.roll(measuring, f)
	}

	// The run may end while a broker is still starting. Its replicas then count as never back in sync.
	err := d.strike(measuring, f, !f.Lasting())
	if measuring.Err() != nil {
		return nil
	}
	return err
}

// fail says so at once, since the rest of a long run may not be worth waiting for.
func (d *drill) fail(what string, err error) {
	failure := fmt.Sprintf("The fault %q failed: %v.", what, err)
	d.run.env.say(failure)

	d.mu.Lock()
	defer d.mu.Unlock()
	d.failure = cmp.Or(d.failure, failure)
}

// describe fails every workload if the drill was not the one that was asked for. It is for after play has returned.
func (d *drill) describe() {
	if d.failure == "" {
		return
	}

	for _, w := range d.run.workloads {
		w.failAboveAll("%s", strings.TrimSpace(w.failure()+" "+d.failure))
	}
}
