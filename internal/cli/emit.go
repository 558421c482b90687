package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/report"
)

// outputError is a failure to save or print a result. It is reported even after an interrupt.
type outputError struct{ error }

// renderer writes one result in any format.
type renderer func(io.Writer, report.Format) error

func rendererOf(result report.Result) renderer {
	return func(w io.Writer, format report.Format) error { return report.Write(w, format, result) }
}

// emit saves and prints what can be worked out again.
func (a *app) emit(out output, result report.Result) error {
	_, err := a.deliver(out, rendererOf(result), true)
	return err
}

// finish saves and prints a measurement, and returns how it ended unless that fails.
func (a *app) finish(out output, result report.Result, ending error) error {
	code, reported := errors.AsType[exitError](ending)
	complete := ending == nil || code == ExitMissed
	saved, err := a.deliver(out, rendererOf(result), complete)

	// A reader that left by itself has seen what it wanted, but Ctrl-C also ends the `tee` of a pipeline.
	unprinted := a.stdout.failure() != nil || a.stdout.err != nil && code == ExitInterrupted
	whole := slices.ContainsFunc(saved, isJSON) || out.format == report.JSON && a.stdout.err == nil
	if !whole && (unprinted || len(saved) < len(out.paths)) {
		a.rescue(result)
	}

	if reported {
		return cmp.Or(err, ending)
	}
	return errors.Join(ending, err)
}

// deliver writes every output, even if some fail. Apache's lines come last, because scripts read the
// last line of both streams.
func (a *app) deliver(out output, render renderer, complete bool) (saved []string, err error) {
	for _, path := range out.paths {
		failure := a.save(path, render, complete)
		if failure == nil {
			saved = append(saved, path)
		}
		err = errors.Join(err, failure)
	}

	a.status.clear()
	if out.format == apacheFormat {
		a.saySaved(saved)
		out.printApache()
		err = errors.Join(err, a.stdout.failure())
	} else {
		err = errors.Join(err, a.print(render, out.format))
		a.saySaved(saved)
	}

	if err != nil {
		return saved, outputError{err}
	}
	return saved, nil
}

// print writes a result to standard output. Data keeps a user's text exactly, so on a terminal its control characters
// are taken out here.
func (a *app) print(render renderer, format report.Format) error {
	if format == report.Text || !isTerminal(a.stdout.to) {
		return render(colouredLike(a.Out, a.stdout.to), format)
	}

	var data strings.Builder
	if err := render(&data, format); err != nil {
		return err
	}

	lines := strings.Split(data.String(), "\n")
	for i, line := range lines {
		lines[i] = document.Printable(line)
	}
	_, err := io.WriteString(a.Out, strings.Join(lines, "\n"))
	return err
}

func (a *app) saySaved(paths []string) {
	if len(paths) > 0 {
		a.status.say("Saved " + strings.Join(paths, " and ") + ".")
	}
}

// save writes one file. Only a complete result takes the place of an earlier one for good.
func (a *app) save(path string, render renderer, complete bool) error {
	var data bytes.Buffer
	if err := render(&data, formatOf(path)); err != nil {
		return err
	}

	if !complete && isJSON(path) {
		if err := a.keepEarlier(path); err != nil {
			return err
		}
	}

	err := files.Write(path, data.Bytes())
	a.saved[path] = err == nil
	if err == nil && complete {
		a.dropEarlier(path)
	}
	return err
}
