package chart

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"

	"github.com/kperf/kperf/internal/units"
)

// apply sets up one of gonum's axes so that it holds the values.
func (a Axis) apply(axis *plot.Axis, values []float64, vertical bool) {
	axis.Padding = 0
	axis.Color = muted

	tick := textStyle(9, ink)
	axis.Tick.Label.Font = tick.Font
	axis.Tick.Label.Color = tick.Color
	axis.Tick.Color = muted
	axis.Tick.Length = 3

	low, high, ticks := a.scale(values, vertical)
	axis.Min, axis.Max = low, high
	axis.Tick.Marker = labelled(ticks, vertical)
	if a.Log {
		axis.Scale = plot.LogScale{}
	}
}

// caption is the label, which owns up to a log scale. An axis with ticks of its own has its label as it is.
func (a Axis) caption() string {
	label := printable(a.Label, 60)
	if a.Log && a.Ticks == nil && label != "" {
		return label + ", log scale"
	}
	return label
}

// bounds returns the least range that holds the values, the axis's own ticks, its reach and zero.
// A log scale leaves out whatever is not above zero.
func (a Axis) bounds(values []float64) (low, high float64) {
	for _, tick := range a.Ticks {
		values = append(values, tick.At)
	}
	values = append(values, 0, a.Reach)

	values = slices.DeleteFunc(values, func(v float64) bool { return a.Log && v <= 0 })
	if len(values) == 0 {
		return 1, 1
	}
	return slices.Min(values), slices.Max(values)
}

// scale chooses where the axis starts and ends, and its ticks.
func (a Axis) scale(values []float64, vertical bool) (low, high float64, ticks []Tick) {
	low, high = a.bounds(values)
	ticks = a.Ticks

	switch {
	case a.Names != nil:
		low, high = -0.5, float64(len(a.Names))-0.5
		for i, name := range a.Names {
			ticks = append(ticks, Tick{float64(i), name})
		}
	case a.Log && ticks != nil:
		room := math.Pow(max(high/low, 2), 0.04)
		low, high = low/room, high*room
	case a.Log:
		ticks = decades(low, high)
		low, high = ticks[0].At, ticks[len(ticks)-1].At
	case ticks == nil:
		const overrun = 1.01 // A run that ends just after a round time should not get another tick.

		reach := high
		if !vertical {
			reach /= overrun
		}
		ticks = round(low, reach, a.Integers)
		high = max(high, ticks[len(ticks)-1].At)
		if vertical {
			low = ticks[0].At
		}
		ticks = slices.DeleteFunc(ticks, func(t Tick) bool { return t.At < low })
	}
	return low, high, ticks
}

const mostLabels = 12

// labelled thins ticks until their labels fit.
func labelled(ticks []Tick, vertical bool) plot.ConstantTicks {
	every := 1 + (len(ticks)-1)/mostLabels

	var kept plot.ConstantTicks
	for i := 0; i < len(ticks); i += every {
		label := printable(ticks[i].Label, NameColumns)
		if !vertical {
			label = underTick(ticks[i].Label, (len(ticks)+every-1)/every)
		}
		kept = append(kept, plot.Tick{Value: ticks[i].At, Label: label})
	}
	return kept
}

// underTick wraps one of so many labels of a horizontal axis.
func underTick(label string, labels int) string {
	const axisColumns, mostLines = 68, 3
	return strings.Join(wrap(label, max(5, axisColumns/labels), mostLines), "\n")
}

// NamesFit reports whether a horizontal axis can show all the names whole.
func NamesFit(names []string) bool {
	isCut := func(name string) bool { return strings.Contains(underTick(name, len(names)), ellipsis) }
	return len(names) <= mostLabels && !slices.ContainsFunc(names, isCut)
}

// round covers a range, which holds 0, with steps of 1, 2 or 5 times a power of ten.
func round(low, high float64, integers bool) (ticks []Tick) {
	if high <= low {
		high = low + 1
	}

	step := math.Pow(10, math.Floor(math.Log10((high-low)/6)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 6 {
			step *= factor
		}
	}
	if integers {
		step = max(step, 1)
	}

	for i := math.Floor(low / step); (i-1)*step < high*(1-1e-9) && len(ticks) < 20; i++ {
		ticks = append(ticks, Tick{i * step, Compact(i * step)})
	}
	return ticks
}

// decades covers a range with powers of ten, and with their doubles and fives if it is narrow.
func decades(low, high float64) (ticks []Tick) {
	factors := []float64{1}
	if high/low < 300 {
		factors = []float64{1, 2, 5}
	}

	for power := math.Floor(math.Log10(low)); len(ticks) < 700; power++ {
		for _, factor := range factors {
			at := factor * math.Pow(10, power)
			if at <= low {
				ticks = nil
			}
			ticks = append(ticks, Tick{at, Compact(at)})
			if at >= high && len(ticks) > 1 {
				return ticks
			}
		}
	}
	return ticks
}

// Compact prints a number in few characters, such as 250k.
func Compact(value float64) string {
	switch size := math.Abs(value); {
	case size >= 1e9:
		return units.Short(value/1e9) + "G"
	case size >= 1e6:
		return units.Short(value/1e6) + "M"
	case size >= 1e3:
		return units.Short(value/1e3) + "k"
	}
	return units.Short(value)
}
