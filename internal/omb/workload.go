package omb

import (
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
)

// distributor is how OMB chooses keys.
type distributor string

const (
	noKey      distributor = "NO_KEY"
	roundRobin distributor = "KEY_ROUND_ROBIN"
	randomNano distributor = "RANDOM_NANO"
)

// workload is a workload file, with OMB's defaults for what it lacks.
type workload struct {
	path string
	name field[string]

	topics, partitions             field[int64]
	producers, groups, members     field[int64] // of each topic, and of each group
	rate, backlogGiB               field[int64]
	warmupMinutes, durationMinutes field[int64]
	drainShare                     field[float64]

	keys           field[distributor]
	size, poolSize field[int64]
	payloadFile    field[string]
	randomized     field[bool]
	randomShare    field[float64]
}

func readWorkload(file File, problems *problem.List) *workload {
	d := open(file, workloadKind, problems)
	if d == nil {
		return nil
	}

	d.refuseUnknown(workloadKind)
	w := &workload{
		path:            file.Path,
		name:            d.text("name"),
		topics:          d.count("topics", 0),
		partitions:      d.count("partitionsPerTopic", 0),
		producers:       d.count("producersPerTopic", 0),
		groups:          d.count("subscriptionsPerTopic", 0),
		members:         d.count("consumerPerSubscription", 0),
		rate:            d.count("producerRate", 0),
		backlogGiB:      d.count("consumerBacklogSizeGB", 0),
		warmupMinutes:   d.count("warmupDurationMinutes", 1),
		durationMinutes: d.count("testDurationMinutes", 0),
		drainShare:      d.share("backlogDrainRatio", 1),
		keys:            read(d, "keyDistributor", noKey, parseDistributor),
		size:            d.count("messageSize", 0),
		poolSize:        d.count("randomizedPayloadPoolSize", 0),
		payloadFile:     d.text("payloadFile"),
		randomized:      read(d, "useRandomizedPayloads", false, units.Switch),
		randomShare:     d.share("randomBytesRatio", 0),
	}

	if len(*problems) == 0 { // The rules would complain of values that were never read.
		w.check(problems)
	}
	return w
}

func parseDistributor(text string) (distributor, error) {
	return units.Choice(text, noKey, roundRobin, randomNano)
}

// check refuses what OMB could not run either.
func (w *workload) check(problems *problem.List) {
	need := func(key string, f field[int64], reason string) {
		switch {
		case !f.given:
			problems.Add(f.where, "%s is missing%s", key, reason)
		case f.value == 0:
			problems.Add(f.where, "%s must be at least 1%s", key, reason)
		}
	}

	need("topics", w.topics, "")
	need("partitionsPerTopic", w.partitions, "")
	need("messageSize", w.size, "")
	need("producersPerTopic", w.producers, ", or its new topics stay empty; to read a topic that others write, use `kperf consume`")
	if w.randomized.value {
		need("randomizedPayloadPoolSize", w.poolSize, "; useRandomizedPayloads draws from that many values")
	}

	switch {
	case w.backlogGiB.value == 0:
	case w.groups.value == 0:
		problems.Add(w.backlogGiB.where, "a backlog needs subscriptionsPerTopic of at least 1")
	case w.rate.value == 0:
		problems.Add(w.backlogGiB.where, "a backlog cannot go with producerRate 0, the search for the highest rate")
	}
}
