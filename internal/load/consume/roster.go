package consume

import (
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/wait"
)

// roster tells the members of a group that this run started from outsiders, by their member ids.
type roster struct {
	mu    sync.Mutex
	ours  map[string]bool // every id that was ever seen, and whether it is of this run
	blind bool            // the group cannot be described, so it may have outsiders that were not seen
}

// hear notes the ids in a response. Under the classic protocol those show any outsider: either it leads the group, or
// one of this run's members does, and is told of all.
func (r *roster) hear(response kmsg.Response) {
	switch response := response.(type) {
	case *kmsg.JoinGroupResponse:
		r.add(response.MemberID, true)
		r.add(response.LeaderID, false)
		for _, member := range response.Members {
			r.add(member.MemberID, false)
		}
	case *kmsg.ShareGroupHeartbeatResponse:
		if response.MemberID != nil {
			r.add(*response.MemberID, true)
		}
	case *kmsg.ConsumerGroupHeartbeatResponse:
		if response.MemberID != nil {
			r.add(*response.MemberID, true)
		}
	}
}

func (r *roster) add(id string, ours bool) {
	if id == "" {
		return
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.ours[id] = r.ours[id] || ours
}

// outsiders reports whether any was seen, and whether there may be some.
func (r *roster) outsiders() (seen, possible bool) {
	r.mu.Lock()
	defer r.mu.Unlock()

	for _, ours := range r.ours {
		seen = seen || !ours
	}
	return seen, seen || r.blind
}

func (r *roster) setBlind(blind bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.blind = blind
}

// Shared reports whether the group has had a member that this run did not start.
func (g *Group) Shared() bool {
	seen, _ := g.roster.outsiders()
	return seen
}

// followRoster describes the group whenever a member's epoch changes, until the reading ends. It is for the KIP-848
// protocol and for share groups, which tell no member of the others.
func (g *Group) followRoster() {
	const interval = 20 * time.Millisecond
	ctx := g.consumers.reading

	describe := describeConsumerGroup
	if g.consumers.spec.Shares() {
		describe = describeShareGroup
	}

	var described int32 // the sum of the epochs at the last description
	for wait.For(ctx, interval) {
		members := g.present()

		var epochs int32
		for _, m := range members {
			id, epoch := m.identity()
			g.roster.add(id, true)
			epochs += max(epoch, 0)
		}
		if epochs == described || epochs == 0 {
			continue
		}

		found, err := describe(ctx, members[len(members)-1].cl, g.Name)
		g.roster.setBlind(err != nil)
		if err != nil {
			wait.For(ctx, g.consumers.spec.Client.RetryBackoffMax)
			continue
		}

		described = epochs
		for _, member := range found.members {
			g.roster.add(member.id, false)
		}
	}
}
