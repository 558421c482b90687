package report

import (
	"fmt"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/sweep"
)

func (v sweepView) describeDryRun(d *document.Document) {
	var total sweep.Estimate
	var unknownTime, unknownData bool
	for i := range v.Experiments {
		e := experimentView{&v.Experiments[i], v.Goal}
		t := &document.Table{Columns: append(e.axisColumns(), numbers("runs", "time a run", "data a run")...)}
		for j := range e.Cells {
			cell := &e.Cells[j]
			if cell.Skipped != "" {
				t.Add(append(e.axisCells(cell), "skipped")...)
				continue
			}
			need := cell.Estimate
			total.Seconds, total.Bytes = total.Seconds+need.Seconds*float64(e.Runs), total.Bytes+need.Bytes*float64(e.Runs)
			unknownTime, unknownData = unknownTime || need.Seconds == 0, unknownData || need.Bytes == 0
			t.Add(append(e.axisCells(cell), units.Whole(e.Runs), orOpen(need.Seconds, units.Seconds), orOpen(need.Bytes, units.Size))...)
		}
		d.Add(document.Section{Heading: fmt.Sprintf("%s: %s", e.Name, e.Mode), Table: t, Lines: e.notes()})
	}
	amount := func(value float64, unknown bool, show func(float64) string, noun string) string {
		switch {
		case !unknown:
			return show(value)
		case value == 0:
			return "as much " + noun + " as the cluster's speed calls for"
		}
		return "over " + show(value)
	}
	d.Answer = []string{fmt.Sprintf("%s, none made yet. Beside setting up, they take %s, and write %s, before replication.",
		units.Plural(v.Count().Total, "run"),
		amount(total.Seconds, unknownTime, units.Seconds, "time"), amount(total.Bytes, unknownData, units.Size, "data"))}
}

func orOpen(value float64, show func(float64) string) string {
	if value == 0 {
		return "open"
	}
	return show(value)
}
