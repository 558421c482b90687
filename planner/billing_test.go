package planner_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/planner"
)

// billingLoad keeps 1,000 GiB of each of 3 copies, and writes 256,640.625 GiB in a month of 730 hours. In 3 zones, each
// byte crosses 2/3 times from its producer, 2/3 times to its consumer, and twice to followers.
const billingLoad = "target-mbps=100MiB/s retention=10240s brokers=3 no-margins=true "

const (
	billingClients     = 342_187.5  // GiB between zones: 4/3 of a month's writes
	billingReplication = 513_281.25 // twice a month's writes
)

// billingPlan lets a later pair replace an earlier one.
func billingPlan(t *testing.T, pairs string) *planner.Plan {
	t.Helper()
	p, err := planner.New(kafkatest.Settings(pairs), planner.Measurement{})
	if err != nil {
		t.Fatalf("%s: %v", pairs, err)
	}
	return p
}

func billingNear(got, want float64) bool { return math.Abs(got-want) < 0.001 }

func TestBillingSums(t *testing.T) {
	const oneZone = "traffic between zones" // MSK has no cluster in one zone.

	fast := kafkatest.WriteFile(t, "fast.csv", "name,provider,vcpus,network,disk_throughput,usd_per_hour\nfast,ec2,64,50Gbit/s,2.5GB/s,1")
	euros := kafkatest.WriteFile(t, "euros.csv", "name,price_per_month,currency,currency_per_usd\nexpress.m7g.4xlarge,1000,EUR,0.5")
	unpriced := kafkatest.WriteFile(t, "unpriced.csv", "name,region\nm7g.2xlarge,eu-west-1")

	for _, c := range []struct {
		name, pairs string
		want        planner.Cost
	}{
		{
			"MSK does not bill replication", "hardware=kafka.m7g.2xlarge zones=3",
			planner.Cost{Brokers: 3 * 730 * 0.816, Disk: 3 * 100, CrossZone: 0.02 * billingClients},
		},
		{
			"EC2 bills replication", "hardware=m7g.2xlarge zones=3",
			planner.Cost{Brokers: 3 * 730 * 0.3264, Disk: 3 * 80, CrossZone: 0.02 * (billingClients + billingReplication)},
		},
		{
			"on MSK with follower fetching only producers cross zones", "hardware=kafka.m7g.2xlarge zones=3 follower-fetch=true",
			planner.Cost{Brokers: 3 * 730 * 0.816, Disk: 3 * 100, CrossZone: 0.02 * billingClients / 2},
		},
		{
			"gp3 is bought with the margins: 840 GiB / 0.7 and 120 MiB/s / 0.6",
			"hardware=m7g.4xlarge target-mbps=120MiB/s retention=7168s no-margins=false",
			planner.Cost{Brokers: 3 * 730 * 0.6528, Disk: 3 * (1200*0.08 + 75*0.04)},
		},
		{
			"throughput follows the peak, and size the average",
			"hardware=m7g.4xlarge target-mbps=325MiB/s average-mbps=100MiB/s",
			planner.Cost{Brokers: 3 * 730 * 0.6528, Disk: 3 * (80 + 200*0.04)},
		},
		{
			"gp3 needs IOPS for its throughput", "hardware-file=" + fast + " target-mbps=1000MiB/s retention=1024s",
			planner.Cost{Brokers: 3 * 730, Disk: 3 * (80 + 875*0.04 + 1000*0.005)},
		},
		{
			"MSK includes 250 MiB/s", "hardware=kafka.m7g.4xlarge target-mbps=250MiB/s retention=4096s",
			planner.Cost{Brokers: 3 * 730 * 1.632, Disk: 3 * 100, Unpriced: oneZone},
		},
		{
			"MSK bills all provisioned throughput", "hardware=kafka.m7g.4xlarge target-mbps=400MiB/s retention=2560s",
			planner.Cost{Brokers: 3 * 730 * 1.632, Disk: 3 * (100 + 400*0.08), Unpriced: oneZone},
		},
		{
			"MSK tiers one copy of 33,750 GiB", "hardware=kafka.m7g.2xlarge retention=4d local-retention=10240s",
			planner.Cost{Brokers: 3 * 730 * 0.816, Disk: 3 * 100, Tiered: 33_750 * 0.06, Unpriced: oneZone + ", reads from tiered storage"},
		},
		{
			"MSK does not tier a retention under 3 days", "hardware=kafka.m7g.2xlarge retention=1d local-retention=10240s",
			planner.Cost{Brokers: 3 * 730 * 0.816, Disk: 3 * 8438 * 0.10, Unpriced: oneZone},
		},
		{
			"tiered storage on EC2 has no price", "hardware=m7g.2xlarge target-mbps=50MiB/s retention=4d local-retention=20480s",
			planner.Cost{Brokers: 3 * 730 * 0.3264, Disk: 3 * 80, Unpriced: "tiered storage"},
		},
		{
			"Express bills writes and one copy", "hardware=express.m7g.4xlarge",
			planner.Cost{Brokers: 3 * 730 * 3.264, Disk: 100, Writes: 2566.40625, CrossZone: 0.02 * billingClients},
		},
		{
			"Express bills compressed bytes", "hardware=express.m7g.4xlarge compression-ratio=2",
			planner.Cost{Brokers: 3 * 730 * 3.264, Disk: 50, Writes: 2566.40625 / 2, CrossZone: 0.01 * billingClients},
		},
		{
			"a provider's prices are converted", "hardware-file=" + euros,
			planner.Cost{Brokers: 3000, Disk: 50, Writes: 2566.40625 / 2, CrossZone: 0.01 * billingClients, Currency: "EUR"},
		},
		{
			"GCP takes 20% off an N2", "hardware=n2-standard-16 zones=3",
			planner.Cost{Brokers: 3 * 730 * 0.776944 * 0.8, Disk: 3 * 100, CrossZone: 0.01 * (billingClients + billingReplication)},
		},
		{
			"GCP needs 500 GiB for 280 MiB/s, though 420 are stored", "hardware=n2-standard-16 target-mbps=280MiB/s retention=1536s",
			planner.Cost{Brokers: 3 * 730 * 0.776944 * 0.8, Disk: 3 * 500 * 0.10},
		},
		{
			"pd-ssd is cheaper for the same rate on 280 GiB", "hardware=n2-standard-16 target-mbps=280MiB/s retention=1024s",
			planner.Cost{Brokers: 3 * 730 * 0.776944 * 0.8, Disk: 3 * 280 * 0.17},
		},
		{
			"--broker-disk rules out the 500 GiB", "hardware=n2-standard-16 target-mbps=280MiB/s retention=1536s broker-disk=450GiB",
			planner.Cost{Brokers: 3 * 730 * 0.776944 * 0.8, Disk: 3 * 420 * 0.17},
		},
		{
			"Azure's disk has no price", "hardware=Standard_D8s_v5 zones=3",
			planner.Cost{Brokers: 3 * 730 * 0.384, Unpriced: "disk"},
		},
		{
			"a disk price completes Azure", "hardware=Standard_D8s_v5 zones=3 disk-price=0.1",
			planner.Cost{Brokers: 3 * 730 * 0.384, Disk: 3 * 107.3741824},
		},
		{"local drives are in the machine's price", "hardware=i3en.2xlarge", planner.Cost{Brokers: 3 * 730 * 0.904}},
		{"a missing price is not free", "hardware-file=" + unpriced, planner.Cost{Disk: 3 * 80, Unpriced: "brokers"}},
	} {
		want := c.want
		want.Total = want.Brokers + want.Disk + want.CrossZone + want.Tiered + want.Writes
		want.Partial = want.Unpriced != ""
		if want.Currency == "" {
			want.Currency = "USD"
		}

		if got := billingPlan(t, billingLoad+c.pairs).MonthlyCost; billingRounded(got) != billingRounded(want) {
			t.Errorf("%s:\n got %+v,\nwant %+v", c.name, got, want)
		}
	}
}

func billingRounded(cost planner.Cost) planner.Cost {
	for _, amount := range []*float64{&cost.Brokers, &cost.Disk, &cost.CrossZone, &cost.Tiered, &cost.Writes, &cost.Total} {
		*amount = math.Round(*amount * 1e7)
	}
	return cost
}

func TestBillingRulesSizeTheCluster(t *testing.T) {
	const (
		express  = "hardware=express.m7g.large skew=1 "                     // 15.6 MB/s in and 31.2 out
		replicas = "target-mbps=1 consumers=3000 no-margins=true hardware=" // 9,000 replicas
	)
	for _, c := range []struct {
		name, pairs string
		brokers     int
		binding     planner.Resource
	}{
		{"6 × 75% × 15.6 is 70.2", express + "survive=none target-mbps=70.2", 6, planner.IngressQuota},
		{"just past 75%", express + "survive=none target-mbps=70.3", 9, planner.IngressQuota},
		{"6 × 75% × 31.2 is 4 × 35.1", express + "survive=none target-mbps=35.1 consumer-groups=4", 6, planner.EgressQuota},
		{"the 4 left of 6 may use the whole quota", express + "target-mbps=62.4", 6, planner.IngressQuota},
		{"just past that", express + "target-mbps=62.5", 9, planner.IngressQuota},

		{"1,000 replicas each", replicas + "kafka.m5.xlarge", 9, planner.Replicas},
		{"2,000 replicas each", replicas + "kafka.m5.2xlarge", 5, planner.Replicas},
		{"4,000 replicas each", replicas + "kafka.m5.4xlarge", 3, planner.ReplicationFactor},
		{"2,500 replicas each, in 3 zones", replicas + "express.m7g.2xlarge", 6, planner.Replicas},

		{"30 TB on drives of 5 TB", "hardware=i3en.2xlarge target-mbps=100 retention=100000s no-margins=true", 6, planner.Storage},
		{"300 TB on volumes of 16 TiB", "hardware=kafka.m5.8xlarge target-mbps=100 retention=1000000s no-margins=true", 18, planner.Storage},
	} {
		if p := billingPlan(t, c.pairs); p.Brokers != c.brokers || p.Binding != c.binding {
			t.Errorf("%s: got %d brokers for %s, want %d for %s", c.name, p.Brokers, p.Binding, c.brokers, c.binding)
		}
	}
}

func TestBillingLimitsOfOneBroker(t *testing.T) {
	for _, c := range []struct {
		hardware       string
		resource       planner.Resource
		capacity, used float64
	}{
		{"kafka.m5.large", planner.NetworkIn, 93.75, 60}, // 0.75 Gbit/s, and not the burst of 10
		{"kafka.m5.large", planner.DiskThroughput, 81.25, 60},
		{"kafka.m5.2xlarge", planner.DiskThroughput, 262.144, 60},                     // 250 MiB/s, and no more can be provisioned
		{"kafka.m7g.2xlarge", planner.DiskThroughput, 312.5, 60},                      // the EBS baseline
		{"kafka.m7g.8xlarge", planner.DiskThroughput, 1048.576, 60},                   // 1,000 MiB/s
		{"n2-standard-16 broker-disk=100GiB", planner.DiskThroughput, 301.989888, 60}, // pd-ssd's 240 + 48 MiB/s
		{"i3en.2xlarge", planner.DiskThroughput, 667, 60},
		{"m5.4xlarge", planner.NetworkOut, 625, 60}, // It leads a third, and sends that three times.
		{"n2-standard-4", planner.NetworkOut, 1250, 60 + 1.16*60},
		{"express.m7g.large", planner.IngressQuota, 15.6, 20}, // Replication does not count.
		{"express.m7g.large", planner.EgressQuota, 31.2, 20},
	} {
		limits := billingPlan(t, billingLoad+"target-mbps=60 hardware="+c.hardware).Limits
		isWanted := func(l planner.Limit) bool {
			return l.Resource == c.resource && billingNear(l.Capacity, c.capacity) && billingNear(l.Normal.Amount, c.used)
		}
		if !slices.ContainsFunc(limits, isWanted) {
			t.Errorf("%s: got %+v, want %s to use %v of %v", c.hardware, limits, c.resource, c.used, c.capacity)
		}
	}
}

func TestBillingAnExpressPartitionTakes15MBps(t *testing.T) {
	for hardware, want := range map[string]int{"express.m7g.8xlarge": 10, "kafka.m7g.8xlarge": 2} {
		p := billingPlan(t, billingLoad+"target-mbps=150 producer-mbps=100 consumer-mbps=100 hardware="+hardware)
		if p.PartitionsMinimum != want {
			t.Errorf("%s: got at least %d partitions, want %d", hardware, p.PartitionsMinimum, want)
		}
	}
}

func TestBillingExpressHasThreeCopiesInThreeZones(t *testing.T) {
	for pair, want := range map[string]string{"zones=2": "always runs in 3 zones", "replication-factor=2": "always keeps 3 copies"} {
		_, err := planner.New(kafkatest.Settings("target-mbps=10 hardware=express "+pair), planner.Measurement{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pair, err, want)
		}

		p := billingPlan(t, "target-mbps=10 hardware=express.m7g.large,kafka.m7g.large "+pair)
		if p.Hardware != "kafka.m7g.large" || len(p.Unfit) != 1 || !strings.Contains(p.Unfit[0].Reason, want) {
			t.Errorf("%s: got %s and the unfit %v, want Express unfit as it %s", pair, p.Hardware, p.Unfit, want)
		}
	}
}

func TestBillingTheQuotaOf60Brokers(t *testing.T) {
	for _, c := range []struct {
		pairs   string
		brokers int
		fits    bool
	}{
		{"hardware=express.m7g.large target-mbps=936", 60, true}, // 60 × 15.6
		{"hardware=express.m7g.large target-mbps=937", 63, false},
		{"hardware=express.m7g.large target-mbps=937 max-brokers=90", 63, true},
		{"hardware=kafka.m5.large target-mbps=1 consumers=21000", 63, false},
		{"hardware=m5.large target-mbps=1 consumers=21000", 63, true},
	} {
		if p := billingPlan(t, "no-margins=true "+c.pairs); p.Brokers != c.brokers || p.Fits != c.fits {
			t.Errorf("%s: got %d brokers and fits %v, want %d and %v", c.pairs, p.Brokers, p.Fits, c.brokers, c.fits)
		}
	}
}

func TestBillingRanksByTheWholeCost(t *testing.T) {
	// The cluster writes 900 MB/s and stores 900 GB. CPU and network are ample.
	file := kafkatest.WriteFile(t, "racks.csv", `name,vcpus,network,disk_throughput,local_disk,price_per_month,disk_price_per_gb_month
unpriced,500,100Gbit/s,300MB/s,1TB,,
small,500,100Gbit/s,100MB/s,1TB,100,
attached,500,100Gbit/s,300MB/s,,50,1
large,500,100Gbit/s,300MB/s,1TB,300,
medium,500,100Gbit/s,150MB/s,1TB,140,
`)
	p := billingPlan(t, "target-mbps=300 retention=1000s no-margins=true hardware-file="+file)

	type rank struct {
		name           string
		brokers, total int
	}
	var got []rank
	for _, option := range p.Options {
		got = append(got, rank{option.Hardware, option.Brokers, int(math.Round(option.MonthlyCost.Total))})
	}

	want := []rank{{"medium", 6, 840}, {"large", 3, 900}, {"small", 9, 900}, {"attached", 3, 1050}, {"unpriced", 3, 0}}
	if !slices.Equal(got, want) || p.Hardware != "medium" {
		t.Errorf("got %s of %v, want medium of %v", p.Hardware, got, want)
	}
}

func TestBillingALoadThatNoMachineFitsGetsTheReason(t *testing.T) {
	p := billingPlan(t, "hardware=express target-mbps=33000 no-margins=true")
	if p.Fits || len(p.Options) != 0 || len(p.Unfit) != 7 {
		t.Fatalf("got fits %v, %d options and %d unfit, want all 7 unfit", p.Fits, len(p.Options), len(p.Unfit))
	}

	largest := p.Unfit[6]
	for _, want := range []string{"ingress-quota needs 66 brokers", "at most 60"} {
		if p.Hardware != largest.Hardware || !strings.Contains(largest.Reason, want) {
			t.Errorf("got a plan on %s and %v, want one on the largest type and %q", p.Hardware, largest, want)
		}
	}
}

func TestNoMachineWinsByAMissingPrice(t *testing.T) {
	p := billingPlan(t, "target-mbps=200 zones=3 hardware=azure")
	first, last := p.Options[0].MonthlyCost, p.Options[len(p.Options)-1].MonthlyCost
	if first.Partial || !last.Partial || last.Total >= first.Total {
		t.Errorf("got %+v first and %+v last, want the whole cost before the lower, partial one", first, last)
	}
}

func TestAnOwnMachineHasNoPriceBetweenZonesUntilOneIsGiven(t *testing.T) {
	file := filepath.Join(t.TempDir(), "own.csv")
	rows := "name,vcpus,network_baseline_gbps,disk_kind,disk_baseline_mbps,local_disk_gb,usd_per_hour\nrack,16,10,local,900,8000,1\n"
	kafkatest.Must(t, os.WriteFile(file, []byte(rows), 0o600))

	cost := billingPlan(t, "target-mbps=10 zones=3 hardware-file="+file).MonthlyCost
	if cost.CrossZone != 0 || cost.Unpriced != "traffic between zones" {
		t.Errorf("got %+v, want the traffic between zones named as unpriced", cost)
	}
}
