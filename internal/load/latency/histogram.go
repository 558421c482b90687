// Package latency keeps every sample of a distribution in constant memory.
package latency

import (
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// highest is the largest sample that percentiles tell apart, in microseconds: 30 days.
const highest = 30 * 24 * 3600 * 1e6

// Histogram resolves 1 µs, and 0.1% above 2 ms. Its mean and maximum are exact.
// The zero value is empty. It is not safe for concurrent use.
type Histogram struct {
	buckets *hdrhistogram.Histogram // grown as samples need it, because the whole range takes 260 kB
	count   int64
	sum     float64 // nanoseconds; an integer would overflow
	max     time.Duration
}

// reaching returns the buckets, widened if need be to take a sample of so many microseconds.
func (h *Histogram) reaching(sample int64) *hdrhistogram.Histogram {
	if h.buckets != nil && sample <= h.buckets.HighestTrackableValue() {
		return h.buckets
	}

	// Each doubling of the range takes another 8 kB.
	top := int64(1)<<bits.Len64(uint64(max(sample, 2047))) - 1
	wider := hdrhistogram.New(1, min(top, highest), 3)
	if h.count > 0 {
		wider.Merge(h.buckets)
	}
	h.buckets = wider
	return wider
}

// Add records n samples of d.
func (h *Histogram) Add(d time.Duration, n int64) {
	d = max(d, 0)
	sample := min(d.Microseconds(), highest)
	_ = h.reaching(sample).RecordValues(sample, n) // The sample is in range.

	h.count += n
	h.sum += float64(d) * float64(n)
	h.max = max(h.max, d)
}

// Merge adds all of other's samples.
func (h *Histogram) Merge(other *Histogram) {
	if other.count == 0 {
		return
	}

	h.reaching(min(other.buckets.HighestTrackableValue(), highest)).Merge(other.buckets)
	h.count += other.count
	h.sum += other.sum
	h.max = max(h.max, other.max)
}

// Reset empties the histogram and keeps its memory.
func (h *Histogram) Reset() {
	if h.count > 0 {
		h.buckets.Reset()
		*h = Histogram{buckets: h.buckets}
	}
}

// Count returns the number of samples.
func (h *Histogram) Count() int64 { return h.count }

// Max returns the largest sample.
func (h *Histogram) Max() time.Duration { return h.max }

// Mean returns the mean sample, or 0 if there is none.
func (h *Histogram) Mean() time.Duration { return time.Duration(h.sum / float64(max(h.count, 1))) }

// Percentile returns the value that p percent of the samples do not exceed.
func (h *Histogram) Percentile(p float64) time.Duration {
	if h.count == 0 {
		return 0
	}
	return min(h.max, time.Duration(h.buckets.ValueAtPercentile(p))*time.Microsecond)
}

// Encode returns the buckets in HdrHistogram's compressed base64 form, in microseconds.
func (h *Histogram) Encode() string {
	// The text states its range, and a reader that adds histograms expects the same range of all.
	whole := hdrhistogram.New(1, highest, 3)
	if h.count > 0 {
		whole.Merge(h.buckets)
	}

	text, _ := whole.Encode(hdrhistogram.V2CompressedEncodingCookieBase) // It fails only for other versions.
	return string(text)
}

// Decode restores a histogram from Encode's text, and the two exact figures that the text lacks.
func Decode(text string, meanMs, maxMs float64) (*Histogram, error) {
	buckets, err := hdrhistogram.Decode([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("damaged latency histogram: %w", err)
	}

	count := buckets.TotalCount()
	return &Histogram{
		buckets: buckets,
		count:   count,
		sum:     math.Round(meanMs*1e6) * float64(count),
		max:     time.Duration(math.Round(maxMs * 1e6)),
	}, nil
}
