package settings

import (
	"math"

	"github.com/kperf/kperf/internal/units"
)

// unthrottledShare is the least part of max-throughput that is left to the workloads with no rate.
const unthrottledShare = 0.1

// side is the workloads of a mix that write, or those that only read. Max-throughput caps the sum of each side.
type side []*Config

func (m *Mix) sides() [2]side {
	var writers, readers side
	for _, c := range m.Workloads {
		if c.Mode.Writes() {
			writers = append(writers, c)
		} else {
			readers = append(readers, c)
		}
	}
	return [2]side{writers, readers}
}

// PeakRecords returns the highest rate that a loaded workload asks for, in records a second, or 0 if it is unthrottled.
func (c *Config) PeakRecords() float64 {
	return max(c.Throughput.Records(c.Pool.MeanSize), c.RampTo.Records(c.Pool.MeanSize))
}

// cappedSize returns the bytes of a record that count against max-throughput. A writer's headers do.
func (c *Config) cappedSize() float64 {
	if !c.Mode.Writes() {
		return c.Pool.MeanSize
	}
	return c.Pool.MeanSize + c.Pool.HeaderBytes
}

// demand returns the share of the whole cap that a workload asks for.
func (c *Config) demand(whole units.Rate) float64 {
	return units.Ratio(c.PeakRecords(), whole.Records(c.cappedSize()))
}

func (s side) demand(whole units.Rate) (paced float64, unthrottled int) {
	for _, c := range s {
		paced += c.demand(whole)
		if c.Throughput.PerSecond == 0 {
			unthrottled++
		}
	}
	return paced, unthrottled
}

// shareCap holds paced workloads back in proportion, and only if together they ask for too much.
// Unthrottled ones split what is left.
func (s side) shareCap() {
	if len(s) == 0 || s[0].MaxThroughput.PerSecond == 0 {
		return
	}

	whole := s[0].MaxThroughput
	paced, unthrottled := s.demand(whole)
	forPaced := 1.0
	if unthrottled > 0 {
		forPaced = min(paced, 1-unthrottledShare)
	}

	for _, c := range s {
		share := units.Ratio(1-forPaced, unthrottled)
		if c.Throughput.PerSecond > 0 {
			share = forPaced * c.demand(whole) / paced
		}

		c.MaxThroughput.PerSecond = share * whole.PerSecond
		c.Effective["max-throughput"] = c.MaxThroughput.String()
	}
}

// Headroom returns by how much the rates of a loaded mix can be multiplied before max-throughput holds one back.
func (m *Mix) Headroom() float64 {
	stated := Saved(m.Effective).MaxThroughput
	headroom := math.Inf(1)
	if stated.PerSecond == 0 {
		return headroom
	}

	for _, s := range m.sides() {
		paced, unthrottled := s.demand(stated)
		room := 1.0
		if unthrottled > 0 {
			room -= unthrottledShare
		}
		headroom = min(headroom, room/paced)
	}
	return headroom
}
