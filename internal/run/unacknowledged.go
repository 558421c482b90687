package run

import (
	"context"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// catchUpPatience is how long end offsets may stand still before records written with acks=0 count as not stored.
const catchUpPatience = 3 * time.Second

// confirmByOffsets stands in for acknowledgements at acks=0, where a write proves nothing. The time until
// the end offsets catch up is part of the run, and a shortfall counts as failed.
func (w *workload) confirmByOffsets(ctx context.Context, outcome *produce.Outcome, before []int64, start time.Time, stage Stage) {
	written := outcome.Acknowledged
	stored, grew := w.awaitStored(ctx, before, written)
	if stored > 0 {
		outcome.Window = max(outcome.Window, grew.Sub(start))
	}

	if missing := written - stored; missing > 0 {
		outcome.Acknowledged = stored
		outcome.Failed += missing
		outcome.Bytes = units.Scale(outcome.Bytes, stored, written)
		outcome.KeyBytes = units.Scale(outcome.KeyBytes, stored, written)
		outcome.Errors = append(outcome.Errors, produce.Error{
			Kind:    "NOT_STORED",
			Message: "Written with acks=0, but the end offsets did not move. Run with --acks 1 to see the broker's reason.",
			Records: missing,
		})
		return
	}

	othersMayWrite := stored > written || w.Workers > 1 || w.Fed || w.topics.existed() && w.run.own == nil
	if stage == StageMeasure && othersMayWrite {
		w.warn(warning.Unacknowledged, "These records were written, not acknowledged: at acks=0 kperf checks the end offsets, "+
			"which other writers to this topic may have moved too. Use a topic of its own, or --acks 1.")
	}
}

// awaitStored returns by how much the end offsets have moved once they hold what was written or stand still,
// and when they last did.
func (w *workload) awaitStored(ctx context.Context, before []int64, written int64) (stored int64, grew time.Time) {
	grew = time.Now()
	pause := time.Millisecond

	for stored < written && time.Since(grew) < catchUpPatience {
		asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), catchUpPatience)
		ends, err := w.offsets(asking, topics.LogEnd)
		cancel()

		if err == nil && topics.Between(before, ends) > stored {
			stored = topics.Between(before, ends)
			grew = time.Now()
		}
		if stored < written {
			time.Sleep(pause)
			pause = min(2*pause, 20*time.Millisecond)
		}
	}
	return stored, grew
}
