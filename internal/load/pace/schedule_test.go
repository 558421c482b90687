package pace

import (
	"math"
	"testing"
	"time"
)

func TestRecordsAreEvenlySpacedWithNoSummedRounding(t *testing.T) {
	for _, rate := range []int64{3500, 1_500_000} {
		s := Schedule{From: float64(rate)}
		for _, seconds := range []int64{1, 3600, 20_000} { // the last is record 30,000,000,000 at the higher rate
			i := rate * seconds
			if got := s.Due(i); got != time.Duration(seconds)*time.Second {
				t.Errorf("at %d/s record %d is due at %v", rate, i, got)
			}
			if gap := s.Due(i+1) - s.Due(i); math.Abs(float64(gap)-1e9/float64(rate)) > 1 {
				t.Errorf("at %d/s the gap after record %d is %v", rate, i, gap)
			}
			if got := s.DueBefore(time.Duration(seconds) * time.Second); got != i {
				t.Errorf("at %d/s, %d records are due in %d s", rate, got, seconds)
			}
		}
	}
	if got := (Schedule{From: 0.001}).Due(30_000_000_000); got != never {
		t.Errorf("a due time past the range of a Duration is %v", got)
	}
}

func TestRampRisesAndFallsLinearly(t *testing.T) {
	for _, c := range []struct {
		from, to  float64
		half, all int64
	}{{10_000, 100_000, 162_500, 550_000}, {100_000, 10_000, 387_500, 550_000}} {
		s := Schedule{From: c.from, To: c.to, Ramp: 10 * time.Second}
		if half, all := s.DueBefore(5*time.Second), s.DueBefore(10*time.Second); half != c.half || all != c.all {
			t.Errorf("%v..%v: %d due at half time and %d at the end", c.from, c.to, half, all)
		}
	}
}

func TestPartsAddUpExactly(t *testing.T) {
	var due, count int64
	for part := range int64(7) {
		due += Schedule{From: 1001, Part: part, Parts: 7}.DueBefore(3 * time.Second)
		count += Share(1000, part, 7)
	}
	if due != 3003 || count != 1000 {
		t.Errorf("%d due and %d counted", due, count)
	}
}
