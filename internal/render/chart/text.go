package chart

import (
	"image/color"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

const ellipsis = "…"

func textStyle(size vg.Length, shade color.Color) text.Style {
	return text.Style{
		Color:   shade,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// widthOf allows for wide characters, which the font lacks and so cannot measure.
func widthOf(style text.Style, s string) vg.Length {
	return style.Width(s) + 3*vg.Length(runewidth.StringWidth(s)-len([]rune(s)))
}

// printable cuts a user's text to so many columns, and drops what XML cannot hold.
func printable(s string, columns int) string {
	graphic := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s)
	return runewidth.Truncate(graphic, columns, ellipsis)
}

// wrap breaks a user's text at spaces into printable lines. The last line that is allowed takes the rest, and is cut.
func wrap(s string, columns, mostLines int) (lines []string) {
	for _, word := range strings.Fields(s) {
		last := len(lines) - 1
		if last >= 0 && (len(lines) == mostLines || runewidth.StringWidth(lines[last]+" "+word) <= columns) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}

	for i, line := range lines {
		lines[i] = printable(line, columns)
	}
	return lines
}
