package production

import (
	"math"

	"github.com/kperf/kperf/internal/settings/planinput"
	"github.com/kperf/kperf/internal/units"
)

// longestRetention is in seconds. A longer one is in use for no limit.
const longestRetention = 36500 * 24 * 3600.0

func (t *topic) compacts() bool { return t.Config != nil && t.Config.Compacts }
func (t *topic) tiered() bool   { return t.Config != nil && t.Config.Tiered && !t.compacts() }

func (t *topic) knowsRetention() bool { return t.Config != nil && t.RetentionMs != 0 }

// retention is in seconds, and infinite for a topic that deletes nothing by age.
func (t *topic) retention() float64 {
	seconds := float64(t.RetentionMs) / 1000
	switch {
	case !t.knowsRetention():
		return planinput.Defaults.Retention.Seconds()
	case seconds < 0 || seconds > longestRetention || !t.Config.Deletes:
		return math.Inf(1)
	}
	return max(1, seconds)
}

// localRetention is how many seconds the brokers keep of a tiered topic.
func (t *topic) localRetention() float64 {
	seconds := min(t.retention(), longestRetention)
	if ms := t.Config.LocalRetentionMs; ms > 0 {
		seconds = min(seconds, float64(ms)/1000)
	}
	if bytes := t.Config.LocalRetentionBytes; bytes > 0 {
		seconds = min(seconds, float64(bytes)*float64(t.partitions)/t.storedPerSec())
	}
	return max(1, seconds)
}

// offsetsHeld is at least the records that a topic holds.
func (t *topic) offsetsHeld() (offsets float64) {
	for _, p := range t.Partitions {
		if p.StartOffset >= 0 {
			offsets += float64(max(0, p.EndOffset-p.StartOffset))
		}
	}
	return offsets
}

// onDisk is the bytes of one copy on the brokers, or 0 if sizes are hidden.
func (t *topic) onDisk() float64 {
	if t.Bytes == nil {
		return 0
	}
	return float64(*t.Bytes)
}

// held is the bytes of one copy of a busy topic. Offsets stand in where sizes are hidden, or leave out tiered storage.
func (t *topic) held() float64 {
	if t.Bytes != nil && !t.tiered() {
		return t.onDisk()
	}

	records := t.offsetsHeld()
	if t.Sample != nil {
		records *= 1 - t.Sample.MarkerShare
	}
	return max(t.onDisk(), records*t.stored)
}

// keptAtThisRate is what one copy of a topic that is not compacted takes on the brokers, by the planner's horizon at the latest.
func (t *topic) keptAtThisRate() float64 {
	kept := t.storedPerSec() * t.retention()
	if math.IsInf(kept, 1) {
		kept = t.held() + t.storedPerSec()*planinput.Defaults.Horizon.Seconds()
	}
	if t.Config != nil && t.Config.RetentionBytes > 0 {
		kept = min(kept, float64(t.Config.RetentionBytes)*float64(t.partitions))
	}
	if t.tiered() {
		kept = min(kept, t.storedPerSec()*t.localRetention())
	}
	return kept
}

// keptInAll is the disk that all replicas of a busy topic need, and no less than they have now.
func (t *topic) keptInAll() float64 {
	if t.compacts() {
		return t.held() * float64(t.replication)
	}
	return max(t.onDisk(), t.keptAtThisRate()) * float64(t.replication)
}

// holdsMoreThanItsRate allows for a segment in each partition, because retention deletes only whole ones.
func (t *topic) holdsMoreThanItsRate() bool {
	if !t.knowsRetention() || t.compacts() {
		return false
	}
	return t.onDisk() > 2*t.keptAtThisRate()+float64(t.Config.SegmentBytes)*float64(t.partitions)
}

func (t *topic) describeStorage(w *workload) {
	if t.Config == nil {
		return
	}

	if t.Config.MinInSync > 0 {
		w.plan.Add("min-insync-replicas", whole(min(t.Config.MinInSync, t.replication)), "")
	}
	if t.compacts() {
		t.describeCompaction(w)
	}
	if !t.compacts() || t.Config.Deletes {
		t.describeRetention(w)
	}
}

func (t *topic) describeRetention(w *workload) {
	switch {
	case math.IsInf(t.retention(), 1):
		w.plan.Add("retention", planinput.Unlimited, "")
		w.plan.Add("already-stored", whole(t.held()), units.Size(t.held()))
	case t.knowsRetention():
		w.plan.Add("retention", span(t.retention()), "")
	}

	const mostBytes = 1e18
	if bytes := t.Config.RetentionBytes; bytes > 0 && bytes < mostBytes {
		w.plan.Add("retention-bytes", whole(bytes), "")
	}
	if t.tiered() {
		w.plan.Add("local-retention", span(t.localRetention()), "")
	}
}

func (t *topic) describeCompaction(w *workload) {
	policy := planinput.Compact
	if t.Config.Deletes {
		policy = planinput.CompactAndDelete
	}

	w.remark("It is compacted. A run's topic is not, unless you add topic-config.cleanup.policy, which needs real Kafka.")
	w.plan.Add("cleanup-policy", string(policy), "")
	w.plan.Add("keys", whole(t.storedKeys()), "from the records that it stores, so rather too many than too few")
	if t.Config.DirtyRatio > 0 {
		w.plan.Add("dirty-ratio", figure(min(max(t.Config.DirtyRatio, 0.001), 0.99)), "")
	}
	if t.Config.SegmentBytes > 0 {
		w.plan.Add("segment-size", whole(max(t.Config.SegmentBytes, 1000)), "")
	}
}

// storedKeys counts every stored record as a key of its own, less the repeats that show among the oldest.
// Where the cleaner has been there are none, and the records that it has not yet reached are counted too.
func (t *topic) storedKeys() float64 {
	const mostKeys = 1e15

	recordBytes, distinct := t.stored, 1.0
	if s := t.Oldest; s != nil && s.Keys != nil {
		recordBytes = s.StoredBytes
		distinct = units.Ratio(s.Keys.Seen, s.Records)
	}

	records := t.offsetsHeld()
	if t.Bytes != nil {
		records = min(records, t.onDisk()/recordBytes)
	}

	// A young log has not yet seen every key that the window's repeats point to.
	keys := records * distinct
	if s := t.Sample; s != nil && s.Keys != nil && s.Keys.Repeated > 0 {
		keys = max(keys, s.Keys.Estimate)
	}
	return min(max(1, keys), mostKeys)
}
