package run

import (
	"context"
	"time"

	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const (
	// quietEnd is how long before the end of a timed run its last record may come without a reason being sought.
	quietEnd = 100 * time.Millisecond
	// longSilence is how long it may come before that without a warning, where there was more to read.
	longSilence = 500 * time.Millisecond
)

// ending is how a reader's measurement ended.
type ending struct {
	idled   bool          // a group read nothing for the timeout
	silence time.Duration // since the last record

	ends        []int64        // the high watermarks; nil if they cannot be read
	obstacle    *refusal.Error // what the cluster was refusing the consumers, if anything
	transaction string         // the open transaction that the consumers were waiting for, if any
}

// explainEnd says whether the consumers had records to read until the end, and if not, why.
func (r *reader) explainEnd(ctx context.Context, began outset, end ending) {
	read := r.outcome.Read
	short := read.SlowestGroup < r.limits.Records || r.limits.Records == 0
	quiet := (end.idled || short && end.silence > quietEnd) && r.consumers.Err() == nil

	slow := r.announceIfSlow("The reading has ended. Waiting for the brokers to say where the topics end.")
	defer slow.Stop()

	end.obstacle = r.consumers.Obstacle()
	end.ends = r.offsetsIfKnown(ctx, topics.Latest)
	if quiet && end.ends != nil && r.consumers.Unread(end.ends) > 0 {
		r.consumers.PassOver(r.offsetsIfKnown(ctx, topics.Earliest))
	}
	r.endFollowing(began, end.ends)

	read.Expired = r.countExpired(ctx)
	r.warnOfRetention(read.Expired)
	end.transaction = r.holdups.end(ctx, quiet && end.ends != nil && (end.idled || end.silence > longSilence))

	if ctx.Err() != nil {
		return
	}
	if quiet {
		r.explainQuiet(end)
	}
	r.cutOff = short && end.ends == nil
}

// explainQuiet says why the consumers read nothing at the end, and whether that fails the workload.
func (r *reader) explainQuiet(end ending) {
	read := r.outcome.Read
	cause, stalled := r.causeOfQuiet(end)

	switch {
	case end.idled && r.limits.Records > 0:
		r.fail("Read %s of %s records: %s.", units.Whole(read.SlowestGroup), units.Whole(r.limits.Records), cause)

	case !stalled && r.consumers.Shareless(): // Other processes did the reading.

	case read.Records == 0 || stalled && end.idled && end.transaction == "":
		r.fail("Read %s: %s.", units.Plural(read.Records, "record"), cause)

	case stalled && !end.idled: // Time spent waiting for records that were there is part of the run.
		quiet := r.limits.Duration - read.Window
		read.Window = max(read.Window, r.limits.Duration)
		if quiet > longSilence && end.transaction == "" {
			r.warnOfStall(quiet, cause, end)
		}

	case r.Fed && !end.idled: // The writers' records come at intervals, or have ended.

	case read.Following != nil && !end.idled && end.silence < time.Second: // The next record was not due yet.

	default:
		r.warn(warning.TopicExhausted, "The reading ended before the duration did: %s. The rate ends at the last record.", cause)
	}
}

func (r *reader) warnOfStall(quiet time.Duration, cause string, end ending) {
	if end.obstacle == nil {
		cause += ". Check their health and quotas"
	}
	r.warn(warning.Stalled, "Nothing came in the last %s: %s.", units.Seconds(quiet.Seconds()), cause)
}

// causeOfQuiet tells an empty topic from a short one, and both from records that were there and did not come.
func (r *reader) causeOfQuiet(end ending) (cause string, stalled bool) {
	expired := r.outcome.Read.Expired
	unread := end.ends == nil || r.consumers.Unread(end.ends) > 0 || r.reading.RereadFrom != nil && expired == 0
	unassigned := r.consumers.Rebalancing()

	switch {
	case end.obstacle != nil && end.transaction == "" && (unread || unassigned):
		return end.obstacle.Error(), true
	case end.ends == nil:
		return "the brokers stopped serving", true
	case end.transaction != "":
		return "the consumers were waiting for " + end.transaction, true
	case unread:
		return "the brokers stopped serving, although there was more to read", true
	case unassigned:
		return "the group was in a rebalance that its coordinator had not ended", true
	case expired > 0:
		return "retention overtook the consumers, and deleted " + units.Plural(expired, "record") + " that they had not read", false
	case r.ceded() > 0:
		return "other members of the group own " + units.Plural(r.ceded(), "partition") + ", and this process's share holds no more", false
	case r.FromLatest:
		return "no new record came, and --from-latest skips older ones", false
	case topics.Between(r.reading.Start, end.ends) == 0:
		return "the topic is empty", false
	case r.Group != "":
		return "the topic holds no more after the offsets that the group had committed", false
	}
	return "the topic holds no more", false
}
