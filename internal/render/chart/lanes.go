package chart

import (
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// This file draws what lies along X: lanes and gauges, and the column of text beside them.

const (
	laneHeight = 0.8 // of a category
	textGap    = 6
)

var limitPen = draw.LineStyle{Color: ink, Width: 2}

func laneTextStyle() text.Style {
	style := textStyle(8.5, ink)
	style.YAlign = text.YCenter
	return style
}

func (p Point) text() string { return printable(p.Text, 30) }

// textColumnWidth is the room that the points' texts need to the right of the plot.
func (p *Panel) textColumnWidth() (width vg.Length) {
	for _, s := range p.Series {
		for _, point := range s.Points {
			if point.Text != "" {
				width = max(width, widthOf(laneTextStyle(), point.text()))
			}
		}
	}
	return width
}

func drawLaneText(c draw.Canvas, point Point, lane vg.Rectangle) {
	c.FillText(laneTextStyle(), vg.Point{X: c.Max.X + textGap, Y: centre(lane).Y + 1}, point.text())
}

func (p *Panel) drawLanes(c draw.Canvas, index int, place placer) {
	s := p.Series[index]
	for _, point := range s.Points {
		block := vg.Rectangle{Min: place(point.Low, point.Y-laneHeight/2), Max: place(point.High, point.Y+laneHeight/2)}
		fill(c, s.pen(index).Color, block)
		drawLaneText(c, point, block)
	}
}

func (p *Panel) drawGauges(c draw.Canvas, index int, place placer) {
	const thickest = 24

	s := p.Series[index]
	for _, point := range s.Points {
		onThisLane := func(other Point) bool { return other.Y == point.Y }
		var rank, sharing float64
		for i, other := range p.Series {
			if i == index {
				rank = sharing
			}
			if slices.ContainsFunc(other.Points, onThisLane) {
				sharing++
			}
		}

		pitch := min((place(0, laneHeight).Y-place(0, 0).Y)/vg.Length(len(p.Series)), thickest)
		middle := place(0, point.Y).Y + pitch*vg.Length((sharing-1)/2-rank)
		upTo := func(x float64) vg.Rectangle {
			return vg.Rectangle{Min: vg.Point{X: c.Min.X, Y: middle - 0.42*pitch}, Max: vg.Point{X: place(x, 0).X, Y: middle + 0.42*pitch}}
		}

		track := upTo(point.Limit)
		fill(c, faint, track)
		fill(c, s.pen(index).Color, upTo(point.X))
		if point.Limit > 0 {
			c.StrokeLine2(limitPen, track.Max.X, track.Min.Y, track.Max.X, track.Max.Y)
		}
		drawLaneText(c, point, track)
	}
}

func drawLimitSwatch(c draw.Canvas, box vg.Rectangle) {
	fill(c, faint, box)
	c.StrokeLine2(limitPen, box.Max.X-1, box.Min.Y, box.Max.X-1, box.Max.Y)
}
