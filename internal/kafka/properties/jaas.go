package properties

import (
	"errors"
	"strings"
)

// Login is one JAAS login module with its options.
type Login struct {
	Module  string
	Options map[string]string
}

type token struct {
	text   string
	symbol bool // one of = ; { } outside quotes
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
	for rest = tokens[2:]; len(rest) > 0; rest = rest[3:] {
		if rest[0].is(";") {
			return login, rest[1:], nil
		}
		if len(rest) < 3 || rest[0].symbol || !rest[1].is("=") || rest[2].symbol {
			return Login{}, nil, errors.New(`expected options of the form name="value", then a semicolon`)
		}
		login.Options[rest[0].text] = rest[2].text
	}
	return login, nil, nil
}

const (
	jaasSpaces  = " \t\r\n\f"
	jaasSymbols = "=;{}"
)

func tokenize(text string) ([]token, error) {
	var tokens []token
	for text = strings.TrimLeft(text, jaasSpaces); text != ""; text = strings.TrimLeft(text, jaasSpaces) {
		switch {
		case strings.HasPrefix(text, "//"):
			_, text, _ = strings.Cut(text, "\n")
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text[2:], "*/")
		case strings.IndexByte(jaasSymbols, text[0]) >= 0:
			tokens, text = append(tokens, token{text[:1], true}), text[1:]
		case text[0] == '"' || text[0] == '\'':
			value, rest, closed := quoted(text)
			if !closed {
				return nil, errors.New("a quote is never closed")
			}
			tokens, text = append(tokens, token{text: value}), rest
		default:
			end := strings.IndexAny(text, jaasSpaces+jaasSymbols+`"'`)
			if end < 0 {
				end = len(text)
			}
			tokens, text = append(tokens, token{text: text[:end]}), text[end:]
		}
	}
	return tokens, nil
}

// quoted reads up to the quote that text starts with, with the escapes of Java's StreamTokenizer.
func quoted(text string) (value, rest string, closed bool) {
	var out strings.Builder
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == text[0] {
			return out.String(), text[i+1:], true
		}
		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			if k := strings.IndexByte("abfnrtv", c); k >= 0 {
				c = "\a\b\f\n\r\t\v"[k]
			}
		}
		out.WriteByte(c)
	}
	return "", "", false
}
