// Package problem describes bad input, so that a user sees every mistake at once, each with its place.
package problem

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrBadInput matches every List under errors.Is, so that a program can tell a mistake from a failure.
var ErrBadInput = errors.New("bad input")

// Problem is one mistake in a flag or a file.
type Problem struct {
	Where   string // Where is a flag, or file:line.
	Message string
}

// List is an error made of problems. The command exits 2 on it.
type List []Problem

// New returns an error holding one problem.
func New(where, format string, args ...any) error {
	return List{{where, fmt.Sprintf(format, args...)}}
}

// Add appends a problem unless the list has it: the cells of a sweep share most of their mistakes.
func (l *List) Add(where, format string, args ...any) {
	p := Problem{where, fmt.Sprintf(format, args...)}
	if len(*l) < maxProblems && !slices.Contains(*l, p) {
		*l = append(*l, p)
	}
}

// maxProblems keeps the answer to a file of garbage short and quick.
const maxProblems = 50

// Merge appends the problems in err. Any other error is placed at where; nil adds nothing.
func (l *List) Merge(where string, err error) {
	if others, ok := errors.AsType[List](err); ok {
		for _, p := range others {
			l.Add(p.Where, "%s", p.Message)
		}
	} else if err != nil {
		l.Add(where, "%v", err)
	}
}

// Err returns the list as an error, or nil if it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

func (l List) Error() string {
	if len(l) == 1 {
		return strings.TrimPrefix(l[0].Where+": "+l[0].Message, ": ")
	}

	width := 0
	for _, p := range l {
		width = max(width, len(p.Where))
	}

	var text strings.Builder
	fmt.Fprintf(&text, "%d problems", len(l))
	for _, p := range l {
		fmt.Fprintf(&text, "\n  %-*s   %s", width, p.Where, p.Message)
	}
	return text.String()
}

// Is makes errors.Is match the list with ErrBadInput.
func (l List) Is(target error) bool { return target == ErrBadInput }

// Is reports whether err is bad input.
func Is(err error) bool {
	_, ok := errors.AsType[List](err)
	return ok
}
