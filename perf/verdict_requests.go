package perf

import (
	"fmt"
	"slices"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// This file finds where the time of a flow went that ran as fast as it could: in kperf, on the way, or in the cluster.

const (
	busyGenerator = 0.85 // of its cores
	busyBroker    = 0.8  // of the time; below it the broker was waiting for kperf

	// The idle round trip, as a share of a request's time, above which distance set the rate, and below which the brokers did.
	distantShare, queuedShare = 0.6, 0.35
)

// requests is one direction of a run, as its requests to the brokers went.
type requests struct {
	Flow
	busy        float64 // the share of the run in which they were outstanding
	meanMs      float64
	roundTripMs float64 // 0 if it was not measured

	noun     string  // "a write" or "a fetch"
	clients  string  // the flag that adds more of them
	inFlight string  // the other flags that put more bytes in flight
	buffer   string  // the property that sizes their sockets' buffer
	filled   float64 // how much of that buffer a connection moved in each round trip; 0 if the system sizes it
}

// headline returns the requests of the producers if the run has any, and else those of the consumers.
func (r *Result) headline(config *settings.Config) requests {
	if r.Produce == nil {
		return r.reading(config)
	}

	q := requests{
		Flow:     r.Produce.Flow,
		noun:     "a write",
		clients:  "--producers",
		inFlight: "--batch-size or --partitions",
		buffer:   "send.buffer.bytes",
	}
	r.measureRequests(&q, config.Client.SendBuffer, config.AllProducers())

	// One saturated leader holds back a producer, which then leaves the others idle.
	for _, broker := range q.Brokers {
		q.busy = max(q.busy, broker.Busy)
	}
	return q
}

func (r *Result) reading(config *settings.Config) requests {
	q := requests{
		Flow:     r.Consume.Flow,
		noun:     "a fetch",
		clients:  "--consumers",
		inFlight: "--fetch-size or --partitions",
		buffer:   "receive.buffer.bytes",
	}
	if config.Shares() {
		q.inFlight = "max.poll.records"
	}

	r.measureRequests(&q, config.Client.ReceiveBuffer, len(r.Consume.Members))
	return q
}

// measureRequests weighs each broker by its records, so that a fetch that waits on an empty partition does not count.
func (r *Result) measureRequests(q *requests, bufferBytes, clients int) {
	for _, broker := range q.Brokers {
		weight := units.Ratio(broker.Records, q.Records)
		q.busy += weight * broker.Busy
		q.meanMs += weight * broker.MeanRequestMs

		if i := slices.IndexFunc(r.Brokers, func(b BrokerLoad) bool { return b.ID == broker.ID }); i >= 0 {
			q.roundTripMs += weight * r.Brokers[i].RoundTripMs
		}
	}

	if bufferBytes > 0 {
		eachConnection := units.Ratio(q.WireBytes, q.Seconds*float64(max(1, clients)*len(q.Brokers)))
		q.filled = eachConnection * q.roundTripMs / 1000 / float64(bufferBytes)
	}
}

// diagnose names the generator, the round trip or the cluster, each on evidence of its own.
func (r *Result) diagnose(q requests) Verdict {
	if r.Failure != "" || r.Warned(warning.Stalled) {
		return unknown("part of the load failed or stalled, and took time of its own", "Cure that first, and measure again.")
	}
	if verdict := r.generatorBound(q); verdict.Limiter != "" {
		return verdict
	}
	if verdict, found := r.exhausted(); found {
		return verdict
	}

	// Linux doubles the size that is asked for, and keeps part of it for itself.
	bufferMayLimit := q.filled > 0.5 && q.filled < 2.2
	distance := units.Ratio(q.roundTripMs, q.meanMs)
	timing := fmt.Sprintf("%s took %s ms against a round trip of %s ms", q.noun, units.Figure(q.meanMs), units.Figure(q.roundTripMs))

	switch {
	case q.busy < busyBroker:
		idle := fmt.Sprintf("the brokers had no request to answer %s of the time, yet %s", units.Percent(1-q.busy), r.cpuUsed())
		return unknown(idle, "Look for a setting that makes the client wait, such as --linger or a small buffer.memory.")

	case q.roundTripMs == 0:
		return unknown("requests were outstanding, and no round trip was measured to tell distance from load", "Measure again.")

	case distance >= distantShare:
		return Verdict{
			Limiter:  ByRoundTrip,
			Evidence: timing + ", so the rate is the bytes in flight over the round trip, and the brokers may carry far more",
			Next:     fmt.Sprintf("Put more bytes in flight with %s, %s, or run kperf nearer to the brokers.", q.clients, q.inFlight),
		}

	case bufferMayLimit:
		return unknown(timing+", and each connection moved about one socket buffer in each round trip",
			"Raise "+q.buffer+", or set it to -1.")

	case distance > queuedShare:
		return unknown(timing+", so distance and the brokers both had a part",
			"Add "+q.clients+": if the rate rises, it was the round trip.")
	}

	return Verdict{
		Limiter:  ByCluster,
		Evidence: fmt.Sprintf("%s, requests were outstanding %s of the time, and %s", timing, units.Percent(q.busy), r.cpuUsed()),
		Next:     r.clusterRemedy(q),
	}
}

func unknown(evidence, next string) Verdict {
	return Verdict{Limiter: ByUnknown, Evidence: evidence, Next: next}
}

func (r *Result) clusterRemedy(q requests) string {
	confirm := "If more " + q.clients + " do not raise the rate, it needs more or larger brokers."
	if len(r.BrokerMetrics) > 0 || r.Cluster.Kind == Embedded {
		return confirm
	}
	return confirm + " --broker-metrics shows which resource ran out."
}

func (r *Result) cpuUsed() string {
	if limit := r.Generator.CPULimit; limit > 0 {
		return fmt.Sprintf("kperf used %s of its CPU limit of %s cores", units.Percent(r.Generator.Busy), units.Figure(limit))
	}
	return fmt.Sprintf("kperf used %s of its %s", units.Percent(r.Generator.Busy), units.Plural(r.Generator.Cores, "core"))
}

// generatorBound has three signs: no CPU left; threads that waited for a core; and a saturated thread among many cores,
// which leaves the brokers idle.
func (r *Result) generatorBound(q requests) Verdict {
	const (
		busyThread = 0.6 // cores
		// No wait for a core is as long as a cgroup's period, so requests that take longer were held up elsewhere.
		longestWaitMs = 100
	)

	g := r.Generator
	threadIsBusy := min(g.wanted(), 2*g.Busy)*float64(g.Cores) >= busyThread // It may have had to share its core.
	heldUpElsewhere := q.busy >= busyBroker && q.meanMs > longestWaitMs
	verdict := Verdict{Limiter: ByGenerator, Next: "Add " + q.clients + " or cores, or --workers on more machines."}

	switch {
	case g.Busy >= busyGenerator:
		verdict.Evidence = r.cpuUsed()

	case g.Starved && !heldUpElsewhere:
		verdict.Evidence = fmt.Sprintf("%s, and its threads waited %s for a core that another process or a CPU limit kept from them",
			r.cpuUsed(), units.Seconds(g.Waiting*float64(g.Cores)*r.Flow().Seconds))
		verdict.Next = "Give kperf cores of its own, or raise its CPU limit."

	case q.busy < busyBroker && threadIsBusy:
		verdict.Evidence = fmt.Sprintf("%s, and the brokers had no request to answer %s of the time", r.cpuUsed(), units.Percent(1-q.busy))

	default:
		return Verdict{}
	}

	verdict.Next = settings.LiftAdvice(verdict.Next, r.batchWouldLift())
	return verdict
}

func (r *Result) batchWouldLift() bool {
	return settings.BatchWouldLift(settings.Mode(r.Mode), r.Settings)
}
