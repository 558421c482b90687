package expect

var (
	latencyMeanings = map[Source]string{
		ScheduleLatency: "time from when a record was due to its acknowledgement",
		SendLatency:     "time from sending a record to its acknowledgement",
		EndToEndLatency: "time from producer to consumer",
	}
	statisticMeanings = map[string]string{
		"mean": "on average", "p50": "for half of the records", "p95": "for 95% of records", "p99": "for 99% of records",
		"p999": "for 99.9% of records", "max": "for the slowest record",
	}
	countMeanings = map[string]string{
		"failed":      "records that the cluster refused or never confirmed",
		"unconfirmed": "records that were sent and never confirmed",
		"unsent":      "records that were due and never sent",
		"lost":        "acknowledged records that the cluster lost",
		"duplicated":  "records that were stored more than once",
		"redelivered": "records that a consumer group got again",
		"reordered":   "records that arrived out of order",
		"lag":         "the most records by which consumers were behind",
	}
)

// Meaning says in plain words which figure the expectation is about.
func (e Expectation) Meaning() string {
	switch e.Source {
	case Throughput:
		return "the rate that was reached"
	case ConsumeThroughput:
		return "the rate that consumers reached"
	case Recovery:
		return "the longest time from a fault until the load was back to normal"
	case Count:
		return countMeanings[e.Figure]
	default:
		return latencyMeanings[e.Source] + ", " + statisticMeanings[e.Figure]
	}
}
