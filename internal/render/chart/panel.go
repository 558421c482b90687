package chart

import (
	"image/color"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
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

func textStyle(size vg.Length, shade color.Color) text.Style {
	return text.Style{
		Color:   shade,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// printable cuts a user's text to so many columns, and drops what XML cannot hold.
func printable(s string, columns int) string {
	graphic := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s)
	return runewidth.Truncate(graphic, columns, "…")
}

// draw puts the title and the legend above the plot, where they cannot cover data.
func (p *Panel) draw(c draw.Canvas) {
	c = draw.Crop(c, margin, -margin-4, margin/2, -margin/2)

	title := textStyle(12, ink)
	title.Font.Weight = xfont.WeightBold
	c.Max.Y -= lineHeight + 2
	c.FillText(title, vg.Point{X: c.Min.X, Y: c.Max.Y}, printable(p.Title, 58))

	for note := range strings.Lines(wrapNote(printable(p.Note, 170))) {
		c.Max.Y -= lineHeight - 1
		c.FillText(textStyle(9, muted), vg.Point{X: c.Min.X, Y: c.Max.Y}, strings.TrimSpace(note))
	}

	if len(p.Series) == 0 {
		return
	}

	plotted := plot.New()
	plotted.BackgroundColor = nil
	xs, ys := p.extent()
	p.X.apply(&plotted.X, xs, false)
	p.Y.apply(&plotted.Y, ys, true)

	p.cropEvents(plotted.X.Min, plotted.X.Max)
	c.Max.Y = p.drawLegend(c) - 8 - signRow*vg.Length(len(p.Events))

	grid := plotter.NewGrid()
	grid.Horizontal.Color = faint
	grid.Vertical.Color = nil
	if p.Y.Names != nil {
		grid.Horizontal.Color = nil
	}

	plotted.Add(shading(p.Shade), tinting(p.Bands), grid, rules(p.Moments), signs(p.Events), (*marks)(p))
	plotted.Draw(c)
}

// wrapNote breaks a long note into two lines, at a space.
func wrapNote(note string) string {
	const columns = 88
	head := runewidth.Truncate(note, columns, "")
	cut := strings.LastIndex(head, " ")
	if head != note && cut > 0 {
		return note[:cut] + "\n" + note[cut:]
	}
	return note
}

// drawLegend flows the entries along lines, and returns the height that it ended at.
func (p *Panel) drawLegend(c draw.Canvas) vg.Length {
	const (
		swatch = 14
		gap    = 10
	)
	style := textStyle(9, ink)
	at := c.Max // There is no room here, so the first entry starts a line.

	entry := func(name string, drawSwatch func(vg.Rectangle)) {
		name = printable(name, 76)
		// The font has no wide characters, so it cannot measure them.
		width := swatch + 4 + style.Width(name) + 3*vg.Length(runewidth.StringWidth(name)-len([]rune(name)))
		if at.X+width > c.Max.X {
			at = vg.Point{X: c.Min.X, Y: at.Y - lineHeight}
		}

		drawSwatch(vg.Rectangle{Min: at, Max: at.Add(vg.Point{X: swatch, Y: 8})})
		c.FillText(style, vg.Point{X: at.X + swatch + 4, Y: at.Y - 1}, name)
		at.X += width + gap
	}

	for i, s := range p.Series {
		if s.Name != "" {
			entry(s.Name, func(box vg.Rectangle) { s.drawSwatch(c, i, box) })
		}
	}

	if p.Shade.To > p.Shade.From {
		entry(p.Shade.Label, func(box vg.Rectangle) { fill(c, faint, box) })
	}
	if len(p.Moments.At) > 0 {
		entry(p.Moments.Label, func(box vg.Rectangle) { drawRuleSwatch(c, box) })
	}

	if len(p.Bands.Spans) > 0 {
		entry(p.Bands.Label, func(box vg.Rectangle) { fill(c, tint, box) })
	}
	for _, events := range p.Events {
		entry(events.Label, func(box vg.Rectangle) { events.Sign.draw(c, box.Min.Add(box.Size().Scale(0.5))) })
	}
	return at.Y
}

// extent returns every value that each axis must hold.
func (p *Panel) extent() (xs, ys []float64) {
	for _, s := range p.Series {
		for _, point := range s.Points {
			xs = append(xs, point.X)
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

func fill(c draw.Canvas, shade color.Color, box vg.Rectangle) {
	c.SetColor(shade)
	c.Fill(box.Path())
}
