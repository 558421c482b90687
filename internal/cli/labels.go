package cli

import (
	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/perf"
)

func addLabels(command *cobra.Command) {
	command.Flags().StringArray(settings.Label, nil, "a note to save with the result, such as commit=4f2a9c1; may repeat")
	describe(command, settings.Label, "Output", "KEY=VALUE")
}

func readLabels(command *cobra.Command, problems *problem.List) perf.Labels {
	labels, err := settings.ParseLabels(repeated(command, settings.Label))
	problems.Merge("", err)
	return labels
}
