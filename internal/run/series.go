package run

import (
	"math"
	"slices"
)

// MostPoints bounds a series however long the run is.
const MostPoints = 600

// Point is one second of a workload, or several on a long run. Its fields are those of perf.Point.
type Point struct {
	At            float64
	Seconds       float64
	Produced      int64
	ProducedBytes int64
	Consumed      int64
	ConsumedBytes int64
	P99           float64
	Max           float64
	EndToEndP99   float64
	Lag           int64
}

// Series holds points of about one width, which doubles whenever there are too many.
type Series struct {
	points    []Point
	doublings int
}

// Add appends the next point, or widens the last one by it.
func (s *Series) Add(p Point) {
	const sliver = 0.2 // of a second: too short to have a rate of its own

	if len(s.points) == 0 {
		if p.Seconds >= sliver || p.Produced > 0 || p.Consumed > 0 {
			s.points = append(s.points, p)
		}
		return
	}

	last := &s.points[len(s.points)-1]
	lastIsNarrow := s.doublings > 0 && last.Seconds < math.Exp2(float64(s.doublings))-0.5
	if p.Seconds < sliver || lastIsNarrow {
		last.extend(p)
		return
	}

	if len(s.points) == MostPoints {
		s.halve()
	}
	s.points = append(s.points, p)
}

func (s *Series) halve() {
	var wider []Point
	for pair := range slices.Chunk(s.points, 2) {
		pair[0].extend(pair[1])
		wider = append(wider, pair[0])
	}

	s.points = wider
	s.doublings++
}

// From returns the points with their times counted from the given one.
func (s *Series) From(start float64) []Point {
	points := slices.Clone(s.points)
	for i := range points {
		points[i].At = math.Round((points[i].At-start)*100) / 100
	}
	return points
}

// extend adds the time after the point.
func (p *Point) extend(next Point) {
	lag := max(p.Lag, next.Lag)
	p.Overlay(next)
	p.Seconds += next.Seconds
	p.Lag = lag
}

// Overlay adds what happened elsewhere in the same time. Percentiles cannot be added, so the worse one stands.
func (p *Point) Overlay(other Point) {
	p.Produced += other.Produced
	p.ProducedBytes += other.ProducedBytes
	p.Consumed += other.Consumed
	p.ConsumedBytes += other.ConsumedBytes
	p.Lag += other.Lag

	p.P99 = max(p.P99, other.P99)
	p.Max = max(p.Max, other.Max)
	p.EndToEndP99 = max(p.EndToEndP99, other.EndToEndP99)
}
