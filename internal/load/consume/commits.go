package consume

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/wait"
)

// commitMark is the metadata of every offset that kperf commits. It tells kperf's groups from an application's, so it
// must never change.
const commitMark = "kperf"

var errNoAnswer = errors.New("the group's coordinator did not answer in time")

// Commits counts the offset commits of all members.
type Commits struct {
	Tried, Failed int64
	LastErr       error
}

// Commits returns the counts so far. The last commits are made by Close.
func (c *Consumers) Commits() Commits {
	c.committing.Lock()
	defer c.committing.Unlock()
	return c.commits
}

func (c *Consumers) noteCommit(err error) {
	c.committing.Lock()
	defer c.committing.Unlock()

	c.commits.Tried++
	if err != nil {
		c.commits.Failed++
		c.commits.LastErr = err
	}
}

// progress is how far a member has counted in the partitions where it has not committed that.
type progress struct {
	offsets offsetsByTopic
	cursors map[*cursor]int64
}

func (m *member) uncommitted() progress {
	m.mu.Lock()
	defer m.mu.Unlock()

	p := progress{offsets: offsetsByTopic{}, cursors: map[*cursor]int64{}}
	for slot, c := range m.cursors {
		if c.counted == c.committed {
			continue
		}
		p.cursors[c] = c.counted
		p.offsets.set(m.spec.Layout.Partitions[slot], c.counted)
	}
	return p
}

// commit stores progress in the group. If it fails, a partition's next owner in another process reads some records again.
func (m *member) commit(p progress) {
	if len(p.cursors) == 0 {
		return
	}

	var failure error
	onDone := func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		failure = m.commitFailure(response, err)
	}
	m.cl.CommitOffsetsSync(kgo.PreCommitFnContext(m.cl.Context(), markCommit), p.offsets, onDone)

	m.group.consumers.noteCommit(failure)
	if failure != nil {
		return
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	for c, offset := range p.cursors {
		c.committed = offset
	}
}

func markCommit(request *kmsg.OffsetCommitRequest) error {
	for _, topic := range request.Topics {
		for i := range topic.Partitions {
			topic.Partitions[i].Metadata = kmsg.StringPtr(commitMark)
		}
	}
	return nil
}

// commitFailure returns why a commit failed, or nil.
func (m *member) commitFailure(response *kmsg.OffsetCommitResponse, err error) error {
	if err == nil {
		if refused := refusalIn(response); refused != nil {
			return refused
		}
		return nil
	}
	if m.cl.Context().Err() != nil {
		return m.whyStuck()
	}
	return refusal.In(kmsg.OffsetCommit, err)
}

// whyStuck returns the reason for giving up on the coordinator: the refusal that franz-go was retrying, if any.
func (m *member) whyStuck() error {
	retried := m.group.consumers.refusals.latest(func(e *refusalEntry) bool {
		return e.standing && (e.refused.Request == kmsg.OffsetCommit || e.refused.Request == kmsg.FindCoordinator)
	})
	if retried != nil {
		return retried
	}
	return errNoAnswer
}

// commitRegularly does the work of enable.auto.commit, for the offsets that were counted.
func (m *member) commitRegularly() {
	settings := &m.spec.Client.Consumer
	if !settings.AutoCommit {
		return
	}
	for wait.For(m.reading, settings.CommitInterval) {
		m.commit(m.uncommitted())
	}
}
