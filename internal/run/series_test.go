package run

import "testing"

func TestALongSeriesStaysSmallAndKeepsItsTotalsAndPeaks(t *testing.T) {
	const day = 86_400

	var s Series
	for second := range day {
		s.Add(Point{At: float64(second), Seconds: 1, Produced: 7, Max: float64(second % 50_000)})
	}

	points := s.From(0)
	if len(points) > MostPoints || len(points) < MostPoints/2 {
		t.Errorf("got %d points, want from %d to %d", len(points), MostPoints/2, MostPoints)
	}

	var total Point
	for _, p := range points {
		total.extend(p)
	}
	if want := (Point{Seconds: day, Produced: 7 * day, Max: 49_999}); total != want {
		t.Errorf("the points together: got %+v, want %+v", total, want)
	}
}
