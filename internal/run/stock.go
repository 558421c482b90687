package run

import (
	"context"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// warnOfStock says how a load that the batch engine replayed from its sample differs from an application's.
func (w *workload) warnOfStock(ctx context.Context, sending *produce.Sending) {
	if !sending.Replayed() {
		return
	}

	if w.client.Producer.Codec != client.Uncompressed {
		w.warn(warning.Precompressed, "The batch engine sent batches that it had compressed beforehand, so this shows what the "+
			"cluster takes, without the time that an application spends on compression. Use --engine client for that.")
	}

	if !w.Pool.Keyed() {
		return
	}
	if cleanup, _ := w.cleanupOf(ctx, 0); !cleanup.Compacts {
		return
	}

	if keys := sending.ReplayedKeys(); int64(keys) < w.Payload.KeyRange {
		w.warn(warning.KeysRepeat, "At this rate the batch engine replays a sample of the records, so it sent only %s of the %s "+
			"keys. Compaction then keeps less than it would of the whole range. --engine client draws every key.",
			units.Whole(keys), units.Whole(w.Payload.KeyRange))
	}
}
