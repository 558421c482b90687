package chart

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

// drawing is what a panel put on its canvas.
type drawing struct {
	texts  map[string]vg.Point
	dashed [][2]vg.Point // the ends of each dashed line that is longer than a swatch
	solid  [][2]vg.Point
}

func record(panel Panel) drawing {
	l := newLayout(panel)
	canvas := new(recorder.Canvas)
	l.draw(draw.NewCanvas(canvas, panelWidth, l.height()))

	d := drawing{texts: map[string]vg.Point{}}
	var dashes bool
	for _, action := range canvas.Actions {
		switch a := action.(type) {
		case *recorder.FillString:
			d.texts[a.String] = a.Point
		case *recorder.SetLineDash:
			dashes = len(a.Dashes) > 0
		case *recorder.Stroke:
			ends := [2]vg.Point{a.Path[0].Pos, a.Path[len(a.Path)-1].Pos}
			if !dashes {
				d.solid = append(d.solid, ends)
			} else if ends[1].X-ends[0].X > 20 {
				d.dashed = append(d.dashed, ends)
			}
		}
	}
	return d
}

func level(height float64) Series {
	return Series{Name: "level", Points: []Point{{X: 0, Y: height}, {X: 10, Y: height}}}
}

func TestAGoalLiesWhereDataOfItsValueWould(t *testing.T) {
	for _, log := range []bool{false, true} {
		slope := Series{Points: []Point{{X: 0, Y: 3}, {X: 10, Y: 50}}}
		d := record(Panel{Y: Axis{Log: log}, Series: []Series{slope}, Goals: []Goal{{Label: "goal", Value: 50}}})
		if len(d.dashed) != 1 {
			t.Fatalf("log %v: got %d goal lines, want 1", log, len(d.dashed))
		}

		data := d.solid[slices.IndexFunc(d.solid, func(l [2]vg.Point) bool { return l[1].X-l[0].X > 100 && l[1].Y-l[0].Y > 50 })]
		if got, want := d.dashed[0][0].Y, data[1].Y; math.Abs(float64(got-want)) > 0.01 {
			t.Errorf("log %v: got the goal at the height %v, want %v", log, got, want)
		}
	}
}

func TestAnAxisReachesAGoalUnlessThatFlattensTheData(t *testing.T) {
	for _, test := range []struct {
		log        bool
		data, goal float64
		legend     string
	}{
		{false, 10, 40, "goal"},
		{false, 0, 500, "goal"},
		{false, 10, 1000, "goal (far above this chart)"},
		{false, 0, math.MaxFloat64, "goal (far above this chart)"},
		{true, 10, 1000, "goal"},
		{true, 10, 1, "goal"},
		{true, 10, 1e5, "goal (far above this chart)"},
		{true, 10, 0, "goal (far below this chart)"},
	} {
		panel := Panel{Y: Axis{Log: test.log}, Series: []Series{level(test.data)}, Goals: []Goal{{Label: "goal", Value: test.goal}}}
		d := record(panel)
		if _, found := d.texts[test.legend]; !found {
			t.Errorf("%+v: got the texts %v, want %q", test, d.texts, test.legend)
		}

		axis := newLayout(panel).plot.Y
		reached := axis.Min < test.goal && test.goal < axis.Max
		if want := test.legend == "goal"; reached != want || (len(d.dashed) == 1) != want {
			t.Errorf("%+v: got an axis from %v to %v and %d lines, want the goal drawn: %v", test, axis.Min, axis.Max, len(d.dashed), want)
		}
	}
}

func TestATagKeepsOffTheData(t *testing.T) {
	goals := []Goal{{Label: "goal", Tag: "tag", Value: 50}}
	for _, test := range []struct {
		series []Series
		want   string
	}{
		{[]Series{level(20)}, "above"},
		{[]Series{level(52)}, "below"},
		{[]Series{level(52), level(48)}, "left out"},
	} {
		d := record(Panel{Series: test.series, Goals: goals})

		got := "left out"
		if at, found := d.texts["tag"]; found {
			got = map[bool]string{true: "above", false: "below"}[at.Y > d.dashed[0][0].Y]
		}
		if got != test.want {
			t.Errorf("with data at %v: got the tag %s, want it %s", test.series, got, test.want)
		}
	}
}

func TestALongLegendMakesAPanelTaller(t *testing.T) {
	panel := Panel{Series: []Series{level(1)}}
	if got := newLayout(panel).height(); got != panelHeight {
		t.Errorf("got a height of %v, want %v", got, panelHeight)
	}

	for i := range 20 {
		panel.Goals = append(panel.Goals, Goal{Label: strings.Repeat("w", 40+i), Value: 1})
	}
	if got, least := newLayout(panel).height(), vg.Length(20*lineHeight+200); got < least {
		t.Errorf("got a height of %v, want at least %v", got, least)
	}
}

func TestWrap(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "",
		" kill  broker 1\n":         "kill|broker 1",
		"one two three four five":   "one two|three f…",
		"replication-factor is cut": "replica…|is cut",
	} {
		if got := strings.Join(wrap(text, 8, 2), "|"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
