// Package planinput is the table of the planner's inputs. One row serves as a flag, as a key of an input
// file or of a scenario's plan block, and as an entry of a plan.
package planinput

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
)

// Survive is the failure that a cluster must ride out.
type Survive string

// These are the failures that a plan can allow for.
const (
	SurviveNone   Survive = "none"
	SurviveBroker Survive = "broker"
	SurviveZone   Survive = "zone"
)

// Cleanup is a topic's cleanup.policy.
type Cleanup string

// These are Kafka's policies.
const (
	Delete           Cleanup = "delete"
	Compact          Cleanup = "compact"
	CompactAndDelete Cleanup = "compact,delete"
)

// Values are the inputs. Rates are in MB/s and sizes in bytes. Zero means that an input is not set.
type Values struct {
	Target, TargetRecords, Average           float64
	Growth, MonthlyGrowth                    float64
	DailyUsers, RecordsPerUser, DailyRecords float64
	RecordSize, ActiveHours, PeakFactor      float64
	Codec                                    client.Codec
	Compression                              float64
	Groups, Replaying, Consumers             int
	Processing                               time.Duration

	BatchSize, MeanBatch, BatchesPerRequest float64
	Producers                               int
	Linger                                  time.Duration
	Keyed                                   bool

	Partitions, Topics                 int
	Replication, MinInSync             int
	Retention, LocalRetention, Horizon time.Duration
	Unlimited                          bool // Retention is then zero.
	RetentionBytes, AlreadyStored      float64
	Cleanup                            Cleanup
	Keys, DirtyRatio, SegmentSize      float64
	Producer, Consumer                 float64

	Zones, Brokers, MostBrokers         int
	MostReplicas                        int
	Survive                             Survive
	FollowerFetch, TLS                  bool
	Hardware, HardwareFile              string
	Network, DiskThroughput, Disk, CPUs float64
	BrokerMBps                          float64

	MaxUtilization, FailureUtilization float64
	DiskFill, Skew                     float64
	NoMargins                          bool

	CrossZonePrice, BrokerPrice, DiskPrice, TieredPrice float64
}

// ConsumerMBps is what one partition's consumer sustains, given the time that it spends on each record.
func (v *Values) ConsumerMBps() float64 {
	if v.Processing == 0 {
		return v.Consumer
	}
	return min(v.Consumer, v.RecordSize/units.MB/v.Processing.Seconds())
}

// AdvisedReplicas returns the most replicas for a broker with so many cores, as Amazon MSK advises.
func AdvisedReplicas(cores float64) int {
	switch {
	case cores < 8:
		return 1000
	case cores < 16:
		return 2000
	}
	return 4000
}

// Row is one input.
type Row struct {
	Name, Group string
	Argument    string // Argument is empty for a switch.
	Default     string
	Help        string
	parse       parser
}

// Scope is what an input describes, and so where a file of workloads may give it.
type Scope int

// These are the scopes.
const (
	OfCluster Scope = iota // It holds for all workloads.
	OfTopic                // Each workload has its own, and a shared one is their default.
	OfRate                 // It says how much one workload sends, so it cannot be shared.
)

var rates = []string{
	"target-mbps", "target-records", "throughput", "average-mbps", "daily-users", "records-per-user", "daily-records",
}

// Scope returns that of the row.
func (r Row) Scope() Scope {
	switch {
	case slices.Contains(rates, r.Name):
		return OfRate
	case slices.ContainsFunc(clusterRows, func(other Row) bool { return other.Name == r.Name }):
		return OfCluster
	}
	return OfTopic
}

var rowsByName = func() map[string]Row {
	rows := map[string]Row{}
	for _, row := range Table {
		rows[row.Name] = row
	}
	return rows
}()

// Defaults is what the planner assumes where nothing is said.
var Defaults = func() (v Values) {
	for _, row := range Table {
		if row.Default != "" {
			_, _ = row.parse(&v, row.Default) // Every plan reads these texts, and would report a bad one.
		}
	}
	return v
}()

// Find returns the row of that name. Its error suggests the nearest.
func Find(name string) (Row, error) {
	if row, known := rowsByName[name]; known {
		return row, nil
	}

	var names []string
	for _, row := range Table {
		names = append(names, row.Name)
	}
	return Row{}, fmt.Errorf("unknown input %q%s", name, problem.Suggest(name, names))
}

// Set reads one input, and returns its canonical text.
func (v *Values) Set(name, text string) (string, error) {
	row, err := Find(name)
	if err != nil {
		return "", err
	}
	return row.parse(v, strings.TrimSpace(text))
}
