package verify

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// written returns n acknowledged records of one producer and partition, all due at the origin.
func written(ledger *Ledger, n int) []*Stamp {
	stamps := make([]*Stamp, n)
	for i := range stamps {
		stamps[i] = new(Stamp)
		stamps[i].Set(ledger.Run, Measured, 0, 0)
		ledger.Accounts[0].Number(0, stamps[i])
		ledger.Accounts[0].Acknowledge(0, stamps[i], int64(i))
	}
	return stamps
}

func stored(stamps []*Stamp, order ...int) (log []*kgo.Record) {
	for offset, i := range order {
		log = append(log, &kgo.Record{Offset: int64(offset), Headers: []kgo.RecordHeader{{Key: HeaderKey, Value: stamps[i][:]}}})
	}
	return log
}

func TestEachFaultIsToldApart(t *testing.T) {
	for name, c := range map[string]struct {
		log    []int
		end    int64
		passes int
		want   [5]int64 // lost, unread, duplicated, reordered, redelivered
	}{
		"clean":        {[]int{0, 1, 2, 3}, 4, 1, [5]int64{}},
		"dropped":      {[]int{0, 2, 3}, 3, 1, [5]int64{1, 0, 0, 0, 0}},
		"tail dropped": {[]int{0, 1}, 2, 1, [5]int64{2, 0, 0, 0, 0}},
		"not reached":  {[]int{0, 1}, 4, 1, [5]int64{0, 2, 0, 0, 0}},
		"doubled":      {[]int{0, 1, 1, 2, 3}, 5, 1, [5]int64{0, 0, 1, 0, 0}},
		"swapped":      {[]int{0, 2, 1, 3}, 4, 1, [5]int64{0, 0, 0, 1, 0}},
		"one for one":  {[]int{0, 1, 1, 3}, 4, 1, [5]int64{1, 0, 1, 0, 0}},
		"read twice":   {[]int{0, 1, 2, 3}, 4, 2, [5]int64{0, 0, 0, 0, 4}},
	} {
		ledger := NewLedger(1, 1)
		checker, log := NewChecker(ledger, []int64{0}), stored(written(ledger, 4), c.log...)
		for range c.passes {
			checker.Read(0, log, time.Now())
		}
		lost, unread := checker.Missing([]int64{c.end})
		f := checker.Findings()
		if got := [5]int64{lost, unread, f.Duplicated, f.Reordered, f.Redelivered}; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestOtherRunsAndFutureStampsAreNeverLatency(t *testing.T) {
	ledger, older := NewLedger(1, 1), NewLedger(1, 1)
	older.Run = ledger.Run + 1
	stamps := append(written(older, 1), written(ledger, 1)...)
	stamps[1].Set(ledger.Run, Measured, 0, time.Hour)
	checker := NewChecker(ledger, []int64{0})
	checker.Read(0, stored(stamps, 0, 1), time.Now())
	if f := checker.Findings(); f.Foreign != 1 || f.Negative != 1 || checker.latency.Count() != 0 {
		t.Errorf("%+v with %d samples", f, checker.latency.Count())
	}
}

func TestAnAbortedTransactionIsNotExpected(t *testing.T) {
	ledger := NewLedger(1, 1)
	written(ledger, 3)
	ledger.Accounts[0].EndTransaction(true)
	written(ledger, 5)
	ledger.Accounts[0].EndTransaction(false)
	if lost, _ := NewChecker(ledger, []int64{0}).Missing([]int64{0}); lost != 3 {
		t.Errorf("%d records are expected", lost)
	}
}

func TestRangesAgreeWithAMapAndCloseUp(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		var sets [2]ranges
		models := [2]map[int64]bool{{}, {}}
		for range 80 {
			side, n := random.IntN(2), random.Int64N(50)
			if isNew := sets[side].add(n); isNew == models[side][n] {
				t.Fatalf("adding %d gave %v: %v", n, isNew, sets[side])
			}
			models[side][n] = true
		}
		for n := range models[1] {
			delete(models[0], n)
		}
		if got := sets[0].missingFrom(sets[1]); got != int64(len(models[0])) {
			t.Fatalf("%v less %v has %d numbers", sets[0], sets[1], got)
		}
		for _, n := range random.Perm(50) {
			sets[0].add(int64(n))
		}
		if len(sets[0]) != 1 {
			t.Fatalf("a whole set is held as %v", sets[0])
		}
	}
}
