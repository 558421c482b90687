package disruption

import (
	"slices"
	"time"
)

// Step is one fault of a drill, or one broker's turn in a rolling fault.
type Step struct {
	Text    string
	Brokers []int32 // nil for a command, which may strike any

	At      time.Time
	Undoing time.Time // when the brokers began to be brought back; zero if they were not
	Ended   time.Time // zero while it is in force
}

// Joined makes one step of those that strike brokers at the same moment, and bring them back at the same moment.
func Joined(steps []Step) (joined []Step) {
	for _, step := range steps {
		if last := len(joined) - 1; last >= 0 && joined[last].coincides(step) {
			joined[last] = joined[last].with(step)
		} else {
			joined = append(joined, step)
		}
	}
	return joined
}

func (s Step) coincides(other Step) bool {
	const moment = 250 * time.Millisecond
	return s.Brokers != nil && other.Brokers != nil && s.At.Sub(other.At).Abs() < moment && s.Undoing.Sub(other.Undoing).Abs() < moment
}

func (s Step) with(other Step) Step {
	s.Text = min(s.Text, other.Text) + " and " + max(s.Text, other.Text)
	s.Brokers = slices.Concat(s.Brokers, other.Brokers)

	if !s.Ended.IsZero() && (other.Ended.IsZero() || other.Ended.After(s.Ended)) {
		s.Ended = other.Ended
	}
	return s
}
