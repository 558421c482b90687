package settings

import (
	"strings"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/warning"
)

// RecordsFile is the setting that replays real records.
const RecordsFile = "records-file"

// makeRecords are the settings that make up keys or values, which a records file has of its own.
var makeRecords = []string{
	"record-size", "payload", "payload-file", "key-distribution", "record-key-size", Schema, Subject,
}

// yieldToRecordsFile drops what a records file replaces. A setting yields only if it is from a weaker source: a scenario's
// to a flag, and a mix's default to a workload's own. Otherwise the user has asked for two things at once.
func (c *Config) yieldToRecordsFile(problems *problem.List) {
	file := c.given[RecordsFile]
	if strings.TrimSpace(file.Text) == "" {
		return
	}

	for _, name := range makeRecords {
		rival := c.given[name]
		switch {
		case rival.Text == "":
			continue
		case file.outranks(rival):
		case file.isFlag() && !rival.isFlag():
			c.note(warning.SettingIgnored, "%s (%s) has no effect with --%s.", name, rival.Where, RecordsFile)
		default:
			problems.Add(rival.Where, "%s cannot go with %s (%s), whose records have their own keys and values",
				name, RecordsFile, file.Where)
		}
		delete(c.given, name)
	}
}

func (v Value) isFlag() bool { return strings.HasPrefix(v.Where, "--") }

// PayloadSetting returns the name of the setting that gives the file which records come from.
func (c *Config) PayloadSetting() string {
	if c.Payload.RecordsFile != "" {
		return RecordsFile
	}
	return "payload-file"
}
