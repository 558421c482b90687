package settings

import (
	"time"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

// fitToClock gives the workloads one warm-up and one end. A workload's duration then counts from its own start.
func (m *mixer) fitToClock(mix *Mix) {
	var warmup time.Duration
	mix.Duration, warmup = m.timing(mix)

	for _, c := range mix.Workloads {
		if warmup > 0 && c.StartAfter == 0 && c.Backlog == 0 {
			c.force("warmup", units.DurationText(warmup))
		} else {
			c.Warmup = 0
			delete(c.Effective, "warmup")
		}

		if mix.Duration > 0 {
			m.endWithRun(c, mix.Duration)
		}
	}
}

// timing returns the run's duration and warm-up: those that were given, or else the defaults
// of a workload that has no end of its own.
func (m *mixer) timing(mix *Mix) (duration, warmup time.Duration) {
	stated := Saved(m.shared.Texts())
	duration, warmup = stated.Duration, stated.Warmup

	for _, c := range mix.Workloads {
		if !c.Has("duration") && c.Duration > 0 {
			duration = c.Duration
			warmup = max(warmup, c.Warmup)
		}
	}
	return duration, warmup
}

func (m *mixer) endWithRun(c *Config, duration time.Duration) {
	left := duration - c.StartAfter
	if left < time.Millisecond {
		m.problems.Add(c.Where("start-after"), "%s would start after %v, and the run lasts only %v; lower start-after or raise duration",
			c.Name, c.StartAfter, duration)
		return
	}

	hasOwn := c.Has("duration") && !c.given["duration"].inherited
	if hasOwn && c.Duration <= left {
		return
	}

	if hasOwn {
		c.note(warning.SettingAdjusted, "duration (%s) is %v, because the run ends then.", c.Where("duration"), left)
	}
	c.force("duration", units.DurationText(left))
}
