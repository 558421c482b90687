package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/sweep"
)

// sweepWatch shows a sweep's progress: a bar on a terminal, and else a line for each run.
type sweepWatch struct {
	status *status
	began  time.Time // of this run; zero in the first, which may wait for a cluster
	took   []float64 // seconds of earlier runs, sorted
	counts sweep.Counts
	line   string
}

func (w *sweepWatch) before(e *sweep.ExperimentResult, cell *sweep.Cell, counts sweep.Counts) {
	each := cell.Estimate.Seconds
	if !w.began.IsZero() && counts.Done > w.counts.Done {
		seconds := time.Since(w.began).Seconds()
		place, _ := slices.BinarySearch(w.took, seconds)
		w.took = slices.Insert(w.took, place, seconds)
	}
	if len(w.took) > 0 {
		each = w.took[len(w.took)/2] // the median, because a restart of Kafka takes minutes
	}

	if w.line != "" {
		w.began = time.Now()
	}

	left := ""
	if each > 0 {
		left = fmt.Sprintf(", %v left", time.Duration(each*float64(counts.Total-counts.Done)+1)*time.Second)
	}

	w.counts = counts
	w.line = fmt.Sprintf("run %d of %d%s: %s", counts.Done+1, counts.Total, left, cmp.Or(e.Label(cell), e.Name))
	w.progress(perf.Progress{})
	if !w.status.live {
		w.status.say(w.line)
	}
}

func (w *sweepWatch) progress(perf.Progress) {
	w.status.show(progressBar(units.Ratio(w.counts.Done, w.counts.Total)) + " " + w.line)
}

// event names the run, because on a terminal no other line that stays does.
func (w *sweepWatch) event(event perf.Event) {
	if isMajor(event) {
		w.status.say(fmt.Sprintf("Run %d. %s", w.counts.Done+1, eventLine(event)))
	}
}
