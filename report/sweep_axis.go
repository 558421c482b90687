package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/render/chart"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/sweep"
)

// scale is an axis whose values are all numbers of one unit. Any other has no numbers.
type scale struct {
	unit    string
	numbers map[string]float64
}

// bareUnits has the unit of a number that is written without one.
var bareUnits = map[string]string{
	"record-size": "bytes",
	"batch-size":  "bytes",
	"fetch-size":  "bytes",
	"backlog":     "bytes",
	"throughput":  "records/s",
}

func (e experimentView) scaleOf(axis sweep.Axis) scale {
	setting := axis.Name
	for _, w := range e.Workloads {
		if rest, own := strings.CutPrefix(axis.Name, w.Name+"."); own && len(rest) < len(setting) {
			setting = rest
		}
	}
	if setting == "acks" { // Its numbers are names.
		return scale{}
	}

	readers := []struct {
		unit string
		read func(string) (float64, bool)
	}{
		{"ms", readMilliseconds},
		{bareUnits[setting], readNumber},
		{"MB/s", readMBps},
	}
	for _, reader := range readers {
		numbers := map[string]float64{}
		for _, text := range axis.Values {
			if value, ok := reader.read(text); ok {
				numbers[text] = value
			}
		}

		if len(numbers) == len(axis.Values) {
			return scale{reader.unit, numbers}
		}
	}
	return scale{}
}

func readMilliseconds(text string) (float64, bool) {
	d, err := units.Duration(text, 0)
	return units.Milliseconds(d), err == nil && text != "0"
}

func readNumber(text string) (float64, bool) {
	value, err := units.Number(text)
	return value, err == nil
}

func readMBps(text string) (float64, bool) {
	digits, hasUnit := strings.CutSuffix(text, "MB/s")
	value, isNumber := readNumber(digits)
	return value, hasUnit && isNumber
}

// chartAxisName keeps the setting throughput from being taken for the figure of that name.
func (e experimentView) chartAxisName(x sweep.Axis) string {
	return either(x.Name == "throughput", "rate asked for", e.AxisLabel(x.Name))
}

// layOutAxis gives numbers a line, on a log scale if they double or so, and anything else bars.
// It also returns the place of each value.
func (e experimentView) layOutAxis(x sweep.Axis) (chart.Axis, chart.Style, map[string]float64) {
	s := e.scaleOf(x)
	values := slices.Sorted(maps.Values(s.numbers))
	if !suitsLine(values) {
		places := map[string]float64{}
		for i, value := range x.Values {
			places[value] = float64(i)
		}
		return chart.Axis{Label: e.chartAxisName(x), Names: x.Values}, chart.Bars, places
	}

	axis := chart.Axis{Label: e.chartAxisName(x) + when(s.unit != "", " ("+s.unit+")"), Integers: s.unit == "", Log: suitsLog(values)}
	if !axis.Log {
		return axis, chart.Line, s.numbers
	}

	axis.Label += ", log scale"
	for _, value := range values {
		label := chart.Compact(value)
		if s.unit == "bytes" && int64(value)%1024 == 0 {
			label = units.Plain(value/1024) + "Ki"
		}
		axis.Ticks = append(axis.Ticks, chart.Tick{At: value, Label: label})
	}
	return axis, chart.Line, s.numbers
}

// suitsLine refuses sorted values that would need a log scale and include zero.
func suitsLine(values []float64) bool {
	if len(values) < 3 || values[0] < 0 {
		return false
	}
	return values[0] > 0 || values[len(values)-1] <= 20*values[1]
}

// suitsLog accepts sorted values that each about double, or that span a factor of 100.
func suitsLog(values []float64) bool {
	doubles := true
	for i := 1; i < len(values); i++ {
		doubles = doubles && values[i] >= 1.9*values[i-1]
	}
	return values[0] > 0 && (doubles || values[len(values)-1] >= 100*values[0])
}
