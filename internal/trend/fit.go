package trend

import (
	"math"
	"slices"

	"github.com/kperf/kperf/internal/units"
)

// This file turns cuts into shifts. A fit's loss is the sum of its squared residuals, in units of the noise. Each is
// capped, so that no outlier decides anything.

const (
	// leastChange is the smallest shift worth a name. A paced load repeats its rate so exactly that far less is significant.
	leastChange = 0.01
	// outlying is the residual, in units of the noise, that normal noise hardly ever exceeds.
	outlying = 3
	// mostLoss is what one result can add to a loss.
	mostLoss = 16
	// placeSlack is how much more loss a place may have than the best, to be within its 95% likelihood-ratio interval.
	placeSlack = 7.35
	// leastGain is how much loss a cut must save to stay beside others.
	leastGain = outlying * outlying
)

// fit sets the track's shifts, level and noise.
func (t *track) fit() {
	for t.dropWeakestCut() {
		t.placeCuts()
	}

	t.Noise = t.noise()
	parts := t.stretches()
	t.Level = math.Exp(t.level(parts[len(parts)-1]))

	// Steps that follow each other in one direction may be one drift.
	rises := func(i int) bool { return t.level(parts[i+1]) > t.level(parts[i]) }
	for first := 0; first < len(t.cuts); {
		last := first + 1
		for last < len(t.cuts) && rises(last) == rises(first) {
			last++
		}

		t.Shifts = append(t.Shifts, t.shiftsBetween(parts[first:last+1])...)
		first = last
	}

	if len(t.Shifts) > 0 {
		t.Level = t.Shifts[len(t.Shifts)-1].New
	}
}

func (t *track) level(s stretch) float64 { return units.Median(t.in(s)) }

// residuals are how far each position lies from the level of its stretch.
func (t *track) residuals() (all []float64) {
	for _, part := range t.stretches() {
		level := t.level(part)
		for _, value := range t.in(part) {
			all = append(all, value-level)
		}
	}
	return all
}

// noise estimates the standard deviation of the residuals, with their outliers capped.
func (t *track) noise() float64 {
	const medianOfNormal = 0.6745 // of its absolute values

	residuals := t.residuals()
	for i, residual := range residuals {
		residuals[i] = math.Abs(residual)
	}
	most := outlying * units.Median(residuals) / medianOfNormal

	squares := 0.0
	for _, residual := range residuals {
		squares += min(residual, most) * min(residual, most)
	}
	freedom := len(residuals) - len(t.cuts) - 1
	return max(leastChange/outlying, math.Sqrt(squares/float64(freedom)))
}

func loss(residual, noise float64) float64 { return min(mostLoss, residual*residual/(noise*noise)) }

// flatLoss is that of one level for a whole stretch.
func (t *track) flatLoss(s stretch, noise float64) (sum float64) {
	level := t.level(s)
	for _, value := range t.in(s) {
		sum += loss(value-level, noise)
	}
	return sum
}

// place returns the best position for the cut between two stretches, and the first and last that are nearly as good.
func (t *track) place(before, after stretch, noise float64) (best, from, to int) {
	old, next := t.level(before), t.level(after)
	first, last := before.from+leastLastWindow, after.to-leastLastWindow

	losses := []float64{0} // from the first position on, less that of the first
	for _, value := range t.logs[first:last] {
		losses = append(losses, losses[len(losses)-1]+loss(value-old, noise)-loss(value-next, noise))
	}

	least := slices.Min(losses)
	best = first + slices.Index(losses, least)
	from, to = best, best
	for i, sum := range losses {
		if sum <= least+placeSlack {
			from, to = min(from, first+i), max(to, first+i)
		}
	}
	return best, from, to
}

// placeCuts moves each cut to where it fits best, because a scan tries only some places.
func (t *track) placeCuts() {
	noise := t.noise()
	for i := range t.cuts {
		parts := t.stretches()
		t.cuts[i], _, _ = t.place(parts[i], parts[i+1], noise)
	}
}

// dropWeakestCut drops a cut that is too small to matter, or that the others have made needless. It reports whether it did.
func (t *track) dropWeakestCut() bool {
	noise := t.noise()
	parts := t.stretches()

	weakest, least := -1, float64(leastGain)
	for i := range t.cuts {
		before, after := parts[i], parts[i+1]
		gain := t.flatLoss(stretch{before.from, after.to}, noise) - t.flatLoss(before, noise) - t.flatLoss(after, noise)

		switch {
		case math.Abs(t.level(after)-t.level(before)) < leastChange:
			weakest, least = i, math.Inf(-1)
		case gain < least && len(t.cuts) > 1:
			weakest, least = i, gain
		}
	}

	if weakest >= 0 {
		t.cuts = slices.Delete(t.cuts, weakest, weakest+1)
	}
	return weakest >= 0
}

// shiftsBetween explains the cuts between some stretches as one drift. If it cannot, the largest is a step, and those on
// each side of it are explained in turn.
func (t *track) shiftsBetween(parts []stretch) []Shift {
	if len(parts) == 1 {
		return nil
	}
	if drift, fits := t.driftOver(parts); fits {
		return []Shift{drift}
	}

	size := func(i int) float64 { return math.Abs(t.level(parts[i]) - t.level(parts[i-1])) }
	largest := 1
	for i := 2; i < len(parts); i++ {
		if size(i) > size(largest) {
			largest = i
		}
	}

	before, after := parts[largest-1], parts[largest]
	_, from, to := t.place(before, after, t.Noise)
	step := t.shift(Step, after.from, min(from, after.from), max(to, after.from), t.level(before), t.level(after))
	return slices.Concat(t.shiftsBetween(parts[:largest]), []Shift{step}, t.shiftsBetween(parts[largest:]))
}

// driftOver reports whether a line fits some stretches better than their own levels do, by the Bayesian information
// criterion. A line has a slope, where each step has a place and a size.
func (t *track) driftOver(parts []stretch) (drift Shift, fits bool) {
	whole := stretch{parts[0].from, parts[len(parts)-1].to}
	start, slope := line(t.in(whole))

	excess := 0.0
	for i, value := range t.in(whole) {
		excess += loss(value-start-slope*float64(i), t.Noise)
	}
	for _, part := range parts {
		excess -= t.flatLoss(part, t.Noise)
	}

	parametersSaved := 2*(len(parts)-1) - 1
	fits = whole.length() >= LeastResults && excess < float64(parametersSaved)*math.Log(float64(whole.length()))
	end := start + slope*float64(whole.length()-1)
	return t.shift(Drift, whole.from, whole.from, whole.to-1, start, end), fits
}

// line fits values by Theil's method: its slope is the median of those between values that lie half the length apart.
func line(values []float64) (start, slope float64) {
	half := (len(values) + 1) / 2

	var slopes, starts []float64
	for i, later := range values[half:] {
		slopes = append(slopes, (later-values[i])/float64(half))
	}
	slope = units.Median(slopes)

	for i, value := range values {
		starts = append(starts, value-slope*float64(i))
	}
	return units.Median(starts), slope
}
