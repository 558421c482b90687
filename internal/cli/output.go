package cli

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/report"
)

// apacheFormat is printed while a run goes on, so it is not one of package report's.
const apacheFormat report.Format = "apache"

var extensions = map[string]report.Format{
	".json": report.JSON, ".csv": report.CSV, ".md": report.Markdown, ".markdown": report.Markdown, ".txt": report.Text,
	".svg": report.SVG, ".png": report.PNG, ".html": report.HTML, ".htm": report.HTML,
}

func formatOf(path string) report.Format { return extensions[strings.ToLower(filepath.Ext(path))] }

// output is where a result goes.
type output struct {
	format report.Format
	paths  []string
}

func addOutput(command *cobra.Command, extraFormats ...report.Format) {
	formats := []string{"text", "json", "csv", "markdown"}
	for _, format := range extraFormats {
		formats = append(formats, string(format))
	}
	rowFlag(command, "format", "Output", "KIND", "text", "of standard output: "+strings.Join(formats, ", "))
	command.Flags().StringArrayP("output", "o", nil, "also save as .json, .csv, .md, .txt, .svg, .png or .html; may repeat")
	describe(command, "output", "Output", "FILE")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// readOutput makes sure before a run that its result can be saved after it.
func readOutput(command *cobra.Command, problems *problem.List, extraFormats ...report.Format) output {
	format, err := units.Choice(flagText(command, "format"),
		append([]report.Format{report.Text, report.JSON, report.CSV, report.Markdown}, extraFormats...)...)
	problems.Merge("--format", err)

	o := output{format, repeated(command, "output")}
	for _, path := range o.paths {
		if formatOf(path) == "" {
			problems.Add("--output", "%q needs an ending that says what to save: .json, .csv, .md, .txt, .svg, .png or .html", path)
		} else {
			problems.Merge("--output", files.CheckWritable(path))
		}
	}
	return o
}

// save writes the files whose format is wanted, or all of them. One that fails does not keep the others from being written.
func (o output) save(result report.Result, wanted ...report.Format) error {
	var errs []error
	for _, path := range o.paths {
		if len(wanted) > 0 && !slices.Contains(wanted, formatOf(path)) {
			continue
		}
		var data bytes.Buffer
		err := report.Write(&data, formatOf(path), result)
		if err == nil {
			err = files.Write(path, data.Bytes())
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// emit saves a result, prints it, and names the files.
func (a *app) emit(o output, result report.Result) error {
	a.status.clear()
	saveErr := o.save(result)
	var printErr error
	if o.format != apacheFormat {
		printErr = report.Write(a.Out, o.format, result)
	}
	if saveErr == nil && len(o.paths) > 0 {
		a.status.say("Saved " + strings.Join(o.paths, " and ") + ".")
	}
	return errors.Join(saveErr, printErr)
}

// finish emits a result, and returns how its run ended unless that fails.
func (a *app) finish(o output, result report.Result, outcome error) error {
	return cmp.Or(a.emit(o, result), outcome)
}

// maxResultBytes is far above the largest sweep.
const maxResultBytes = 4 * units.GiB

func readResult(path string) (report.Result, error) {
	data, err := files.Read(path, maxResultBytes)
	if err != nil {
		return nil, problem.New("", "%v", err)
	}
	result, err := report.Read(data)
	if err != nil {
		return nil, problem.New(path, "%v", err)
	}
	return result, nil
}
