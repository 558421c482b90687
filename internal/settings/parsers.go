package settings

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/units"
)

// parser stores a setting in a Config, and returns its canonical text.
type parser func(c *Config, text string) (string, error)

func whole[T int | int64](read func(string) (int64, error), field func(*Config) *T, low, high T) parser {
	return func(c *Config, text string) (string, error) {
		value, err := read(text)
		switch {
		case err != nil:
			return "", err
		case value < int64(low):
			return "", fmt.Errorf("must be at least %s, not %s", units.Whole(low), text)
		case value > int64(high):
			return "", fmt.Errorf("must be at most %s, not %s", units.Whole(high), text)
		}
		*field(c) = T(value)
		return strconv.FormatInt(value, 10), nil
	}
}

func count[T int | int64](field func(*Config) *T, low, high T) parser {
	return whole(units.Count, field, low, high)
}

func size[T int | int64](field func(*Config) *T, low, high T) parser {
	return whole(units.Bytes, field, low, high)
}

// span reads a time. Bare is the unit of a number that has none, or 0 to insist on one.
func span(field func(*Config) *time.Duration, bare, low time.Duration) parser {
	return func(c *Config, text string) (string, error) {
		value, err := units.Duration(text, bare)
		if err == nil && value < low {
			err = fmt.Errorf("must be at least %v, not %s", low, text)
		}
		*field(c) = value
		return units.DurationText(value), err
	}
}

// clampedError is a value that was moved into the range that kperf's client supports. It makes a note, not a problem.
type clampedError struct{ error }

func millis(field func(*Config) *time.Duration, low, high time.Duration) parser {
	return func(c *Config, text string) (string, error) {
		asked, err := units.Duration(text, time.Millisecond)
		value := max(low, min(asked, high))
		if err == nil && asked < 0 {
			value = high // -1 is "never" to Java
		}
		*field(c) = value
		canonical := strconv.FormatInt(value.Milliseconds(), 10)
		if err == nil && value != asked {
			err = clampedError{fmt.Errorf("is %s, not %s, which kperf's client cannot do", canonical, text)}
		}
		return canonical, err
	}
}

func choice[T ~string](field func(*Config) *T, options ...T) parser {
	return func(c *Config, text string) (string, error) {
		value, err := units.Choice(text, options...)
		*field(c) = value
		return string(value), err
	}
}

func toggle(field func(*Config) *bool) parser {
	return func(c *Config, text string) (string, error) {
		value, err := units.Switch(text)
		*field(c) = value
		return strconv.FormatBool(value), err
	}
}

var errEmpty = errors.New("is empty; is a shell variable unset?")

func text(field func(*Config) *string) parser {
	return func(c *Config, text string) (string, error) {
		*field(c) = text
		if text == "" {
			return "", errEmpty
		}
		return text, nil
	}
}

func optionalText(field func(*Config) *string) parser {
	return func(c *Config, text string) (string, error) {
		*field(c) = text
		if len(text) > 256 {
			return "", errors.New("is longer than 256 bytes")
		}
		return text, nil
	}
}

var (
	legalTopic  = regexp.MustCompile(`^[\w.-]{1,240}$`)
	wholeNumber = regexp.MustCompile(`^-?\d{1,18}$`)
	plainKey    = regexp.MustCompile(`^[a-z][\w-]*(\.[\w-]+)+$|^[a-z]{1,20}$`)
)

func topicName(c *Config, text string) (string, error) {
	c.Topic = text
	if !legalTopic.MatchString(text) || strings.Trim(text, ".") == "" {
		return "", fmt.Errorf("%q is not a topic name: Kafka allows up to 240 letters, digits, dots, hyphens and underscores", text)
	}
	return text, nil
}

func addresses(c *Config, text string) (canonical string, err error) {
	c.Client.Bootstrap, err = client.ParseAddresses(text)
	return strings.Join(c.Client.Bootstrap, ","), err
}

func include(c *Config, text string) (canonical string, err error) {
	_, err = regexp.Compile(text)
	if err == nil {
		c.Include, err = regexp.Compile("^(?:" + text + ")$")
	}
	return text, err
}

func delimiter(c *Config, text string) (canonical string, err error) {
	c.Payload.Delimiter, err = regexp.Compile(text)
	if err == nil && c.Payload.Delimiter.MatchString("") {
		err = fmt.Errorf("%q matches everywhere; it is a regular expression, so write a bar as \\|", text)
	}
	return text, err
}

func acks(c *Config, text string) (string, error) {
	if text == "-1" {
		text = string(client.AcksAll)
	}
	return choice(func(c *Config) *client.Acks { return &c.Client.Producer.Acks }, client.AcksNone, client.AcksLeader, client.AcksAll)(c,
		text)
}

var assignors = map[string]client.Strategy{
	"RangeAssignor": client.Range, "RoundRobinAssignor": client.RoundRobin, "roundrobin": client.RoundRobin,
	"StickyAssignor": client.Sticky, "CooperativeStickyAssignor": client.CooperativeSticky,
}

// strategy also reads Java's list of classes, of which a group of equal members takes the first.
func strategy(c *Config, text string) (string, error) {
	first, _, _ := strings.Cut(text, ",")
	class := strings.TrimSpace(first[strings.LastIndex(first, ".")+1:])
	return choice(func(c *Config) *client.Strategy { return &c.Client.Consumer.Strategy },
		client.Range, client.RoundRobin, client.Sticky, client.CooperativeSticky)(c, cmp.Or(string(assignors[class]), first))
}

// rate reads one rate, where max and any negative number mean no limit.
func rate(text string) (units.Rate, error) {
	if strings.EqualFold(text, "max") {
		return units.Rate{}, nil
	}
	value, err := units.ParseRate(text)
	switch {
	case err != nil || value.PerSecond < 0:
		return units.Rate{}, err
	case value.PerSecond < 1e-6:
		return units.Rate{}, errors.New("must be above 0; for no limit use max or -1")
	}
	return value, nil
}

func rateText(r units.Rate) string {
	if r.PerSecond == 0 {
		return "max"
	}
	return r.String()
}

func maxThroughput(c *Config, text string) (canonical string, err error) {
	c.MaxThroughput, err = rate(text)
	return rateText(c.MaxThroughput), err
}

func throughput(c *Config, text string) (string, error) {
	first, second, ramp := strings.Cut(text, "..")
	from, err := rate(first)
	c.Throughput, c.RampTo = from, from
	if err != nil || !ramp {
		return rateText(from), err
	}
	c.RampTo, err = rate(second)
	if err == nil && (from.PerSecond == 0 || c.RampTo.PerSecond == 0 || from.InBytes != c.RampTo.InBytes) {
		err = errors.New("a ramp needs two rates of one kind, as in 10k..100k or 1MB/s..50MB/s")
	}
	return rateText(from) + ".." + rateText(c.RampTo), err
}

func recordSize(c *Config, text string) (string, error) {
	first, second, varied := strings.Cut(text, "..")
	low, err := size(func(c *Config) *int { return &c.Payload.MinSize }, 1, maxRecordBytes)(c, first)
	c.Payload.MaxSize = c.Payload.MinSize
	if err != nil || !varied {
		return low, err
	}
	high, err := size(func(c *Config) *int { return &c.Payload.MaxSize }, c.Payload.MinSize, maxRecordBytes)(c, second)
	return low + ".." + high, err
}
