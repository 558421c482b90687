package chart

import (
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

func (s Series) drawMark(c draw.Canvas, index int, at vg.Point) {
	const manyPoints = 40
	if s.Style == Dots || s.Style == Line && len(s.Points) <= manyPoints {
		glyph := draw.GlyphStyle{Color: s.pen(index).Color, Radius: 2.6, Shape: shapes[index%len(shapes)]}
		c.DrawGlyphNoClip(glyph, at)
	}
}

func (s Series) drawSwatch(c draw.Canvas, index int, box vg.Rectangle) {
	middle := box.Min.Add(box.Size().Scale(0.5))
	switch s.Style {
	case Bars, Lanes:
		fill(c, s.pen(index).Color, box)
	case Line, Reference:
		c.StrokeLine2(s.pen(index), box.Min.X, middle.Y, box.Max.X, middle.Y)
	case Dots:
	}
	s.drawMark(c, index, middle)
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

// marks is a plot.Plotter for all of a panel's series.
type marks Panel

func (m *marks) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	place := func(x, y float64) vg.Point {
		// A log scale has no place for 0, so it stands at the axis.
		return vg.Point{X: toX(max(x, p.X.Min)), Y: toY(max(y, p.Y.Min))}
	}

	for i := range m.Series {
		m.drawSeries(c, i, place)
	}
}

func (m *marks) drawSeries(c draw.Canvas, index int, place func(x, y float64) vg.Point) {
	s := m.Series[index]
	pen := s.pen(index)

	var path []vg.Point
	for _, point := range s.Points {
		whisker := draw.LineStyle{Color: pen.Color, Width: 0.8}
		switch s.Style {
		case Lanes:
			block := vg.Rectangle{Min: place(point.Low, point.Y-0.4), Max: place(point.High, point.Y+0.4)}
			fill(c, pen.Color, block)
			continue
		case Bars:
			width := min(0.8/float64(len(m.Series)), 0.45)
			point.X += width * (float64(index) - float64(len(m.Series)-1)/2)
			bar := vg.Rectangle{Min: place(point.X-0.46*width, 0), Max: place(point.X+0.46*width, point.Y)}
			fill(c, pen.Color, bar)
			whisker.Color = ink
		case Line, Reference:
			if point.AfterHole && len(path) > 0 && len(m.Bands.Spans) > 0 {
				dotted := draw.LineStyle{Color: pen.Color, Width: 0.8, Dashes: []vg.Length{1, 2}}
				c.StrokeLines(pen, path)
				c.StrokeLines(dotted, []vg.Point{path[len(path)-1], place(point.X, point.Y)})
				path = nil
			}
			path = append(path, place(point.X, point.Y))
		case Dots:
		}

		if point.High > point.Low {
			low, high := place(point.X, point.Low), place(point.X, point.High)
			c.StrokeLines(whisker, []vg.Point{low, high}, capAt(low), capAt(high))
		}
		s.drawMark(c, index, place(point.X, point.Y))
	}

	if len(path) > 1 {
		c.StrokeLines(pen, path)
	}
}

// capAt returns the short stroke across the end of a whisker.
func capAt(p vg.Point) []vg.Point {
	return []vg.Point{{X: p.X - 2.5, Y: p.Y}, {X: p.X + 2.5, Y: p.Y}}
}
