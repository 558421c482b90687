package chart

import (
	"image/color"
	"math"
	"slices"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

var (
	ink   = color.Gray{Y: 30}
	muted = color.Gray{Y: 100}
	faint = color.Gray{Y: 228}
)

const (
	margin     = 12
	lineHeight = 13
)

// layout is a panel with its axes and goals worked out, and with only the events that its axis reaches.
type layout struct {
	Panel
	plot  *plot.Plot // It is nil if the panel has no series.
	goals []goalLine
}

func newLayout(panel Panel) *layout {
	l := &layout{Panel: panel}
	if len(l.Series) == 0 {
		return l
	}

	xs, ys := l.extent()
	l.goals = l.layOutGoals(ys)
	for _, goal := range l.goals {
		ys = append(ys, goal.heights(l.Y.Log)...)
	}

	l.plot = plot.New()
	l.plot.BackgroundColor = nil
	l.X.apply(&l.plot.X, xs, false)
	l.Y.apply(&l.plot.Y, ys, true)
	l.cropEvents(l.plot.X.Min, l.plot.X.Max)
	return l
}

// height is the usual one, unless a long heading would leave the plot too little.
func (l *layout) height() vg.Length {
	const leastBelowHeading = 205

	trial := draw.NewCanvas(new(recorder.Canvas), panelWidth, panelHeight)
	heading := panelHeight - l.drawHeading(trial).Max.Y
	return max(panelHeight, vg.Length(math.Ceil(float64(heading)))+leastBelowHeading)
}

// drawHeading puts the title, the note and the legend where they cannot cover data. It returns what is left for the plot.
func (l *layout) drawHeading(c draw.Canvas) draw.Canvas {
	c = draw.Crop(c, margin, -margin-4, margin/2, -margin/2)

	title := textStyle(12, ink)
	title.Font.Weight = xfont.WeightBold
	for _, line := range wrap(l.Title, 58, 2) {
		c.Max.Y -= lineHeight + 2
		c.FillText(title, vg.Point{X: c.Min.X, Y: c.Max.Y}, line)
	}

	for _, line := range wrap(l.Note, 88, 4) {
		c.Max.Y -= lineHeight - 1
		c.FillText(textStyle(9, muted), vg.Point{X: c.Min.X, Y: c.Max.Y}, line)
	}

	if l.plot != nil {
		c.Max.Y = drawLegend(c, l.entries(l.goals)) - 8 - signRow*vg.Length(len(l.Events))
	}
	return c
}

func (l *layout) draw(c draw.Canvas) {
	c = l.drawHeading(c)
	if l.plot == nil {
		return
	}

	grid := plotter.NewGrid()
	grid.Horizontal.Color = faint
	grid.Vertical.Color = nil
	if l.Y.Names != nil {
		grid.Horizontal.Color = nil
	}

	l.plot.Add(shading(l.Shade), tinting(l.Bands), grid, rules(l.Moments), signs(l.Events))
	l.plot.Add((*marks)(&l.Panel), goalMarks{&l.Panel, l.goals})
	c.Max.X -= l.textColumnWidth()
	l.plot.Draw(l.drawAxisLabels(c))
}

// drawAxisLabels returns what is left of the canvas. Gonum would put a label off centre, and shrink a log plot for it.
func (l *layout) drawAxisLabels(c draw.Canvas) draw.Canvas {
	const room = lineHeight + 2

	rest := c
	if l.X.Label != "" {
		rest.Min.Y += room
	}
	if l.Y.Label != "" {
		rest.Min.X += room + 2
	}
	middle := centre(l.plot.DataCanvas(rest).Rectangle)

	style := textStyle(10, ink)
	style.XAlign = text.XCenter
	c.FillText(style, vg.Point{X: middle.X, Y: c.Min.Y}, l.X.caption())

	style.Rotation, style.YAlign = math.Pi/2, text.YTop
	c.FillText(style, vg.Point{X: c.Min.X, Y: middle.Y}, l.Y.caption())
	return rest
}

// extent returns every value of the data that each axis must hold.
func (p *Panel) extent() (xs, ys []float64) {
	for _, s := range p.Series {
		for _, point := range s.Points {
			xs = append(xs, point.X, point.Limit)
			ys = append(ys, point.Y)
			if point.High > point.Low && s.Style == Lanes {
				xs = append(xs, point.Low, point.High)
			} else if point.High > point.Low {
				ys = append(ys, point.Low, point.High)
			}
		}
	}

	if p.Shade.To > p.Shade.From {
		xs = append(xs, p.Shade.From, p.Shade.To)
	}
	return append(xs, p.Moments.At...), ys
}

// has reports whether the panel has such a point.
func (p *Panel) has(such func(Point) bool) bool {
	return slices.ContainsFunc(p.Series, func(s Series) bool { return slices.ContainsFunc(s.Points, such) })
}

func fill(c draw.Canvas, shade color.Color, box vg.Rectangle) {
	c.SetColor(shade)
	c.Fill(box.Path())
}

func centre(box vg.Rectangle) vg.Point { return box.Min.Add(box.Size().Scale(0.5)) }
