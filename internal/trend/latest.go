package trend

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// This file judges the latest result. It stands out if it passes two tests. It must lie outside a prediction interval
// from Student's distribution, with Bonferroni's correction for all series. That alone would trust the noise to be
// normal, so it must also lie further out than the earlier results did in any series. Whatever the noise, each of n
// results is as likely as any other to lie furthest out, so at most 1 in n trends has such a finding by chance.

const (
	// outsideByChance is how often normal noise puts the latest result of any series outside its prediction interval.
	outsideByChance = 0.01
	// resultsPerPrecedent lets a longer trend have some results that lay further out, which keeps the chance at 1 in 30.
	resultsPerPrecedent = 30
	// nearly is the share of the latest result's distance at which an earlier one counts as having lain as far out.
	nearly = 0.8
)

// judgeLatest sets Latest in the tracks in which a result lies far from the level.
func judgeLatest(tracks []*track, latest int) {
	if len(tracks) == 0 {
		return
	}

	strays := make([]float64, len(tracks[0].Values)) // how far each result lay out, in units of noise, in its worst series
	for _, t := range tracks {
		for i, residual := range t.residuals() {
			strays[t.results[i]] = max(strays[t.results[i]], math.Abs(residual)/t.Noise)
		}
	}

	for _, t := range tracks {
		if t.results[len(t.results)-1] == latest {
			t.Latest = t.outlyingEnd(outsideByChance/float64(len(tracks)), strays)
		}
	}
}

// outlyingEnd describes the results at the end of a track that all lie outside the prediction interval, on one side.
// There are several if a shift has lasted, and still is too short or too small to confirm.
func (t *track) outlyingEnd(chance float64, strays []float64) *Shift {
	parts := t.stretches()
	current := parts[len(parts)-1]
	level := math.Log(t.Level)
	last := current.to - 1

	// A noise that is estimated from capped residuals is as uncertain as an ordinary one from fewer results.
	student := stats.TDist{V: float64(2 * (len(t.logs) - len(parts)) / 3)}
	spread := t.Noise * math.Sqrt(1+math.Pi/2/float64(current.length()))
	outside := func(position int) bool {
		residual := t.logs[position] - level
		return residual*(t.logs[last]-level) > 0 && 2*student.CDF(-math.Abs(residual)/spread) < chance
	}

	first := current.to
	for first > current.from && outside(first-1) {
		first--
	}
	if first == current.to {
		return nil
	}

	// The end is doubtful only if earlier results strayed as far for as long. Lone outliers do not excuse bad results in a row.
	kind := Doubtful
	distance := math.Inf(1)
	for position := last; position >= first; position-- {
		distance = min(distance, math.Abs(t.logs[position]-level)/t.Noise)
		if precedents(strays[:t.results[first]], distance, current.to-position) < max(1, len(t.logs)/resultsPerPrecedent) {
			kind = Unconfirmed
		}
	}
	return new(t.shift(kind, first, first, first, level, t.level(stretch{first, current.to})))
}

// precedents counts the times that so many results in a row lay nearly as far out as a distance.
func precedents(strays []float64, distance float64, length int) (count int) {
	for from := 0; from+length <= len(strays); from++ {
		if slices.Min(strays[from:from+length]) >= nearly*distance {
			count++
		}
	}
	return count
}
