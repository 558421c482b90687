package run

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const (
	holdupInterval = 300 * time.Millisecond // between looks
	// briefHoldup is how long a transaction may keep consumers waiting without a warning. Every transaction does so
	// until it commits.
	briefHoldup = time.Second
)

// holdup is an open transaction at which read_committed consumers wait.
type holdup struct {
	slot   int
	offset int64     // the last stable offset
	since  time.Time // when it was first seen
	lasted time.Duration
	behind int64  // the offsets from there to the high watermark
	name   string // set once it has been the longest
}

// holdups is the probe that looks for them. Its methods do nothing on nil, which is what other consumers have.
type holdups struct {
	workload *workload

	mu      sync.Mutex
	looked  time.Time
	ended   bool
	present map[int]*holdup // by slot
	longest *holdup
}

// watchForHoldups is called when the consumers are released.
func (w *workload) watchForHoldups() {
	if w.client.Consumer.Isolation == client.ReadCommitted {
		w.holdups = &holdups{workload: w}
		w.run.clock.plugIn(w.holdups)
	}
}

func (h *holdups) sample(ctx context.Context, _ time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()

	if !h.ended && time.Since(h.looked) >= holdupInterval {
		h.look(ctx, briefHoldup+h.workload.client.Producer.TransactionDuration)
	}
}

// look finds the partitions in which every group has read all that is stable, while the log goes on. It keeps the longest
// holdup that has lasted for the given time.
func (h *holdups) look(ctx context.Context, least time.Duration) {
	w := h.workload
	before := h.present
	h.present = map[int]*holdup{}

	// The high watermark comes first, or records that arrive between the two answers would seem to be held back.
	ends := w.offsetsIfKnown(ctx, topics.Latest)
	if ends == nil {
		return
	}
	stable := w.offsetsIfKnown(ctx, topics.Stable)
	h.looked = time.Now()

	positions := w.consumers.Positions()
	var oldest *holdup
	for slot, offset := range stable {
		if offset >= ends[slot] || positions[slot] < offset {
			continue
		}

		held := before[slot]
		if held == nil || held.offset != offset {
			held = &holdup{slot: slot, offset: offset, since: h.looked}
		}
		held.lasted = h.looked.Sub(held.since)
		held.behind = ends[slot] - offset
		h.present[slot] = held

		if oldest == nil || held.lasted > oldest.lasted {
			oldest = held
		}
	}

	if oldest != nil && oldest.lasted >= least && (least == 0 || h.longest == nil || oldest.lasted > h.longest.lasted) {
		h.longest = oldest
		h.identify(ctx, oldest)
	}
}

// identify names a transaction while it is still open, since nothing does afterwards.
func (h *holdups) identify(ctx context.Context, held *holdup) {
	if held.name != "" {
		return
	}

	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	partition := h.workload.layout.Partitions[held.slot]
	transaction := topics.OpenAt(ctx, h.workload.admin, partition, held.offset)

	which := "an open transaction"
	switch {
	case transaction.ID != "":
		which = fmt.Sprintf("the open transaction %q", transaction.ID)
	case transaction.ProducerID >= 0:
		which = fmt.Sprintf("an open transaction of producer id %d", transaction.ProducerID)
	}
	held.name = fmt.Sprintf("%s at offset %d of topic %s, partition %d", which, held.offset, partition.Topic, partition.ID)
}

// end stops the watch, and warns of the longest holdup. If the consumers ended stuck, it returns the transaction that
// they are waiting at, if there is one, however new that is.
func (h *holdups) end(ctx context.Context, stuck bool) (culprit string) {
	if h == nil {
		return ""
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.ended = true

	if stuck {
		h.look(ctx, 0)
	}
	held := h.longest
	if held == nil {
		return ""
	}

	// The workload's own transactions stay open for as long as an outage keeps them from committing.
	const outlastsEvent = time.Minute
	w := h.workload
	if !stuck && w.client.Producer.TransactionDuration > 0 && w.run.timeline.changedSince(held.since.Add(-outlastsEvent)) {
		return ""
	}

	w.warn(warning.OpenTransaction, "The consumers waited for %s: with read_committed, they could not read the %s "+
		"from there on. More consumers would not help. End that transaction, or use another topic or read_uncommitted.",
		held.name, units.Plural(held.behind, "record"))
	if stuck && h.present[held.slot] == held {
		return held.name
	}
	return ""
}
