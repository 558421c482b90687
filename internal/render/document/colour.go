package document

import (
	"io"
	"strings"
)

// ColourTerminal marks a stream as one that shows colour. Any other writer gets no escape sequence.
type ColourTerminal struct{ io.Writer }

// Colour is the escape sequence that starts it. Colour only adds to a word or a mark that says the same.
type Colour string

// The colours are the terminal's own, so they suit its background.
const (
	Red    Colour = "\x1b[31m"
	Green  Colour = "\x1b[32m"
	Yellow Colour = "\x1b[33m"

	reset = "\x1b[0m"
)

// Painter colours text that is already [Printable] and wrapped.
type Painter func(Colour, string) string

// PainterFor returns a painter that changes nothing unless w is a [ColourTerminal].
func PainterFor(w io.Writer) Painter {
	if _, coloured := w.(ColourTerminal); coloured {
		return paint
	}
	return func(_ Colour, text string) string { return text }
}

// paint ends the colour on each line, so that output that is cut short leaves the terminal as it was.
func paint(colour Colour, text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = string(colour) + line + reset
		}
	}
	return strings.Join(lines, "\n")
}
