package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// planReading names the workload's groups, and notes the edge of its topics at which they start.
func (w *workload) planReading(ctx context.Context, start topics.Edge) (err error) {
	w.reading = &consume.Spec{
		Client:     &w.client,
		Layout:     w.layout,
		Leaders:    w.leaders,
		PerTopic:   w.PerTopic,
		Members:    w.Consumers,
		Batch:      w.Engine == settings.BatchEngine,
		Timed:      w.Mode == settings.Consume && w.Duration > 0,
		FromLatest: w.FromLatest,
		Notify:     w.run.env.say,
		Timeout:    w.Timeout,
		Processing: w.Processing,
	}
	if w.Scripted {
		w.reading.Members = 1
	}

	base := cmp.Or(w.Group, w.stem)
	if w.Workers > 1 {
		base = fmt.Sprintf("%s-w%d", base, w.Worker)
	}
	w.reading.Groups = topics.Numbered(base, w.AllGroups())

	// A sweep gives its runs temporary names, but so could a user, and then the group may be in use.
	temporary := topics.TemporaryGroup(base)
	w.reading.Open = !temporary
	if w.Group == "" {
		w.temporaryGroups = w.reading.Groups
	} else if err := w.checkGroups(ctx, temporary); err != nil {
		return err
	}

	w.reading.Start, err = w.offsets(ctx, start)
	return err
}

// checkGroups refuses to disturb an application's group, or one that may be an application's.
func (w *workload) checkGroups(ctx context.Context, temporary bool) error {
	if w.Force && !temporary {
		return nil
	}

	slow := w.announceIfSlow("Waiting for the coordinator of group %s, to check that it is not an application's.", w.Group)
	defer slow.Stop()

	usages, err := consume.Survey(ctx, w.reading)
	if err != nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}

	for i, usage := range usages {
		group := w.reading.Groups[i]

		switch {
		case temporary && !usage.Used && usage.Err == nil:
			w.temporaryGroups = append(w.temporaryGroups, group)
		case w.Force, usage.Idle && !w.Remote(): // On a cluster that kperf started, an earlier run made the group.
		case usage.Err != nil:
			return problem.New(w.Where("group"), "cannot check that group %s is not an application's: %s. "+
				"--force goes on without the check", group, usage.Err)
		case usage.Foreign != "":
			return problem.New(w.Where("group"), "group %s %s; use another group, or --force", group, usage.Foreign)
		}
	}
	return nil
}

// announceIfSlow says what the consumers wait for, unless its timer is stopped soon.
func (w *workload) announceIfSlow(format string, args ...any) *time.Timer {
	const slow = 3 * time.Second
	return time.AfterFunc(slow, func() { w.run.env.notify(format, args...) })
}

// groupRates returns one group's share of each rate that is set.
func (w *workload) groupRates(totals ...units.Rate) (shares []units.Rate) {
	for _, rate := range totals {
		rate.PerSecond /= float64(w.AllGroups() * w.Workers)
		if rate.PerSecond > 0 {
			shares = append(shares, rate)
		}
	}
	return shares
}

// describeReading sets the outcome's Read. The rate ends at the last record, not at the timeout after it.
func (w *workload) describeReading() {
	read := &Read{Totals: w.consumers.Totals(), JoinTime: w.consumers.JoinTime, Traffic: w.consumers.Traffic()}
	if read.Records > 0 {
		read.Window = read.LastRecord.Sub(read.Start)
	}
	for _, group := range w.consumers.Groups {
		read.Members = append(read.Members, group.Members()...)
	}
	w.outcome.Read = read

	w.warnOfSharing()

	// A member that has read is only between two assignments, or has lost its coordinator.
	idle := 0
	for _, member := range read.Members {
		if len(member.Partitions) == 0 && member.Records == 0 {
			idle++
		}
	}
	if w.Shares() {
		w.warnOfIdleSharers(read.Members)
	} else if idle > 0 && !w.Scripted {
		w.warn(warning.IdleConsumers,
			"%s had no partition to read: a partition has one reader in a group. Add partitions, or use fewer consumers.",
			units.Plural(idle, "consumer"))
	}
}

// warnOfSharing is for a group that had members in another process.
func (w *workload) warnOfSharing() {
	i := slices.IndexFunc(w.consumers.Groups, (*consume.Group).Shared)
	if i >= 0 {
		w.warn(warning.SharedGroup, "Group %s had members in another process. These figures are for this process's share of "+
			"the partitions, and include any rebalance. For one result from several processes, use --workers.",
			w.consumers.Groups[i].Name)
	}
}

// ceded returns the partitions that other processes own, in all the groups.
func (w *workload) ceded() (partitions int) {
	for _, group := range w.consumers.Groups {
		partitions += group.Ceded()
	}
	return partitions
}

func (w *workload) failIfReadingStopped() {
	if err := w.consumers.Err(); err != nil {
		w.fail("The consumers stopped: %v", err)
	}
}

// describeCommits is for after the consumers have closed, which is when they make their last commits.
func (w *workload) describeCommits() {
	read := w.outcome.Read
	if read == nil {
		return
	}

	read.Commits = w.consumers.Commits()
	if commits := read.Commits; commits.Failed > 0 && w.Shares() {
		w.warn(warning.CommitsFailed, "%s of %s failed, the last because %s. The brokers hand such records out again. If they "+
			"outlasted their locks, lower max.poll.records.", units.Whole(commits.Failed),
			units.Plural(commits.Tried, "acknowledgement"), commits.LastErr)
	} else if commits.Failed > 0 {
		w.warn(warning.CommitsFailed, "%s of %s failed, the last because %s. A group that restarts reads again what it "+
			"could not commit.", units.Whole(commits.Failed), units.Plural(commits.Tried, "offset commit"),
			commits.LastErr)
	}

	w.warnOfResets()
	w.warnOfSetbacks()
	if err := w.consumers.LeaveErr(); err != nil {
		w.warn(warning.CleanupFailed, "A consumer could not leave its group, which keeps its partitions for it until "+
			"session.timeout.ms has passed: %s.", err)
	}
}

func (w *workload) warnOfResets() {
	first, count := w.consumers.Resets()
	if count == 0 {
		return
	}

	if first.Truncated {
		w.warn(warning.OffsetReset, "Group %s had read topic %s, partition %d, up to offset %d when a new leader's log was found "+
			"truncated to offset %d, as after an unclean leader election. It went on from there. The run had %s.",
			first.Group, first.Partition.Topic, first.Partition.ID, first.From, first.To, units.Plural(count, "reset"))
		return
	}

	edge := "start"
	if first.ToEnd {
		edge = "end"
	}
	w.warn(warning.OffsetReset, "Group %s stood at offset %d of topic %s, partition %d, which the log does not have "+
		"(OFFSET_OUT_OF_RANGE), so it went on at the log's %s, offset %d. The run had %s.",
		first.Group, first.From, first.Partition.Topic, first.Partition.ID, edge, first.To, units.Plural(count, "such reset"))
}

// warnOfSetbacks gives the cluster's reasons that no failure or warning has given yet.
func (w *workload) warnOfSetbacks() {
	w.mu.Lock()
	told := fmt.Sprint(w.outcome.Failure, w.outcome.Warnings)
	w.mu.Unlock()

	var reasons []string
	for _, refusal := range w.consumers.Setbacks() {
		if !strings.Contains(told, refusal.Code.Message) {
			reasons = append(reasons, refusal.Error()+".")
		}
	}

	if len(reasons) > 0 {
		w.warn(warning.Stalled, "The consumers had to retry, which may have held them up. %s", strings.Join(reasons, " "))
	}
}
