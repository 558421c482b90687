package perf_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

func TestHeadersAreSentAsGivenAndTheirSecretsAreNotKept(t *testing.T) {
	bothEngines(t, func(t *testing.T, b *bench) {
		tokens := kafkatest.WriteFile(t, "tokens.properties", "orders=plugh")
		settings := kafkatest.Settings("num-records=20 record-size=100 bootstrap-server=" + b.Address + " " + b.shared)
		settings["header"] = "a=1=2,3\nempty=\na=again\nauthorization=Bearer xyzzy\ntoken=${file:" + tokens + ":orders}"
		settings["command-property.config.providers"] = "file"
		settings["command-property.config.providers.file.class"] = "org.apache.kafka.common.config.provider.FileConfigProvider"

		result, err := b.runner.Run(b.ctx, perf.Workload{Mode: perf.ModeProduce, Settings: settings})
		kafkatest.Must(t, err)
		wantEqual(t, "bytes, which leave headers out", result.Produce.Bytes, 20*100)

		for _, record := range kafkatest.ReadAll(t, b.Address, "orders", 20) {
			wantEqual(t, "headers", fmt.Sprintf("%s", record.Headers), "[{a 1=2,3} {empty } {a again} {authorization Bearer xyzzy} {token plugh}]")
		}

		saved, err := json.Marshal(result)
		kafkatest.Must(t, err)
		wantContains(t, "the command", result.Command, "--header a=again --header 'authorization=[hidden]'")
		wantEqual(t, "a secret is in the result", strings.Contains(string(saved), "xyzzy") || strings.Contains(string(saved), "plugh"), false)
	})
}
