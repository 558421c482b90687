package trend

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// This file decides whether series shift, by circular binary segmentation with a max-T permutation test. A scan finds
// the window of a stretch that differs most from the rest of it. The same scan over the results in shuffled orders
// tells how large the best window of any series gets by chance. All series share each shuffle, so the test allows for
// their number, and for how they move together. It assumes no distribution.

const (
	shuffles = 1999
	// leastWindow keeps one outlier, or two in a row, from passing for a shift. A window at the end may have two results.
	leastWindow, leastLastWindow = 3, 2
	// innerPenalty favours one cut over two, because there are many more windows that touch neither end.
	innerPenalty = 4
)

// scoring turns a stretch's logarithms into the scores that are scanned.
type scoring struct {
	scores      func(logs []float64) []float64
	falseAlarms float64 // the chance that it finds any cut where there is none
}

// Ranks find a modest shift that lasts, whatever the outliers. Values find a large one after only two results.
var scorings = []scoring{{ranks, 0.005}, {winsorized, 0.011}}

func ranks(logs []float64) []float64 {
	sorted := slices.Sorted(slices.Values(logs))
	scores := make([]float64, len(logs))
	for i, value := range logs {
		below := sort.SearchFloat64s(sorted, value)
		notAbove := sort.SearchFloat64s(sorted, math.Nextafter(value, math.Inf(1)))
		scores[i] = float64(below+notAbove) / 2
	}
	return scores
}

// winsorized pulls in the highest and the lowest value, so that a single outlier has no weight.
func winsorized(logs []float64) []float64 {
	sorted := slices.Sorted(slices.Values(logs))
	scores := make([]float64, len(logs))
	for i, value := range logs {
		scores[i] = min(max(value, sorted[1]), sorted[len(sorted)-2])
	}
	return scores
}

// findCuts cuts the tracks, and then their stretches, until none has a window that chance does not explain.
func findCuts(tracks []*track) {
	random := rand.New(rand.NewPCG(1, 1)) // The same files always give the same answer.
	for {
		strongest := map[*track]map[stretch]*scan{}
		for _, scoring := range scorings {
			for _, s := range scoring.significant(tracks, random) {
				if strongest[s.track] == nil {
					strongest[s.track] = map[stretch]*scan{}
				}
				if rival := strongest[s.track][s.stretch]; rival == nil || s.observed > rival.observed {
					strongest[s.track][s.stretch] = s
				}
			}
		}
		if len(strongest) == 0 {
			return
		}

		for t, scans := range strongest {
			for _, s := range scans {
				t.cutAround(s)
			}
			t.placeCuts()
		}
	}
}

func (t *track) cutAround(s *scan) {
	for _, cut := range []int{s.from + s.window.from, s.from + s.window.to} {
		if cut > s.from && cut < s.to {
			t.cuts = append(t.cuts, cut)
		}
	}
	slices.Sort(t.cuts)
}

// significant returns the scans whose best window beats the best of all scans in nearly every shuffle.
func (by scoring) significant(tracks []*track, random *rand.Rand) []*scan {
	const rounding = 1e-9

	var scans []*scan
	highest, results := 0.0, 0
	for _, t := range tracks {
		results = len(t.Values)
		for _, part := range t.stretches() {
			if s := by.scan(t, part); s != nil {
				scans = append(scans, s)
				highest = max(highest, s.observed)
			}
		}
	}

	allowed := int(by.falseAlarms*(shuffles+1)) - 1
	byChance := make([]float64, shuffles)
	reached := 0
	for i := range byChance {
		order := random.Perm(results)
		for _, s := range scans {
			byChance[i] = max(byChance[i], s.shuffled(order))
		}

		if byChance[i] >= highest-rounding {
			reached++
		}
		if reached > allowed { // No scan can be significant any more.
			return nil
		}
	}

	slices.Sort(byChance)
	threshold := byChance[shuffles-1-allowed] + rounding
	return slices.DeleteFunc(scans, func(s *scan) bool { return s.observed <= threshold })
}

// scan is the search of one stretch.
type scan struct {
	track *track
	stretch

	scores []float64 // by the index of the result, with a mean of 0 and a variance of 1; NaN outside the stretch
	sums   []float64 // of the first so many scores, in the order under test

	observed float64 // the statistic of the best window in the true order
	window   stretch // that window, counted from the start of the stretch
}

// scan returns nil for a stretch that is too short or too even to hold a shift.
func (by scoring) scan(t *track, part stretch) *scan {
	if part.length() < LeastResults {
		return nil
	}
	if steady := winsorized(t.in(part)); slices.Max(steady)-slices.Min(steady) < leastChange {
		return nil
	}

	s := &scan{track: t, stretch: part, sums: make([]float64, part.length()+1)}
	s.scores = slices.Repeat([]float64{math.NaN()}, len(t.Values))
	for i, score := range standardized(by.scores(t.in(part))) {
		s.scores[t.results[part.from+i]] = score
		s.sums[i+1] = s.sums[i] + score
	}

	s.observed, s.window = bestWindow(s.sums)
	return s
}

func standardized(scores []float64) []float64 {
	var mean, squares float64
	for _, score := range scores {
		mean += score / float64(len(scores))
	}
	for _, score := range scores {
		squares += (score - mean) * (score - mean)
	}

	deviation := math.Sqrt(squares / float64(len(scores)-1))
	for i, score := range scores {
		scores[i] = (score - mean) / deviation
	}
	return scores
}

// shuffled returns the statistic of the best window, had the results come in another order.
func (s *scan) shuffled(order []int) float64 {
	count := 0
	for _, result := range order {
		if score := s.scores[result]; !math.IsNaN(score) {
			s.sums[count+1] = s.sums[count] + score
			count++
		}
	}

	statistic, _ := bestWindow(s.sums)
	return statistic
}

// bestWindow returns the window with the highest squared z-score. It tries every window that reaches the end, and
// inner ones on a grid that widens with their length, which keeps the work linear.
func bestWindow(sums []float64) (highest float64, best stretch) {
	count := len(sums) - 1
	weight := func(length int) float64 { return float64(count) / float64(length*(count-length)) }

	for from := leastWindow; from <= count-leastLastWindow; from++ {
		if statistic := sums[from] * sums[from] * weight(from); statistic > highest {
			highest, best = statistic, stretch{from, count}
		}
	}

	for length := leastWindow; length <= count-2*leastLastWindow; length += max(1, length/3) {
		stride := max(1, length/6)
		largest, at := 0.0, 0
		for from := leastLastWindow; from+length <= count-leastLastWindow; from += stride {
			if sum := sums[from+length] - sums[from]; sum*sum > largest {
				largest, at = sum*sum, from
			}
		}

		if statistic := largest*weight(length) - innerPenalty; statistic > highest {
			highest, best = statistic, stretch{at, at + length}
		}
	}
	return highest, best
}
