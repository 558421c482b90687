package payload

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/units"
)

const (
	// headBytes is how much of a file is searched for its form.
	headBytes = units.MiB / 4

	// NoDelimiter is a pattern that matches nothing, and so the way to send a file whole.
	NoDelimiter = `[^\s\S]`
	sendWhole   = `To send the file whole as each record, give --payload-delimiter '` + NoDelimiter + `'.`

	byteOrderMark = "\ufeff"
)

// notText matches the control characters that no text has. FIX, Hive and ASCII's own separators use the others.
var notText = regexp.MustCompile(`[\x00\x04-\x08\x0e-\x1a]`)

// cutFile is a payload file and what its delimiter made of it. The bytes are always sent as they are, as Apache's
// tool sends them, so all that can be done for a file in another form is to say so.
type cutFile struct {
	name      string
	data      []byte
	delimiter *regexp.Regexp
	entries   entries
}

// doubt returns the likeliest reason why the entries are not the records that were meant, or "".
func (f *cutFile) doubt() string {
	if f.entries.count() == 0 || f.delimiter.String() == NoDelimiter {
		return ""
	}

	for _, check := range []func() string{f.wrapped, f.binary, f.documentCut, f.uncut, f.strayBytes, f.blanks} {
		if doubt := check(); doubt != "" {
			return f.name + " " + doubt
		}
	}
	return ""
}

func (f *cutFile) head() []byte { return f.data[:min(len(f.data), headBytes)] }

// byLines reports whether the delimiter is the end of a line, as it is unless the user chose one for the file.
func (f *cutFile) byLines() bool { return f.delimiter.MatchString("\r\n") }

func (f *cutFile) whole() bool { return len(f.entries.at(0)) == len(f.data) }

func (f *cutFile) outcome() string {
	if f.whole() {
		return "is sent raw"
	}

	size := units.Size(units.Ratio(len(f.data), f.entries.count()))
	return fmt.Sprintf("is cut into %s of about %s", units.Plural(f.entries.count(), "payload"), size)
}

func (f *cutFile) wrapped() string {
	wrapping, wrapped := files.WrappingOf(f.data)
	if !wrapped {
		return ""
	}

	// A delimiter of the user's own may stand between records that are each in that form.
	last, _ := files.WrappingOf(f.entries.at(f.entries.count() - 1))
	if !f.byLines() && last == wrapping {
		return ""
	}
	return fmt.Sprintf("looks like %s, and %s. %s first. %s", wrapping.Name, f.outcome(), wrapping.Remedy, sendWhole)
}

func (f *cutFile) isBinary() bool { return notText.Match(f.head()) }

func (f *cutFile) binary() string {
	if !f.byLines() || f.whole() || !f.isBinary() {
		return ""
	}
	return fmt.Sprintf("looks binary, and %s, at each newline byte. Give the bytes between its records as "+
		"--payload-delimiter. %s", f.outcome(), sendWhole)
}

func (f *cutFile) documentCut() string {
	form, documents := documentsIn(f.head())
	if f.whole() || !slices.ContainsFunc(documents, f.delimiter.Match) {
		return ""
	}

	if f.byLines() {
		form = "indented " + form
	}
	return fmt.Sprintf("looks like %s, and the delimiter falls inside a document: the file %s. Write one document "+
		"a line, or name what stands between them with --payload-delimiter. %s", form, f.outcome(), sendWhole)
}

// uncut passes over a lone line, document or binary record, which is meant to be whole.
func (f *cutFile) uncut() string {
	if !f.whole() || f.isBinary() {
		return ""
	}

	text := bytes.TrimSpace(f.head())
	_, documents := documentsIn(text)
	loneDocument := len(documents) == 1 && bytes.HasSuffix(text, documents[0])
	loneLine := f.byLines() && !bytes.ContainsAny(text, "\r\n")
	if loneDocument || loneLine {
		return ""
	}

	return fmt.Sprintf("has no match for the delimiter '%s', which is a regular expression, so every record is "+
		"all %s of it. %s", f.delimiter, units.Size(float64(len(f.data))), sendWhole)
}

func (f *cutFile) strayBytes() string {
	first := f.entries.at(0)

	switch {
	case f.byLines() && bytes.HasSuffix(first, []byte("\r")):
		return `has Windows line ends, so its records end in a carriage return. To drop it, give --payload-delimiter '\r?\n'.`
	case bytes.HasPrefix(first, []byte(byteOrderMark)):
		return "starts with a byte-order mark, which is sent as a part of its first payload. Save it without one."
	}
	return ""
}

func (f *cutFile) blanks() string {
	const tolerated = 0.01

	empty := 0
	for i := range f.entries.count() {
		if len(f.entries.at(i)) == 0 {
			empty++
		}
	}

	share := units.Ratio(empty, f.entries.count())
	if share <= tolerated {
		return ""
	}
	return fmt.Sprintf("has delimiters with nothing between them, so %s of the records are empty. To pass over them, give "+
		"--payload-delimiter '(%s)+'.", units.Percent(share), f.delimiter)
}
