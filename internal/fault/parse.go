package fault

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/units"
)

const (
	standingWord  = "before"
	optionalWords = "if possible"

	example = "as in '30s kill broker 2 for 10s'"
	targets = "broker N, zone N or each broker"
)

var actions = []string{string(Stop), string(Kill), string(Restart), string(Pause), string(Slow), string(Run)}

// Parse reads one fault. The text may hold a command, so an error repeats at most one plain word or quantity of it.
func Parse(text string) (Fault, error) {
	if strings.ContainsAny(strings.TrimSpace(text), "\n\r\x00") {
		return Fault{}, errors.New("a fault takes one line; put a longer command in a script")
	}

	p := parser{rest: text}
	for _, step := range []func() error{p.time, p.action, p.object, p.check} {
		if err := step(); err != nil {
			return Fault{}, err
		}
	}
	return p.Fault, nil
}

// parser fills in a fault from left to right.
type parser struct {
	Fault
	rest string
}

// next takes a word, or returns "" at the end.
func (p *parser) next() string {
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	end := strings.IndexFunc(p.rest, unicode.IsSpace)
	if end < 0 {
		end = len(p.rest)
	}

	word := p.rest[:end]
	p.rest = p.rest[end:]
	return word
}

// peek returns the next word in lower case, and leaves it.
func (p *parser) peek() string {
	ahead := *p
	return strings.ToLower(ahead.next())
}

// quantity takes a number and its unit, which a space may separate.
func (p *parser) quantity(valid func(text string) bool) string {
	text := p.next()
	if unit := p.peek(); unit != "" && valid(text+" "+unit) {
		text += " " + p.next()
	}
	return text
}

func isTime(text string) bool {
	_, err := units.Duration(text, 0)
	return err == nil
}

func isRate(text string) bool {
	_, err := units.ParseRate(text)
	return err == nil
}

var (
	plainWord = regexp.MustCompile(`^[\pL\d.,+/ -]{1,24}$`)
	numeric   = regexp.MustCompile(`^[+-]?\.?\d`)
)

// quote returns a word for a message, unless it looks like a part of a command.
func quote(word string) string {
	if !plainWord.MatchString(word) {
		return "what stands there"
	}
	return strconv.Quote(word)
}

func (p *parser) time() error {
	switch word := p.peek(); {
	case word == "":
		return errors.New("a fault is AT ACTION TARGET, " + example)
	case word == standingWord:
		p.next()
		p.Standing = true
		return nil
	case slices.Contains(actions, word):
		return fmt.Errorf("a time is missing in front of %s, %s", word, example)
	case !numeric.MatchString(word):
		return fmt.Errorf("a fault starts with a time or the word before, %s, not with %s%s", example, quote(word),
			problem.Suggest(word, []string{standingWord}))
	}

	var err error
	p.At, err = p.duration()
	if err == nil && p.At < 0 {
		return errors.New("a fault's time counts from the end of the warm-up and cannot be negative; for an earlier one, write before")
	}
	return err
}

func (p *parser) duration() (time.Duration, error) {
	text := p.quantity(isTime)
	d, err := units.Duration(text, 0)
	if err != nil && !plainWord.MatchString(text) {
		return 0, errors.New("a time is a number and its unit, such as 30s or 1m30s")
	}
	return d, err
}

func (p *parser) action() error {
	word := strings.ToLower(p.next())
	known := strings.Join(actions, ", ")

	switch {
	case word == "":
		return fmt.Errorf("an action is missing after the time: one of %s; quote the whole fault, %s", known, example)
	case !slices.Contains(actions, word):
		return fmt.Errorf("%s is not an action: one of %s%s", quote(word), known, problem.Suggest(word, actions))
	}

	p.Action = Action(word)
	return nil
}

// object reads all that follows the action.
func (p *parser) object() error {
	if p.Action == Run {
		return p.command()
	}

	err := p.target()
	for err == nil && p.peek() != "" {
		err = p.clause()
	}
	return err
}

func (p *parser) command() error {
	p.Command = strings.TrimSpace(p.rest)
	words := strings.Fields(strings.ToLower(p.Command))
	ending := words[max(0, len(words)-2):]

	switch {
	case len(words) == 0:
		return errors.New("run needs a command, as in '30s run ./restart-broker.sh'")
	case strings.Join(ending, " ") == optionalWords:
		return errors.New("run takes no 'if possible', because a command can run beside any cluster")
	case len(ending) == 2 && ending[0] == "for" && isTime(ending[1]):
		return errors.New("run takes no 'for', because kperf cannot undo a command; undo it with a second one, " +
			"or quote these words if they are the command's")
	}
	return nil
}

func (p *parser) target() error {
	switch word := strings.ToLower(p.next()); word {
	case "":
		return fmt.Errorf("%s needs a target: %s", p.Action, targets)
	case string(Broker), string(Zone):
		p.Target.Kind = TargetKind(word)
		return p.number()
	case "each":
		p.Target.Kind = EachBroker
		if !strings.EqualFold(p.next(), string(Broker)) {
			return errors.New("only brokers can be taken in turn; write 'each broker'")
		}
		return nil
	default:
		return fmt.Errorf("%s is not a target: %s%s", quote(word), targets, problem.Suggest(word, []string{"broker", "zone", "each"}))
	}
}

func (p *parser) number() error {
	word := p.next()
	number, err := strconv.ParseUint(word, 10, 31)

	switch kind := p.Target.Kind; {
	case word == "":
		return fmt.Errorf("%s needs its number, as in '%s 2'", kind, kind)
	case err != nil:
		return fmt.Errorf("%s needs one number, as in '%s 2', not %s", kind, kind, quote(word))
	case kind == Zone && number == 0:
		return errors.New("zones count from 1")
	}

	p.Target.Number = int(number)
	return nil
}

func (p *parser) clause() error {
	switch word := strings.ToLower(p.next()); {
	case word == "for" && p.For > 0, word == "to" && p.BytesPerSec > 0, word == "if" && p.Optional:
		return fmt.Errorf("%q is given twice", word)
	case word == "for":
		return p.length()
	case word == "to":
		return p.rate()
	case word == "if":
		p.Optional = true
		if !strings.EqualFold(p.next(), "possible") {
			return errors.New("the only condition is 'if possible'")
		}
		return nil
	case isTime(word):
		return fmt.Errorf("a word is missing in front of %s; write 'for' and the time", quote(word))
	default:
		return fmt.Errorf("only 'to RATE', 'for TIME' and 'if possible' may follow the target, not %s%s", quote(word),
			problem.Suggest(word, []string{"for", "to", "if"}))
	}
}

func (p *parser) length() (err error) {
	if p.peek() == "" {
		return errors.New("'for' needs a time, such as 10s")
	}

	p.For, err = p.duration()
	if err == nil && p.For <= 0 {
		return errors.New("'for' needs a time above 0; without it, a fault lasts until the run ends")
	}
	return err
}

func (p *parser) rate() error {
	const fastest = 1e6 * units.MB

	if p.Action != Slow {
		return fmt.Errorf("'to RATE' is for slow, not for %s", p.Action)
	}

	rate, err := units.ParseRate(p.quantity(isRate))
	switch {
	case errors.Is(err, units.ErrBitsOrBytes):
		return err
	case err != nil || !rate.InBytes:
		return errors.New("'to' needs a rate with its unit, such as 1MB/s or 10Mbit/s")
	case rate.PerSecond < 1 || rate.PerSecond > fastest:
		return errors.New("'to' needs a rate from 1B/s to 1TB/s; to let nothing through, use pause")
	}

	p.BytesPerSec = math.Round(rate.PerSecond)
	return nil
}

// check refuses a standing fault that would not hold for the whole run.
func (p *parser) check() error {
	if !p.Standing || p.Lasting() {
		return nil
	}

	passing := string(p.Action)
	if p.For > 0 {
		passing = "'for'"
	} else if p.Target.Kind == EachBroker {
		passing = "'each broker'"
	}
	return fmt.Errorf("'before' is for a fault that lasts the whole run, so it cannot go with %s; give a time, such as 10s", passing)
}
