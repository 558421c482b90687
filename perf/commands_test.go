package perf_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/kperf/kperf/perf"
)

func TestARunnerRefusesCommandsByDefault(t *testing.T) {
	const command = "0s run true hunter2"
	given := perf.Settings{"fault": "0s stop broker 1\n" + command, "duration": "1s", "throughput": "10"}
	origins := perf.Origins{command: "drill.yaml:7"}

	var runner perf.Runner
	defer runner.Close()

	_, alone := runner.Run(t.Context(), perf.Workload{Mode: perf.ModeProduce, Settings: given, Origins: origins})
	_, mixed := runner.RunMix(t.Context(), perf.Mix{Settings: given, Origins: origins, Workloads: []perf.Workload{{Name: "a"}}})

	for _, err := range []error{alone, mixed} {
		const want = "drill.yaml:7: '0s run true …' runs a command"
		if !errors.Is(err, perf.ErrBadInput) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got error %v, want bad input that starts with %q", err, want)
		}
	}
}
