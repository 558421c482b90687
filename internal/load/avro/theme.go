package avro

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/avro/atype"
)

// theme is what a field's name suggests that it holds.
type theme int

const (
	free theme = iota
	identifier
	moment
	email
	link
	person
	code     // such as a country's or a currency's
	category // one of a few words
	quantity
)

// themes are matched against the last word of a name.
var themes = map[theme]*regexp.Regexp{
	identifier: regexp.MustCompile(`^(ids?|uuid|guid|key|hash|token|sku|ref)$`),
	moment:     regexp.MustCompile(`^(at|ts|time|timestamp|date|created|updated)$`),
	email:      regexp.MustCompile(`^e?mail$`),
	link:       regexp.MustCompile(`^(url|uri|link|referr?er)$`),
	person:     regexp.MustCompile(`^(name|username|city|street|author|title)$`),
	code:       regexp.MustCompile(`^(code|country|currency|language|locale)$`),
	category:   regexp.MustCompile(`^(type|kind|status|state|category|region|source|channel|level|tags?)$`),
	quantity:   regexp.MustCompile(`^(count|quantity|qty|age|version|rank)$`),
}

var lastWord = regexp.MustCompile(`([A-Z]?[a-z]+|[A-Z]+)[\d_]*$`)

func themeOf(field string) theme {
	word := strings.ToLower(strings.TrimRight(lastWord.FindString(field), "0123456789_"))
	for theme, pattern := range themes {
		if pattern.MatchString(word) {
			return theme
		}
	}
	return free
}

// vocabulary makes up words. They are enough for text to compress about as a language's does.
func vocabulary() (words []string) {
	const size = 5000

	syllables := strings.Fields("an be co da el fi go hu in jo ka le mi no or pa qui re so tu ul ve wa ster ing tion ly ment ous ch th")
	for number := range size {
		var word string
		for rest := number + 1; rest > 0; rest = (rest - 1) / len(syllables) {
			word += syllables[(rest-1)%len(syllables)]
		}
		words = append(words, word+string(rune('a'+number*7%26)))
	}
	return words
}

// word draws by Zipf's law.
func (w *writer) word() string {
	return w.words[int(math.Pow(float64(len(w.words)), w.random.Float64()))-1]
}

// integer returns one that is no larger than most. With no theme, each number of digits up to six is as likely.
func (w *writer) integer(theme theme, most int64) int64 {
	switch theme {
	case identifier:
		return 1 + w.random.Int64N(min(most, 1e12))
	case moment:
		if millis := w.instant().UnixMilli(); millis <= most {
			return millis
		}
		return w.instant().Unix()
	case quantity, category, code:
		return 1 + int64(w.skewed(50))
	default:
		return int64(math.Pow(1e6, w.random.Float64())) - 1
	}
}

// fraction returns a number with two decimal places, as prices and readings have.
func (w *writer) fraction() float64 { return float64(w.skewed(100_000)) / 100 }

// content writes a string or bytes without their length.
func (w *writer) content(s *shape, stretch float64) {
	const meanBytes = 24 // of free text, and of bytes

	start := len(w.out)
	length := meanBytes/3 + w.random.IntN(4*meanBytes/3+1)
	if s.kind == atype.String && s.theme != free {
		w.themed(s.theme)
		length = len(w.out) - start
		if !w.stretchesAll {
			stretch = min(stretch, 1)
		}
	}

	if w.cost() > w.budget {
		stretch = min(stretch, 1)
	}
	end := start + w.stretched(length, meanBytes, stretch)

	if s.kind == atype.Bytes {
		w.noise(end - start)
	}
	for len(w.out) < end {
		w.out = append(w.out, w.word()...)
		w.out = append(w.out, ' ')
	}
	w.out = w.out[:end]
}

// themed writes only ASCII, so that its text can be cut anywhere.
func (w *writer) themed(theme theme) {
	switch theme {
	case identifier:
		w.out = fmt.Appendf(w.out, "%016x", w.random.Uint64())
	case moment:
		w.out = w.instant().AppendFormat(w.out, time.RFC3339)
	case email:
		w.out = fmt.Appendf(w.out, "%s.%s@%s.example", w.word(), w.word(), w.words[w.skewed(20)])
	case link:
		w.out = fmt.Appendf(w.out, "https://%s.example/%s/%d", w.words[w.skewed(20)], w.word(), w.random.IntN(1e6))
	case person:
		w.out = fmt.Appendf(w.out, "%s %s", w.word(), w.word())
	case code:
		w.out = append(w.out, strings.ToUpper(w.words[w.skewed(20)])...)
	default:
		w.out = append(w.out, w.words[100+w.skewed(8)]...)
	}
}
