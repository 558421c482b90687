package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// sweepWatch shows a sweep's progress: a bar on a terminal, and else a line for each run.
type sweepWatch struct {
	status *status
	began  time.Time // when the second run did: the first may have waited for a cluster
	first  int       // runs done by then
	counts sweep.Counts
	line   string
}

func (w *sweepWatch) before(e *sweep.ExperimentResult, cell *sweep.Cell, counts sweep.Counts) {
	each := cell.Estimate.Seconds
	if !w.began.IsZero() && counts.Done > w.first {
		each = time.Since(w.began).Seconds() / float64(counts.Done-w.first)
	} else if w.line != "" {
		w.began, w.first = time.Now(), counts.Done
	}
	left := ""
	if each > 0 {
		left = fmt.Sprintf(", %v left", time.Duration(each*float64(counts.Total-counts.Done)+1)*time.Second)
	}
	w.counts, w.line = counts, fmt.Sprintf("run %d of %d%s: %s", counts.Done+1, counts.Total, left, cmp.Or(e.Label(cell), e.Name))
	if w.progress(perf.Progress{}); !w.status.live {
		w.status.say(w.line)
	}
}

func (w *sweepWatch) progress(perf.Progress) {
	w.status.show(progressBar(units.Ratio(w.counts.Done, w.counts.Total)) + " " + w.line)
}
