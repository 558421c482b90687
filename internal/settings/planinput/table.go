// Package planinput is the table of the planner's inputs. A row serves a flag, a key of an input file and an entry of a plan.
package planinput

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
)

// Survive is the failure that a cluster must ride out.
type Survive string

// The failures.
const (
	SurviveNone   Survive = "none"
	SurviveBroker Survive = "broker"
	SurviveZone   Survive = "zone"
)

// Values are the inputs. Rates are in MB/s and sizes in bytes. Zero is not set.
type Values struct {
	Target, Average, Growth                  float64
	DailyUsers, RecordsPerUser, DailyRecords float64
	RecordSize, ActiveHours, PeakFactor      float64
	Replication, MinInSync                   int
	Groups, Replaying, Consumers             int
	Retention, LocalRetention, Processing    time.Duration
	Compression, Producer, Consumer          float64
	Zones, Brokers                           int
	Survive                                  Survive
	Network, DiskThroughput, Disk, CPUs      float64
	BrokerMBps                               float64
	MaxUtilization, FailureUtilization       float64
	DiskFill, Skew                           float64
	NoMargins, FollowerFetch                 bool
	CrossZonePrice, BrokerPrice, DiskPrice   float64
}

// Row is one input.
type Row struct {
	Name, Group string
	Argument    string // "" for a switch
	Default     string
	Help        string
	parse       func(*Values, string) (canonical string, err error)
}

// DefaultRecordSize is in bytes.
const DefaultRecordSize = "1000"

// Table lists the inputs.
var Table = []Row{
	{"target-mbps", "Demand", "MB/S", "", "peak producer megabytes a second, before compression",
		mbps(func(v *Values) *float64 { return &v.Target })},
	{"average-mbps", "Demand", "MB/S", "", "for storage and cost (default: the target)",
		mbps(func(v *Values) *float64 { return &v.Average })},
	{"growth", "Demand", "TIMES", "1", "multiply the demand by this", number(func(v *Values) *float64 { return &v.Growth }, 0.001, 1e4)},
	{"daily-users", "Demand", "N", "", "with records-per-user, traffic in place of a rate",
		number(func(v *Values) *float64 { return &v.DailyUsers }, 1, 1e11)},
	{"records-per-user", "Demand", "N", "", "in a day", number(func(v *Values) *float64 { return &v.RecordsPerUser }, 0.001, 1e9)},
	{"daily-records", "Demand", "N", "", "in place of those two", number(func(v *Values) *float64 { return &v.DailyRecords }, 1, 1e16)},
	{"record-size", "Demand", "SIZE", DefaultRecordSize, "bytes of a record",
		size(func(v *Values) *float64 { return &v.RecordSize }, 1, units.GB)},
	{"active-hours", "Demand", "HOURS", "16", "that the day's traffic falls in",
		number(func(v *Values) *float64 { return &v.ActiveHours }, 0.01, 24)},
	{"peak-factor", "Demand", "TIMES", "", "the peak over the mean of those hours",
		number(func(v *Values) *float64 { return &v.PeakFactor }, 1, 1e4)},
	{"compression-ratio", "Demand", "RATIO", "1", "uncompressed over compressed, so 4 where Kafka's metrics say 0.25",
		number(func(v *Values) *float64 { return &v.Compression }, 1, 1000)},
	{"consumer-groups", "Demand", "N", "1", "groups that read everything", count(func(v *Values) *int { return &v.Groups }, 0, 10_000)},
	{"replaying-groups", "Demand", "N", "0", "those of them that read from disk",
		count(func(v *Values) *int { return &v.Replaying }, 0, 10_000)},
	{"consumers", "Demand", "N", "1", "members that a group needs", count(func(v *Values) *int { return &v.Consumers }, 1, 1e6)},
	{"processing-time", "Demand", "TIME", "", "what a consumer spends on each record",
		span(func(v *Values) *time.Duration { return &v.Processing }, 1, time.Hour)},

	{"replication-factor", "Topic", "N", "3", "copies of each record", count(func(v *Values) *int { return &v.Replication }, 1, 100)},
	{"min-insync-replicas", "Topic", "N", "", "copies that a write needs (default: one fewer, at least 1)",
		count(func(v *Values) *int { return &v.MinInSync }, 1, 100)},
	{"retention", "Topic", "TIME", "3d", "how long records are kept",
		span(func(v *Values) *time.Duration { return &v.Retention }, time.Second, 36500*units.Day)},
	{"local-retention", "Topic", "TIME", "", "how long brokers keep them; turns tiered storage on",
		span(func(v *Values) *time.Duration { return &v.LocalRetention }, time.Second, 36500*units.Day)},
	{"producer-mbps", "Topic", "MB/S", "10", "what producers sustain on one partition",
		mbps(func(v *Values) *float64 { return &v.Producer })},
	{"consumer-mbps", "Topic", "MB/S", "10", "what a consumer sustains on one partition",
		mbps(func(v *Values) *float64 { return &v.Consumer })},

	{"brokers", "Cluster", "N", "", "alone: what this many carry; with a target: whether it fits",
		count(func(v *Values) *int { return &v.Brokers }, 1, 100_000)},
	{"zones", "Cluster", "N", "1", "availability zones", count(func(v *Values) *int { return &v.Zones }, 1, 100)},
	{"survive", "Cluster", "WHAT", "", "none, broker or zone (default: the most that replication and zones allow)", survive},
	{"follower-fetch", "Cluster", "", "", "consumers read from a replica in their own zone",
		toggle(func(v *Values) *bool { return &v.FollowerFetch })},
	{"broker-network", "Cluster", "RATE", "10Gbit/s", "of one broker, each way", bandwidth(func(v *Values) *float64 { return &v.Network })},
	{"broker-disk-throughput", "Cluster", "RATE", "250MB/s", "of one broker",
		bandwidth(func(v *Values) *float64 { return &v.DiskThroughput })},
	{"broker-disk", "Cluster", "SIZE", "16TB", "the most disk that one broker can have",
		size(func(v *Values) *float64 { return &v.Disk }, units.GB, 1e16)},
	{"broker-cpus", "Cluster", "N", "16", "cores of one broker", number(func(v *Values) *float64 { return &v.CPUs }, 0.1, 10_000)},
	{"broker-mbps", "Cluster", "MB/S", "",
		"a measured cluster's producer MB/s over its brokers; replaces the estimates of CPU, network and disk throughput",
		mbps(func(v *Values) *float64 { return &v.BrokerMBps })},

	{"max-utilization", "Margins", "SHARE", "0.6", "of network, disk throughput and CPU, normally",
		share(func(v *Values) *float64 { return &v.MaxUtilization })},
	{"failure-utilization", "Margins", "SHARE", "0.8", "of the same, in failure",
		share(func(v *Values) *float64 { return &v.FailureUtilization })},
	{"disk-fill", "Margins", "SHARE", "0.7", "of the disk", share(func(v *Values) *float64 { return &v.DiskFill })},
	{"skew", "Margins", "TIMES", "1.1", "the busiest broker over the mean", number(func(v *Values) *float64 { return &v.Skew }, 1, 100)},
	{"no-margins", "Margins", "", "", "set those four to 1, survive nothing, and add no partitions",
		toggle(func(v *Values) *bool { return &v.NoMargins })},

	{"broker-price", "Prices", "PRICE", "", "of a broker for a month", number(func(v *Values) *float64 { return &v.BrokerPrice }, 0, 1e9)},
	{"disk-price", "Prices", "PRICE", "", "of a GB for a month", number(func(v *Values) *float64 { return &v.DiskPrice }, 0, 1e6)},
	{"cross-zone-price", "Prices", "PRICE", "0.02", "of a GB that crosses zones",
		number(func(v *Values) *float64 { return &v.CrossZonePrice }, 0, 1e6)},
}

// Set reads one input, and returns its canonical text.
func (v *Values) Set(name, text string) (string, error) {
	if i := slices.IndexFunc(Table, func(row Row) bool { return row.Name == name }); i >= 0 {
		return Table[i].parse(v, strings.TrimSpace(text))
	}
	var names []string
	for _, row := range Table {
		names = append(names, row.Name)
	}
	return "", fmt.Errorf("unknown input %q%s", name, problem.Suggest(name, names))
}

// within reads a value, checks its range and stores it.
func within[T int | float64 | time.Duration](
	field func(*Values) *T, read func(string) (T, error), show func(T) string, low, high T,
) func(*Values, string) (string, error) {
	return func(v *Values, text string) (string, error) {
		value, err := read(text)
		if err == nil && (value < low || value > high) {
			err = fmt.Errorf("must be from %s to %s, not %s", show(low), show(high), text)
		}
		*field(v) = value
		return show(value), err
	}
}

func number(field func(*Values) *float64, low, high float64) func(*Values, string) (string, error) {
	return within(field, units.Number, units.Plain, low, high)
}

func share(field func(*Values) *float64) func(*Values, string) (string, error) {
	return within(field, units.Fraction, units.Plain, 0.01, 1)
}

func count(field func(*Values) *int, low, high int) func(*Values, string) (string, error) {
	return within(field, func(text string) (int, error) {
		value, err := units.Count(text)
		return int(value), err
	}, strconv.Itoa, low, high)
}

func span(field func(*Values) *time.Duration, low, high time.Duration) func(*Values, string) (string, error) {
	return within(field, func(text string) (time.Duration, error) { return units.Duration(text, 0) }, units.DurationText, low, high)
}

func size(field func(*Values) *float64, low, high float64) func(*Values, string) (string, error) {
	show := func(bytes float64) string {
		for _, unit := range []struct {
			name  string
			bytes float64
		}{{"TB", 1e12}, {"GB", units.GB}} {
			if bytes >= unit.bytes {
				return units.Plain(bytes/unit.bytes) + unit.name
			}
		}
		return units.Plain(bytes)
	}
	return within(field, func(text string) (float64, error) {
		value, err := units.Bytes(text)
		return float64(value), err
	}, show, low, high)
}

const leastMBps, mostMBps = 1e-6, 1e7

// mbps reads a plain number of MB/s, or a rate with its unit. It refuses 100M, which would be 100 million of them.
func mbps(field func(*Values) *float64) func(*Values, string) (string, error) {
	return within(field, func(text string) (float64, error) {
		rate, err := units.ParseRate(text)
		if rate.InBytes {
			return rate.PerSecond / units.MB, nil
		}
		if err != nil && !errors.Is(err, units.ErrBitsOrBytes) {
			_, err = units.Number(text)
		}
		return rate.PerSecond, err
	}, units.Plain, leastMBps, mostMBps)
}

func bandwidth(field func(*Values) *float64) func(*Values, string) (string, error) {
	return within(field, func(text string) (float64, error) {
		rate, err := units.ParseRate(text)
		if err == nil && !rate.InBytes {
			err = fmt.Errorf("%q needs a unit, such as MB/s or Gbit/s", text)
		}
		return rate.PerSecond / units.MB, err
	}, func(value float64) string { return units.Plain(value) + "MB/s" }, 0.1, mostMBps)
}

func toggle(field func(*Values) *bool) func(*Values, string) (string, error) {
	return func(v *Values, text string) (canonical string, err error) {
		*field(v), err = units.Switch(text)
		return strconv.FormatBool(*field(v)), err
	}
}

func survive(v *Values, text string) (canonical string, err error) {
	v.Survive, err = units.Choice(text, SurviveNone, SurviveBroker, SurviveZone)
	return string(v.Survive), err
}
