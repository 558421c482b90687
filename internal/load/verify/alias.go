package verify

import (
	"math"
	"slices"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
)

// sequenceWrap is where the sequence numbers in a batch's header start again at 0.
const sequenceWrap = 1 << 31

// alias says under which producer and sequence numbers some of a stream's records went out. The two numberings advance
// together, so a stream needs another alias only after a fault. An alias outlives the entries of its batches, which is
// how a late duplicate is still known.
type alias struct {
	producer recordbatch.Producer
	shift    int64 // from the header's sequence number to the stream's, modulo sequenceWrap
	from, to int64 // the stream's sequences
}

// aliases are those of one stream, the oldest first.
type aliases []alias

// add notes the header of a batch that starts at a sequence of the stream. It reports whether that took a new alias.
func (all *aliases) add(producer recordbatch.Producer, inHeader int32, sequence, records int64) (isNew bool) {
	next := alias{producer: producer, shift: wrapped(sequence - int64(inHeader)), from: sequence, to: sequence + records}

	if n := len(*all); n > 0 && (*all)[n-1].producer == producer {
		last := &(*all)[n-1]
		switch {
		case last.shift == next.shift:
			last.from = min(last.from, next.from)
			last.to = max(last.to, next.to)
			return false
		case wrapped(last.from-last.shift) == int64(inHeader): // The broker refused those batches, and their numbers are used again.
			*last = next
			return false
		}
	}

	*all = append(*all, next)
	return true
}

// resolve returns the sequence of the stream that a header stands for. Once the header's numbers have wrapped, that is
// the one nearest to where the reader is.
func (all aliases) resolve(producer recordbatch.Producer, inHeader int32, near int64) (sequence int64, found bool) {
	for _, a := range slices.Backward(all) {
		first := a.from + wrapped(int64(inHeader)+a.shift-a.from)
		if a.producer != producer || first >= a.to {
			continue
		}

		mostWraps := (a.to - 1 - first) / sequenceWrap
		wraps := min(max(0, near-first+sequenceWrap/2)/sequenceWrap, mostWraps)
		return first + wraps*sequenceWrap, true
	}
	return 0, false
}

func wrapped(n int64) int64 { return n & (sequenceWrap - 1) }

// pseudonym returns the header of a batch that is not idempotent. With the producer id -1, a broker ignores the epoch and
// the sequence number, and stores both as they are. Each run starts them at random, which tells its batches from others'.
func (a *Account) pseudonym(sequence int64) (recordbatch.Producer, int32) {
	producer := recordbatch.NoProducer
	producer.Epoch = int16((int(a.ledger.firstEpoch) + a.number) & math.MaxInt16)
	return producer, int32(wrapped(int64(a.ledger.firstSequence) + sequence))
}
