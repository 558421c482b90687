package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// legendColumns is how much of a name the legend shows.
const legendColumns = 84

// entry is a name in the legend, and what draws its mark into a box.
type entry struct {
	name   string
	swatch func(c draw.Canvas, box vg.Rectangle)
}

// entries explains every mark that the panel has.
func (p *Panel) entries(goals []goalLine) (all []entry) {
	add := func(shown bool, name string, swatch func(draw.Canvas, vg.Rectangle)) {
		if shown && name != "" {
			all = append(all, entry{name, swatch})
		}
	}

	for i, s := range p.Series {
		add(true, s.Name, func(c draw.Canvas, box vg.Rectangle) { p.drawSwatch(c, i, box) })
	}
	add(p.has(func(point Point) bool { return point.Limit > 0 }), p.LimitLabel, drawLimitSwatch)
	add(p.has(func(point Point) bool { return point.Endless }), p.EndlessLabel, drawEndlessSwatch)

	for i, goal := range goals {
		first := slices.IndexFunc(goals, func(g goalLine) bool { return g.legendText() == goal.legendText() })
		add(first == i, goal.legendText(), goal.drawSwatch)
	}

	add(p.Shade.To > p.Shade.From, p.Shade.Label, func(c draw.Canvas, box vg.Rectangle) { fill(c, faint, box) })
	add(len(p.Moments.At) > 0, p.Moments.Label, drawRuleSwatch)
	add(len(p.Bands.Spans) > 0, p.Bands.Label, func(c draw.Canvas, box vg.Rectangle) { fill(c, tint, box) })
	for _, events := range p.Events {
		add(true, events.Label, func(c draw.Canvas, box vg.Rectangle) { events.Sign.draw(c, centre(box)) })
	}
	return all
}

// drawLegend flows the entries along lines, and returns the height that it ended at.
func drawLegend(c draw.Canvas, entries []entry) vg.Length {
	const (
		swatch = 16
		gap    = 10
	)
	style := textStyle(9, ink)
	at := c.Max // There is no room here, so the first entry starts a line.

	for _, e := range entries {
		name := printable(e.name, legendColumns)
		width := swatch + 4 + widthOf(style, name)
		if at.X+width > c.Max.X {
			at = vg.Point{X: c.Min.X, Y: at.Y - lineHeight}
		}

		e.swatch(c, vg.Rectangle{Min: at, Max: at.Add(vg.Point{X: swatch, Y: 8})})
		c.FillText(style, vg.Point{X: at.X + swatch + 4, Y: at.Y - 1}, name)
		at.X += width + gap
	}
	return at.Y
}
