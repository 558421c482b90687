package payload

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// entries is the parts of a payload file. It takes four bytes for each, where a slice would take 24.
type entries struct {
	data []byte
	ends []uint32
	gap  uint32 // the bytes between one entry and the next
}

func (e *entries) count() int { return len(e.ends) }

func (e *entries) at(i int) []byte {
	start := uint32(0)
	if i > 0 {
		start = e.ends[i-1] + e.gap
	}

	end := e.ends[i]
	return e.data[start:end:end]
}

// split cuts data as Java's Scanner does: a delimiter at either end makes no entry.
func split(data []byte, delimiter *regexp.Regexp) entries {
	if text := literalOf(delimiter); text != nil {
		return splitAtText(data, text)
	}
	return splitAtPattern(data, delimiter)
}

// literalOf returns the one text that a pattern matches wherever it stands, or nil.
func literalOf(pattern *regexp.Regexp) []byte {
	parsed, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil || parsed.Op != syntax.OpLiteral || parsed.Flags&syntax.FoldCase != 0 {
		return nil
	}

	text := string(parsed.Rune)
	if slices.Contains([]rune(text), utf8.RuneError) { // In a pattern it stands for any byte that is not UTF-8.
		return nil
	}
	return []byte(text)
}

// splitAtText leaves the entries where they are.
func splitAtText(data, delimiter []byte) entries {
	data = bytes.TrimPrefix(data, delimiter)
	e := entries{data: data, gap: uint32(len(delimiter))}
	e.ends = make([]uint32, 0, bytes.Count(data, delimiter)+1)

	for start := 0; start < len(data); {
		entry, _, _ := bytes.Cut(data[start:], delimiter)
		e.ends = append(e.ends, uint32(start+len(entry)))
		start += len(entry) + len(delimiter)
	}
	return e
}

// splitAtPattern copies the entries together, because the delimiters differ in length.
func splitAtPattern(data []byte, delimiter *regexp.Regexp) entries {
	var e entries
	start, kept := 0, 0
	closeAt := func(end int) {
		if end > 0 && start < len(data) {
			kept += end - start
			e.ends = append(e.ends, uint32(kept))
		}
	}

	// FindAllIndex would hold some 40 bytes for every match. A match is a slice of data, so its capacity tells its place.
	e.data = delimiter.ReplaceAllFunc(data, func(match []byte) []byte {
		end := cap(data) - cap(match)
		closeAt(end)
		start = end + len(match)
		return nil
	})

	closeAt(len(data))
	return e
}
