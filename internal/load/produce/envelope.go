package produce

import (
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kgo"
)

// envelope is a record with its times. Envelopes are reused, so a record costs no allocation.
type envelope struct {
	kgo.Record // must be the first field, because envelopeOf converts a pointer to it
	due, sent  time.Duration

	// franz-go owns a record from when it is taken until its promise runs. The envelope is free while these
	// two counts are equal. With two counts in place of one flag, taking needs no atomic write.
	taken    uint32
	returned atomic.Uint32
}

func (r *envelope) giveBack() { r.returned.Add(1) }

// envelopeOf finds the envelope around a record. A closure that carried the envelope to the promise would
// cost a cache miss for each record.
func envelopeOf(r *kgo.Record) *envelope { return (*envelope)(unsafe.Pointer(r)) }

const envelopesInBlock = 256

// envelopes is a ring that hands envelopes out in the order in which they lie in memory, so that the CPU can
// prefetch them. Partitions answer out of order, so a free list would soon be shuffled, and its cache misses
// would take a third of the engine's CPU.
type envelopes struct {
	headers func() []kgo.RecordHeader // makes the headers of a new envelope
	out     func() int64              // returns at least the number of envelopes that are out

	blocks [][]envelope
	block  int        // index of the block that is being handed out
	rest   []envelope // what take has not yet reached in that block
}

// take returns an envelope that is the caller's until it is given back.
func (e *envelopes) take() *envelope {
	for {
		if len(e.rest) == 0 {
			e.nextBlock()
		}
		r := &e.rest[0]
		e.rest = e.rest[1:]

		if r.returned.Load() == r.taken {
			r.taken++
			return r
		}
	}
}

// nextBlock moves on to the next block of the ring. It inserts a fresh one if no more than an eighth of the
// envelopes are free, which bounds how many busy ones take has to step over.
func (e *envelopes) nextBlock() {
	e.block = (e.block + 1) % max(1, len(e.blocks))

	total := int64(envelopesInBlock * len(e.blocks))
	if 8*e.out() >= 7*total {
		fresh := make([]envelope, envelopesInBlock)
		for i := range fresh {
			fresh[i].Headers = e.headers()
		}
		e.blocks = slices.Insert(e.blocks, e.block, fresh)
	}

	e.rest = e.blocks[e.block]
}

// oldestOut returns when the first record was due that has had no answer.
func (e *envelopes) oldestOut() (due time.Duration, found bool) {
	for _, block := range e.blocks {
		for i := range block {
			r := &block[i]
			if r.returned.Load() != r.taken && (!found || r.due < due) {
				due, found = r.due, true
			}
		}
	}
	return due, found
}
