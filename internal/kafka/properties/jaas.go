package properties

import (
	"errors"
	"regexp"
	"strings"
)

// Login is one JAAS login module with its options.
type Login struct {
	Module  string
	Options map[string]string
	// Unshowable names the options that follow a secret with no quotes. If that has a space, they are the rest of it.
	Unshowable []string
}

// token is a word, a quoted text or a symbol.
type token struct {
	text   string
	symbol bool // A symbol is one of = ; { } outside quotes.
	quoted bool
}

func (t token) is(symbol string) bool { return t.symbol && t.text == symbol }

// ParseLogin reads the value of sasl.jaas.config: `module required name="value" ...;`.
func ParseLogin(text string) (Login, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return Login{}, err
	}

	login, rest, err := parseModule(tokens)
	if err == nil && len(rest) > 0 {
		err = errors.New("text follows the login module's closing semicolon; quote values that hold one")
	}
	return login, err
}

// ParseLoginFile reads the first login module in the KafkaClient section of a JAAS file.
func ParseLoginFile(text string) (Login, error) {
	tokens, err := tokenize(text)
	if err != nil {
		return Login{}, err
	}

	for i := 0; i+1 < len(tokens); i++ {
		if tokens[i].text == "KafkaClient" && tokens[i+1].is("{") {
			login, _, err := parseModule(tokens[i+2:])
			return login, err
		}
	}
	return Login{}, errors.New("there is no KafkaClient { ... } section")
}

var secretOption = regexp.MustCompile(`(?i)password|secret|token$`)

// parseModule reads one login module, and returns the tokens after its semicolon.
// The semicolon may be missing if the tokens end there.
func parseModule(tokens []token) (login Login, rest []token, err error) {
	if len(tokens) < 2 || tokens[0].symbol {
		return Login{}, nil, errors.New(`expected a login module, "required" and its options`)
	}

	switch strings.ToLower(tokens[1].text) {
	case "required", "requisite", "sufficient", "optional":
	default:
		return Login{}, nil, errors.New(`expected "required" after the login module's name`)
	}

	login = Login{Module: tokens[0].text, Options: map[string]string{}}
	rest = tokens[2:]
	inSecret := false
	for len(rest) > 0 {
		if rest[0].is(";") {
			return login, rest[1:], nil
		}
		if !startsWithOption(rest) {
			return Login{}, nil, errors.New(`expected options of the form name="value", then a semicolon`)
		}

		name, value := rest[0].text, rest[2].text
		login.Options[name] = value

		if inSecret {
			login.Unshowable = append(login.Unshowable, name)
		}
		inSecret = !rest[2].quoted && (inSecret || secretOption.MatchString(name))
		rest = rest[3:]
	}
	return login, nil, nil
}

// startsWithOption reports whether the first three tokens are a name, an equals sign and a value.
func startsWithOption(tokens []token) bool {
	if len(tokens) < 3 {
		return false
	}
	return !tokens[0].symbol && tokens[1].is("=") && !tokens[2].symbol
}

const (
	jaasSpaces  = " \t\r\n\f"
	jaasSymbols = "=;{}"
)

// tokenize splits JAAS text into tokens, and drops its spaces and comments.
func tokenize(text string) ([]token, error) {
	var tokens []token
	for {
		text = strings.TrimLeft(text, jaasSpaces)

		switch {
		case text == "":
			return tokens, nil

		case strings.HasPrefix(text, "//"):
			_, text, _ = strings.Cut(text, "\n")

		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text[2:], "*/")

		case strings.IndexByte(jaasSymbols, text[0]) >= 0:
			tokens = append(tokens, token{text: text[:1], symbol: true})
			text = text[1:]

		case text[0] == '"' || text[0] == '\'':
			value, rest, closed := quoted(text)
			if !closed {
				return nil, errors.New("a quote is never closed")
			}
			tokens = append(tokens, token{text: value, quoted: true})
			text = rest

		default:
			end := strings.IndexAny(text, jaasSpaces+jaasSymbols+`"'`)
			if end < 0 {
				end = len(text)
			}
			tokens = append(tokens, token{text: text[:end]})
			text = text[end:]
		}
	}
}

// quoted reads from the quote that text starts with to the one that closes it.
// It undoes the escapes of Java's StreamTokenizer.
func quoted(text string) (value, rest string, closed bool) {
	const (
		letters  = "abfnrtv"
		controls = "\a\b\f\n\r\t\v"
	)
	quote := text[0]

	var out strings.Builder
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == quote {
			return out.String(), text[i+1:], true
		}

		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			if k := strings.IndexByte(letters, c); k >= 0 {
				c = controls[k]
			}
		}
		out.WriteByte(c)
	}
	return "", "", false
}
