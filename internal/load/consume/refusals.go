package consume

import (
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
)

// lasting is how long a retriable refusal must go on to be worth a word after a run that got past it.
const lasting = time.Second

// refusals is a log of what the cluster refused the members, with one entry for each request and error code.
type refusals struct {
	mu      sync.Mutex
	entries []*refusalEntry // the latest first
}

type refusalEntry struct {
	refused     *refusal.Error
	first, last time.Time
	standing    bool // no such request has succeeded since
}

func (e *refusalEntry) lasted() bool { return e.last.Sub(e.first) >= lasting }

// note logs a refusal.
func (log *refusals) note(refused *refusal.Error) {
	log.mu.Lock()
	defer log.mu.Unlock()

	now := time.Now()
	entry := &refusalEntry{refused: refused, first: now, last: now, standing: true}

	same := func(e *refusalEntry) bool {
		return e.refused.Request == refused.Request && e.refused.Code == refused.Code
	}
	if i := slices.IndexFunc(log.entries, same); i >= 0 {
		// Two brief spells, as when leaders move away and later back, do not make a long one.
		if before := log.entries[i]; before.lasted() || now.Sub(before.last) < 2*lasting {
			entry.first = before.first
		}
		log.entries = slices.Delete(log.entries, i, i+1)
	}
	log.entries = slices.Insert(log.entries, 0, entry)
}

// succeeded logs a request that was not refused.
func (log *refusals) succeeded(request kmsg.Key) {
	log.mu.Lock()
	defer log.mu.Unlock()

	for _, entry := range log.entries {
		if entry.refused.Request == request {
			entry.standing = false
		}
	}
}

// forgetRetriable drops what a new topic or a new cluster answers until it is ready.
func (log *refusals) forgetRetriable() {
	log.mu.Lock()
	defer log.mu.Unlock()
	log.entries = slices.DeleteFunc(log.entries, func(e *refusalEntry) bool { return e.refused.Code.Retriable })
}

// matching returns the refusals that pass a test, the latest first.
func (log *refusals) matching(test func(*refusalEntry) bool) (found []*refusal.Error) {
	log.mu.Lock()
	defer log.mu.Unlock()

	for _, entry := range log.entries {
		if test(entry) {
			found = append(found, entry.refused)
		}
	}
	return found
}

// latest returns the last refusal that passes a test, or nil. It prefers one that is not routine.
func (log *refusals) latest(test func(*refusalEntry) bool) *refusal.Error {
	found := log.matching(test)
	if len(found) == 0 {
		return nil
	}

	unusual := slices.IndexFunc(found, func(r *refusal.Error) bool { return !routine(r) })
	return found[max(unusual, 0)]
}

// Obstacle returns the refusal that keeps the consumers from joining or reading now, or nil if there is none.
func (c *Consumers) Obstacle() *refusal.Error {
	// A refusal that still holds has come again within the longest pause between two tries.
	recently := time.Now().Add(-c.spec.Client.RetryBackoffMax - 2*lasting)

	return c.refusals.latest(func(e *refusalEntry) bool {
		once := e.last.Equal(e.first)
		if e.refused.Request == kmsg.OffsetCommit || routine(e.refused) && (once || !e.standing && e.refused.Request != kmsg.Fetch) {
			return false
		}
		return e.last.After(recently)
	})
}

// Setbacks returns the refusals that the consumers had to retry, without those that a healthy cluster gives for a
// moment. It leaves out commits, which have their own count.
func (c *Consumers) Setbacks() []*refusal.Error {
	return c.refusals.matching(func(e *refusalEntry) bool {
		if e.refused.Request == kmsg.OffsetCommit || routine(e.refused) {
			return false
		}

		// A run may end before the next heartbeat, so one that was refused twice and never accepted counts.
		heartbeat := e.refused.Request == kmsg.Heartbeat || e.refused.Request == kmsg.ConsumerGroupHeartbeat
		unanswered := heartbeat && e.standing && e.last.After(e.first)
		return !e.refused.Code.Retriable || unanswered || e.lasted()
	})
}
