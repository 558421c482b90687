package report

import (
	"fmt"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
)

// need is a sum of time or data, of which a part may depend on the cluster's speed.
type need struct {
	known  float64
	isOpen bool
}

func (n *need) add(each float64, runs int) {
	n.known += each * float64(runs)
	n.isOpen = n.isOpen || each == 0
}

func (n *need) text(show func(float64) string, noun string) string {
	switch {
	case !n.isOpen:
		return show(n.known)
	case n.known == 0:
		return "as much " + noun + " as the cluster's speed calls for"
	}
	return "over " + show(n.known)
}

func (v sweepView) describeDryRun(d *document.Document) {
	var time, data need
	for _, e := range v.experiments() {
		t := &document.Table{Columns: append(e.axisColumns(), numbers("runs", "time a run", "data a run")...)}
		for i := range e.Cells {
			cell := &e.Cells[i]
			if cell.Skipped != "" {
				t.Add(e.row(cell, "skipped")...)
				continue
			}

			each := cell.Estimate
			time.add(each.Seconds, e.Runs)
			data.add(each.Bytes, e.Runs)
			t.Add(e.row(cell, units.Whole(e.Runs), orOpen(each.Seconds, units.Seconds), orOpen(each.Bytes, units.Size))...)
		}
		d.Add(document.Section{Heading: e.Name + ": " + e.subject(), Table: t, Lines: e.notes()})
	}

	d.Answer = []string{fmt.Sprintf("%s, none made yet. Beside setting up, they take %s, and write %s, before replication.",
		units.Plural(v.Count().Total, "run"), time.text(units.Seconds, "time"), data.text(units.Size, "data"))}
}

func orOpen(value float64, show func(float64) string) string {
	if value == 0 {
		return "open"
	}
	return show(value)
}
