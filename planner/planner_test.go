package planner_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/planner"
)

func plan(t testing.TB, pairs string) *planner.Plan {
	t.Helper()
	p, err := planner.New(kafkatest.Settings(pairs), planner.Measurement{})
	if err != nil {
		t.Fatalf("%s: %v", pairs, err)
	}
	return p
}

func warned(p *planner.Plan, code string) bool {
	return slices.ContainsFunc(p.Warnings, func(w planner.Warning) bool { return string(w.Code) == code })
}

func TestPublishedCases(t *testing.T) {
	check := func(name string, got, want float64) {
		t.Helper()
		if math.Abs(got-want) > want*0.002 {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	p := plan(t, "daily-users=1000000 records-per-user=100 target-mbps=60 replication-factor=2")
	check("a day", p.DailyBytes, 100e9)
	check("records/s", p.ActiveRecordsPerSec, 1736)
	check("servers", float64(p.RulesOfThumb.Servers), 4)
	check("disk", p.RulesOfThumb.DiskBytes, 857e9)
	check("memory", p.RulesOfThumb.MemoryBytes, 429e9)

	p = plan(t, "target-mbps=100 producer-mbps=20 consumer-mbps=50")
	check("the partition rule", float64(p.RulesOfThumb.Partitions), 5)
	if !slices.ContainsFunc(p.Formulas, func(f planner.Formula) bool { return strings.HasPrefix(f.Numbers, "100 / max(20, 50) = 2,") }) {
		t.Error("the misquote is not explained")
	}
	check("the Definitive Guide's partitions",
		float64(plan(t, "target-mbps=1000 producer-mbps=50 consumer-mbps=50").RulesOfThumb.Partitions), 20)
	check("the Definitive Guide's brokers",
		float64(plan(t, "target-mbps=10 retention=1000000s replication-factor=1 broker-disk=2TB no-margins=true").Brokers), 5)

	p = plan(t, "target-mbps=50 consumer-groups=2")
	check("Google's in", p.NetworkInMBps, 150)
	check("Google's out", p.NetworkOutMBps, 200)
	check("Google's cores", p.Cores, 10)

	p = plan(t, "target-mbps=500 retention=24h broker-network=100MB/s no-margins=true")
	check("AutoMQ's out", p.NetworkOutMBps, 1500)
	check("AutoMQ's brokers", float64(p.Brokers), 15)
	if p.Binding != planner.NetworkIn {
		t.Errorf("%s decides", p.Binding)
	}

	p = plan(t, "target-mbps=30 consumer-groups=3 zones=3")
	check("Kozlovski's traffic", p.CrossZoneMBps, 140)
	check("Kozlovski's year", 12*p.MonthlyCost.CrossZone, 88_300)
}

// fits checks a plan's own figures against its own margins.
func fits(p *planner.Plan) bool {
	return !slices.ContainsFunc(p.Limits, func(l planner.Limit) bool {
		return l.Normal.Amount > l.Normal.Allowed*l.Capacity*(1+1e-8) || l.Failure.Amount > l.Failure.Allowed*l.Capacity*(1+1e-8)
	})
}

func TestProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	pick := func(options ...string) string { return " " + options[random.IntN(len(options))] }
	for range 150 {
		zones, replication, target := 1+random.IntN(3), 1+random.IntN(4), math.Pow(10, 4*random.Float64())
		shape := fmt.Sprintf("zones=%d replication-factor=%d consumer-groups=%d", zones, replication, 1+random.IntN(6)) +
			pick("retention=1h", "retention=7d", "retention=30d local-retention=2h") +
			pick("", "broker-mbps=40", "broker-network=1Gbit/s", "broker-cpus=2") +
			pick("", "no-margins=true", "compression-ratio=3", "replaying-groups=1", "consumer-mbps=0.01")
		at := func(format string, args ...any) *planner.Plan { return plan(t, shape+" "+fmt.Sprintf(format, args...)) }
		p := at("target-mbps=%v", target)
		if !fits(p) || p.Brokers%zones != 0 || p.Partitions < p.PartitionsMinimum {
			t.Fatalf("%s at %v does not fit its own %d brokers", shape, target, p.Brokers)
		}

		sizeCap, _ := strconv.ParseFloat(p.Apply[len(p.Apply)-1].Value, 64)
		if sizeCap*float64(p.Partitions*replication) < p.StoredBytes*(1-1e-6) {
			t.Fatalf("%s at %v: %v would cut the retention short", shape, target, p.Apply)
		}
		if sizeCap*p.ReplicasPerBroker > p.DiskBytesPerBroker*(1+1e-9) {
			t.Fatalf("%s at %v: %v would overflow the disk to buy", shape, target, p.Apply)
		}

		if more := at("target-mbps=%v", target*(1+random.Float64())); more.Brokers < p.Brokers {
			t.Fatalf("%s: more load needs fewer brokers", shape)
		}

		if fewer := p.Brokers - zones; fewer >= replication {
			if smaller := at("target-mbps=%v brokers=%d", target, fewer); smaller.Fits || fits(smaller) {
				t.Fatalf("%s at %v would fit %d brokers", shape, target, fewer)
			}
		}

		most := at("brokers=%d", p.Brokers).MaxMBps
		if most < target*(1-1e-8) || at("target-mbps=%v", most).Brokers > p.Brokers ||
			at("target-mbps=%v", most*1.001).Brokers <= p.Brokers {
			t.Fatalf("%s: %d brokers do not carry just %v", shape, p.Brokers, most)
		}
	}
}

func TestWholePartitionsStillSpreadAfterAFailure(t *testing.T) {
	// On three partitions a survivor leads two, which is 53 MB/s against the 48 that it may carry.
	if p := plan(t, "target-mbps=80 broker-mbps=60 max-utilization=0.8 producer-mbps=100 consumer-mbps=100 retention=1h"); p.Brokers != 3 ||
		p.PartitionsMinimum != 1 || p.Partitions != 6 {
		t.Errorf("%d partitions on %d brokers", p.Partitions, p.Brokers)
	}
}

func TestAMeasurementIsConvertedAndMarked(t *testing.T) {
	measured := planner.Measurement{BrokerMBps: 150, BrokerReplication: 1,
		Inputs: planner.Inputs{"producer-mbps": "30", "consumer-mbps": "40"}}
	p, err := planner.New(planner.Inputs{"target-mbps": "100", "consumer-mbps": "5"}, measured)
	kafkatest.Must(t, err)

	for _, want := range []planner.Input{
		{Name: "broker-mbps", Value: "40", Source: planner.Measured}, // 150 × 1 / 3.75
		{Name: "producer-mbps", Value: "30", Source: planner.Measured}, {Name: "consumer-mbps", Value: "5", Source: planner.Given},
		{Name: "retention", Value: "3d", Source: planner.Assumed},
	} {
		if !slices.Contains(p.Inputs, want) {
			t.Errorf("no %v in %v", want, p.Inputs)
		}
	}

	explained := func(f planner.Formula) bool {
		return strings.HasPrefix(f.Numbers, "150 MB/s") && strings.HasSuffix(f.Numbers, "40 MB/s")
	}

	if !warned(p, "less-replication") || !slices.ContainsFunc(p.Formulas, explained) {
		t.Errorf("the conversion is not shown: %v", p.Warnings)
	}
	if len(p.Limits) != 3 || p.Limits[0].Resource != planner.CPU {
		t.Errorf("the estimates were not replaced: %v", p.Limits)
	}
}

func TestWarnings(t *testing.T) {
	for code, pairs := range map[string]string{
		"min-insync-replicas": "zones=2 survive=zone", "slow-refill": "retention=30d broker-disk=100TB",
		"many-partitions": "consumers=40000",
		"open-segments":   "consumers=3000 retention=1h broker-disk=1TB", "storage-decides": "retention=30d",
		"peak-all-day": "retention=30d",
	} {
		if !warned(plan(t, "target-mbps=100 "+pairs), code) || warned(plan(t, "target-mbps=100 retention=1h"), code) {
			t.Errorf("%s is missing, or always there", code)
		}
	}
}

func TestBadInputsNameTheirFlag(t *testing.T) {
	for pairs, flag := range map[string]string{
		"target-mbps=0": "target-mbps", "target-mbps=-5": "target-mbps", "target-mbps=NaN": "target-mbps",
		"target-mbps=1e18":                "target-mbps",
		"target-mbps=1e7 retention=3650d": "target-mbps", "survive=zone": "survive", "brokers=2": "brokers", "brokers=4 zones=3": "brokers",
		"replaying-groups=2": "replaying-groups", "average-mbps=11": "average-mbps", "local-retention=4d": "local-retention",
		"retention=7":       "retention",
		"broker-network=10": "broker-network", "max-utilization=60": "max-utilization", "daily-users=5": "records-per-user",
		"daily-records=1e12": "target-mbps", "daily-records=5 peak-factor=2": "peak-factor", "min-insync-replicas=4": "min-insync-replicas",
		"zone=3": "zone",
	} {
		inputs := planner.Inputs{"target-mbps": "10"}
		maps.Copy(inputs, kafkatest.Settings(pairs))
		if _, err := planner.New(inputs, planner.Measurement{}); err == nil || !strings.HasPrefix(err.Error(), "--"+flag+":") {
			t.Errorf("%s: %v", pairs, err)
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	for b.Loop() {
		plan(b, "target-mbps=5000 zones=3")
	}
}

func ExampleNew() {
	p, err := planner.New(planner.Inputs{"target-mbps": "200", "average-mbps": "50", "zones": "3"}, planner.Measurement{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(p.Brokers, "brokers and", p.Partitions, "partitions, decided by", p.Binding)
	// Output: 6 brokers and 30 partitions, decided by disk-throughput
}
