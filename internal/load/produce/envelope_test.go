package produce

import (
	"math/rand/v2"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestEnvelopesAreNeverOutTwiceAndStayFewWhenSomeAreHeld(t *testing.T) {
	const held, flowing = 3000, 2000
	random, out := rand.New(rand.NewPCG(1, 2)), map[*envelope]bool{}
	pool := envelopes{headers: func() []kgo.RecordHeader { return nil }, out: func() int64 { return int64(len(out)) }}
	var waiting []*envelope
	for i := range 100 * held {
		r := pool.take()
		if out[r] || envelopeOf(&r.Record) != r {
			t.Fatalf("envelope %d is wrong, or already out", i)
		}
		if out[r] = true; i%100 != 0 { // one partition in a hundred never answers
			waiting = append(waiting, r)
		}
		if len(waiting) > flowing {
			at := random.IntN(len(waiting))
			waiting[at].giveBack()
			delete(out, waiting[at])
			waiting[at], waiting = waiting[len(waiting)-1], waiting[:len(waiting)-1]
		}
	}
	if made := len(pool.blocks) * envelopesInBlock; made > (held+flowing)*5/4 {
		t.Errorf("%d envelopes for %d records", made, held+flowing)
	}
}
