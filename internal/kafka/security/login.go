package security

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/kafka/properties"
)

const jaasProperty = "sasl.jaas.config"

// login is all that the user said about logging in: the properties, and the JAAS login module.
type login struct {
	properties Properties
	module     string
	// Reading an option removes it, so that the rest can be reported. Each kind of login therefore reads all
	// of its options before it checks any.
	options    map[string]string
	unshowable []string        // options whose names may be a piece of a secret
	read       map[string]bool // These are the names that were asked for.
	secrets    *secrets
}

// loadLogin reads sasl.jaas.config, or else the JAAS file that Apache's scripts would have used.
func loadLogin(p Properties) (*login, error) {
	module, err := loadModule(p)
	if err != nil {
		return nil, err
	}

	return &login{
		properties: p,
		module:     module.Module,
		options:    module.Options,
		unshowable: module.Unshowable,
		read:       map[string]bool{},
		secrets:    &secrets{},
	}, nil
}

func loadModule(p Properties) (properties.Login, error) {
	if text := p[jaasProperty]; text != "" {
		module, err := properties.ParseLogin(text)
		if err != nil {
			return module, &Error{jaasProperty, err}
		}
		return module, nil
	}

	path := javaPath("java.security.auth.login.config")
	if path == "" {
		return properties.Login{}, nil
	}

	text, err := files.ReadText(path)
	if err != nil {
		return properties.Login{}, &Error{"KAFKA_OPTS", err}
	}
	module, err := properties.ParseLoginFile(text)
	if err != nil {
		return module, &Error{"KAFKA_OPTS", fmt.Errorf("%s: %w", path, err)}
	}
	return module, nil
}

// javaPath returns the path that -Dname=path gives in KAFKA_OPTS.
func javaPath(name string) string {
	option := regexp.MustCompile(`-D` + regexp.QuoteMeta(name) + `==?(?:"([^"]*)"|'([^']*)'|([^\s"']+))`)
	if found := option.FindStringSubmatch(os.Getenv("KAFKA_OPTS")); found != nil {
		return strings.TrimPrefix(cmp.Or(found[1:]...), "file:")
	}
	return ""
}

// take returns the first of several names for one thing that has a value.
func (l *login) take(names ...string) setting {
	found := setting{name: names[0]}
	for _, name := range names {
		l.read[name] = true

		text := l.properties[name]
		if !isProperty(name) {
			text = cmp.Or(l.strimziVariable(name), l.options[name])
			delete(l.options, name)
		}

		if !found.given() && text != "" {
			found = setting{name: name, text: text}
		}
	}
	return found
}

// takeSecret is take for a value that must never be shown.
func (l *login) takeSecret(names ...string) setting {
	found := l.take(names...)
	l.secrets.addGiven(found.text)
	return found
}

// takeAll returns the JAAS options that start with a prefix, by the rest of their names.
func (l *login) takeAll(prefix string) map[string]string {
	found := map[string]string{}
	for name, text := range l.options {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			found[rest] = text
			delete(l.options, name)
		}
	}
	return found
}

// idleProperties returns the properties of OAUTHBEARER that the chosen login never asked for.
func (l *login) idleProperties() (idle []string) {
	for name, text := range l.properties {
		forTokens := strings.Contains(name, ".oauthbearer.") || strings.HasPrefix(name, "https.")
		if forTokens && text != "" && !l.read[name] && !slices.Contains(classProperties, name) {
			idle = append(idle, name)
		}
	}

	slices.Sort(idle)
	return idle
}

// strimziVariable returns the value that Strimzi's handler would find for an option in the environment.
func (l *login) strimziVariable(option string) string {
	if !strings.HasPrefix(option, "oauth.") || !l.names("JaasClientOauthLoginCallbackHandler") {
		return ""
	}
	return os.Getenv(strings.ToUpper(strings.ReplaceAll(option, ".", "_")))
}
