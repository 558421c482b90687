package run

import (
	"context"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
)

// trimmer is the probe that bounds the embedded cluster's disk, without losing a record that a group has yet to read.
type trimmer struct {
	topics *topicSet
	last   time.Time
}

// trimmers returns one for each set of topics that keeps all its records while a workload writes to it.
func (r *run) trimmers() (all []*trimmer) {
	writes := func(w *workload) bool { return w.Mode.Writes() }
	for _, w := range r.workloads {
		set := w.topics
		if w == set.creator && set.keepsAll && slices.ContainsFunc(set.users, writes) {
			all = append(all, &trimmer{topics: set})
		}
	}
	return all
}

func (t *trimmer) sample(ctx context.Context, _ time.Time) {
	if t.last.IsZero() {
		t.last = time.Now()
	}
	if time.Since(t.last) < time.Second {
		return
	}
	t.last = time.Now()

	owner := t.topics.creator
	_ = topics.Trim(ctx, owner.admin, owner.layout, t.readByAll()) // The next try frees as much.
}

// readByAll returns the offset of each partition before which no consumer will read again.
func (t *trimmer) readByAll() []int64 {
	const highWatermark = -1 // as DeleteRecords spells it

	var positions [][]int64
	for _, w := range t.topics.users {
		if w.consumers == nil || w.finished.Load() {
			continue
		}

		for _, checker := range w.checkers {
			positions = append(positions, checker.Positions())
		}
		if w.checkers == nil {
			positions = append(positions, w.consumers.Positions())
		}
	}

	least := slices.Repeat([]int64{highWatermark}, len(t.topics.creator.layout.Partitions))
	for i, reached := range positions {
		for slot, offset := range reached {
			if i == 0 || offset < least[slot] {
				least[slot] = offset
			}
		}
	}
	return least
}
