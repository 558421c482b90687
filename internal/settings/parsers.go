package settings

import (
	"errors"
	"fmt"
	"math"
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

// ignoredError says why kperf cannot honour a value. It makes a note, not a problem, and quotes nothing.
type ignoredError string

func (e ignoredError) Error() string { return string(e) }

// clampedError holds what a value was moved to, in the range that kperf's client supports. It too makes a note.
type clampedError string

func (e clampedError) Error() string {
	return "is " + string(e) + ", the nearest that kperf's client can do"
}

func isClamped(err error) bool {
	_, clamped := errors.AsType[clampedError](err)
	return clamped
}

// clamped reads any number from least up, as Java does, and moves it to between low and high.
func clamped(read func(string) (int64, error), field func(*Config) *int, least, low, high int) parser {
	return func(c *Config, text string) (string, error) {
		if _, err := whole(read, field, least, math.MaxInt)(c, text); err != nil {
			return "", err
		}

		asked := *field(c)
		*field(c) = max(low, min(asked, high))
		canonical := strconv.Itoa(*field(c))
		if *field(c) != asked {
			return canonical, clampedError(canonical)
		}
		return canonical, nil
	}
}

func clampedCount(field func(*Config) *int, least, low, high int) parser {
	return clamped(units.Count, field, least, low, high)
}

func clampedSize(field func(*Config) *int, least, low, high int) parser {
	return clamped(units.Bytes, field, least, low, high)
}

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
			err = clampedError(canonical)
		}
		return canonical, err
	}
}

// deliveryTimeout takes 0 for no limit, as librdkafka does. Java refuses it.
func deliveryTimeout(c *Config, text string) (string, error) {
	if text == "0" {
		text = forever.String()
	}
	return millis(func(c *Config) *time.Duration { return &c.Client.Producer.DeliveryTimeout }, time.Second, forever)(c, text)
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

// rate reads one rate, where max and -1 mean no limit.
func rate(text string) (units.Rate, error) {
	number, _ := units.Number(text)
	if number == -1 || strings.EqualFold(text, "max") {
		return units.Rate{}, nil
	}

	value, err := units.ParseRate(text)
	switch {
	case err != nil:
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
