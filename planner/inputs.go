package planner

import (
	"maps"
	"slices"
	"strconv"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
)

// reading gathers inputs from the strongest source to the weakest.
type reading struct {
	planinput.Values
	used     map[string]Input
	problems problem.List
}

func (r *reading) set(name, text string, source Source) {
	if _, done := r.used[name]; done {
		return
	}
	canonical, err := r.Set(name, text)
	r.problems.Merge("--"+name, err)
	r.used[name] = Input{name, canonical, source}
}

func (r *reading) given(name string) bool { return r.used[name].Source == Given }

func newModel(inputs Inputs, measured Measurement) (model, []Input, error) {
	r := &reading{used: map[string]Input{}}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		r.set(name, inputs[name], Given)
	}

	for _, name := range slices.Sorted(maps.Keys(measured.Inputs)) {
		if name != "target-mbps" || r.DailyUsers+r.DailyRecords == 0 {
			r.set(name, measured.Inputs[name], Measured)
		}
	}

	if len(r.problems) == 0 {
		r.assume(measured)
		r.checkDemand()
		r.checkCluster()
	}

	var used []Input
	for _, row := range planinput.Table {
		if input, ok := r.used[row.Name]; ok && (input.Source != Assumed || r.matters(row.Name)) {
			used = append(used, input)
		}
	}

	m := model{Values: r.Values, networkGiven: r.given("broker-network"), diskGiven: r.given("broker-disk-throughput")}
	if r.used["broker-mbps"].Source == Measured {
		m.measured = measured
	}
	return m, used, r.problems.Err()
}

func (r *reading) assume(measured Measurement) {
	if r.NoMargins {
		for _, name := range []string{"max-utilization", "failure-utilization", "disk-fill", "skew"} {
			r.set(name, "1", Assumed)
		}
		r.set("survive", string(planinput.SurviveNone), Assumed)
	}

	for _, row := range planinput.Table {
		if row.Default != "" {
			r.set(row.Name, row.Default, Assumed)
		}
	}

	survive := planinput.SurviveBroker
	if r.Replication == 1 {
		survive = planinput.SurviveNone
	} else if r.Zones >= 3 {
		survive = planinput.SurviveZone
	}

	r.set("survive", string(survive), Assumed)
	r.set("min-insync-replicas", strconv.Itoa(max(1, r.Replication-1)), Assumed)
	if measured.BrokerMBps > 0 {
		work := func(replication, groups int) float64 {
			return float64(replication) + float64(replication-1+groups)/readsPerWrite
		}
		converted := measured.BrokerMBps * work(max(1, measured.BrokerReplication), measured.BrokerGroups) / work(r.Replication, r.Groups)
		// Data that compresses worse costs a broker more. That better would cost less is not measured, so not assumed.
		converted *= min(1, r.Compression/max(1, measured.BrokerCompression))
		r.set("broker-mbps", strconv.FormatFloat(converted, 'g', 6, 64), Measured)
	}
}

// matters reports whether an assumed input has any bearing on the plan.
func (r *reading) matters(name string) bool {
	switch name {
	case "active-hours":
		return r.DailyRecords > 0
	case "growth":
		return false
	case "cross-zone-price":
		return r.Zones > 1
	case "failure-utilization":
		return r.Survive != planinput.SurviveNone
	case "broker-cpus":
		return r.BrokerMBps == 0
	}
	return true
}

// checkDemand also turns traffic into rates, and applies the growth.
func (r *reading) checkDemand() {
	switch {
	case r.DailyRecords > 0 && r.DailyUsers+r.RecordsPerUser > 0:
		r.problems.Add("--daily-records", "give it, or --daily-users with --records-per-user, not both")
	case r.DailyUsers > 0 && r.RecordsPerUser == 0:
		r.problems.Add("--records-per-user", "is needed with --daily-users")
	case r.RecordsPerUser > 0 && r.DailyUsers == 0:
		r.problems.Add("--daily-users", "is needed with --records-per-user")
	case r.DailyRecords+r.DailyUsers > 0:
		r.fromTraffic()
	case r.PeakFactor > 0:
		r.problems.Add("--peak-factor", "needs --daily-records or --daily-users; --target-mbps is already the peak")
	case r.Target == 0 && (r.Brokers == 0 || r.Average > 0 || r.given("growth")):
		r.problems.Add("--target-mbps", "is needed, or traffic (--daily-records), or --brokers alone to learn what they carry")
	case r.Average > r.Target:
		r.problems.Add("--average-mbps", "cannot be above the peak of %s MB/s", units.Short(r.Target))
	case r.Target > 0:
		r.set("average-mbps", units.Plain(r.Target), Assumed)
	}

	r.Target *= r.Growth
	r.Average *= r.Growth
}

func (r *reading) fromTraffic() {
	r.DailyRecords += r.DailyUsers * r.RecordsPerUser
	dailyMB := r.DailyRecords * r.RecordSize / units.MB
	r.Average = dailyMB / units.Day.Seconds()
	switch {
	case r.given("average-mbps"):
		r.problems.Add("--average-mbps", "the daily traffic already sets it")
	case r.PeakFactor > 0 && r.Target > 0:
		r.problems.Add("--peak-factor", "give it or --target-mbps, not both")
	case r.PeakFactor > 0:
		r.Target = dailyMB / (r.ActiveHours * 3600) * r.PeakFactor
	case r.Target == 0:
		r.problems.Add("--peak-factor", "is needed with daily traffic (20 to 30 is often quoted), or else --target-mbps")
	case r.Average > r.Target:
		r.problems.Add("--target-mbps", "cannot be below the daily traffic's average of %s MB/s", units.Short(r.Average))
	}
}

func (r *reading) checkCluster() {
	if r.Survive == planinput.SurviveZone && r.Zones == 1 {
		r.problems.Add("--survive", "a cluster in one zone cannot survive losing it; give --zones")
	}

	if r.Brokers > 0 && r.Brokers < r.Replication {
		r.problems.Add("--brokers", "cannot be below the replication factor, %d", r.Replication)
	} else if r.Brokers%r.Zones != 0 {
		r.problems.Add("--brokers", "must be a multiple of the %d zones", r.Zones)
	}
	if r.MinInSync > r.Replication {
		r.problems.Add("--min-insync-replicas", "cannot be above the replication factor, %d", r.Replication)
	}

	if r.Replaying > r.Groups {
		r.problems.Add("--replaying-groups", "are among the consumer groups, so cannot be above %d", r.Groups)
	}
	if r.LocalRetention > r.Retention {
		r.problems.Add("--local-retention", "cannot be above the retention, %s", units.DurationText(r.Retention))
	}
}
