// Package cli is the kperf command: it reads flags, joins the library's packages, and maps errors to exit codes.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/apache"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/provenance"
	"github.com/kperf/kperf/perf"
)

// The exit codes.
const (
	ExitDone        = 0
	ExitFailed      = 1 // could not run, or records failed, were lost or were not all read
	ExitBadInput    = 2 // nothing was sent
	ExitMissed      = 3 // ran, but missed an expectation or found a sick broker
	ExitInterrupted = 130
)

// Process is what the command gets from the system.
type Process struct {
	Arguments  []string // the program's name first
	Executable string
	In         io.Reader
	Out, Err   io.Writer
}

type app struct {
	Process
	status *status
	stdout *stdout // Out is this too.
	linked bool    // It was called by the name of one of Apache's tools.

	commandsAllowed bool // Faults may run commands.

	attempts []attempt
	warned   map[string]bool
	saved    map[string]bool   // the outputs that were written
	earlier  map[string]string // for each file that was written, the copy of what it held before, if there is one
}

// exitError is an exit code whose reason the report has already given.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit code ", int(e)) }

// outcome returns the error for how a run ended.
func outcome(interrupted, failed, missed bool) error {
	switch {
	case interrupted:
		return exitError(ExitInterrupted)
	case failed:
		return exitError(ExitFailed)
	case missed:
		return exitError(ExitMissed)
	}
	return nil
}

// Main runs one command and returns its exit code.
func Main(ctx context.Context, process Process) int {
	a := &app{
		Process: process,
		status:  newStatus(process.Err),
		stdout:  &stdout{to: process.Out},
		linked:  apache.Linked(process.Arguments[0]),
		warned:  map[string]bool{},
		saved:   map[string]bool{},
		earlier: map[string]string{},
	}
	a.Out = a.stdout

	arguments, notes, err := apache.Translate(process.Arguments[0], process.Arguments[1:])
	for _, note := range notes {
		a.status.say(note)
	}

	var command *cobra.Command
	if err == nil {
		root := a.root()
		root.SetArgs(arguments)
		command, err = root.ExecuteContextC(ctx)
	}

	code := a.exit(ctx, cmp.Or(err, a.stdout.failure()))
	a.failJUnit(command, code, err)
	return code
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "kperf COMMAND",
		Short: "Load-test Apache Kafka and plan its capacity",
		Example: `kperf sweep quickstart                  # no Kafka needed
kperf produce --bootstrap-server localhost:9092 --duration 30s
kperf plan --target-mbps 200`,
		Version: provenance.Version(), SilenceErrors: true,
		SilenceUsage: true, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2,
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) == 0 {
				return command.Help()
			}
			var names []string
			for _, known := range command.Commands() {
				names = append(names, known.Name())
			}
			return problem.New("", "unknown command %q%s", arguments[0], problem.Suggest(arguments[0], names))
		},
	}
	root.FParseErrWhitelist.UnknownFlags = true // A mistyped command is then reported, and not its flags.
	root.PersistentPreRun = func(command *cobra.Command, _ []string) { a.commandsAllowed = commandsAllowed(command) }
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetHelpFunc(printHelp)
	root.SetFlagErrorFunc(explainFlagError)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Measure", []*cobra.Command{a.produce(), a.consume(), a.endToEnd(), a.run(), a.probe()}},
		{"Explore", []*cobra.Command{a.sweep(), a.limit(), a.scenarios(), a.importWorkload()}},
		{"Plan", []*cobra.Command{a.plan(), a.inspect()}},
		{"Use saved results", []*cobra.Command{a.report(), a.compare(), a.merge()}},
		{"Clusters", []*cobra.Command{a.broker(), a.cleanup()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(a.version())
	return root
}

func (a *app) runner() *perf.Runner {
	return &perf.Runner{Executable: a.Executable, Notify: a.status.say, AllowCommands: a.commandsAllowed}
}

// between checks the number of a command's arguments. It does not repeat them: a stray one may be part of a secret.
func between(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, arguments []string) error {
		switch {
		case len(arguments) < least:
			return problem.New("", "an argument is missing; usage: kperf %s", command.Use)
		case len(arguments) > most:
			return problem.New("", "too many arguments, or a value with spaces that is not quoted; usage: kperf %s", command.Use)
		}
		return nil
	}
}
