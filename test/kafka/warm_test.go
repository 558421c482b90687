//go:build kafka

package kafka

import (
	"testing"

	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/warning"
)

func TestAWarmUpCutShortIsReported(t *testing.T) {
	result := measure(t, "produce --cluster kafka --brokers 1 --cluster-warmup 1s --num-records 100")
	if !result.Warned(warning.ClusterCold) || result.Produce.Records != 100 {
		t.Errorf("%d records, with %v", result.Produce.Records, result.Warnings)
	}
}

func TestTheCompilersOfEveryBrokerAreFound(t *testing.T) {
	const brokers, tiers = 3, 2
	compilers := kafka.FindCompilers(sharedDir)
	if len(compilers) < brokers*tiers || compilers.CPU() == 0 {
		t.Errorf("%d threads used %v", len(compilers), compilers.CPU())
	}
}
