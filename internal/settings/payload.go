package settings

import (
	"fmt"

	"github.com/kperf/kperf/internal/units"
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
