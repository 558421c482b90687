package latency

import (
	"testing"
	"time"
)

func TestASketchKeepsEverySampleWithinItsResolution(t *testing.T) {
	for sample := time.Microsecond; sample < 10*time.Hour; sample += sample/3 + time.Microsecond {
		var original, copied Histogram
		original.Add(sample, 7)
		original.Sketch().AddTo(&copied)

		off := (copied.Percentile(99) - sample).Abs()
		if copied.Count() != 7 || off > max(9*time.Microsecond, sample/100) {
			t.Errorf("got %d samples of %v, want 7 of about %v", copied.Count(), copied.Percentile(99), sample)
		}
	}
}
