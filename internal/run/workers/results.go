package workers

import (
	"context"
	"encoding/json"
	"slices"
)

// mostResultBytes keeps a message within a broker's default limit, however many workloads a mix has.
const mostResultBytes = 900_000

// HandIn publishes a worker's result for each workload, and says that it is done.
func (t *Team) HandIn(ctx context.Context, results []json.RawMessage) error {
	batch := map[int]json.RawMessage{}
	size := 0
	for workload, result := range results {
		if size > 0 && size+len(result) > mostResultBytes {
			if err := t.announce(ctx, func(m *message) { m.Results = batch }); err != nil {
				return err
			}
			batch, size = map[int]json.RawMessage{}, 0
		}

		batch[workload] = result
		size += len(result)
	}

	return t.announce(ctx, func(m *message) {
		m.Results = batch
		m.Done = true
	})
}

// Quit tells the others not to wait for this worker.
func (t *Team) Quit(ctx context.Context) error {
	return t.announce(ctx, func(m *message) { m.State = finished })
}

// Share is what one worker handed in.
type Share struct {
	Worker  int
	Results []json.RawMessage // by workload
}

// Collect gives worker 0 the others' results for so many workloads, and the indexes of the workers that lack any.
func (t *Team) Collect(ctx context.Context, workloads int) (shares []Share, missing []int) {
	all := t.await(ctx, 1, t.spec.Workers, t.doneWithStep)

	for worker := 1; worker < len(all); worker++ {
		share := Share{Worker: worker}
		for workload := range workloads {
			if result := all[worker].Results[workload]; result != nil && all[worker].Step == t.own.Step {
				share.Results = append(share.Results, result)
			}
		}

		if len(share.Results) == workloads {
			shares = append(shares, share)
		} else {
			missing = append(missing, worker)
		}
	}
	return shares, missing
}

// Claim tells the others of this worker's temporary groups.
func (t *Team) Claim(groups []string) {
	t.change(func(m *message) { m.Groups = groups })
}

// Abandoned returns the groups that workers claimed before they fell silent.
func (t *Team) Abandoned() (groups []string) {
	t.mu.Lock()
	defer t.mu.Unlock()

	for worker, m := range t.others {
		if worker != t.spec.Worker && slices.Contains(t.admitted, m.Process) && t.silent(m) {
			groups = append(groups, m.Groups...)
		}
	}
	return groups
}
