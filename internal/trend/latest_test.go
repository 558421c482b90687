package trend_test

import "testing"

func TestLoneOutliersDoNotExcuseBadNightsInARow(t *testing.T) {
	lone := both(during(4, 5, 23), during(9, 10, 23))

	for name, c := range map[string]struct {
		planted func(int) float64
		want    bool
	}{
		"one bad night":           {both(lone, during(19, 20, 23)), false},
		"two bad nights":          {both(lone, during(18, 20, 23)), true},
		"three bad nights":        {both(lone, during(17, 20, 23)), true},
		"two, as once before":     {both(during(4, 6, 23), during(18, 20, 23)), false},
		"the latest ones are not": {lone, false},
	} {
		if got, err := analyze(t, nights(seeded(), 20, 1, normal, c.planted)).Gate(); got != c.want || err != nil {
			t.Errorf("%s: got the regression %v and the error %v, want %v", name, got, err, c.want)
		}
	}
}
