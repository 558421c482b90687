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
