package produce

import (
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestEnvelopesAreNeverOutTwiceAndStayFewWhenSomeAreHeld(t *testing.T) {
	const held, flowing = 3000, 2000
	random := rand.New(rand.NewPCG(1, 2))
	out := map[*envelope]bool{}
	pool := envelopes{
		headers: func() []kgo.RecordHeader { return nil },
		out:     func() int64 { return int64(len(out)) },
	}

	var waiting []*envelope
	for i := range 100 * held {
		r := pool.take()
		if out[r] {
			t.Fatalf("take %d: got an envelope that is already out, want a free one", i)
		}
		if got := envelopeOf(&r.Record); got != r {
			t.Fatalf("take %d: envelope of its record: got %p, want %p", i, got, r)
		}
		out[r] = true

		// One record in a hundred is never answered. The others are answered in random order.
		if i%100 != 0 {
			waiting = append(waiting, r)
		}
		if len(waiting) > flowing {
			at := random.IntN(len(waiting))
			waiting[at].giveBack()
			delete(out, waiting[at])

			last := len(waiting) - 1
			waiting[at] = waiting[last]
			waiting = waiting[:last]
		}
	}

	const most = (held + flowing) * 5 / 4
	if got := len(pool.blocks) * envelopesInBlock; got > most {
		t.Errorf("envelopes made for %d records: got %d, want at most %d", held+flowing, got, most)
	}
}
