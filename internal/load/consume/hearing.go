package consume

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/wait"
)

// errClassicOnly is for a cluster on which franz-go would fall back to the classic protocol, and measure that.
var errClassicOnly = errors.New("the cluster does not offer group.protocol=consumer (KIP-848), which needs Kafka 4.0 " +
	"with the feature group.version=1; set group.protocol=classic, or --group-type classic")

// hear takes a response to the member. franz-go retries nearly any error for ever and in silence, so this is where
// the cluster's reasons are logged, and where those that no retry can cure end the reading.
func (m *member) hear(response kmsg.Response) {
	response = m.hearShare(response)
	request := kmsg.Key(response.Key())
	refused := refusalIn(response)
	log := &m.group.consumers.refusals

	if m.leaving.Load() {
		m.hearLeave(request, refused)
		return
	}
	m.group.roster.hear(response)

	if request == kmsg.JoinGroup && m.spec.Client.Consumer.Protocol == client.ServerSide {
		m.group.bar(errClassicOnly)
		return
	}
	if refused == nil {
		log.succeeded(request)
		return
	}

	log.note(refused)
	switch {
	case request == kmsg.ConsumerGroupHeartbeat && refused.Code == kerr.UnsupportedVersion:
		m.group.bar(fmt.Errorf("%w: %w", errClassicOnly, refused))
	case request == kmsg.ShareGroupHeartbeat && refused.Code == kerr.UnsupportedVersion:
		m.group.bar(fmt.Errorf("%w: %w", errNoShareGroups, refused))
	case barsMember(refused):
		m.group.bar(refused)
	case m.repeats.tooFast(refused):
		wait.For(m.reading, m.spec.Client.RetryBackoff)
	}
}

// noteError logs the error of a request that hear did not see, if the cluster gave it.
func (m *member) noteError(request kmsg.Key, err error) {
	if refused, ok := errors.AsType[*refusal.Error](refusal.In(request, err)); ok {
		m.group.consumers.refusals.note(refused)
	}
}

// OnGroupManageError implements kgo.HookGroupManageError. It hears of the errors that are in no response, such as a
// coordinator that cannot be reached.
func (m *member) OnGroupManageError(err error) {
	m.group.mu.Lock()
	defer m.group.mu.Unlock()
	m.group.joinErr = err
}

// bar ends the reading, because the group's coordinator will not have a member.
func (g *Group) bar(reason error) {
	if g.consumers.isReleased() {
		g.consumers.fail(fmt.Errorf("group %s turned a consumer away: %w", g.Name, reason))
	} else {
		g.consumers.fail(fmt.Errorf("the consumers never joined group %s: %w", g.Name, reason))
	}
}

// repeats notices a request that is refused in a tight loop. franz-go takes some errors for a step of the protocol,
// and asks again with no pause however often they come.
type repeats struct {
	mu     sync.Mutex
	last   refusal.Error
	at     time.Time
	streak int
}

func (r *repeats) tooFast(refused *refusal.Error) bool {
	const (
		noPause  = 50 * time.Millisecond
		harmless = 3
	)

	r.mu.Lock()
	defer r.mu.Unlock()

	if r.last != *refused || time.Since(r.at) > noPause {
		r.streak = 0
	}
	r.last = *refused
	r.at = time.Now()
	r.streak++
	return r.streak > harmless && refused.Request != kmsg.Fetch && refused.Request != kmsg.ShareFetch
}
