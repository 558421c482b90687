package perf

import (
	"cmp"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/run"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

// Replication says whether the followers kept up with the producers, going by the size of each replica's log.
type Replication struct {
	Checked bool   `json:"checked"`
	Reason  string `json:"reason,omitempty"` // why not, unless the run was just too short

	Behind bool `json:"behind"` // their lag grew throughout the run
	// ShortBytesPerSec is the part of the producers' rate that they then did not copy.
	ShortBytesPerSec float64 `json:"short_bytes_per_sec,omitempty"`

	Lag       []LagPoint `json:"lag,omitempty"`       // of a merged result, that of the part that ended furthest behind
	Straggler *Straggler `json:"straggler,omitempty"` // a follower that was much slower than the others
}

// LagPoint is the bytes that each partition's slowest follower had yet to copy, summed over the partitions.
type LagPoint struct {
	At    float64 `json:"at_seconds"`
	Bytes int64   `json:"bytes"`
}

// Straggler is a broker that trailed its leaders, beside what the other followers did. The times are means.
type Straggler struct {
	Broker      int32   `json:"broker"`
	LagMs       float64 `json:"lag_ms"`
	OthersLagMs float64 `json:"others_lag_ms"`
}

// ReplicatedBytesPerSec returns the part of the producers' rate that the followers kept up with.
func (r *Result) ReplicatedBytesPerSec() float64 {
	if r.Replication == nil {
		return r.Flow().BytesPerSec
	}
	return max(0, r.Flow().BytesPerSec-r.Replication.ShortBytesPerSec)
}

// route is what a leader sent to one follower.
type route struct {
	run.Route
	bytes float64 // that were written to the partitions that the two share
	lag   []sample
}

func (r *Result) describeReplication(watched run.Watched) {
	// Workers that only produce write to the same partitions, so each sees the lag that all of them cause.
	writers := 1.0
	if r.Mode == ModeProduce {
		writers = float64(settings.Saved(r.Settings).Workers)
	}

	routes := routesOf(watched, r.Produce.Flow)
	for _, route := range routes {
		for i := range route.lag {
			route.lag[i].value /= writers
		}
	}

	r.Replication = judgeFollowers(watched.Followers, r.Produce.Flow, r.Started, writers)
	if r.Replication.Checked {
		r.Replication.Straggler = findStraggler(routes, r.Produce.Seconds)
	}

	for _, route := range routes {
		copied := route.bytes
		if r.Replication.Behind {
			copied -= min(copied, max(0, trendOf(route.lag).perSecond()*r.Produce.Seconds))
		}

		leader := r.broker(route.Leader)
		leader.SentBytes += int64(copied)
		leader.ReplicationSentBytes += int64(copied)

		follower := r.broker(route.Follower)
		follower.ReceivedBytes += int64(copied)
		follower.ReplicationReceivedBytes += int64(copied)
	}
}

func routesOf(watched run.Watched, written Flow) []route {
	bytes := map[run.Route]float64{}
	for slot, partition := range written.Partitions {
		replicas := watched.Placement[slot]
		for i := 1; i < len(replicas); i++ {
			bytes[run.Route{Leader: replicas[0], Follower: replicas[i]}] +=
				float64(written.WireBytes) * units.Ratio(partition.Records, written.Records)
		}
	}

	followers := watched.Followers
	routes := make([]route, len(followers.Routes))
	for i, ends := range followers.Routes {
		routes[i] = route{Route: ends, bytes: bytes[ends]}
		routes[i].lag = samplesOf(followers.Readings, func(r run.Reading) int64 { return r.ByRoute[i] })
	}
	return routes
}

func samplesOf(readings []run.Reading, value func(run.Reading) int64) (samples []sample) {
	for _, reading := range readings {
		samples = append(samples, sample{at: reading.At.Sub(readings[0].At).Seconds(), value: float64(value(reading))})
	}
	return samples
}

// judgeFollowers calls followers behind if their lag rose steadily, by more than the moments at which the brokers
// were asked can explain.
func judgeFollowers(followers *run.Followers, written Flow, started time.Time, writers float64) *Replication {
	const (
		leastReadings = 4
		leastShare    = 0.01 // of what is written
		leastSeconds  = 0.15 // of writing
		leastBatches  = 4
	)

	if len(followers.Readings) < leastReadings {
		return &Replication{Reason: whyUnchecked(followers.Trouble)}
	}

	replication := &Replication{Checked: true}
	for _, reading := range followers.Readings {
		replication.Lag = append(replication.Lag, LagPoint{At: reading.At.Sub(started).Seconds(), Bytes: reading.Lag})
	}

	// The logs say best what is written to them, since a broker may recompress.
	rate := trendOf(samplesOf(followers.Readings, func(r run.Reading) int64 { return r.Written })).perSecond()
	if followers.Trimmed || rate <= 0 {
		rate = writers * units.Ratio(written.WireBytes, written.Seconds)
	}

	lag := trendOf(samplesOf(followers.Readings, func(r run.Reading) int64 { return r.Lag }))
	noise := max(leastSeconds*rate, leastBatches*written.BatchBytes)
	if lag.steady && lag.rise > noise && lag.perSecond() > leastShare*rate {
		replication.Behind = true
		replication.ShortBytesPerSec = written.BytesPerSec * min(1, lag.perSecond()/rate)
	}
	return replication
}

func whyUnchecked(trouble error) string {
	switch {
	case trouble == nil:
		return ""
	case client.Denied(trouble):
		return "this account may not read log sizes, which needs Describe on the cluster"
	}
	return trouble.Error()
}

// findStraggler compares each follower with the routes that it has no part in, because a slow broker is a slow leader too.
func findStraggler(routes []route, seconds float64) (worst *Straggler) {
	const (
		leastReadings = 8
		leastMs       = 10
		factor        = 4
		mostlyBehind  = 0.6 // of the readings
	)

	var all lagSum
	into, touching := map[int32]lagSum{}, map[int32]lagSum{}
	for _, route := range routes {
		if route.bytes == 0 || len(route.lag) < leastReadings {
			continue
		}

		sum := route.sumLag(seconds)
		all = all.plus(sum)
		into[route.Follower] = into[route.Follower].plus(sum)
		touching[route.Follower] = touching[route.Follower].plus(sum)
		touching[route.Leader] = touching[route.Leader].plus(sum)
	}

	for broker, own := range into {
		others := all.readings - touching[broker].readings
		candidate := Straggler{
			Broker:      broker,
			LagMs:       own.ms / own.readings,
			OthersLagMs: max(0, units.Ratio(all.ms-touching[broker].ms, others)),
		}

		standsOut := others > 0 && candidate.LagMs > max(leastMs, factor*candidate.OthersLagMs)
		if standsOut && own.behind > mostlyBehind*own.readings && (worst == nil || candidate.LagMs > worst.LagMs) {
			worst = &candidate
		}
	}
	return worst
}

// lagSum adds up readings: how many there were, how many showed a lag, and their lags as times.
type lagSum struct{ readings, behind, ms float64 }

func (s lagSum) plus(other lagSum) lagSum {
	return lagSum{readings: s.readings + other.readings, behind: s.behind + other.behind, ms: s.ms + other.ms}
}

func (r route) sumLag(seconds float64) (sum lagSum) {
	bytesPerMs := r.bytes / seconds / 1000
	for _, reading := range r.lag {
		sum.readings++
		sum.ms += reading.value / bytesPerMs
		if reading.value > 0 {
			sum.behind++
		}
	}
	return sum
}

// plus returns the replication of two parts together. The receiver may be nil.
func (r *Replication) plus(part Replication) *Replication {
	if r == nil {
		return &part
	}

	sum := &Replication{
		Checked:          r.Checked && part.Checked,
		Reason:           cmp.Or(r.Reason, part.Reason),
		Behind:           r.Behind || part.Behind,
		Lag:              r.Lag,
		Straggler:        cmp.Or(r.Straggler, part.Straggler),
		ShortBytesPerSec: r.ShortBytesPerSec + part.ShortBytesPerSec,
	}
	if part.finalLag() > r.finalLag() {
		sum.Lag = part.Lag
	}
	return sum
}

func (r *Replication) finalLag() int64 {
	if len(r.Lag) == 0 {
		return 0
	}
	return r.Lag[len(r.Lag)-1].Bytes
}
