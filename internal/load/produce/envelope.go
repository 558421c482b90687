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
	kgo.Record // first, for envelopeOf
	due, sent  time.Duration

	// franz-go owns a record from when it is taken until its promise runs. With two counts, taking needs no atomic write.
	taken    uint32
	returned atomic.Uint32
}

func (r *envelope) giveBack() { r.returned.Add(1) }

// envelopeOf finds the envelope around a record. A closure for each record would cost a cache miss each time.
func envelopeOf(r *kgo.Record) *envelope { return (*envelope)(unsafe.Pointer(r)) }

const envelopesInBlock = 256

// envelopes hands envelopes out in the order they lie in memory, round and round, so that the CPU can fetch them ahead.
// Partitions answer out of order, so a list of returned ones would soon be shuffled, at a third of the engine's CPU.
type envelopes struct {
	headers func() []kgo.RecordHeader // for a new one
	out     func() int64              // at least the number that are out

	blocks [][]envelope
	block  int
	rest   []envelope // of that block
}

// take returns an envelope that is the caller's until it is given back.
func (e *envelopes) take() *envelope {
	for {
		if len(e.rest) == 0 {
			e.nextBlock()
		}
		r := &e.rest[0]
		if e.rest = e.rest[1:]; r.returned.Load() == r.taken {
			r.taken++
			return r
		}
	}
}

// nextBlock keeps an eighth of the envelopes free, which bounds how many take steps over.
func (e *envelopes) nextBlock() {
	e.block = (e.block + 1) % max(1, len(e.blocks))
	if 8*e.out() >= int64(7*envelopesInBlock*len(e.blocks)) {
		fresh := make([]envelope, envelopesInBlock)
		for i := range fresh {
			fresh[i].Headers = e.headers()
		}
		e.blocks = slices.Insert(e.blocks, e.block, fresh)
	}
	e.rest = e.blocks[e.block]
}
