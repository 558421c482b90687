package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

const smallestCapture = 1000 // bytes

// capture is what --capture asks for. Its path is "" if nothing is.
type capture struct {
	path   string
	bounds inspect.Bounds
}

// countedFlag knows how often it was given. Its value is the last.
type countedFlag struct {
	pflag.Value
	times int
}

func (f *countedFlag) Set(text string) error {
	f.times++
	return f.Value.Set(text)
}

// addCaptureFlags is for a command that already has --topic.
func addCaptureFlags(command *cobra.Command) {
	topic := command.Flags().Lookup("topic")
	topic.Value = &countedFlag{Value: topic.Value}

	largest := inspect.LargestCapture
	rowFlag(command, "capture", "Inspection", "FILE", "",
		"save up to "+units.Whole(largest.Records)+" of the topic's real records, for --records-file")
	rowFlag(command, "capture-size", "Inspection", "SIZE", fmt.Sprint(largest.Bytes/units.MB, "MB"), "the most bytes of that file")
}

// readCapture makes sure that the file can be saved, and over no input or other output. So it must come before any input is read.
func readCapture(command *cobra.Command, out output, problems *problem.List) capture {
	path, wanted := changed(command, "capture")
	size, sized := changed(command, "capture-size")
	if !wanted {
		if sized {
			problems.Add("--capture-size", "needs --capture")
		}
		return capture{}
	}

	switch {
	case path == "" || path == "-":
		problems.Add("--capture", "needs the name of a file, such as orders.jsonl")
	case out.nameOf(path) != "" || out.scenario != "" && files.Same(out.scenario, path):
		problems.Add("--capture", "names the same file as another output")
	default:
		problems.Merge("--capture", files.CheckPrivate(path))
		files.Reserve(path)
	}

	topic, _ := command.Flags().Lookup("topic").Value.(*countedFlag)
	switch {
	case topic.String() == "":
		problems.Add("--capture", "needs --topic, to say whose records to save")
	case topic.times > 1 || strings.ContainsAny(topic.String(), ", *"):
		problems.Add("--topic", "must be one topic's name; capture each topic into a file of its own")
	}
	if switchedOn(command, "watch") {
		problems.Add("--capture", "saves one sample, so it cannot go with --watch")
	}

	c := capture{path: path, bounds: inspect.LargestCapture}
	if sized {
		bytes, err := units.Bytes(size)
		if err == nil && (bytes < smallestCapture || float64(bytes) > float64(c.bounds.Bytes)) {
			err = fmt.Errorf("must be from %s to %s", units.Size(smallestCapture), units.Size(float64(c.bounds.Bytes)))
		}
		problems.Merge("--capture-size", err)
		c.bounds.Bytes = int(bytes)
	}
	return c
}

func (a *app) saveCapture(ctx context.Context, cl *kgo.Client, topic *inspect.Topic, c capture) error {
	captured, err := inspect.Capture(ctx, cl, topic, c.bounds)
	if err != nil {
		return err
	}
	if err := files.WritePrivate(c.path, captured.Content()); err != nil {
		return outputError{err}
	}

	for _, gap := range captured.Gaps {
		a.warn(gap)
	}

	measure := "what each holds"
	if captured.ByWindow {
		measure = "what was written to each in the window"
	}
	a.status.say(fmt.Sprintf("Saved %s: %s (%s) from %s, in proportion to %s.", c.path, units.Plural(captured.Records, "record"),
		units.Size(float64(captured.Bytes)), units.Plural(captured.Partitions, "partition"), measure))
	a.warn(c.path + " holds real data: the keys, headers and values of topic " + topic.Name + ". Guard it as you guard the topic.")
	a.status.say("Next: " + replayCommand(c.path, topic))
	return nil
}

// replayCommand has the topic's partitions and codec, without which a replay has neither its skew nor its compression ratio.
func replayCommand(path string, topic *inspect.Topic) string {
	words := []string{"kperf", "produce", "--" + settings.RecordsFile, path, "--partitions", fmt.Sprint(len(topic.Partitions))}
	if topic.Sample != nil && topic.Sample.Codec != client.Uncompressed {
		words = append(words, "--compression", string(topic.Sample.Codec))
	}
	return settings.CommandLine(words...)
}
