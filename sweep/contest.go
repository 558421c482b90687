package sweep

import (
	"cmp"
	"slices"
	"strings"
)

const (
	leastRatio = 1.01 // A real difference below 1% is none that matters.
	largeRatio = 1.25
	// mostCellsPaired is the most cells of which every pair is tested, because the pairs grow with their square.
	mostCellsPaired = 200
)

// contest is the cells of an experiment, as one figure of one workload sees them. The standings in the table and the
// effects of the axes both come from its pairs, so they agree.
type contest struct {
	workload string // "" for an experiment's only workload, or for all of a mix together
	goal     Goal
	cells    []*Cell // the best first
	pairs    []pair
}

// pair is two cells that were tested against each other.
type pair struct {
	better, worse *Cell
	goal          Goal
	test          *test
}

// newContest takes the cells that have a figure for the goal.
func newContest(workload string, goal Goal, cells []*Cell) *contest {
	cells = slices.DeleteFunc(cells, func(c *Cell) bool { return c.Summary == nil || c.Summary.Score(goal) <= 0 })
	slices.SortStableFunc(cells, goal.bestFirst)
	return &contest{workload: workload, goal: goal, cells: cells}
}

// pairUp adds the contest's tests to a family. Any cell could have come out first by chance, so every pair counts.
func (c *contest) pairUp(axes []Axis, tests *family) {
	values := map[*Cell][]float64{}
	for _, cell := range c.cells {
		values[cell] = c.goal.figure().of(cell.sound())
	}

	add := func(better, worse *Cell) {
		if t := tests.add(values[better], values[worse]); t != nil {
			c.pairs = append(c.pairs, pair{better, worse, c.goal, t})
		}
	}

	if len(c.cells) > mostCellsPaired {
		c.pairWithLeaders(axes, add)
		return
	}
	for i, better := range c.cells {
		for _, worse := range c.cells[i+1:] {
			add(better, worse)
		}
	}
}

// pairWithLeaders tests each cell only against the best, and against the best along each axis.
// Those tests stand for all the pairs that they were picked from.
func (c *contest) pairWithLeaders(axes []Axis, add func(better, worse *Cell)) {
	var groups [][]*Cell
	if best := slices.IndexFunc(c.cells, (*Cell).eligible); best >= 0 {
		groups = append(groups, c.cells[best:])
	}
	for _, axis := range axes {
		groups = append(groups, c.groups(axes, axis)...)
	}

	for _, group := range groups {
		for _, worse := range group[1:] {
			add(group[0], worse)
		}
	}

	all := len(c.cells) * (len(c.cells) - 1) / 2
	for _, p := range c.pairs {
		p.test.standFor(float64(all) / float64(len(c.pairs)))
	}
}

// groups returns the sets of two or more cells that differ in only one of the axes, each with its best first.
func (c *contest) groups(axes []Axis, only Axis) [][]*Cell {
	others := where(axes, func(axis Axis) bool { return axis.Name != only.Name })
	return where(alikeIn(others, c.cells), func(group []*Cell) bool { return len(group) > 1 })
}

// alikeIn gathers the cells that have the same values on some axes, and keeps their order.
func alikeIn(axes []Axis, cells []*Cell) (groups [][]*Cell) {
	places := map[string]int{}
	for _, cell := range cells {
		key := cell.key(axes)
		place, known := places[key]
		if !known {
			place = len(groups)
			places[key] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], cell)
	}
	return groups
}

// key is the same for cells that have the same values on some axes.
func (c *Cell) key(axes []Axis) string {
	var values strings.Builder
	for _, axis := range axes {
		values.WriteString(c.Settings[axis.Name] + "\x00")
	}
	return values.String()
}

// rank names the best of the eligible cells. Another is worse if an eligible cell beat it, and otherwise could be the best.
func (c *contest) rank() {
	for _, cell := range c.cells {
		cell.Summary.Standing = ""
	}

	first := slices.IndexFunc(c.cells, (*Cell).eligible)
	if first < 0 {
		return
	}
	best := c.cells[first]
	best.Summary.Standing = Best

	for _, p := range c.pairs {
		switch summary := p.worse.Summary; {
		case !p.better.eligible() || !p.worse.eligible():
		case p.differs():
			summary.Standing = Worse
		case p.better == best && summary.Standing == "":
			summary.Standing = Tied
		}
	}
}

// eligible reports whether every run of a cell succeeded and met the expectations.
func (c *Cell) eligible() bool { return c.Summary.Met == len(c.Runs) }

func (g Goal) bestFirst(a, b *Cell) int {
	if g == BestThroughput {
		a, b = b, a
	}
	return cmp.Compare(a.Summary.Score(g), b.Summary.Score(g))
}

// ratio returns the larger of two cells' figures over the smaller.
func (g Goal) ratio(a, b *Cell) float64 {
	x, y := a.Summary.Score(g), b.Summary.Score(g)
	return max(x, y) / min(x, y)
}

func (p pair) ratio() float64 { return p.goal.ratio(p.better, p.worse) }

func (p pair) significant() bool {
	return p.test.confirms(p.better.Summary.Score(p.goal), p.worse.Summary.Score(p.goal)) && p.ratio() >= leastRatio
}

// differs reports whether the settings made the difference. All runs on a cluster share its luck, so the test is
// blind to it, and cells on two clusters must lie far apart.
func (p pair) differs() bool {
	return p.significant() && (p.better.cluster == p.worse.cluster || p.ratio() >= largeRatio)
}

// apartIn returns the names of the axes in which the cells have different values.
func (p pair) apartIn(axes []Axis) (names []string) {
	for _, axis := range axes {
		if p.better.Settings[axis.Name] != p.worse.Settings[axis.Name] {
			names = append(names, axis.Name)
		}
	}
	return names
}
