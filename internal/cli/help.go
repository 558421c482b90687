package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/render/document"
)

// The annotations of a flag.
const groupKey, argumentKey = "group", "argument"

// describe puts a flag into a group of the help, and names its value.
func describe(command *cobra.Command, name, group, argument string) {
	command.Flags().Lookup(name).Annotations = map[string][]string{groupKey: {group}, argumentKey: {argument}}
}

// printHelp starts with examples, and groups the commands and flags.
func printHelp(command *cobra.Command, _ []string) {
	out := command.OutOrStdout()
	fmt.Fprint(out, document.Wrap(command.Short+".", "", ""))
	if command.Example != "" {
		fmt.Fprintf(out, "\nExamples\n  %s\n", strings.ReplaceAll(command.Example, "\n", "\n  "))
	}

	fmt.Fprintf(out, "\nUsage\n  %s\n", strings.TrimSuffix(command.UseLine(), " [flags]"))
	if command.GroupID == "" && command.Long != "" { // Cobra's own commands lay their text out themselves.
		fmt.Fprintf(out, "\n%s\n", command.Long)
	} else if command.Long != "" {
		fmt.Fprint(out, "\n"+document.Wrap(command.Long, "", ""))
	}

	for _, group := range append(slices.Clone(command.Groups()), &cobra.Group{Title: "More"}) {
		title := "\n" + group.Title + "\n"
		for _, sub := range command.Commands() {
			if sub.GroupID == group.ID && sub.IsAvailableCommand() {
				fmt.Fprint(out, title, document.Wrap(sub.Short, fmt.Sprintf("  %-12s", sub.Name()), strings.Repeat(" ", 14)))
				title = ""
			}
		}
	}
	printFlags(out, command.Flags())
}

func printFlags(out io.Writer, flags *pflag.FlagSet) {
	const column = 28
	var groups []string
	lines := map[string]string{}

	flags.SortFlags = false
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Annotations[groupKey] == nil {
			return
		}
		group := flag.Annotations[groupKey][0]
		name := "  --" + flag.Name + " " + flag.Annotations[argumentKey][0]
		help := flag.Usage
		if flag.Shorthand != "" {
			name = "  -" + flag.Shorthand + "," + name[1:]
		}
		if !slices.Contains([]string{"", "false", "[]", "0"}, flag.DefValue) {
			help += " (default " + flag.DefValue + ")"
		}
		if lines[group] == "" {
			groups = append(groups, group)
		}
		if len(name) > column-2 {
			lines[group], name = lines[group]+name+"\n", ""
		}
		lines[group] += document.Wrap(help, fmt.Sprintf("%-*s", column, name), strings.Repeat(" ", column))
	})

	for _, group := range groups {
		fmt.Fprintf(out, "\n%s\n%s", group, lines[group])
	}
}

func explainFlagError(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return problem.New("", "%v", err)
	}

	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	name := "--" + unknown.GetSpecifiedName()
	if shorthands := unknown.GetSpecifiedShortnames(); shorthands != "" {
		name, _, _ = strings.Cut("-"+shorthands, "=")
	}

	hint := problem.Suggest(name, names)
	if hint == "" {
		hint = "; see `" + command.CommandPath() + " --help`"
	}
	return problem.New(name, "%s has no such flag%s", command.Name(), hint)
}
