package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/render/junit"
	"github.com/kperf/kperf/report"
)

// failJUnit gives one failed case to each JUnit file that a command ended without writing. Otherwise a CI server would
// show nothing, or the green file of an earlier run. Bad input writes no file, because it may have named an input.
func (a *app) failJUnit(command *cobra.Command, code int, cause error) {
	if command == nil || cause == nil || code != ExitFailed && code != ExitInterrupted || command.Flags().Lookup("output") == nil {
		return
	}

	c := junit.Case{Class: command.Name(), Name: "the command gives a result"}
	c.Status, c.Message = junit.Failed, a.hideStrayWords(cause.Error())
	if code == ExitInterrupted {
		c.Status, c.Message = junit.Interrupted, "It was interrupted before there was a result."
	}

	suite := junit.Suite{Name: command.CommandPath(), Cases: []junit.Case{c}}
	for _, path := range repeated(command, "output") {
		if formatOf(path) != report.JUnit || a.saved[path] {
			continue
		}

		if err := a.save(path, func(w io.Writer, _ report.Format) error { return suite.Write(w) }, false); err != nil {
			a.warn(err.Error())
		}
	}
}
