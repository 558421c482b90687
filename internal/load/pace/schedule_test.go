package pace

import (
	"math"
	"testing"
	"time"
)

func TestRecordsAreEvenlySpacedWithNoSummedRounding(t *testing.T) {
	for _, rate := range []int64{3500, 1_500_000} {
		s := Schedule{From: float64(rate)}
		wantGap := 1e9 / float64(rate)

		// At the higher rate, the last of these times is that of record 30,000,000,000.
		for _, seconds := range []int64{1, 3600, 20_000} {
			index := rate * seconds
			elapsed := time.Duration(seconds) * time.Second

			if got := s.Due(index); got != elapsed {
				t.Errorf("at %d/s, Due(%d): got %v, want %v", rate, index, got, elapsed)
			}
			if got := s.DueBefore(elapsed); got != index {
				t.Errorf("at %d/s, DueBefore(%v): got %d, want %d", rate, elapsed, got, index)
			}

			gap := s.Due(index+1) - s.Due(index)
			if math.Abs(float64(gap)-wantGap) > 1 {
				t.Errorf("at %d/s, gap after %d: got %d ns, want %.1f ± 1 ns", rate, index, gap, wantGap)
			}
		}
	}
}

func TestADueTimePastTheRangeOfADurationIsNever(t *testing.T) {
	s := Schedule{From: 0.001}
	if got := s.Due(30_000_000_000); got != never {
		t.Errorf("got %v, want %v", got, never)
	}
}

func TestRampRisesAndFallsLinearly(t *testing.T) {
	tests := []struct {
		from, to float64
		elapsed  time.Duration
		want     int64
	}{
		{from: 10_000, to: 100_000, elapsed: 5 * time.Second, want: 162_500},
		{from: 10_000, to: 100_000, elapsed: 10 * time.Second, want: 550_000},
		{from: 100_000, to: 10_000, elapsed: 5 * time.Second, want: 387_500},
		{from: 100_000, to: 10_000, elapsed: 10 * time.Second, want: 550_000},
	}

	for _, test := range tests {
		s := Schedule{From: test.from, To: test.to, Ramp: 10 * time.Second}
		if got := s.DueBefore(test.elapsed); got != test.want {
			t.Errorf("%+v, DueBefore(%v): got %d, want %d", s, test.elapsed, got, test.want)
		}
	}
}

func TestPartsAddUpExactly(t *testing.T) {
	const parts = 7

	var due, shared int64
	for part := range int64(parts) {
		s := Schedule{From: 1001, Part: part, Parts: parts}
		due += s.DueBefore(3 * time.Second)
		shared += Share(1000, part, parts)
	}

	if due != 3003 {
		t.Errorf("records due in 3 s at 1001/s: got %d, want 3003", due)
	}
	if shared != 1000 {
		t.Errorf("sum of the shares: got %d, want 1000", shared)
	}
}
