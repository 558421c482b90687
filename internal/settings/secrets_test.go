package settings

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
)

// shownOf returns all that a run could print or save of the given settings.
func shownOf(given Given) string {
	shown := fmt.Sprint(Arguments(Redacted(given.Texts())), given.Origins())

	given["num-records"] = Value{Text: "1"}
	c, problems := parse(EndToEnd, given)
	if len(problems) == 0 {
		problems.Merge("", c.loadSecurity())
	}
	return fmt.Sprint(shown, problems, c.Notes, c.Effective)
}

// shownOfWords is shownOf for the words after --command-property, which are also tried as an axis and as a scenario's key.
func shownOfWords(words ...string) (shown string) {
	given := Given{}
	for _, word := range words {
		key, text, isPair := strings.Cut(word, "=")
		if !isPair {
			continue
		}

		err := given.Set(CommandProperty+"."+strings.TrimSpace(key), text, "--command-property "+key)
		name, _ := Canonical(CommandProperty + "." + key)
		tidy, tidyErr := Tidy(name, text)
		if tidyErr != nil {
			tidy = tidyErr.Error()
		}
		shown += fmt.Sprint(err, name, tidy, Flag(CommandProperty+"."+key))
	}

	_, err := FromMap(map[string]string{words[0]: ""})
	if strings.Contains(words[0], "password") {
		shown += fmt.Sprint(err)
	}
	return shown + shownOf(given)
}

// slips makes properties that have lost a separator, a line break or a backslash.
type slips struct{ *rand.Rand }

func (s slips) pick(options ...string) string { return options[s.IntN(len(options))] }

// secret returns a secret in two parts, each of which holds the letters qz.
func (s slips) secret() (head, tail string) {
	head = s.pick("qzunter2", "qzword", "Zm9qzYmFy", "qz.lower", "qz-two", "qz_9", "9qz", "qz/x+y")
	tail = s.pick("qztail", "QqzX==", "qz9.Qy", "qz:7", "!qz", "qz/a+b=", "qz2 qz3")
	return head, tail
}

func (s slips) entry(separators ...string) string {
	head, tail := s.secret()
	key := s.pick("sasl.password", "ssl.key.password", "ssl.truststore.password", "basic.auth.user.info", "ssl.keystore.key",
		"sasl.oauthbearer.client.secret", "my.vault.token", "sasl.username")
	if s.IntN(5) == 0 {
		return "sasl.jaas.config" + s.pick(separators...) + `PlainLoginModule required username="me" password="` + head + `";`
	}
	return key + s.pick(separators...) + head + s.pick("", tail)
}

func (s slips) open() string {
	return s.pick("security.protocol=PLAINTEXT", "security.protocol=SASL_SSL", "acks=1", "linger.ms=5", "client.id=me",
		"bootstrap.servers=h:1", "bootstrap.servers=h", "transactional.id=t", "sasl.mechanism=PLAIN", "client.rack=a",
		"ssl.truststore.location=/no/file", "ssl.truststore.type=JKS", "partitioner.class=a.B", "group.id=g", "lingr.ms=5",
		"partition.assignment.strategy=range", "config.providers=f", "group.remote.assignor=range", "request.required.acks=1")
}

func (s slips) lostSeparator() string {
	return s.entry("", "-", ".", "_", "->", ";", ",", `\=`, "\u00a0", "\uff1d")
}

func (s slips) lostBreak(joints ...string) string {
	return s.open() + s.pick(joints...) + s.entry("=", " = ", ":", ": ", " ")
}

func (s slips) lines() string {
	switch s.IntN(3) {
	case 0:
		return s.lostSeparator()
	case 1:
		return s.lostBreak(" ", "\t", ",", ";", ", ", "\\\n", " \\\n  ", `\n`, " # ")
	}

	head, tail := s.secret()
	return s.pick("sasl.password=", "ssl.keystore.key=-----BEGIN", "my.secret=qz1") + "\n" + head + s.pick("", "\n", " ", "=") + tail
}

func (s slips) words() []string {
	switch s.IntN(3) {
	case 0:
		return []string{s.pick(s.lostSeparator(), s.entry(":", " ")) + s.pick("=", "==", "=qz")}
	case 1:
		return []string{s.lostBreak(" ", ",", ";", "\n")}
	}

	_, tail := s.secret()
	return strings.Fields(s.entry("=") + " " + tail + "=")
}

func TestNoSlipShowsAPieceOfASecret(t *testing.T) {
	t.Parallel()
	s := slips{rand.New(rand.NewPCG(1, 2))}
	file := kafkatest.WriteFile(t, "client.properties", "")
	check := func(input, shown string) {
		t.Helper()
		if shown = strings.ReplaceAll(shown, file, ""); strings.Contains(shown, "qz") {
			t.Fatalf("%q: got %s, want no piece of the secret", input, shown)
		}
	}

	for range 250 {
		text := "bootstrap.servers=h:1\nsecurity.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n" + s.lines() + "\n"
		kafkatest.Must(t, os.WriteFile(file, []byte(text), 0o666))
		check(text, shownOf(Given{"command-config": {Text: file}}))

		words := s.words()
		check(fmt.Sprint(words), shownOfWords(words...))
	}
}

func FuzzASecretAfterItsKeyIsNotShown(f *testing.F) {
	f.Add("acks=1 ", "=", "")
	f.Add("", ":", "==")
	f.Add("", "\n", "")
	f.Add("client.id=a,", " ", "=x")

	f.Fuzz(func(t *testing.T, before, between, after string) {
		const secret = "Xq7zK2"
		// A text that holds the secret by itself, or sets a property between the key and it, is no slip.
		if strings.Contains(before+between+after, secret) || len(between) > 1 || between == "/" {
			t.Skip()
		}

		word := before + "sasl.password" + between + secret + after
		if shown := shownOfWords(word); strings.Contains(shown, secret) {
			t.Errorf("%q: got %s, want it without the secret", word, shown)
		}
	})
}

func TestValuesThatOnlyLookLikeSecretsAreKept(t *testing.T) {
	t.Parallel()
	for key, text := range map[string]string{
		"bootstrap.servers":       "token:9092,kafka.secret:9093,my-password.example.com:9094",
		"client.id":               "token-service,az=eu-1a,host=b.example.com",
		"ssl.truststore.location": "/run/secrets/My Keys/ssl_secret.jks",
		"ssl.key.location":        "/etc/kafka/ssl.key.pem",
		"sasl.oauthbearer.scope":  "openid user.info api://kafka/.default",
	} {
		given, err := FromMap(map[string]string{CommandProperty + "." + key: text})
		kafkatest.Must(t, err)

		c, problems := parse(Produce, given)
		kafkatest.Must(t, problems.Err())
		wantEqual(t, key, c.Effective[byProperty[key].Name], text)
	}
}

func TestAnUnknownKeyIsNamedWhereItCannotBeASecret(t *testing.T) {
	t.Parallel()
	for lines, want := range map[string]string{
		"my.own.setting=1":                       "my.own.setting (",
		"sasl.password=x\nlinger_ms=5":           `did you mean "linger.ms"`,
		"ack=1":                                  `did you mean "acks"`,
		"sasl.password=x\nacks=1\nmy.own=1":      "my.own (",
		"sasl.password=x\nmy.own.setting=1":      "client.properties:3 has a key that is not a client property",
		"queue.buffering.max.mss=1":              `did you mean "queue.buffering.max.ms"`,
		"sasl.password=x\nschema.registry.url=u": "schema.registry.url (",
	} {
		wantNote(t, lines, mustResolveFile(t, Produce, lines, ""), want)
	}
}
