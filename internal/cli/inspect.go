package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/report"
)

func (a *app) inspect() *cobra.Command {
	command := &cobra.Command{
		Use: "inspect", Short: "Describe a running cluster and its load, changing nothing", Args: between(0, 0),
		Example: `kperf inspect --bootstrap-server localhost:9092
kperf inspect --command-config client.properties --topic orders --watch
kperf inspect --bootstrap-server localhost:9092 --window 1m -o inspect.json`,
		RunE: a.runInspect,
	}
	addSettings(command, oneOf(connectionFlags...))
	rowFlag(command, "topic", "Inspection", "NAME", "", "only this topic, with its partitions and a sample of its batches")
	rowFlag(command, "window", "Inspection", "TIME", "3s", "to take rates over")
	rowFlag(command, "watch", "Inspection", "", "", "repeat until interrupted")
	addOutput(command)
	return command
}

func (a *app) runInspect(command *cobra.Command, _ []string) error {
	var problems problem.List
	ctx := command.Context()
	given := givenSettings(command, &problems)
	out := readOutput(command, &problems)
	options := inspect.Options{Topic: given["topic"].Text, Window: positiveTime(command, "window", 0, &problems)}
	cl, err := a.connect(ctx, given, problems)
	if err != nil {
		return err
	}
	defer cl.Close()

	for watch := switchedOn(command, "watch"); ; {
		result, err := inspect.Read(ctx, cl, options)
		if err != nil {
			return err
		}
		result.Command = repeatCommand(command, nil, given, "window")
		if watch && out.format == report.Text && terminalWidth(a.Out) > 0 {
			fmt.Fprint(a.Out, "\x1b[H\x1b[2J") // This clears the screen.
		}
		if err := a.emit(out, result); err != nil || !watch {
			return err
		}
	}
}
