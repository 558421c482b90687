package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/wait"
)

// A group has these times to form, on top of Spec.Timeout.
const (
	// joinAllowance covers group.initial.rebalance.delay.ms, which holds a new group back for 3 s by default.
	joinAllowance = 4 * time.Second

	// rebalanceAllowance is added for a group of several members. They hear of a rebalance only with their
	// next heartbeat, and the incremental protocols need several rounds.
	rebalanceAllowance = 30 * time.Second
)

const (
	// slowJoin is how long a group may take to form before the wait is announced.
	slowJoin = 8 * time.Second
	// serverHeartbeat is the default of group.consumer.heartbeat.interval.ms, which the brokers set under KIP-848.
	serverHeartbeat = 5 * time.Second
)

// formation is how far a group has come with sharing out its partitions.
type formation int

const (
	joining   formation = iota
	shareless           // the run's members have joined, and outsiders own all the partitions
	formed
)

// AwaitFormed returns once the partitions are shared out among the present members.
// Without this wait the first member would read everything before the others had joined.
func (g *Group) AwaitFormed(ctx context.Context) error {
	began := time.Now()
	joined := began    // when the members were last seen to be joining
	unopposed := began // when the cluster was last seen to refuse them nothing
	announced := false

	for {
		state, generation := g.formation()
		if state == joining {
			joined = time.Now()
		}

		// A timed run cannot wait for outsiders to leave, or it would begin when they end.
		goesWithout := state == shareless && g.consumers.spec.Timed && time.Since(joined) > g.handOverTime()
		if state == formed || goesWithout {
			g.settled = generation
			return nil
		}

		if !wait.For(ctx, 2*time.Millisecond) || g.consumers.Err() != nil {
			return cmp.Or(g.consumers.Err(), ctx.Err())
		}

		if g.consumers.Obstacle() == nil {
			unopposed = time.Now()
		}

		waited := time.Since(began)
		if g.overdue(waited, time.Since(unopposed)) {
			return fmt.Errorf("the consumers never joined group %s in %v: %w", g.Name, waited.Round(time.Second), g.delay(state))
		}
		if waited > slowJoin && !announced {
			announced = true
			g.consumers.spec.Notify(fmt.Sprintf("Waiting for group %s to form: %v", g.Name, g.delay(state)))
		}
	}
}

// overdue reports whether to give up on a group that has been forming for so long, and has been refused for the last
// part of that.
func (g *Group) overdue(waited, refused time.Duration) bool {
	spec := &g.consumers.spec

	patience := spec.Timeout + joinAllowance
	if len(g.present()) > 1 {
		patience += rebalanceAllowance
	}
	if spec.Shares() { // Even a lone member may get its partitions only with a later heartbeat.
		patience += 2 * serverHeartbeat
	}
	if !spec.Open {
		return waited > patience
	}

	// The coordinator may be waiting for an outsider, and for one that crashed until its session expires.
	forOutsiders := spec.Timeout + joinAllowance + max(rebalanceAllowance, spec.Client.Consumer.SessionTimeout)
	return refused > patience || waited > forOutsiders
}

// handOverTime returns how long outsiders may take to hear of a rebalance and give up partitions, in two rounds.
func (g *Group) handOverTime() time.Duration {
	settings := &g.consumers.spec.Client.Consumer
	heartbeat := settings.Heartbeat
	if settings.Protocol != client.Classic {
		heartbeat = serverHeartbeat
	}
	return 2*heartbeat + time.Second
}

// delay returns why the group has not formed.
func (g *Group) delay(state formation) error {
	if obstacle := g.consumers.Obstacle(); obstacle != nil {
		return obstacle
	}
	if state == shareless {
		return errNoShare
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	return cmp.Or(g.joinErr, errNoRebalance)
}

var (
	errNoShare = errors.New("its other members own all the partitions; add partitions, start fewer consumers, " +
		"or raise --timeout to wait until they leave")
	errNoRebalance = errors.New("its coordinator has not ended the rebalance; check that broker, and look for a member " +
		"that crashed, which holds the group up for its session.timeout.ms")
)

// formation returns how far the group has come, and in which generation. It needs a new generation each time,
// because when an idle member leaves, the old assignment looks whole until the rebalance begins.
func (g *Group) formation() (formation, int32) {
	members := g.present()

	oldest, newest := int32(math.MaxInt32), int32(0) // generations
	assigned := 0                                    // partitions that have an owner
	busy := 0                                        // members that own a partition
	for _, m := range members {
		_, generation := m.identity()
		if generation <= g.settled {
			return joining, 0
		}
		oldest = min(oldest, generation)
		newest = max(newest, generation)

		m.mu.Lock()
		assigned += len(m.owned)
		if len(m.owned) > 0 {
			busy++
		}
		m.mu.Unlock()
	}

	// What outsiders own is unknown, so beside them any share will do.
	if _, shared := g.roster.outsiders(); shared {
		if assigned == 0 {
			return shareless, oldest
		}
		return formed, oldest
	}

	// The range assignor shares out each topic alone, so it leaves members beyond the widest topic idle.
	all, widest := g.countPartitions()
	spread := busy >= min(len(members), widest)
	if g.consumers.spec.Shares() {
		assigned, _ = g.holding()
		spread = busy == len(members)
	}
	if oldest != newest || assigned != all || !spread {
		return joining, 0
	}
	return formed, oldest
}

// awaitsShare reports whether a group that has read nothing for so long may yet get partitions from outsiders.
func (g *Group) awaitsShare(silence time.Duration) bool {
	if !g.Shared() {
		return false
	}

	spec := &g.consumers.spec
	owned, reassigned := g.holding()
	switch {
	case owned == 0 && spec.Timed:
		return true
	case silence > spec.Timeout+rebalanceAllowance:
		return false
	case owned == 0 || time.Since(reassigned) < spec.Timeout:
		return true
	}
	return g.Ceded() > 0 && silence < spec.Timeout+g.handOverTime()
}
