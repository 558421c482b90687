package units

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// english groups digits with commas, whatever the user's locale is.
var english = message.NewPrinter(language.English)

// Plain prints a number for programs: no exponent, no separators, and no noise from binary fractions.
func Plain(value float64) string {
	return strconv.FormatFloat(Significant(value, 15), 'f', -1, 64)
}

// Significant rounds a number to so many significant digits.
func Significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return rounded
}

// Grouped prints a number with thousands separators and the given decimals.
func Grouped(value float64, decimals int) string {
	digits := english.Sprintf("%.*f", decimals, math.Abs(value))
	if value < 0 {
		return "-" + digits
	}
	return digits
}

// Whole prints a count with thousands separators.
func Whole[T int | int32 | int64](count T) string { return Grouped(float64(count), 0) }

// Figure prints a measurement with three significant digits, or all those before the point.
func Figure(value float64) string {
	size := math.Abs(value)
	if size == 0 || size >= 99.95 || math.IsNaN(size) {
		return Grouped(value, 0)
	}

	// The factor counts a value such as 9.999, which rounds up to 10.0, with the next power of ten.
	magnitude := int(math.Floor(math.Log10(size * 1.0005)))
	return Grouped(value, min(6, 2-magnitude))
}

// Short is Figure without zeros at the end of its fraction.
func Short(value float64) string {
	text := Figure(value)
	if strings.Contains(text, ".") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// Percent prints a share, where 1 is 100%.
func Percent(share float64) string { return Grouped(100*share, 0) + "%" }

// Size prints bytes in the largest decimal unit that keeps the number at 1 or more.
func Size(bytes float64) string {
	names := []string{"B", "kB", "MB", "GB", "TB", "PB"}
	for len(names) > 1 && math.Abs(bytes) >= 999.5 {
		bytes /= 1000
		names = names[1:]
	}
	return Short(bytes) + " " + names[0]
}

// Seconds prints a length of time in one unit.
func Seconds(seconds float64) string {
	switch {
	case seconds >= 2*Day.Seconds():
		return Short(seconds/Day.Seconds()) + " d"
	case seconds >= 2*3600:
		return Short(seconds/3600) + " h"
	case seconds >= 120:
		return Short(seconds/60) + " min"
	case seconds >= 1 || seconds == 0:
		return Short(seconds) + " s"
	}
	return Short(seconds*1000) + " ms"
}

// DurationText returns the shortest exact text that Duration accepts.
func DurationText(d time.Duration) string {
	if d == 0 {
		return "0s"
	}

	for _, unit := range []string{"d", "h", "m", "s", "ms", "us"} {
		if d%timeUnits[unit] == 0 {
			return strconv.FormatInt(int64(d/timeUnits[unit]), 10) + unit
		}
	}
	return strconv.FormatInt(int64(d), 10) + "ns"
}

// Milliseconds converts a duration, keeping its fraction.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// Plural prints a count and its noun.
func Plural[T int | int32 | int64](count T, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return Whole(count) + " " + noun
}

// Ratio divides, and returns 0 where there is nothing to divide by.
func Ratio[A, B int | int64 | float64](a A, b B) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}

// Median needs at least one value. They may be in any order.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Scale returns amount × part / whole, rounded.
func Scale(amount, part, whole int64) int64 {
	if part == whole {
		return amount
	}
	return int64(math.Round(float64(amount) * Ratio(part, whole)))
}

// Some lists names as in "a, b and c". Beyond the most that it shows, it ends as in "and 4 more".
func Some(names []string, most int) string {
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + Whole(len(names)-most) + " more"
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}

	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
