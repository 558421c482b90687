package chart

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Goal is a level on Y that a figure should keep to. It is a dashed line. The axis reaches it, unless that would
// flatten the data: then the legend says on which side of the chart it lies.
type Goal struct {
	Label string // Label is the entry of the legend, which goals with the same label share.
	Tag   string // Tag is written beside the line, if it can be without covering anything.
	Of    string // Of is the name of the series whose colour the line takes. With none it is black.

	Value  float64
	Rise   float64 // Rise is how much higher the line ends than it starts.
	Only   *Span   // Only limits the line to a stretch of X, or to one place. It never stretches the axis.
	Dotted bool    // Dotted is for a level that was set rather than demanded, such as a pace.
}

// side is where a goal lies, seen from the plot.
type side int

const (
	within side = iota
	above
	below
)

// sideOf says whether an axis that holds the values can reach a goal too.
func (a Axis) sideOf(goal Goal, values []float64) side {
	const (
		linearReach, logReach = 5, 300 // The axis stretches to so many times the data.
		farthest              = 1e12   // It stretches this far if the data are all 0, which nothing can flatten.
	)

	low, high := a.bounds(values)
	switch {
	case a.Log && goal.Value < low/logReach:
		return below
	case a.Log && goal.Value > high*logReach, !a.Log && goal.Value > cmp.Or(high*linearReach, farthest):
		return above
	}
	return within
}

// goalLine is a goal with its place and its pen.
type goalLine struct {
	Goal
	side side
	pen  draw.LineStyle
}

// goalDashes tell the goals of a panel apart without colour.
var goalDashes = [][]vg.Length{{7, 3}, {7, 2, 1.5, 2}, {3, 3}, {12, 3}, {7, 2, 1.5, 2, 1.5, 2}}

// layOutGoals places each goal against the values on Y.
func (p *Panel) layOutGoals(values []float64) (lines []goalLine) {
	var labels []string
	for _, goal := range p.Goals {
		pen := draw.LineStyle{Color: p.goalInk(goal), Width: 1.1, Dashes: []vg.Length{1.2, 2}}
		if !goal.Dotted {
			if !slices.Contains(labels, goal.Label) {
				labels = append(labels, goal.Label)
			}
			pen.Dashes = goalDashes[slices.Index(labels, goal.Label)%len(goalDashes)]
		}
		lines = append(lines, goalLine{goal, p.Y.sideOf(goal, values), pen})
	}
	return lines
}

// goalInk is darker than the series, so that text in it can be read.
func (p *Panel) goalInk(goal Goal) color.Color {
	index := slices.IndexFunc(p.Series, func(s Series) bool { return s.Name == goal.Of })
	if goal.Of == "" || index < 0 {
		return ink
	}

	shade := palette[index%len(palette)]
	return color.RGBA{R: shade.R / 4 * 3, G: shade.G / 4 * 3, B: shade.B / 4 * 3, A: 255}
}

// heights returns what Y must hold to show the line, with room for its tag.
func (g goalLine) heights(log bool) []float64 {
	if g.side != within {
		return nil
	}

	room := 1.12
	if log {
		room = 1.4
	}
	return []float64{g.Value / room, room * g.Value, room * (g.Value + g.Rise)}
}

func (g goalLine) legendText() string {
	if g.side == within {
		return g.Label
	}

	label := g.Label
	if g.Dotted { // Its label leaves the value to its tag, which has no line to stand by.
		label = cmp.Or(g.Tag, g.Label)
	}
	where := map[side]string{above: " (far above this chart)", below: " (far below this chart)"}[g.side]
	return printable(label, legendColumns-len(where)) + where
}

func (g goalLine) drawSwatch(c draw.Canvas, box vg.Rectangle) {
	middle := centre(box)
	switch g.side {
	case above:
		drawArrow(c, g.pen.Color, vg.Point{X: middle.X, Y: box.Min.Y}, box.Max.Y)
	case below:
		drawArrow(c, g.pen.Color, vg.Point{X: middle.X, Y: box.Max.Y}, box.Min.Y)
	case within:
		g.stroke(c, vg.Point{X: box.Min.X, Y: middle.Y}, vg.Point{X: box.Max.X, Y: middle.Y})
	}
}

func (g goalLine) atOnePlace() bool { return g.Only != nil && g.Only.From == g.Only.To }

// stroke draws the line. One that holds at one place has a diamond there.
func (g goalLine) stroke(c draw.Canvas, from, to vg.Point) {
	c.StrokeLines(g.pen, []vg.Point{from, to})
	if g.atOnePlace() {
		c.FillPolygon(g.pen.Color, diamond(from.Add(to).Scale(0.5), 3.2))
	}
}

// ends returns where the line starts and stops.
func (g goalLine) ends(c draw.Canvas, place placer) (from, to vg.Point) {
	const halfOfAShortLine = 13

	var span Span
	if g.Only != nil {
		span = *g.Only
	}
	from, to = place(span.From, g.Value), place(span.To, g.Value+g.Rise)

	switch {
	case g.Only == nil:
		from.X, to.X = c.Min.X, c.Max.X
	case g.atOnePlace():
		from.X -= halfOfAShortLine
		to.X += halfOfAShortLine
	case to.X > c.Max.X && from.X < c.Max.X:
		to = from.Add(to.Sub(from).Scale((c.Max.X - from.X) / (to.X - from.X)))
	}
	return from, to
}

// goalMarks is a plot.Plotter for the goals that a panel's axis reaches.
type goalMarks struct {
	panel *Panel
	lines []goalLine
}

func (m goalMarks) Plot(c draw.Canvas, p *plot.Plot) {
	lines := slices.DeleteFunc(slices.Clone(m.lines), func(g goalLine) bool { return g.side != within })
	if len(lines) == 0 {
		return
	}

	place := placerOf(c, p)
	taken := m.panel.inked(c, place)
	uprights := m.panel.uprights(c, place)
	overBars := slices.ContainsFunc(m.panel.Series, func(s Series) bool { return s.Style == Bars })
	for _, line := range lines {
		from, to := line.ends(c, place)
		if overBars {
			c.StrokeLines(draw.LineStyle{Color: color.White, Width: 2}, []vg.Point{from, to})
		}
		line.stroke(c, from, to)
		taken = append(taken, along(from, to, tagGap-0.5)...) // A tag must be nearest to its own line.
	}

	for _, line := range lines {
		box, found := line.tagBox(c, place, slices.Concat(taken, uprights))
		if !found { // A tag may break an upright line, but it never covers data.
			box, found = line.tagBox(c, place, taken)
			if found {
				fill(c, color.White, around(box.Min, box.Max, 1))
			}
		}

		if found {
			c.FillText(line.tagStyle(), box.Min, line.tag())
			taken = append(taken, box)
		}
	}
}
