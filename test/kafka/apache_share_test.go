//go:build kafka

package kafka

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafkatest"
)

// startAtEarliest does what a script does with kafka-configs.sh before it runs the share consumer's tool.
func startAtEarliest(t *testing.T, group string) {
	t.Helper()

	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig,
		ResourceName: group,
		Configs:      []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "share.auto.offset.reset", Value: new("earliest")}},
	}}

	response, err := request.RequestWith(t.Context(), kafkatest.Client(t, shared))
	kafkatest.Must(t, err)
	kafkatest.Must(t, kerr.ErrorForCode(response.Resources[0].ErrorCode))
}

func TestTheShareConsumerToolsAgree(t *testing.T) {
	t.Parallel()

	measure(t, "produce%s --topic share-tool --num-records 2000 --record-size 100 --key-distribution range", on)
	startAtEarliest(t, "share-tool-apache")
	startAtEarliest(t, "share-tool-kperf")

	theirs, ours := both(t, "ShareConsumerPerformance", "kafka-share-consumer-perf-test.sh",
		"--topic share-tool --group share-tool-TOOL --messages 2000 --threads 2 --fetch-size 50000 --socket-buffer-size 100000 "+
			"--timeout 60000 --show-consumer-stats"+on, 0)

	// A row ends with its MB, two rates, its records and its time.
	row := regexp.MustCompile(`(?m), ([\d.]+), [\d.]+, [\d.]+, (\d+), \d+$`)
	totals := func(output string) []string {
		rows := row.FindAllStringSubmatch(output, -1)
		if len(rows) != 3 {
			t.Fatalf("got %d rows, want two consumers and the summary:\n%s", len(rows), output)
		}

		first, _ := strconv.Atoi(rows[0][2]) // The pattern matches only digits.
		second, _ := strconv.Atoi(rows[1][2])
		return []string{rows[2][1], rows[2][2], strconv.Itoa(first + second)}
	}

	if got, want := totals(ours), totals(theirs); !slices.Equal(got, want) || got[1] != "2000" {
		t.Errorf("MB, records and the consumers' sum: got %v, want Apache's %v and 2000 records", got, want)
	}
	if id := "client id perf-share-consumer-client-2 "; !strings.Contains(ours, id) || !strings.Contains(theirs, id) {
		t.Errorf("got:\n%s\nand from Apache:\n%s\nwant %q in both", ours, theirs, id)
	}
}
