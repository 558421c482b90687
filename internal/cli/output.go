package cli

import (
	"errors"
	"fmt"
	"io"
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
	".xml": report.JUnit, ".properties": report.Properties,
}

// recommending is the annotation of a command that can save what a sweep recommends.
const recommending = "recommending"

func recommends(command *cobra.Command) bool { return command.Annotations[recommending] != "" }

// endings lists what a command can save.
func endings(command *cobra.Command) string {
	if recommends(command) {
		return ".json, .csv, .md, .txt, .svg, .png, .html, .xml (JUnit) or .properties (the settings that a sweep recommends)"
	}
	return ".json, .csv, .md, .txt, .svg, .png, .html or .xml (JUnit)"
}

func formatOf(path string) report.Format { return extensions[strings.ToLower(filepath.Ext(path))] }

func isJSON(path string) bool { return formatOf(path) == report.JSON }

func isProperties(path string) bool { return formatOf(path) == report.Properties }

// output is where a result goes.
type output struct {
	format      report.Format
	paths       []string
	scenario    string // what --emit-scenario names
	printApache func() // for apacheFormat
}

func addOutput(command *cobra.Command, extraFormats ...report.Format) {
	formats := []string{"text", "json", "csv", "markdown"}
	for _, format := range extraFormats {
		formats = append(formats, string(format))
	}
	rowFlag(command, "format", "Output", "KIND", "text", "of standard output: "+strings.Join(formats, ", "))
	command.Flags().StringArrayP("output", "o", nil, "also save as "+endings(command)+"; may repeat")
	describe(command, "output", "Output", "FILE")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// readOutput makes sure before a run that its result can be saved after it, and over none of its inputs.
// So it must come before any of them is read.
func readOutput(command *cobra.Command, problems *problem.List, extraFormats ...report.Format) output {
	out := parseOutput(command, problems, extraFormats...)
	out.reserve()
	return out
}

// parseOutput is readOutput for a command with an input that may be an output too. The caller must reserve the files.
func parseOutput(command *cobra.Command, problems *problem.List, extraFormats ...report.Format) output {
	format, err := units.Choice(flagText(command, "format"),
		append([]report.Format{report.Text, report.JSON, report.CSV, report.Markdown}, extraFormats...)...)
	problems.Merge("--format", err)

	out := output{format: format}
	for _, path := range repeated(command, "output") {
		switch {
		case formatOf(path) == "":
			problems.Add("--output", "%q needs an ending that says what to save: %s", path, endings(command))
		case isProperties(path) && !recommends(command):
			problems.Add("--output", "%s would hold the settings that a sweep recommends, so it needs `kperf sweep`, or "+
				"`kperf report` of a saved sweep", path)
		default:
			problems.Merge("--output", out.add(path))
		}
	}

	if path, wanted := changed(command, "emit-scenario"); wanted {
		problems.Merge("--emit-scenario", out.addScenario(path))
	}
	return out
}

// add passes over a file that is named twice for one format.
func (o *output) add(path string) error {
	switch other := o.nameOf(path); {
	case other == "":
		o.paths = append(o.paths, path)
		return files.CheckWritable(path)
	case formatOf(other) != formatOf(path):
		return fmt.Errorf("%s and %s are the same file", other, path)
	}
	return nil
}

func (o *output) addScenario(path string) error {
	switch {
	case path == "":
		return errors.New("needs the name of a file, such as shop.yaml")
	case o.nameOf(path) != "":
		return errors.New("names the same file as --output")
	}

	o.scenario = path
	return files.CheckWritable(path)
}

// nameOf returns the output that is the same file as path, or "".
func (o *output) nameOf(path string) string {
	for _, other := range o.paths {
		if files.Same(other, path) {
			return other
		}
	}
	return ""
}

func (o *output) reserve() {
	for _, path := range o.paths {
		files.Reserve(path)
	}
	if o.scenario != "" {
		files.Reserve(o.scenario)
	}
}

// checkProperties refuses a properties file that a result cannot fill.
func (o *output) checkProperties(result report.Result) error {
	i := slices.IndexFunc(o.paths, isProperties)
	if i < 0 {
		return nil
	}

	if err := report.Write(io.Discard, report.Properties, result); err != nil {
		return fmt.Errorf("%s is not written: %w", o.paths[i], err)
	}
	return nil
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
