package verify

import (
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

// stored returns a partition's log, which holds the records with the given stamps in the given order.
func stored(stamps []*Stamp, order ...int) (log []*kgo.Record) {
	for offset, i := range order {
		log = append(log, &kgo.Record{
			Offset:  int64(offset),
			Headers: []kgo.RecordHeader{{Key: HeaderKey, Value: stamps[i][:]}},
		})
	}
	return log
}

func TestEachFaultIsToldApart(t *testing.T) {
	type faults struct{ lost, unread, duplicated, reordered, redelivered int64 }

	tests := []struct {
		name   string
		log    []int // which of four acknowledged records the group reads, in order of offset
		end    int64 // the partition's end offset
		passes int   // how often the group reads the log
		want   faults
	}{
		{name: "clean", log: []int{0, 1, 2, 3}, end: 4, passes: 1},
		{name: "dropped", log: []int{0, 2, 3}, end: 3, passes: 1, want: faults{lost: 1}},
		{name: "tail dropped", log: []int{0, 1}, end: 2, passes: 1, want: faults{lost: 2}},
		{name: "not reached", log: []int{0, 1}, end: 4, passes: 1, want: faults{unread: 2}},
		{name: "doubled", log: []int{0, 1, 1, 2, 3}, end: 5, passes: 1, want: faults{duplicated: 1}},
		{name: "swapped", log: []int{0, 2, 1, 3}, end: 4, passes: 1, want: faults{reordered: 1}},
		{name: "one for one", log: []int{0, 1, 1, 3}, end: 4, passes: 1, want: faults{lost: 1, duplicated: 1}},
		{name: "read twice", log: []int{0, 1, 2, 3}, end: 4, passes: 2, want: faults{redelivered: 4}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			ledger := NewLedger(1, 1)
			log := stored(written(ledger, 4), test.log...)

			checker := NewChecker(ledger, []int64{0})
			for range test.passes {
				checker.Read(0, log, time.Now())
			}

			found := Settle(ledger, []*Checker{checker}, []Log{{End: test.end}})
			got := faults{
				lost:        found.Lost,
				unread:      found.Unread,
				duplicated:  found.Duplicated,
				reordered:   found.Reordered,
				redelivered: checker.Findings().Redelivered,
			}
			if got != test.want {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}

func TestOtherRunsAndFutureStampsAreNeverLatency(t *testing.T) {
	ledger := NewLedger(1, 1)
	future := written(ledger, 1)[0]
	future.Set(ledger.Run, Measured, 0, time.Hour)

	older := NewLedger(1, 1)
	older.Run = ledger.Run + 1
	foreign := written(older, 1)[0]

	checker := NewChecker(ledger, []int64{0})
	checker.Read(0, stored([]*Stamp{foreign, future}, 0, 1), time.Now())

	if got := checker.Findings().Seen[Measured]; got != 1 {
		t.Errorf("records of this run: got %d, want 1", got)
	}
	if got := Settle(ledger, []*Checker{checker}, []Log{{End: 2}}).Negative; got != 1 {
		t.Errorf("records read before they were due: got %d, want 1", got)
	}
	if got := checker.latency.Count(); got != 0 {
		t.Errorf("latency samples: got %d, want 0", got)
	}
}

func TestAnAbortedTransactionIsNotExpected(t *testing.T) {
	ledger := NewLedger(1, 1)
	written(ledger, 3)
	ledger.Accounts[0].EndTransaction(0, 1, true)
	written(ledger, 5)
	ledger.Accounts[0].EndTransaction(0, 1, false)

	// The checker has read nothing, so every record that it expects is lost.
	checker := NewChecker(ledger, []int64{0})
	lost := Settle(ledger, []*Checker{checker}, []Log{{End: 0}}).Lost
	if lost != 3 {
		t.Errorf("lost records: got %d, want the 3 that were committed", lost)
	}
}
