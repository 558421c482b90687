package settings

import (
	"fmt"

	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
)

// The settings that shape made-up values.
const (
	PayloadZeros = "payload-zeros"
	PayloadPool  = "payload-pool"
)

// The bounds of payload-pool, whose values are all in memory.
const (
	MaxPoolValues = 1_000_000
	MaxPoolBytes  = 256 * units.MiB
)

func zeroShare(c *Config, text string) (string, error) {
	share, err := units.Fraction(text)
	if err != nil {
		return "", err
	}
	if share < 0 || share > 1 {
		return "", fmt.Errorf("%q is not between 0 and 100%%", text)
	}

	c.Payload.ZeroShare = share
	return units.Plain(share), nil
}

// checkShape keeps payload-zeros and payload-pool to the values that they can shape.
func (c *Config) checkShape(problems *problem.List) {
	p := &c.Payload
	if p.ZeroShare > 0 && !c.canShape(PayloadZeros, problems) {
		p.ZeroShare = 0
	}
	if p.Distinct > 0 && !c.canShape(PayloadPool, problems) {
		p.Distinct = 0
	}

	if bytes := int64(p.Distinct) * int64(p.MaxSize); bytes > MaxPoolBytes {
		problems.Add(c.Where(PayloadPool), "%s values of %s bytes pass the pool's limit of 256 MiB; it holds %s of them",
			units.Whole(p.Distinct), units.Whole(p.MaxSize), units.Whole(MaxPoolBytes/p.MaxSize))
	}
}

// canShape reports whether a setting has values to shape. If not, it yields to a stronger source or is a mistake.
func (c *Config) canShape(name string, problems *problem.List) bool {
	var rival, shown string
	switch kind := c.Payload.Kind; {
	case c.Payload.FromFile():
		rival = c.PayloadSetting()
	case c.Avro.Wanted():
		rival = c.schemaSetting()
	case kind == payload.Index, kind == payload.Zeros, kind == payload.JSON && name == PayloadZeros:
		rival, shown = "payload", " "+string(kind)
	default:
		return true
	}

	if c.given[rival].replaces(c.given[name]) {
		c.omit(name)
	} else {
		problems.Add(c.Where(name), "%s cannot go with %s%s (%s); it is for made-up values such as those of payload random",
			name, rival, shown, c.Where(rival))
	}
	return false
}
