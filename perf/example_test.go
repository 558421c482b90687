package perf_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kperf/kperf/perf"
)

// With no bootstrap-server, the runner starts the embedded cluster.
func ExampleRunner_Run() {
	var runner perf.Runner
	defer runner.Close()
	result, err := runner.Run(context.Background(), perf.Workload{
		Mode:     perf.ModeEndToEnd,
		Settings: perf.Settings{"num-records": "1000", "record-size": "200"},
		Expect:   []string{"lost==0"},
	})
	if err != nil {
		log.Print(err)
		return
	}

	fmt.Println(result.Produce.Records, "written,", result.Consume.Records, "read, expectations met:", result.Met())
	// Output: 1000 written, 1000 read, expectations met: true
}

// Workloads run together, and each has its own settings, counts and expectations.
func ExampleRunner_RunMix() {
	var runner perf.Runner
	defer runner.Close()

	mix, err := runner.RunMix(context.Background(), perf.Mix{
		Name:     "shop",
		Settings: perf.Settings{"record-size": "200"},
		Workloads: []perf.Workload{
			{Name: "orders", Settings: perf.Settings{"num-records": "100"}, Expect: []string{"lost==0"}},
			{Name: "clicks", Mode: perf.ModeProduce, Settings: perf.Settings{"num-records": "5000", "compression": "zstd"}},
		},
	})
	if err != nil {
		log.Print(err)
		return
	}

	for _, w := range mix.Workloads {
		fmt.Println(w.Name, "wrote", w.Run.Produce.Records)
	}
	// Output:
	// orders wrote 100
	// clicks wrote 5000
}
