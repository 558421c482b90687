package settings

import (
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafka/client"
)

// asFlags gives each pair the origin of a flag, or of a scenario's line where it ends in "@file".
func asFlags(t *testing.T, pairs string) Draft {
	t.Helper()

	draft := Draft{Mode: Consume, Settings: map[string]string{}, Origins: map[string]string{}}
	for pair := range strings.FieldsSeq(pairs) {
		pair, inFile := strings.CutSuffix(pair, "@file")
		name, value, _ := strings.Cut(pair, "=")
		draft.Settings[name] = value
		if inFile {
			draft.Origins[name] = "load.yaml:3"
		}
	}
	return draft
}

func TestGroupTypeAndWhatFollowsFromIt(t *testing.T) {
	const strategy = "assignment-strategy"

	tests := []struct {
		pairs    string
		protocol client.GroupProtocol
		want     map[string]string // an empty value for a setting that is left out
	}{
		{"", client.Classic, map[string]string{GroupType: "", groupProtocol: "classic", acquireMode: ""}},
		{"group-type=consumer", client.ServerSide, map[string]string{groupProtocol: "consumer", remoteAssignor: "uniform"}},
		{"group-type=classic " + groupProtocol + "=consumer@file", client.Classic, map[string]string{groupProtocol: "classic"}},
		{"group-type=share@file " + groupProtocol + "=consumer", client.ServerSide, map[string]string{GroupType: "", acquireMode: ""}},
		{"group-type=share " + strategy + "=sticky", client.Share, map[string]string{
			groupProtocol: "", strategy: "", "engine": "client", acquireMode: "batch_optimized", maxPollRecords: "500", "warmup": "",
		}},
		{"group-type=share processing-time=10ms", client.Share, map[string]string{acquireMode: "record_limit", maxPollRecords: "10"}},
		{"group-type=share processing-time=1m", client.Share, map[string]string{maxPollRecords: "1"}},
		{"group-type=share throughput=100 consumers=2", client.Share, map[string]string{maxPollRecords: "5"}},
		{"group-type=share processing-time=1s " + maxPollRecords + "=7 " + acquireMode + "=batch_optimized", client.Share,
			map[string]string{acquireMode: "batch_optimized", maxPollRecords: "7"}},
	}

	for _, test := range tests {
		c, err := asFlags(t, test.pairs).Resolve()
		if err != nil {
			t.Fatalf("%s: got %v, want no error", test.pairs, err)
		}

		if got := c.Client.Consumer.Protocol; got != test.protocol {
			t.Errorf("%s: got a %s group, want %s", test.pairs, got, test.protocol)
		}
		for name, want := range test.want {
			if got := c.Effective[name]; got != want {
				t.Errorf("%s: got %s=%q, want %q", test.pairs, name, got, want)
			}
		}
	}
}

func TestWhatAShareGroupCannotDoIsRefused(t *testing.T) {
	for pairs, want := range map[string]string{
		"group-type=streams":                        "--group-type",
		"group-type=share engine=batch":             "the batch engine cannot do share groups",
		"group-type=share num-records=10 warmup=1s": "use warmup-records",
		groupProtocol + "=share":                    "group.protocol",
	} {
		if _, err := asFlags(t, pairs).Resolve(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", pairs, err, want)
		}
	}
}
