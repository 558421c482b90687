package run

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// settle says what became of every acknowledged record. The targets are where this workload's records end, or nil.
// The obstacle is what the cluster was refusing the consumers at their end, if anything.
func (l *loop) settle(ctx context.Context, targets []int64, obstacle *refusal.Error) {
	asking := context.WithoutCancel(ctx)
	logs := l.describeLogs(asking, targets)
	found := verify.Settle(l.ledger, l.checkers, logs)

	mayBeCompacted := false
	if found.Gaps > 0 {
		mayBeCompacted = !l.markCompacted(asking, logs)
		found = verify.Settle(l.ledger, l.checkers, logs)
	}

	for _, checker := range l.checkers {
		l.checked.Redelivered += checker.Findings().Redelivered
	}

	l.checked.Settlement = found
	l.checked.Latency, l.checked.MaxLag = l.recorder.endToEnd()
	l.checked.StayedInLag = max(0, l.recorder.lag()-found.Unread)
	if l.checked.Backlog != nil {
		l.timeBacklog()
	}
	l.outcome.Checked = &l.checked
	l.outcome.Read.Expired = l.countExpired(asking)

	culprit := l.holdups.end(ctx, found.Unread > 0)
	l.warnOfRetention(found.Expired)
	l.warnOfCompaction(found)
	l.warnOfUncompared()
	l.failIfMissing(found, l.causeOfUnread(culprit, obstacle), mayBeCompacted)
}

// causeOfUnread returns why the consumers did not reach some records, or nothing if that is unknown.
func (l *loop) causeOfUnread(transaction string, obstacle *refusal.Error) string {
	switch {
	case transaction != "":
		return "they were waiting for " + transaction
	case l.unreplicated:
		return "the high watermark stayed below them, because a follower in the ISR does not fetch, or the ISR is smaller than " +
			"min.insync.replicas"
	case obstacle != nil:
		return obstacle.Error()
	case slices.ContainsFunc(l.consumers.Groups, (*consume.Group).Shared):
		return "the group had members in another process, and this check needs a --group of its own"
	}
	return ""
}

// describeLogs asks where the partitions end now. Only that tells a record that the log lacks from one that was not
// reached. Where another workload writes on, the ends keep moving, so the targets stand in for them.
func (l *loop) describeLogs(ctx context.Context, targets []int64) []verify.Log {
	ends := l.offsetsIfKnown(ctx, topics.LogEnd)
	if l.Fed && targets != nil {
		for slot := range ends {
			ends[slot] = min(ends[slot], targets[slot])
		}
	}
	if ends != nil && l.behind(ends) > 0 {
		l.consumers.PassOver(l.offsetsIfKnown(ctx, topics.Earliest))
	}

	// At acks=0, an unconfirmed record may still be on its way to the log.
	growing := l.client.Producer.Acks == client.AcksNone && l.outcome.Sent.Unconfirmed > 0
	if ends == nil || growing {
		ends = slices.Repeat([]int64{math.MaxInt64}, len(l.start))
	}

	logs := make([]verify.Log, len(ends))
	for slot, end := range ends {
		logs[slot] = verify.Log{End: end, Expired: l.expired(ctx, slot)}
	}
	return logs
}

// markCompacted marks the logs of compacted topics, and reports whether it could tell for all.
func (l *loop) markCompacted(ctx context.Context, logs []verify.Log) (allKnown bool) {
	allKnown = true
	for slot := range logs {
		cleanup, known := l.cleanupOf(ctx, slot)
		logs[slot].Compacted = cleanup.Compacts
		allKnown = allKnown && known
	}
	return allKnown
}

func (l *loop) warnOfCompaction(found verify.Settlement) {
	if found.Superseded == 0 {
		return
	}

	check := "Each left a gap in the offsets, which a lost record does not."
	if found.Doubtful > 0 {
		check = "It had other records to remove as well, so a lost record could be among them."
	}
	l.warn(warning.Compacted, "Compaction removed %s that the consumers had not read yet, which count as superseded and are "+
		"not in the latency. %s To check every record, use a topic with cleanup.policy=delete.",
		units.Plural(found.Superseded, "record"), check)
}

// mostFound returns the highest of the groups' counts.
func (l *loop) mostFound(count func(verify.Findings) int64) (most int64) {
	for _, checker := range l.checkers {
		most = max(most, count(checker.Findings()))
	}
	return most
}

// warnOfUncompared is for records of the batch engine that were counted without a comparison of their bytes.
func (l *loop) warnOfUncompared() {
	if rewritten := l.mostFound(func(f verify.Findings) int64 { return f.Rewritten }); rewritten > 0 {
		l.warn(warning.BatchesRewritten, "The brokers recompressed or compacted the batches of %s, so kperf had to open them, and "+
			"checked their sizes but not their bytes. To avoid that, use a topic with compression.type=producer and "+
			"cleanup.policy=delete.", units.Plural(rewritten, "record"))
	}

	if summarized := l.mostFound(func(f verify.Findings) int64 { return f.Summarized }); summarized > 0 {
		l.warn(warning.BatchesSummarized, "A group was too far behind for kperf to remember each batch. For %s, it checked loss, "+
			"duplicates and order but not the bytes, and estimated any end-to-end latency. --engine client has no such limit.",
			units.Plural(summarized, "record"))
	}
}

// failIfMissing gives every reason for which records did not arrive. Loss is worse than any other failure.
func (l *loop) failIfMissing(found verify.Settlement, whyUnread string, mayBeCompacted bool) {
	var reasons []string
	add := func(format string, args ...any) { reasons = append(reasons, fmt.Sprintf(format, args...)) }

	switch {
	case found.Lost > 0 && found.Gaps > 0 && l.Shares():
		add("The share group never got %s, and the brokers will not hand them out again. They give a record up after "+
			"group.share.delivery.count.limit deliveries, and a member in another process may have taken some.",
			units.Plural(found.Lost, "acknowledged record"))
	case found.Lost > 0 && l.client.Producer.Acks == client.AcksNone:
		add("The log lacks %s that the producers sent at acks=0.", units.Plural(found.Lost, "record"))
	case found.Lost > 0:
		add("The log lacks %s that the brokers acknowledged.", units.Plural(found.Lost, "record"))
	}
	if found.Lost > 0 && found.Altered > 0 {
		add("It holds %s in batches whose contents are not those that were sent.", units.Plural(found.Altered, "record"))
	}
	if found.Lost > 0 && l.reading.Batch && l.mostFound(func(f verify.Findings) int64 { return f.Foreign }) >= found.Lost {
		add("It has records in batches that this run did not send. If the brokers or a proxy rebuild batches, use --engine client.")
	}
	if found.Retracted > 0 {
		add("The consumers had read %s of them before the log was truncated.", units.Whole(found.Retracted))
	}
	if found.MoreLost {
		add("The truncation went back too far for kperf to count all that it removed.")
	}
	if mayBeCompacted && found.Gaps > 0 {
		add("Compaction may have removed %s of them, but the topic's cleanup.policy cannot be read.", units.Whole(found.Gaps))
	}
	if found.Expired > 0 {
		add("Retention overtook the consumers, and deleted %s that they had not read.", units.Plural(found.Expired, "record"))
	}

	if found.Unacknowledged > 0 {
		add("The share group got %s for which the brokers took no acknowledgement. That happens when a member holds a record for "+
			"longer than group.share.record.lock.duration.ms.", units.Plural(found.Unacknowledged, "record"))
	}

	unread := units.Plural(found.Unread, "acknowledged record")
	if found.Unread > 0 && whyUnread != "" {
		add("The consumers never reached %s: %s.", unread, whyUnread)
	} else if found.Unread > 0 {
		add("The consumers never reached %s.", unread)
	}

	if found.Lost > 0 {
		l.failAboveAll("%s", strings.Join(reasons, " "))
	} else {
		l.fail("%s", strings.Join(reasons, " "))
	}
}
