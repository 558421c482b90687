package contract

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/settings"
)

func reference(t *testing.T) string {
	var page strings.Builder
	page.WriteString("# Commands and settings\n\n`make docs` generates this page.\n\n```\n" + output(t, "--help") + "```\n")
	page.WriteString("\n## Settings\n\nEach is a flag, a key of a scenario and a possible axis. Those of records and producers " +
		"apply to `consume` when it fills its own topic.\n" +
		"`--command-property`, `--topic-config` and `--broker-config` take `KEY=VALUE`, and may repeat.\n\n| setting | default | " +
		"modes | meaning |\n|---|---|---|---|\n")
	var properties, security strings.Builder
	for _, row := range settings.Table {
		modes := strings.ReplaceAll(strings.Trim(fmt.Sprint(row.Modes), "[]"), " ", ", ")
		if len(row.Modes) == len(settings.Modes) {
			modes = "all"
		}
		switch {
		case row.Group == "Security":
			fmt.Fprintf(&security, "- `%s`\n", row.Property)
		case row.IsProperty():
			fmt.Fprintf(&properties, "| `%s` | %s | %s |\n", row.Property, row.Default, modes)
		case row.Property != "":
			fmt.Fprintf(&properties, "| `%s` | the same as `--%s` | %s |\n", row.Property, row.Name, modes)
			fallthrough
		default:
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", strings.TrimSpace(row.Name+" "+row.Argument), row.Default, modes, row.Help)
		}
	}
	page.WriteString("\n## Client properties\n\nThese have Java's meaning. [Client properties](properties.md) lists the differences.\n\n| " +
		"property | default | modes |\n|---|---|---|\n" + properties.String())
	page.WriteString("\nThese names of librdkafka's stand for Java's:\n\n| librdkafka | Java |\n|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(settings.Librdkafka)) {
		fmt.Fprintf(&page, "| `%s` | `%s` |\n", name, settings.Librdkafka[name])
	}
	page.WriteString("\nFor [security](security.md), under Java's and librdkafka's names:\n\n" + security.String() +
		"\nThese are ignored, with a warning:\n\n| why | properties |\n|---|---|\n" + ignoredByReason())
	page.WriteString("\n## Commands\n\nThe groups of flags that are settings are left out here.\n")
	settingGroups := regexp.MustCompile(`(?m)^(Cluster|Topic|Load|Records|Producer|Consumer|Search)\n(  .*\n)+\n`)
	for _, command := range strings.Fields("produce consume e2e run probe sweep limit scenarios plan inspect report compare merge broker cleanup") {
		help := output(t, command, "--help")
		if strings.Contains(help, "--acks") {
			help = settingGroups.ReplaceAllString(help, "")
		}
		fmt.Fprintf(&page, "\n### %s\n\n```\n%s```\n", command, help)
	}
	return page.String()
}

func ignoredByReason() string {
	names := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(settings.Ignored)) {
		reason := settings.Ignored[name]
		names[reason] = append(names[reason], "`"+name+"`")
	}

	var rows strings.Builder
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		fmt.Fprintf(&rows, "| %s | %s |\n", reason, strings.Join(names[reason], ", "))
	}
	return rows.String()
}

func TestTheReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/reference.md"
	if *update {
		kafkatest.Must(t, os.WriteFile(path, []byte(reference(t)), 0o644))
	}
	if data, _ := os.ReadFile(path); strings.ReplaceAll(string(data), "\r", "") != reference(t) {
		t.Error("docs/reference.md is out of date; run `make docs`")
	}
}

func TestTheManualListsEveryWarningCode(t *testing.T) {
	page, err := os.ReadFile("../../docs/results.md")
	kafkatest.Must(t, err)
	_, table, _ := strings.Cut(string(page), "## Warning codes")
	listed := regexp.MustCompile("`[a-z-]+`").FindAllString(table, -1)
	var codes []string
	for _, code := range warningCodes(t) {
		codes = append(codes, "`"+code+"`")
	}
	if listed, codes = slices.Compact(slices.Sorted(slices.Values(listed))),
		slices.Sorted(slices.Values(codes)); !slices.Equal(listed, codes) {
		t.Errorf("docs/results.md lists %v, and kperf has %v", listed, codes)
	}
}
