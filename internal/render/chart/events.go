package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Events are places on X at which one kind of thing happened. They share one entry of the legend.
// They never stretch the axis: those beyond its ends are left out.
type Events struct {
	Label string
	Sign  Sign
	At    []float64
}

// Sign is how events are marked. Signs stand above the plot, where they cover no data.
type Sign int

// These are the signs.
const (
	Pin   Sign = iota // A pin has a line across the panel, unless there are many.
	Down              // Down is a triangle that points down.
	Up                // Up is a hollow triangle that points up.
	Notch             // A notch is a short stroke.
	Ring              // A ring has a line across the panel too.
)

// Bands are tinted stretches of X, which share one entry of the legend. They are cut off at the ends of the axis.
type Bands struct {
	Label string
	Spans []Span
}

var (
	tint   = color.RGBA{R: 253, G: 232, B: 205, A: 255}
	pinInk = color.RGBA{R: 150, G: 20, B: 40, A: 255}
)

const (
	// signSize is the width and the height of a sign.
	signSize = 5
	// signRow is the height that each kind of event gets, so that no sign hides one of another kind.
	signRow = signSize + 1
)

// cropEvents drops the events and the parts of bands that the axis does not reach. It leaves the caller's slices alone.
func (p *Panel) cropEvents(low, high float64) {
	var kept []Events
	for _, events := range p.Events {
		events.At = slices.DeleteFunc(slices.Sorted(slices.Values(events.At)), func(at float64) bool { return at < low || at > high })
		if len(events.At) > 0 {
			kept = append(kept, events)
		}
	}
	p.Events = kept

	var spans []Span
	for _, span := range p.Bands.Spans {
		span.From, span.To = max(span.From, low), min(span.To, high)
		if span.To > span.From {
			spans = append(spans, span)
		}
	}
	p.Bands.Spans = spans
}

// tinting is a plot.Plotter for a panel's bands.
type tinting Bands

func (t tinting) Plot(c draw.Canvas, p *plot.Plot) {
	const thinnest = 1 // A few seconds of a long run would not show.

	toX, _ := p.Transforms(&c)
	for _, span := range t.Spans {
		left := toX(span.From)
		right := max(toX(span.To), left+thinnest)
		fill(c, tint, vg.Rectangle{Min: vg.Point{X: left, Y: c.Min.Y}, Max: vg.Point{X: right, Y: c.Max.Y}})
	}
}

// signs is a plot.Plotter for a panel's events. The first kind is nearest to the plot.
type signs []Events

func (s signs) Plot(c draw.Canvas, p *plot.Plot) {
	toX, _ := p.Transforms(&c)
	for row, events := range s {
		y := c.Max.Y + signRow*(vg.Length(row)+0.5)
		for _, x := range apart(events.At, toX, events.Sign.room()) {
			if events.haveLines() {
				c.StrokeLine2(events.Sign.pen(), x, c.Min.Y, x, y-signSize/2.0)
			}
			events.Sign.draw(c, vg.Point{X: x, Y: y})
		}
	}
}

func (e Events) haveLines() bool {
	const mostLines = 12
	return (e.Sign == Pin || e.Sign == Ring) && len(e.At) <= mostLines
}

// pen draws a sign's line across the panel.
func (s Sign) pen() draw.LineStyle {
	if s == Pin {
		return draw.LineStyle{Color: pinInk, Width: 0.7}
	}
	return draw.LineStyle{Color: muted, Width: 0.5}
}

// apart places sorted values, and skips each that would come too near the one before it.
func apart(values []float64, toX func(float64) vg.Length, room vg.Length) (places []vg.Length) {
	for _, value := range values {
		x := toX(value)
		if len(places) == 0 || x-places[len(places)-1] >= room {
			places = append(places, x)
		}
	}
	return places
}

// room is the least distance at which two signs can be told apart.
func (s Sign) room() vg.Length {
	if s == Notch {
		return 2
	}
	return signSize
}

func (s Sign) draw(c draw.Canvas, middle vg.Point) {
	const half = signSize / 2.0
	at := func(x, y vg.Length) vg.Point { return middle.Add(vg.Point{X: x * half, Y: y * half}) }

	switch s {
	case Pin:
		c.FillPolygon(pinInk, diamond(middle, half))
	case Ring:
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: ink, Radius: half, Shape: draw.RingGlyph{}}, middle)
	case Down:
		c.FillPolygon(ink, []vg.Point{at(-1, 1), at(1, 1), at(0, -1)})
	case Up:
		c.StrokeLines(draw.LineStyle{Color: ink, Width: 0.6}, []vg.Point{at(0, 0.8), at(0.9, -0.8), at(-0.9, -0.8), at(0, 0.8)})
	case Notch:
		c.StrokeLines(draw.LineStyle{Color: muted, Width: 0.9}, []vg.Point{at(0, 1), at(0, -1)})
	}
}
