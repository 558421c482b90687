// Package apache makes kperf a drop-in for Apache Kafka's perf tools: it reads their command lines and prints their lines.
package apache

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/problem"
)

var tools = map[string][]string{
	"kafka-producer-perf-test": {"produce"},
	"kafka-consumer-perf-test": {"consume"},
	"kafka-e2e-latency":        {"e2e", "--one-at-a-time"},

	// This tool's fetches are smaller than the client's default, whatever a properties file says.
	"kafka-share-consumer-perf-test": {"consume", "--group-type=share", "--command-property=fetch.max.bytes=1048576"},
}

// spellings maps Apache's flags to kperf's. A value after = in the new spelling is the start of the flag's value.
var spellings = map[string]string{
	"--producer-props":          "--command-property",
	"--producer.config":         "--command-config",
	"--consumer.config":         "--command-config",
	"--broker-list":             "--bootstrap-server",
	"--messages":                "--num-records",
	"--producer-acks":           "--acks",
	"--transaction-duration-ms": "--transaction-duration",
}

// removed are flags that Kafka itself has dropped, and whether each takes a value.
var removed = map[string]bool{"--threads": true, "--num-fetch-threads": true, "--message-size": true, "--new-consumer": false}

func toolName(program string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe"), ".sh")
}

// Linked reports whether kperf was called by the name of one of Apache's tools.
func Linked(program string) bool { return tools[toolName(program)] != nil }

// Translate turns a command line that may be meant for one of Apache's tools into kperf's own.
// It returns the arguments without the program's name, and notes for the user.
func Translate(program string, arguments []string) (translated, notes []string, err error) {
	if Linked(program) {
		arguments = slices.Concat(tools[toolName(program)], []string{"--format=apache"}, arguments)
	}
	if len(arguments) == 0 || !slices.Contains([]string{"produce", "consume", "e2e"}, arguments[0]) {
		return arguments, nil, nil
	}

	share := isShareTool(arguments)
	translated = arguments[:1:1]
	for rest := arguments[1:]; len(rest) > 0; {
		flag, value, joined := strings.Cut(rest[0], "=")
		flag, rest = cmp.Or(spellings[flag], flag), rest[1:]
		if share && flag == "--threads" {
			flag = "--consumers"
		}
		if joined && strings.HasPrefix(flag, "--") {
			rest = slices.Concat([]string{value}, rest)
		}

		takesValue, gone := removed[flag]
		switch {
		case flag == "--zookeeper":
			return nil, nil, problem.New(flag, "Kafka's clients no longer use ZooKeeper; name the brokers with --bootstrap-server")
		case gone:
			notes = append(notes, flag+" has no effect, as in Apache's own tool today. For several readers use --consumers.")
			if takesValue && len(rest) > 0 {
				rest = rest[1:]
			}
		case flag == "--payload-monotonic":
			translated = append(translated, "--payload=index")
		case flag == "--socket-buffer-size" && len(rest) > 0:
			translated, rest = append(translated, "--command-property=receive.buffer.bytes="+rest[0]), rest[1:]
		case flag == "--command-property": // any number of them, up to the next flag
			for ; len(rest) > 0 && !strings.HasPrefix(rest[0], "-"); rest = rest[1:] {
				translated = append(translated, flag+"="+rest[0])
			}
		case joined && strings.HasPrefix(flag, "--"):
			translated, rest = append(translated, flag+"="+value), rest[1:]
		case joined:
			translated = append(translated, flag+"="+value)
		default:
			translated = append(translated, flag)
		}
	}
	return translated, notes, nil
}

// isShareTool reports whether kperf's arguments stand for the share consumer's tool, where some flags mean other things.
func isShareTool(arguments []string) bool {
	var groupType string
	for i, argument := range arguments {
		if value, joined := strings.CutPrefix(argument, "--group-type="); joined {
			groupType = value
		} else if argument == "--group-type" && i+1 < len(arguments) {
			groupType = arguments[i+1]
		}
	}
	return arguments[0] == "consume" && strings.EqualFold(groupType, "share")
}

// Positional returns the settings that kafka-e2e-latency.sh takes by position.
func Positional(arguments []string) (map[string]string, error) {
	names := []string{"bootstrap-server", "topic", "num-records", "acks", "record-size", "command-config"}
	if len(arguments) < len(names)-1 || len(arguments) > len(names) {
		return nil, fmt.Errorf("expected flags, or BROKERS TOPIC COUNT ACKS SIZE [PROPERTIES], not %d other arguments", len(arguments))
	}
	settings := map[string]string{"one-at-a-time": "true"}
	for i, argument := range arguments {
		if argument != "" || names[i] != "command-config" {
			settings[names[i]] = argument
		}
	}
	return settings, nil
}
