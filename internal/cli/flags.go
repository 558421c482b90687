package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

// rowFlag adds a flag for a row of a table. Its value stays text until the table's parser reads it.
func rowFlag(command *cobra.Command, name, group, argument, standard, help string) {
	if argument == "" {
		command.Flags().Bool(name, false, help)
	} else {
		command.Flags().String(name, standard, help)
	}
	describe(command, name, group, argument)
}

// flagText returns the value of a flag that the command has, or else its default.
func flagText(command *cobra.Command, name string) string {
	return command.Flags().Lookup(name).Value.String()
}

// changed returns the text of a flag that the user set.
func changed(command *cobra.Command, name string) (string, bool) {
	if flag := command.Flags().Lookup(name); flag != nil && flag.Changed {
		return flag.Value.String(), true
	}
	return "", false
}

var familyFlags = []struct{ name, group, help string }{
	{settings.CommandProperty, "Cluster", "a Java client property; may repeat"},
	{settings.BrokerConfig, "Cluster", "a setting of the brokers that kperf starts; may repeat"},
	{settings.TopicConfig, "Topic", "a setting of each new topic; may repeat"},
}

// addSettings adds a flag for each setting that is wanted.
func addSettings(command *cobra.Command, wanted func(name string) bool) {
	for _, row := range settings.Table {
		switch {
		case !row.HasFlag() || !wanted(row.Name):
		case settings.Repeats(row.Name):
			command.Flags().StringArray(row.Name, nil, row.Help)
			describe(command, row.Name, row.Group, row.Argument)
			_ = command.RegisterFlagCompletionFunc(row.Name, cobra.NoFileCompletions) // The flag exists.
		default:
			rowFlag(command, row.Name, row.Group, row.Argument, row.Default, row.Help)
		}
	}
	for _, family := range familyFlags {
		if wanted(family.name) {
			command.Flags().StringArray(family.name, nil, family.help)
			describe(command, family.name, family.group, "KEY=VALUE")
		}
	}
}

func appliesTo(modes ...settings.Mode) func(string) bool {
	return func(name string) bool {
		return slices.Contains(settings.Families, name) ||
			slices.ContainsFunc(modes, func(mode settings.Mode) bool { return settings.Applies(name, mode) })
	}
}

func oneOf(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

// givenSettings collects the flags that were set. A named flag wins over the client property that means the same.
func givenSettings(command *cobra.Command, problems *problem.List) settings.Given {
	given := settings.Given{}
	for _, family := range familyFlags {
		for _, pair := range repeated(command, family.name) {
			if key, value, ok := strings.Cut(pair, "="); ok {
				problems.Merge("", given.Set(family.name+"."+strings.TrimSpace(key), value, "--"+family.name+" "+key))
			} else { // The text is not repeated, because it may be a piece of a secret.
				problems.Add("--"+family.name, "needs KEY=VALUE; quote a value that has spaces")
			}
		}
	}

	for _, row := range settings.Table {
		text, ok := changed(command, row.Name)
		if settings.Repeats(row.Name) {
			text = strings.Join(repeated(command, row.Name), "\n")
		}
		if ok {
			given[row.Name] = settings.Value{Text: text, Where: "--" + row.Name}
		}
	}

	// A line break would make two headers of one.
	for _, header := range repeated(command, settings.Header) {
		problems.Merge(settings.Flag(settings.Header), settings.CheckHeader(header))
	}
	return given
}

// repeated returns the values of a flag that may repeat.
func repeated(command *cobra.Command, name string) []string {
	if flag := command.Flags().Lookup(name); flag != nil {
		if values, ok := flag.Value.(interface{ GetSlice() []string }); ok {
			return values.GetSlice()
		}
	}
	return nil
}

const allowCommands = "allow-commands"

// addAllowCommands is for the commands that read a scenario.
func addAllowCommands(command *cobra.Command) {
	rowFlag(command, allowCommands, "Cluster", "", "", "let the scenario's faults run their commands on this machine")
}

// commandsAllowed reports whether faults may run commands. Those that were typed may, and they replace all of a file's.
func commandsAllowed(command *cobra.Command) bool {
	return switchedOn(command, allowCommands) || len(repeated(command, settings.Fault)) > 0
}

func addExpect(command *cobra.Command, help string) {
	command.Flags().StringArray("expect", nil, help+", such as 'p99<50ms'; may repeat")
	describe(command, "expect", "Output", "CONDITION")
}

// positiveTime reads a flag that holds a time. A bare number counts in bare.
func positiveTime(command *cobra.Command, name string, bare time.Duration, problems *problem.List) time.Duration {
	d, err := units.Duration(flagText(command, name), bare)
	problems.Merge("--"+name, err)

	if err == nil && d <= 0 {
		problems.Add("--"+name, "must be above 0")
	}
	return d
}

func switchedOn(command *cobra.Command, name string) bool {
	text, _ := changed(command, name)
	return text == "true"
}

// repeatCommand returns the command line that repeats this one, without its secrets and its output files.
func repeatCommand(command *cobra.Command, arguments []string, given settings.Given, others ...string) string {
	words := slices.Concat([]string{"kperf", command.Name()}, arguments, settings.Arguments(settings.Redacted(given.Texts())))
	return settings.CommandLine(append(words, repeatFlags(command, others...)...)...)
}

// repeatFlags returns the words that set those of some flags that were set.
func repeatFlags(command *cobra.Command, names ...string) (words []string) {
	for _, name := range names {
		text, set := changed(command, name)
		switch flag := command.Flags().Lookup(name); {
		case !set:
		case flag.Value.Type() == "bool":
			words = append(words, "--"+name+"="+text)
		case flag.Value.Type() == "stringArray":
			for _, value := range repeated(command, name) {
				words = append(words, "--"+name, value)
			}
		default:
			words = append(words, "--"+name, text)
		}
	}
	return words
}
