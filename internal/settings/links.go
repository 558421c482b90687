package settings

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
)

// Beyond these bounds the clients' own timeouts would fire, and a run would measure those.
const (
	slowestLink      = 0.1 * units.MB
	fastestLink      = 1e6 * units.MB
	longestRoundTrip = time.Second
)

// brokerNetwork reads what the planner's input of the same name does, and max for no limit.
func brokerNetwork(c *Config, text string) (string, error) {
	if strings.EqualFold(text, "max") {
		return "max", nil
	}

	link, err := units.ParseRate(text)
	switch {
	case errors.Is(err, units.ErrBitsOrBytes):
		return "", err
	case err != nil:
		return "", fmt.Errorf("%q is not a rate such as 5MB/s or 100Mbit/s", text)
	case !link.InBytes:
		return "", fmt.Errorf("%q needs a unit, such as MB/s or Gbit/s", text)
	case link.PerSecond < slowestLink || link.PerSecond > fastestLink:
		return "", fmt.Errorf("must be from 0.1MB/s to 1TB/s, not %s; for no limit use max", text)
	}

	c.Cluster.Link.BytesPerSec = link.PerSecond
	return link.String(), nil
}

func roundTrip(c *Config, text string) (string, error) {
	canonical, err := span(func(c *Config) *time.Duration { return &c.Cluster.Link.RoundTrip }, 0, 0)(c, text)
	if err == nil && c.Cluster.Link.RoundTrip > longestRoundTrip {
		err = fmt.Errorf("must be at most %v, not %s", longestRoundTrip, text)
	}
	return canonical, err
}

// linkedRate returns the bytes a second that the links let producers write, or 0 if they set no limit.
func (c *Config) linkedRate() float64 {
	return float64(c.Cluster.Brokers) * c.Cluster.Link.BytesPerSec / float64(max(1, c.Replication))
}

// FillBytes returns what a consume run with no count writes for itself, which behind links is a few seconds' worth.
func (c *Config) FillBytes() float64 {
	const seconds = 3
	if c.linkedRate() == 0 {
		return DefaultFillBytes
	}
	return min(DefaultFillBytes, seconds*c.linkedRate())
}

// scaleToLinks shrinks the client's buffers that the user left alone. Java's defaults suit a real network: a link of 2 MB/s
// would take a quarter of a minute to empty a producer's buffer, and longer than a consumer waits to deliver one fetch.
func (c *Config) scaleToLinks() {
	link := c.Cluster.Link
	if link.BytesPerSec == 0 {
		return
	}

	// Each buffer also covers several round trips, so that the links stay the limit.
	p := &c.Client.Producer
	queued := c.linkedRate() * (time.Second/2 + 4*link.RoundTrip).Seconds() / float64(c.AllProducers())
	twoBatchesEach := 2 * float64(c.Topics/c.scopes()) * float64(c.Partitions) * float64(p.BatchSize)
	c.shrink("buffer.memory", p.BufferMemory, max(queued, twoBatchesEach, float64(p.MaxRequestSize)))

	if c.Mode.Reads() {
		const leastFetchBytes = 16 << 10
		s := &c.Client.Consumer
		delivery := min(time.Second/5+10*link.RoundTrip, 4*time.Second)
		fetched := link.BytesPerSec * delivery.Seconds() / float64(c.AllGroups()*c.Consumers)
		c.shrink("fetch.max.bytes", s.FetchMaxBytes, max(fetched, leastFetchBytes, float64(s.FetchMinBytes)))
	}

	if link.Slow() {
		c.fallback(CommandProperty+".send.buffer.bytes", "131072") // This is Java's default. The system's grows to megabytes.
	}
}

// shrink lowers the default of a client property.
func (c *Config) shrink(property string, usual int, bytes float64) {
	c.fallback(CommandProperty+"."+property, strconv.Itoa(int(math.Round(min(float64(usual), bytes)))))
}

// checkZones refuses a zone with no broker.
func (c *Config) checkZones() error {
	if c.Cluster.Zones <= c.Cluster.Brokers {
		return nil
	}

	var problems problem.List
	problems.Add(c.Where("zones"), "%d zones need more than the cluster's %s", c.Cluster.Zones, units.Plural(c.Cluster.Brokers, "broker"))
	return ImpossibleError{problems}
}
