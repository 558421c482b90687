package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// This file finds a free place for the tag of a goal. The legend names every goal, so a tag with no place is left out.

const tagGap = 3.5

func (g goalLine) tag() string { return printable(g.Tag, 44) }

func (g goalLine) tagStyle() text.Style { return textStyle(9, g.pen.Color) }

// tagBox tries places above the line and then below it, from right to left.
func (g goalLine) tagBox(c draw.Canvas, place placer, taken []vg.Rectangle) (box vg.Rectangle, found bool) {
	const (
		height = 9
		tries  = 8
	)
	if g.Tag == "" {
		return box, false
	}

	from, to := g.ends(c, place)
	width := widthOf(g.tagStyle(), g.tag())
	rightmost := min(to.X, c.Max.X-tagGap) - width
	leftmost := max(from.X, c.Min.X+tagGap)

	for _, bottom := range []vg.Length{from.Y + tagGap, from.Y - tagGap - height} {
		for try := range tries + 1 {
			corner := vg.Point{X: rightmost + (leftmost-rightmost)*vg.Length(try)/tries, Y: bottom}
			box = vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: width, Y: height})}

			covers := slices.ContainsFunc(taken, func(other vg.Rectangle) bool { return overlap(box, other) })
			if !covers && c.Contains(box.Min) && c.Contains(box.Max) {
				return box, true
			}
		}
	}
	return box, false
}

// inked returns boxes that cover the panel's data.
func (p *Panel) inked(c draw.Canvas, place placer) (boxes []vg.Rectangle) {
	const markRadius = 3

	for _, s := range p.Series {
		for i, point := range s.Points {
			top := place(point.X, max(point.Y, point.High))
			bottom := place(point.X, point.Y)
			if point.High > point.Low {
				bottom = place(point.X, point.Low)
			}
			if s.Style == Bars {
				half := p.barWidth() * float64(len(p.Series)) / 2
				top.X, bottom = place(point.X+half, 0).X, place(point.X-half, 0)
			}
			if point.Endless {
				top.Y = c.Max.Y
			}
			boxes = append(boxes, around(bottom, top, markRadius))

			if s.Style == Line && i > 0 {
				before := s.Points[i-1]
				boxes = append(boxes, along(place(before.X, before.Y), place(point.X, point.Y), 1)...)
			}
		}
	}
	return boxes
}

// uprights returns boxes that cover the lines of moments and events.
func (p *Panel) uprights(c draw.Canvas, place placer) (boxes []vg.Rectangle) {
	uprights := slices.Clone(p.Moments.At)
	for _, events := range p.Events {
		if events.haveLines() {
			uprights = append(uprights, events.At...)
		}
	}
	for _, at := range uprights {
		x := place(at, 0).X
		boxes = append(boxes, around(vg.Point{X: x, Y: c.Min.Y}, vg.Point{X: x, Y: c.Max.Y}, 1))
	}
	return boxes
}

// along covers a straight line with boxes, since one box around a slope would take the room on both its sides.
func along(from, to vg.Point, room vg.Length) (boxes []vg.Rectangle) {
	const tallest = 8

	steps := 1 + int(math.Abs(float64(to.Y-from.Y))/tallest)
	step := to.Sub(from).Scale(1 / vg.Length(steps))
	for range steps {
		boxes = append(boxes, around(from, from.Add(step), room))
		from = from.Add(step)
	}
	return boxes
}

// around returns the box that holds two points, with some room on each side.
func around(a, b vg.Point, room vg.Length) vg.Rectangle {
	return vg.Rectangle{
		Min: vg.Point{X: min(a.X, b.X) - room, Y: min(a.Y, b.Y) - room},
		Max: vg.Point{X: max(a.X, b.X) + room, Y: max(a.Y, b.Y) + room},
	}
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}
