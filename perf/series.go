package perf

import (
	"math"
	"slices"
)

// maxPoints bounds a series however long the run is.
const maxPoints = 600

// series holds points of about one width, which doubles whenever there are too many.
type series struct {
	points    []Point
	doublings int
}

func (s *series) add(p Point) {
	const sliver = 0.2 // of a second: too short to have a rate of its own
	if last := len(s.points) - 1; last >= 0 {
		if p.Seconds < sliver || s.doublings > 0 && s.points[last].Seconds < math.Exp2(float64(s.doublings))-0.5 {
			s.points[last].extend(p)
			return
		}
	} else if p.Seconds < sliver && p.Produced == 0 && p.Consumed == 0 {
		return
	}
	if len(s.points) == maxPoints {
		var wider []Point
		for pair := range slices.Chunk(s.points, 2) {
			pair[0].extend(pair[1])
			wider = append(wider, pair[0])
		}
		s.points, s.doublings = wider, s.doublings+1
	}
	s.points = append(s.points, p)
}

// from returns the points with their times counted from the given one.
func (s *series) from(start float64) []Point {
	for i := range s.points {
		s.points[i].At = math.Round((s.points[i].At-start)*100) / 100
	}
	return s.points
}

// extend adds the time after the point.
func (p *Point) extend(next Point) {
	lag := max(p.Lag, next.Lag)
	p.overlay(next)
	p.Seconds, p.Lag = p.Seconds+next.Seconds, lag
}

// overlay adds what happened elsewhere in the same time. Percentiles cannot be added, so the worse one stands.
func (p *Point) overlay(other Point) {
	p.Produced, p.ProducedBytes = p.Produced+other.Produced, p.ProducedBytes+other.ProducedBytes
	p.Consumed, p.ConsumedBytes = p.Consumed+other.Consumed, p.ConsumedBytes+other.ConsumedBytes
	p.P99, p.Max, p.EndToEndP99 = max(p.P99, other.P99), max(p.Max, other.Max), max(p.EndToEndP99, other.EndToEndP99)
	p.Lag += other.Lag
}
