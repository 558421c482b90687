// Package chart draws panels of lines, bars and timelines with gonum/plot, as SVG or PNG.
package chart

import (
	"bytes"
	"image/color"
	"io"
	"regexp"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Panel is one chart.
type Panel struct {
	Title, Note string
	X, Y        Axis
	Series      []Series
	Shade       Span // Shade is a stretch of X, and is labelled in the legend.
	Moments     Moments
	Events      []Events
	Bands       Bands
	Goals       []Goal

	// These explain in the legend a gauge's limit and an endless point, if the panel has any.
	LimitLabel, EndlessLabel string
}

// Moments are places on X. Each has a dashed line across the panel, and they share one entry of the legend.
type Moments struct {
	Label string
	At    []float64
}

// Axis is one axis. Its label includes the unit.
type Axis struct {
	Label    string
	Log      bool
	Ticks    []Tick   // Ticks take the place of round numbers.
	Names    []string // Names are categories, which stand at 0, 1, 2 and so on.
	Reach    float64  // The axis goes at least this far, so that panels can share a scale.
	Integers bool
}

// Tick is a labelled place on an axis.
type Tick struct {
	At    float64
	Label string
}

// Span is a stretch of an axis.
type Span struct {
	Label    string
	From, To float64
}

// Style is how a series is drawn.
type Style int

// These are the styles of a series.
const (
	Line      Style = iota // A line has a mark at each point, if there are few.
	Dots                   // Dots are marks with no line.
	Bars                   // Bars stand over categories, grouped with the other series.
	Lanes                  // Lanes have a block from Low to High along X, on the category Y.
	Reference              // A reference is a dashed grey line.
	Gauges                 // Gauges have a bar up to X, in a grey track up to Limit, on the category Y.
)

// Series is one entry of the legend. One with no name has none.
type Series struct {
	Name   string
	Style  Style
	Points []Point
}

// Point is a value and, if High is above Low, its spread.
type Point struct {
	X, Y, Low, High float64

	// AfterHole says that there were no values since the point before. In a panel with bands the line to it is dotted,
	// because a solid one would show an outage as a slow climb.
	AfterHole bool

	// Endless says that the value is more than could be measured. It is an arrow to the top of the plot.
	Endless bool

	Limit float64 // Limit is where a gauge's track ends.
	Text  string  // Text stands to the right of the plot, beside a lane or a gauge.
}

// A panel has this size, in points. It is taller if its legend is long.
const panelWidth, panelHeight = 400, 280

// palette is Okabe and Ito's, which colour-blind readers can tell apart. Marks differ in shape too.
var palette = []color.RGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255}, {140, 140, 140, 255},
}

// MostSeries is how many series a panel can tell apart.
const MostSeries = 8

// NameColumns is how much of a name a vertical axis shows.
const NameColumns = 32

// picture is panels in rows of two. A row is as tall as its tallest panel.
type picture struct {
	rows          [][]*layout
	heights       []vg.Length
	width, height vg.Length
}

func layOut(panels []Panel) picture {
	const columns = 2

	if len(panels) == 0 {
		panels = []Panel{{}}
	}

	whole := picture{width: vg.Length(min(columns, len(panels)) * panelWidth)}
	for some := range slices.Chunk(panels, columns) {
		var row []*layout
		var height vg.Length
		for _, panel := range some {
			l := newLayout(panel)
			row = append(row, l)
			height = max(height, l.height())
		}

		whole.rows = append(whole.rows, row)
		whole.heights = append(whole.heights, height)
		whole.height += height
	}
	return whole
}

func (p picture) draw(canvas vg.CanvasSizer) {
	whole := draw.New(canvas)
	fill(whole, color.White, whole.Rectangle)

	bottom := p.height
	for i, row := range p.rows {
		bottom -= p.heights[i]
		for column, panel := range row {
			corner := vg.Point{X: vg.Length(column * panelWidth), Y: bottom}
			box := vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: panelWidth, Y: p.heights[i]})}
			panel.draw(draw.Canvas{Canvas: canvas, Rectangle: box})
		}
	}
}

var fontFamily = regexp.MustCompile(`style="font-family:[^;"]*`)

// SVG draws panels in two columns. Text stays text, in whichever of the reader's fonts has its characters.
func SVG(panels ...Panel) []byte {
	whole := layOut(panels)
	canvas := vgsvg.New(whole.width, whole.height)
	whole.draw(canvas)

	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out) // Writing to a buffer cannot fail.

	// Without the XML prolog, the picture can stand in an HTML page too.
	start := max(0, bytes.Index(out.Bytes(), []byte("<svg")))
	svg := out.Bytes()[start:]
	return fontFamily.ReplaceAll(svg, []byte(`style="font-family:'Liberation Sans',Arial,Helvetica,sans-serif`))
}

// PNG draws panels in two columns.
func PNG(w io.Writer, panels ...Panel) error {
	whole := layOut(panels)
	canvas := vgimg.NewWith(vgimg.UseWH(whole.width, whole.height), vgimg.UseDPI(144))
	whole.draw(canvas)

	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}
