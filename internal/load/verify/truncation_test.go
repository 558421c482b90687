package verify

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestWhatATruncationRemovesIsLostEvenIfItWasRead(t *testing.T) {
	// One group reads the records 0 to 3 of six, and another only 0 to 2. The log is then cut back to two records.
	tests := []struct {
		name string
		log  []int // in the end
		read int   // how far the groups get in it
		want Settlement
	}{
		{name: "offsets reused", log: []int{0, 1, 4, 5}, read: 4, want: Settlement{Lost: 2, Retracted: 2}},
		{name: "nothing written since", log: []int{0, 1}, read: 2, want: Settlement{Lost: 4, Retracted: 2}},
		{name: "one stored again", log: []int{0, 1, 3, 4, 5}, read: 5, want: Settlement{Lost: 1, Retracted: 1, Duplicated: 1}},
		{name: "all stored again", log: []int{0, 1, 2, 3, 4, 5}, read: 6, want: Settlement{Duplicated: 2}},
		{name: "not reached", log: []int{0, 1, 2, 3, 4, 5}, read: 2, want: Settlement{Unread: 4}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			ledger := NewLedger(1, 1)
			stamps := written(ledger, 6)
			checkers := []*Checker{NewChecker(ledger, []int64{0}), NewChecker(ledger, []int64{0})}
			checkers[0].KeepHistory()

			for i, checker := range checkers {
				checker.Read(0, stored(stamps, 0, 1, 2, 3)[:4-i], time.Now())
				checker.Truncate(0, 2)
				checker.Read(0, stored(stamps, test.log...)[2:test.read], time.Now())
			}

			if got := Settle(ledger, checkers, []Log{{End: int64(len(test.log))}}); got != test.want {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}

func TestATruncationBeyondTheHistoryIsAdmitted(t *testing.T) {
	const partitions, records = stretchesKept / 256, 1000
	for cutTo, wantMore := range map[int64]bool{950: false, 10: true} {
		ledger := NewLedger(2, partitions)
		checker := NewChecker(ledger, make([]int64, partitions))
		checker.KeepHistory()

		// Two producers take turns, so each record is a stretch.
		for offset := range int64(records) {
			stamp, producer := new(Stamp), int(offset%2)
			stamp.Set(ledger.Run, Measured, producer, 0)
			ledger.Accounts[producer].Number(0, stamp)
			ledger.Accounts[producer].Acknowledge(0, stamp, offset)
			checker.Read(0, []*kgo.Record{{Offset: offset, Headers: []kgo.RecordHeader{{Key: HeaderKey, Value: stamp[:]}}}}, time.Now())
		}
		checker.Truncate(0, cutTo)

		got := Settle(ledger, []*Checker{checker}, []Log{{End: cutTo}})
		if exact := got.Lost == records-cutTo; got.MoreLost != wantMore || exact == wantMore || got.Lost == 0 {
			t.Errorf("cut to %d: got %+v, want MoreLost %v, and otherwise the exact loss", cutTo, got, wantMore)
		}
	}
}

func TestTheDrainDoesNotWaitForOffsetsThatWereReused(t *testing.T) {
	ledger := NewLedger(1, 1)
	stamps := written(ledger, 6)
	ledger.Accounts[0].Acknowledge(0, stamps[5], 2)

	targets := []int64{0}
	ledger.ExtendToAcknowledged(targets)
	if targets[0] != 3 {
		t.Errorf("got the target %d, want 3", targets[0])
	}
}

func TestOnlyRecordsWhoseOffsetsWereTakenHaveVanished(t *testing.T) {
	tests := []struct {
		name string
		log  []int
		gap  int64 // in the offsets, before the last record
		want int64
	}{
		{name: "clean", log: []int{0, 1, 2, 3}},
		{name: "not reached", log: []int{0, 1}},
		{name: "swapped", log: []int{0, 2, 1, 3}},
		{name: "compacted", log: []int{0, 3}, gap: 2},
		{name: "lost", log: []int{0, 3}, want: 2},
	}
	for _, test := range tests {
		ledger := NewLedger(1, 1)
		log := stored(written(ledger, 4), test.log...)
		log[len(log)-1].Offset += test.gap

		checker := NewChecker(ledger, []int64{0})
		checker.Read(0, log, time.Now())
		if got := checker.Findings().Vanished; got != test.want {
			t.Errorf("%s: got %d, want %d", test.name, got, test.want)
		}
	}
}
