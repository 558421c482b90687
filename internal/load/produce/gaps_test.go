package produce

import (
	"testing"
	"time"
)

func TestAWriteGapIsTheTimeThatRecordsWaitedWhileTheirPartitionTookNone(t *testing.T) {
	type answer struct {
		slot     int
		due, now int // seconds
		stored   bool
	}

	seconds := func(count int) time.Duration { return time.Duration(count) * time.Second }

	for name, c := range map[string]struct {
		answers []answer
		want    int
	}{
		"an idle partition has none":    {[]answer{{0, 1, 1, true}, {0, 60, 60, true}}, 0},
		"a stall":                       {[]answer{{0, 1, 1, true}, {0, 2, 11, true}}, 9},
		"a queue that moves is no gap":  {[]answer{{0, 0, 1, true}, {0, 0, 2, true}, {0, 0, 3, true}}, 1},
		"other partitions hide nothing": {[]answer{{1, 4, 4, true}, {1, 8, 8, true}, {0, 2, 9, true}}, 7},
		"failures do not end it":        {[]answer{{0, 2, 4, false}, {0, 5, 7, false}, {0, 8, 9, true}, {0, 20, 20, true}}, 7},
		"it never ends":                 {[]answer{{0, 1, 1, true}, {0, 2, 30, false}}, 28},
	} {
		s := &Sending{gaps: newGaps(2)}
		for _, a := range c.answers {
			s.gaps.note(a.slot, seconds(a.due), seconds(a.now), a.stored)
		}

		if got := s.CutWriteGap(); got != seconds(c.want) {
			t.Errorf("%s: got %v, want %v", name, got, seconds(c.want))
		}
		if got := s.CutWriteGap(); got != 0 {
			t.Errorf("%s: got %v again after the cut, want 0", name, got)
		}
	}
}
