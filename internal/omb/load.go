package omb

import (
	"fmt"
	"math"
	"strconv"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
)

// unthrottled is the rate that OMB's own workloads use for "as fast as possible".
const unthrottled = 10_000_000

func (s *scenario) addClients(w *workload) {
	s.setCount("topics", w.topics, "")
	s.setCount("partitions", w.partitions, "of each topic")
	if w.topics.value > 1 {
		s.set(settings.PerTopic, "true", w.topics.where, "each topic has its own producers and groups")
	}

	s.setCount("producers", w.producers, "")
	s.remark("kperf deletes its topics afterwards, and OMB keeps them. To keep them, add --keep-topic.")
	if !s.reads {
		return
	}

	members := w.members
	if members.value == 0 {
		s.remark("consumerPerSubscription is 0 or missing, and OMB would wait in vain for consumers. Here each group has one.")
		members.value = 1
	}
	s.setCount("consumer-groups", w.groups, "OMB's subscriptions")
	s.setCount("consumers", members, "of each group")
}

// addPace sets the rate and the times.
func (s *scenario) addPace(w *workload) {
	switch w.rate.value {
	case 0:
		s.addSearch(w)
		return
	case unthrottled:
		s.set("throughput", "max", w.rate.where, "")
		s.remark("producerRate is %d, which OMB's files use for no limit, so throughput is max. OMB paces it like any other rate; "+
			"to do that, add --throughput %[1]d.", unthrottled)
	default:
		s.setCount("throughput", w.rate, "records a second, over all topics and producers")
	}

	duration := w.durationMinutes.value
	if w.backlogGiB.value > 0 {
		duration += s.addBacklog(w)
	} else {
		s.set("warmup", minutes(w.warmupMinutes.value), w.warmupMinutes.where, "")
	}

	if duration == 0 {
		s.remark("testDurationMinutes is 0 or missing, so OMB never ends. A run of kperf does: add --duration TIME.")
		return
	}
	s.set("duration", minutes(duration), w.durationMinutes.where, "")
}

func (s *scenario) addSearch(w *workload) {
	s.remark("producerRate is 0, so both search for the highest rate. OMB adjusts one long run every 3 s. kperf tries each rate in " +
		"a short step, confirms one answer and then stops, so it has no warm-up apart from its first step.")

	if w.durationMinutes.value == 0 {
		s.remark("testDurationMinutes is 0 or missing, so OMB never ends. The search has kperf's usual --max-time.")
		return
	}
	total := w.warmupMinutes.value + w.durationMinutes.value
	s.set("max-time", minutes(total), w.durationMinutes.where, "OMB's warm-up and test together")
}

// addBacklog returns the minutes to allow for the drain. OMB starts its clock after that, and kperf before.
func (s *scenario) addBacklog(w *workload) int64 {
	// OMB counts each record once for every group, and only its value. kperf counts it once, with its key.
	records := math.Ceil(float64(w.backlogGiB.value) * units.GiB / float64(w.groups.value) / float64(w.size.value))
	bytes := records * float64(w.size.value+w.keyBytes())
	remark := fmt.Sprintf("%d GiB unread, summed over %s", w.backlogGiB.value, units.Plural(w.groups.value, "group"))
	s.set("backlog", strconv.FormatFloat(bytes, 'f', 0, 64), w.backlogGiB.where, remark)

	drain := int64(math.Ceil(records / float64(w.rate.value) / 60))
	s.remark("OMB warms up, builds the backlog at producerRate, and measures that part too. kperf writes it at full speed, unmeasured, " +
		"in place of a warm-up.")
	s.remark("OMB runs for %s after the drain, and kperf's duration includes the drain. So %s is added, which is enough if each "+
		"group reads twice as fast as producerRate. If kperf warns backlog-outlasted, use a longer --duration.",
		minutes(w.durationMinutes.value), minutes(drain))
	if w.drainShare.value < 1 {
		s.remark("backlogDrainRatio is left out: kperf times the drain of the whole backlog.")
	}
	return drain
}

func minutes(count int64) string { return fmt.Sprint(count, "m") }
