package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

const (
	// leastPoints is how many points of a series each side of a start needs. The median of fewer says too little.
	leastPoints = 3
	// slack is how many seconds the ticks of a series, and starts that were meant to coincide, may be apart.
	slack = 0.05
)

// window is a stretch of the clock of a mix, in seconds.
type window struct{ from, to float64 }

func (w window) String() string { return clockText(w.from) + " to " + clockText(w.to) + " s" }

// lateStart is the workloads that started late at one time, and the windows on both sides of that time.
// Neither window reaches past the start or the end of any late workload, so in each the same ones were running.
// Nor does it reach past that of a disruption, whose harm would look like the late workload's.
type lateStart struct {
	workloads     []workload
	before, after window
}

func (v mixView) lateStarts() (starts []lateStart) {
	late := slices.DeleteFunc(slices.Clone(v.workloads), func(w workload) bool { return !w.late || w.neverStarted() })
	slices.SortStableFunc(late, func(a, b workload) int { return cmp.Compare(a.StartSeconds, b.StartSeconds) })

	var changes []float64
	for _, span := range v.drill().disruptedSpans() {
		changes = append(changes, span.From, span.To)
	}

	for _, w := range late {
		changes = append(changes, w.StartSeconds, w.end())

		last := len(starts) - 1
		if last < 0 || w.StartSeconds > starts[last].after.from+slack {
			starts = append(starts, lateStart{before: window{0, w.StartSeconds}, after: window{w.StartSeconds, w.end()}})
			last++
		}
		starts[last].workloads = append(starts[last].workloads, w)
		starts[last].after.to = min(starts[last].after.to, w.end())
	}

	for i := range starts {
		starts[i].stopAt(changes)
	}
	return starts
}

// stopAt narrows both windows until they hold none of the given times.
func (s *lateStart) stopAt(changes []float64) {
	for _, at := range changes {
		switch {
		case at < s.before.to-slack:
			s.before.from = max(s.before.from, at)
		case at > s.after.from+slack:
			s.after.to = min(s.after.to, at)
		}
	}
}

// stretch is what a workload did in the whole seconds of a window.
type stretch struct {
	points        int
	recordsPerSec float64
	p99s          []float64 // of the points that had a record
	coarse        bool      // A point is several seconds long, and its p99 is that of the worst of them.
}

func (w workload) stretchIn(within window) (s stretch) {
	const shortest, longest = 0.9, 1.5 // These bound a point that counts as one second.

	// A series goes on while the workload drains, which is no part of its measurement.
	within.to = min(within.to, w.end())

	var records, seconds float64
	for _, p := range w.Run.Series {
		at := w.StartSeconds + p.At
		if p.Seconds < shortest || at < within.from-slack || at+p.Seconds > within.to+slack {
			continue
		}

		s.points++
		s.coarse = s.coarse || p.Seconds > longest
		seconds += p.Seconds
		records += float64(w.recordsIn(p))
		if p99 := w.p99In(p); p99 > 0 {
			s.p99s = append(s.p99s, p99)
		}
	}

	s.recordsPerSec = units.Ratio(records, seconds)
	return s
}

// recordsIn returns the records that a workload's rate is about: those written, unless it only reads.
func (w workload) recordsIn(p perf.Point) int64 {
	if w.Run.Produce == nil {
		return p.Consumed
	}
	return p.Produced
}

// p99In returns the latency end to end where that was measured.
func (w workload) p99In(p perf.Point) float64 {
	if w.Run.EndToEnd != nil {
		return p.EndToEndP99
	}
	return p.P99
}

// typicalP99 is 0 if too few seconds had a record.
func (s stretch) typicalP99() float64 {
	if len(s.p99s) < leastPoints {
		return 0
	}
	return units.Median(s.p99s)
}

func (s stretch) worstP99() float64 {
	if len(s.p99s) == 0 {
		return 0
	}
	return slices.Max(s.p99s)
}

// bystander is a workload that ran on both sides of another's start.
type bystander struct {
	workload
	before, after stretch
}

// change returns the typical p99 after the start over that before it, or 0 if either is unknown.
func (b bystander) change() float64 { return units.Ratio(b.after.typicalP99(), b.before.typicalP99()) }

// harm is the larger of the factors by which the p99 rose and the rate fell.
func (b bystander) harm() float64 {
	if b.after.recordsPerSec == 0 && b.before.recordsPerSec > 0 {
		return math.Inf(1)
	}
	return max(b.change(), units.Ratio(b.before.recordsPerSec, b.after.recordsPerSec))
}

func (v mixView) bystanders(start lateStart) (all []bystander) {
	for _, w := range v.workloads {
		b := bystander{w, w.stretchIn(start.before), w.stretchIn(start.after)}
		if min(b.before.points, b.after.points) >= leastPoints {
			all = append(all, b)
		}
	}
	return all
}

// lateStartSections compares the other workloads before and after each of the first few late starts.
func (v mixView) lateStartSections() (sections []document.Section) {
	const most = 3

	var anyCoarse, anyEndToEnd, more bool
	for _, start := range v.lateStarts() {
		others := v.bystanders(start)
		if len(others) == 0 {
			continue
		}
		if len(sections) == most {
			more = true
			break
		}

		sections = append(sections, start.section(others))
		for _, b := range others {
			anyCoarse = anyCoarse || b.before.coarse || b.after.coarse
			anyEndToEnd = anyEndToEnd || b.Run.EndToEnd != nil
		}
	}
	if len(sections) == 0 {
		return nil
	}

	key := "p99 is the median of each second's p99, and worst is the highest of them" +
		when(anyEndToEnd, "; both are end to end for an e2e workload") + "." +
		when(anyCoarse, " This run was long, so it kept only the worst second of every few.") +
		" The table shows what happened at the same time, not what caused it." +
		when(more, " Later starts are left out.")

	last := &sections[len(sections)-1]
	last.Lines = append(last.Lines, key)
	return sections
}

func (s lateStart) section(others []bystander) document.Section {
	const most = 8
	listed := foremost(others, most, func(a, b bystander) int { return cmp.Compare(b.harm(), a.harm()) })

	t := &document.Table{Columns: slices.Concat(
		[]document.Column{workloadColumn},
		numbers("records/s before", "records/s after", "p99 before (ms)", "p99 after (ms)"),
		[]document.Column{{Title: "p99 change", Number: true, Spare: 1}},
		numbers("worst before (ms)", "worst after (ms)"),
	)}
	for _, b := range listed {
		t.Add(
			b.Name,
			units.Figure(b.before.recordsPerSec),
			units.Figure(b.after.recordsPerSec),
			figureIfAny(b.before.typicalP99()),
			figureIfAny(b.after.typicalP99()),
			when(b.change() > 0, units.Grouped(b.change(), 1)+"×"),
			figureIfAny(b.before.worstP99()),
			figureIfAny(b.after.worstP99()),
		)
	}

	names := units.Some(namesOf(s.workloads), mostNames)
	note := fmt.Sprintf("Before is the whole seconds from %s. After is those from %s, while %s ran.", s.before, s.after, names)
	if len(listed) < len(others) {
		note += fmt.Sprintf(" Of %s, these are the %d whose p99 rose or whose rate fell the most.",
			units.Plural(len(others), "other workload"), len(listed))
	}

	return document.Section{
		Heading: fmt.Sprintf("Before and after %s started at %s s", names, clockText(s.after.from)),
		Table:   t,
		Lines:   []string{note},
	}
}
