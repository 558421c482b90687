package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var shapes = []draw.GlyphDrawer{
	draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{},
	draw.RingGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}, draw.PlusGlyph{},
}

func (s Series) pen(index int) draw.LineStyle {
	if s.Style == Reference {
		return draw.LineStyle{Color: muted, Width: 1, Dashes: []vg.Length{4, 3}}
	}
	return draw.LineStyle{Color: palette[index%len(palette)], Width: 1.5}
}

// marked reports whether a point of a series has a mark. A long line has a few, and only if the panel has others that
// it must be told from without colour. They are staggered, so that those of lines that coincide all show.
func (p *Panel) marked(index, point int) bool {
	const mostOfALine, mostOfAPanel, fewMarks = 40, 100, 6

	s := p.Series[index]
	isLong := func(s Series) bool {
		return s.Style == Line && len(s.Points) > min(mostOfALine, mostOfAPanel/len(p.Series))
	}
	if s.Style != Line || len(s.Points) < 2*fewMarks || !slices.ContainsFunc(p.Series, isLong) {
		return s.Style == Dots || s.Style == Line
	}

	every := len(s.Points) / fewMarks
	return len(p.Series) > 1 && point%every == every*index/len(p.Series)
}

func (p *Panel) drawMark(c draw.Canvas, index int, at vg.Point) {
	if p.Y.Names != nil { // The mark may lie on a lane, whose colour would hide it.
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: color.White, Radius: 4.6, Shape: draw.CircleGlyph{}}, at)
	}

	glyph := draw.GlyphStyle{Color: p.Series[index].pen(index).Color, Radius: 2.6, Shape: shapes[index%len(shapes)]}
	if index == 0 && len(p.Series) > 1 && p.Series[index].Style == Line { // It shows around the marks of a line that lies on top of it.
		glyph.Radius = 3.4
	}
	c.DrawGlyphNoClip(glyph, at)
}

func (p *Panel) drawSwatch(c draw.Canvas, index int, box vg.Rectangle) {
	s := p.Series[index]
	middle := centre(box)

	switch s.Style {
	case Bars, Lanes, Gauges:
		fill(c, s.pen(index).Color, box)
	case Line, Reference:
		c.StrokeLine2(s.pen(index), box.Min.X, middle.Y, box.Max.X, middle.Y)
	case Dots:
	}
	if s.Style == Dots || s.Style == Line && (len(p.Series) > 1 || p.marked(index, 0)) {
		p.drawMark(c, index, middle)
	}
}

// shading is a plot.Plotter for a panel's shaded span.
type shading Span

func (s shading) Plot(c draw.Canvas, p *plot.Plot) {
	if s.To > s.From {
		toX, _ := p.Transforms(&c)
		bottomLeft := vg.Point{X: toX(s.From), Y: c.Min.Y}
		topRight := vg.Point{X: toX(s.To), Y: c.Max.Y}
		fill(c, faint, vg.Rectangle{Min: bottomLeft, Max: topRight})
	}
}

// rules is a plot.Plotter for a panel's moments.
type rules Moments

var rulePen = draw.LineStyle{Color: ink, Width: 0.8, Dashes: []vg.Length{3, 2}}

func (r rules) Plot(c draw.Canvas, p *plot.Plot) {
	toX, _ := p.Transforms(&c)
	for _, at := range r.At {
		x := toX(max(at, p.X.Min))
		c.StrokeLine2(rulePen, x, c.Min.Y, x, c.Max.Y)
	}
}

func drawRuleSwatch(c draw.Canvas, box vg.Rectangle) {
	x := (box.Min.X + box.Max.X) / 2
	c.StrokeLine2(rulePen, x, box.Min.Y, x, box.Max.Y)
}

// placer returns where a pair of values lies on the canvas.
type placer func(x, y float64) vg.Point

func placerOf(c draw.Canvas, p *plot.Plot) placer {
	toX, toY := p.Transforms(&c)
	return func(x, y float64) vg.Point {
		// A log scale has no place for 0, so it stands at the axis.
		return vg.Point{X: toX(max(x, p.X.Min)), Y: toY(max(y, p.Y.Min))}
	}
}

// marks is a plot.Plotter for all of a panel's series.
type marks Panel

func (m *marks) Plot(c draw.Canvas, p *plot.Plot) {
	panel := (*Panel)(m)
	place := placerOf(c, p)

	for i, s := range m.Series {
		switch s.Style {
		case Lanes:
			panel.drawLanes(c, i, place)
		case Gauges:
			panel.drawGauges(c, i, place)
		case Bars:
			panel.drawBars(c, i, place)
		case Line, Reference:
			panel.drawLine(c, i, place)
			panel.drawPoints(c, i, place)
		case Dots:
			panel.drawPoints(c, i, place)
		}
	}
}

// barWidth is a share of a category.
func (p *Panel) barWidth() float64 { return min(0.8/float64(len(p.Series)), 0.45) }

func (p *Panel) drawBars(c draw.Canvas, index int, place placer) {
	shade := p.Series[index].pen(index).Color
	width := p.barWidth()

	for _, point := range p.Series[index].Points {
		point.X += width * (float64(index) - float64(len(p.Series)-1)/2)
		bar := vg.Rectangle{Min: place(point.X-0.46*width, 0), Max: place(point.X+0.46*width, point.Y)}
		if point.Endless {
			drawArrow(c, shade, place(point.X, 0), c.Max.Y)
			continue
		}

		// A value of 0 leaves a sliver, so that it does not look like a missing one.
		bar.Max.Y = max(bar.Max.Y, bar.Min.Y+1)
		fill(c, shade, bar)
		drawWhisker(c, ink, point, place)
	}
}

func (p *Panel) drawLine(c draw.Canvas, index int, place placer) {
	pen := p.Series[index].pen(index)
	var path []vg.Point
	finish := func() {
		if len(path) > 1 {
			c.StrokeLines(pen, path)
		}
		path = nil
	}

	for _, point := range p.Series[index].Points {
		if point.Endless {
			finish()
			continue
		}

		at := place(point.X, point.Y)
		if point.AfterHole && len(path) > 0 && len(p.Bands.Spans) > 0 {
			dotted := draw.LineStyle{Color: pen.Color, Width: 0.8, Dashes: []vg.Length{1, 2}}
			c.StrokeLines(dotted, []vg.Point{path[len(path)-1], at})
			finish()
		}
		path = append(path, at)
	}
	finish()
}

func (p *Panel) drawPoints(c draw.Canvas, index int, place placer) {
	const arrowLength = 16

	shade := p.Series[index].pen(index).Color
	for i, point := range p.Series[index].Points {
		at := place(point.X, point.Y)
		if point.Endless { // The arrows of several series stand one under another.
			tip := c.Max.Y - arrowLength*vg.Length(index)/2
			drawArrow(c, shade, vg.Point{X: at.X, Y: tip - arrowLength}, tip)
			continue
		}

		drawWhisker(c, shade, point, place)
		if p.marked(index, i) {
			p.drawMark(c, index, at)
		}
	}
}

// drawWhisker shows a point's spread. Nothing else has this shape.
func drawWhisker(c draw.Canvas, shade color.Color, point Point, place placer) {
	if point.High > point.Low {
		low, high := place(point.X, point.Low), place(point.X, point.High)
		c.StrokeLines(draw.LineStyle{Color: shade, Width: 0.8}, []vg.Point{low, high}, capAt(low), capAt(high))
	}
}

// drawArrow draws an upright arrow, which points up or down to the height of its tip.
func drawArrow(c draw.Canvas, shade color.Color, tail vg.Point, tip vg.Length) {
	const halfWidth, headLength = 3.5, 5

	neck := tip - headLength
	if tip < tail.Y {
		neck = tip + headLength
	}
	c.StrokeLine2(draw.LineStyle{Color: shade, Width: 1.8}, tail.X, tail.Y, tail.X, neck)
	c.FillPolygon(shade, []vg.Point{{X: tail.X - halfWidth, Y: neck}, {X: tail.X, Y: tip}, {X: tail.X + halfWidth, Y: neck}})
}

func drawEndlessSwatch(c draw.Canvas, box vg.Rectangle) {
	drawArrow(c, muted, vg.Point{X: centre(box).X, Y: box.Min.Y}, box.Max.Y)
}

func diamond(middle vg.Point, radius vg.Length) []vg.Point {
	x, y := middle.X, middle.Y
	return []vg.Point{{X: x, Y: y + radius}, {X: x + radius, Y: y}, {X: x, Y: y - radius}, {X: x - radius, Y: y}}
}

// capAt returns the short stroke across the end of a whisker.
func capAt(p vg.Point) []vg.Point {
	return []vg.Point{{X: p.X - 2.5, Y: p.Y}, {X: p.X + 2.5, Y: p.Y}}
}
