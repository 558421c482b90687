package planner_test

import "testing"

func TestSmallBrokersHoldFewerReplicas(t *testing.T) {
	const load = "target-mbps=1 partitions=12000 retention=1h segment-size=1MB no-margins=true "

	for pairs, want := range map[string]int{
		"":                                   9,
		"broker-cpus=64":                     9,
		"broker-cpus=8":                      18,
		"broker-cpus=4":                      36,
		"broker-cpus=4 broker-replicas=6000": 6,
		"hardware=m5.xlarge":                 36,
		"hardware=m5.2xlarge":                18,
		"hardware=kafka.m5.xlarge broker-replicas=3000": 12,
	} {
		if got := plan(t, load+pairs).Brokers; got != want {
			t.Errorf("36,000 replicas with %q: got %d brokers, want %d", pairs, got, want)
		}
	}
}

func TestOnlyATopicThatAskedForTieringIsToldThatItHasNone(t *testing.T) {
	for local, want := range map[string]bool{"none": false, "None": false, "1h": true} {
		p := plan(t, "target-mbps=100 hardware=msk retention=1d local-retention="+local)
		if got := warned(p, "not-tiered"); got != want {
			t.Errorf("local-retention %s: got the warning %v, want %v", local, got, want)
		}
	}
}
