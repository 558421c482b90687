package perf

import (
	"testing"
	"time"

	"github.com/kperf/kperf/internal/run"
)

func TestBusyIsAShareOfTheRealCPULimit(t *testing.T) {
	usage := run.Usage{Elapsed: 10 * time.Second, CPU: 5 * time.Second}

	for limit, want := range map[float64]Generator{
		0:    {CPUSeconds: 5, Cores: 2, Busy: 0.25},
		0.5:  {CPUSeconds: 5, Cores: 1, Busy: 1, CPULimit: 0.5},
		1:    {CPUSeconds: 5, Cores: 1, Busy: 0.5, CPULimit: 1},
		1.25: {CPUSeconds: 5, Cores: 2, Busy: 0.4, CPULimit: 1.25},
		8:    {CPUSeconds: 5, Cores: 2, Busy: 0.25},
	} {
		if got := describeUsageOf(usage, 2, limit); got != want {
			t.Errorf("2 threads under a limit of %v: got %+v, want %+v", limit, got, want)
		}
	}
}
