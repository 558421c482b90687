package consume

import (
	"cmp"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
)

const (
	// partingTimeout bounds each step of a member's end: stopping, the last commit and the leave.
	partingTimeout = 3 * time.Second
	// slowParting is how long those may take before the wait is announced.
	slowParting = 2 * time.Second
	// slowLeave is how long franz-go may take to leave before the member sends the request itself.
	slowLeave = 500 * time.Millisecond
)

// Stop ends the reading, after which the totals stand still.
func (c *Consumers) Stop() {
	c.fail(errClosed)
	c.onAllMembers((*member).halt)
}

// Close stops reading, commits what was counted, and leaves the groups.
func (c *Consumers) Close() {
	announce := time.AfterFunc(slowParting, func() {
		c.spec.Notify("Waiting for the group's coordinator to take the consumers' last commits and let them leave.")
	})
	defer announce.Stop()

	c.Stop()

	// All commit before any leaves, because a leave starts a rebalance that can turn a commit down.
	c.onAllMembers((*member).finish)
	c.onAllMembers((*member).leave)
	c.closeShares()
}

// LeaveErr returns why a member could not leave its group, or nil if all did.
func (c *Consumers) LeaveErr() (err error) {
	for _, g := range c.Groups {
		g.mu.Lock()
		for _, m := range g.members {
			err = cmp.Or(err, m.leaveErr)
		}
		g.mu.Unlock()
	}
	return err
}

// halt stops the member's reading. A poll waits for any rebalance, and that for the coordinator.
func (m *member) halt() {
	timeout := time.AfterFunc(partingTimeout, m.abort)
	defer timeout.Stop()

	m.stop()
	m.readers.Wait()
}

// finish stops the member's reading and makes its last commit.
func (m *member) finish() {
	m.halt()

	// A cooperative member reads on during a rebalance, and can commit only when all have heard of it and rejoined.
	patience := partingTimeout
	if settings := &m.spec.Client.Consumer; m.spec.Open && settings.Strategy == client.CooperativeSticky {
		patience += min(settings.Heartbeat, rebalanceAllowance)
	}

	timeout := time.AfterFunc(patience, m.abort)
	defer timeout.Stop()
	m.commit(m.uncommitted())
}

// leave takes the member out of its group and closes its client.
func (m *member) leave() {
	defer m.abort()

	id, _ := m.identity()
	if id != "" {
		m.setLeaveErr(m.whyStuck()) // This stands until an answer is heard.
	}
	m.leaving.Store(true)

	timeout := time.AfterFunc(partingTimeout, m.abort)
	defer timeout.Stop()
	hurry := time.AfterFunc(slowLeave, m.leaveAtOnce)
	defer hurry.Stop()

	m.cl.CloseAllowingRebalance()
}

// leaveAtOnce is for a member that is in the middle of a rebalance. franz-go leaves only after that, which can outlast
// partingTimeout, and a member that never left holds up its group until its session expires.
func (m *member) leaveAtOnce() {
	id, _ := m.cl.GroupMetadata()
	classic := m.spec.Client.Consumer.Protocol == client.Classic || errors.Is(m.group.consumers.Err(), errClassicOnly)
	if id == "" || !classic {
		return
	}

	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group = m.group.Name
	request.MemberID = id
	request.Members = []kmsg.LeaveGroupRequestMember{{MemberID: id}}
	_, _ = request.RequestWith(m.cl.Context(), m.cl) // The member hears the answer.
}

// hearLeave takes a response to a member that is leaving.
func (m *member) hearLeave(request kmsg.Key, refused *refusal.Error) {
	switch {
	case request == kmsg.FindCoordinator && refused != nil:
		m.setLeaveErr(refused)
	case request != kmsg.LeaveGroup && request != kmsg.ConsumerGroupHeartbeat && request != kmsg.ShareGroupHeartbeat:
	case refused == nil || refused.Code == kerr.UnknownMemberID || refused.Code == kerr.GroupIDNotFound:
		m.setLeaveErr(nil) // The group does not have the member any more.
	default:
		m.setLeaveErr(refused)
	}
}

func (m *member) setLeaveErr(err error) {
	m.group.mu.Lock()
	defer m.group.mu.Unlock()
	m.leaveErr = err
}
