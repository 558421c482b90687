package security

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// secretPiece is the length from which a piece of a secret is hidden. Shorter pieces occur in any text.
	secretPiece = 8
	// keptTokens bounds the memory of a long run, which fetches tokens for as long as it lasts.
	keptTokens = 256
	// longestReason is how many characters of a server's words are shown.
	longestReason = 500
)

// stockReason matches Kafka's own refusals, which quote nothing. To hide a word in one would give away a
// password that holds the word.
var stockReason = regexp.MustCompile(`^Authentication failed(: Invalid username or password|` +
	` during (re-)?authentication due to invalid credentials with SASL mechanism [A-Z0-9-]+)$`)

// secrets remembers what a login sends, so that it can be removed from what a server answers.
type secrets struct {
	mu     sync.Mutex
	given  []string // These come from the properties.
	tokens []string // These were fetched, read or signed later.
}

func (s *secrets) addGiven(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.given = append(s.given, secret)
}

func (s *secrets) addToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if !slices.Contains(s.tokens, token) {
		s.tokens = append(s.tokens, token)
		s.tokens = s.tokens[max(0, len(s.tokens)-keptTokens):]
	}
}

// all returns every secret, both as it is and as a form or an address would hold it.
func (s *secrets) all() (spellings []string) {
	if s == nil {
		return nil
	}

	s.mu.Lock()
	defer s.mu.Unlock()

	for _, secret := range slices.Concat(s.given, s.tokens) {
		if secret != "" {
			spellings = append(spellings, secret, url.QueryEscape(secret))
		}
	}
	return spellings
}

// redact makes a server's words fit to print: one short line, with no secret and no control character.
func (s *secrets) redact(text string) string {
	if stockReason.MatchString(text) {
		return text
	}

	// The rest is never shown, and would only take time to search.
	text = text[:min(len(text), 20*longestReason)]

	covered := make([]bool, len(text))
	for _, secret := range s.all() {
		cover(covered, text, secret)
	}

	var safe strings.Builder
	for i := range len(text) {
		if !covered[i] {
			safe.WriteByte(text[i])
		} else if i == 0 || !covered[i-1] {
			safe.WriteString("[hidden]")
		}
	}

	words := strings.FieldsFunc(safe.String(), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > longestReason {
		return string(line[:longestReason]) + "..."
	}
	return string(line)
}

// cover marks the bytes of text that repeat a secret or a piece of it. A secret that is shorter than a
// piece counts only where it stands alone, so that the user "me" is not found in "mechanism".
func cover(covered []bool, text, secret string) {
	size := min(len(secret), secretPiece)
	pieces := map[string]bool{}
	for start := 0; start+size <= len(secret); start++ {
		pieces[secret[start:start+size]] = true
	}

	isLetter := func(i int) bool { return i >= 0 && i < len(text) && unicode.IsLetter(rune(text[i])) }
	for start := 0; start+size <= len(text); start++ {
		end := start + size
		withinWord := size < secretPiece && (isLetter(start-1) || isLetter(end))
		if pieces[text[start:end]] && !withinWord {
			copy(covered[start:end], slices.Repeat([]bool{true}, size))
		}
	}
}
