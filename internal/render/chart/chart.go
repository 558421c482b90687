// Package chart draws panels of lines, bars and timelines with gonum/plot, as SVG or PNG.
package chart

import (
	"bytes"
	"image/color"
	"io"
	"regexp"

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
}

// A panel has this size, in points.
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

// layOut returns how many columns the panels stand in, and the size of the whole picture.
func layOut(panels []Panel) (columns int, width, height vg.Length) {
	columns = max(1, min(2, len(panels)))
	rows := max(1, (len(panels)+columns-1)/columns)
	return columns, vg.Length(columns * panelWidth), vg.Length(rows * panelHeight)
}

func drawAll(canvas vg.CanvasSizer, panels []Panel) {
	whole := draw.New(canvas)
	fill(whole, color.White, whole.Rectangle)

	columns, _, height := layOut(panels)
	for i, panel := range panels {
		row, column := i/columns, i%columns
		corner := vg.Point{X: vg.Length(column * panelWidth), Y: height - vg.Length((row+1)*panelHeight)}
		box := vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: panelWidth, Y: panelHeight})}
		panel.draw(draw.Canvas{Canvas: canvas, Rectangle: box})
	}
}

var fontFamily = regexp.MustCompile(`style="font-family:[^;"]*`)

// SVG draws panels in two columns. Text stays text, in whichever of the reader's fonts has its characters.
func SVG(panels ...Panel) []byte {
	_, width, height := layOut(panels)
	canvas := vgsvg.New(width, height)
	drawAll(canvas, panels)

	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out) // Writing to a buffer cannot fail.

	// Without the XML prolog, the picture can stand in an HTML page too.
	start := max(0, bytes.Index(out.Bytes(), []byte("<svg")))
	svg := out.Bytes()[start:]
	return fontFamily.ReplaceAll(svg, []byte(`style="font-family:'Liberation Sans',Arial,Helvetica,sans-serif`))
}

// PNG draws panels in two columns.
func PNG(w io.Writer, panels ...Panel) error {
	_, width, height := layOut(panels)
	canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(144))
	drawAll(canvas, panels)

	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}
