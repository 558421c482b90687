package latency

import (
	"math"
	"slices"
	"time"
)

// These describe HdrHistogram's buckets at three significant figures. The first 2,048 are 1 µs wide, and the width
// doubles with every 1,024 after them.
const (
	bucketsPerDoubling = 1024
	bucketsPerBand     = 16
)

// Sketch is a histogram in a few kilobytes, for keeping one for each second. It resolves 16 µs, and 1.6% above 1 ms.
type Sketch []band

// band is some neighbouring buckets together.
type band struct {
	number uint16
	count  uint32
}

// Sketch returns a copy of the histogram with less detail.
func (h *Histogram) Sketch() (s Sketch) {
	if h.count == 0 {
		return nil
	}

	var number uint16
	for buckets := range slices.Chunk(h.buckets.Export().Counts, bucketsPerBand) {
		var count int64
		for _, samples := range buckets {
			count += samples
		}

		if count > 0 {
			s = append(s, band{number: number, count: uint32(min(count, math.MaxUint32))})
		}
		number++
	}
	return s
}

// AddTo adds the sketch's samples to a histogram, each at the middle of its band.
func (s Sketch) AddTo(h *Histogram) {
	for _, b := range s {
		bucket := int64(b.number)*bucketsPerBand + bucketsPerBand/2
		doublings := max(0, bucket/bucketsPerDoubling-1)
		microseconds := (bucket - doublings*bucketsPerDoubling) << doublings

		h.Add(time.Duration(microseconds)*time.Microsecond, int64(b.count))
	}
}
