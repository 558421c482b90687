package security

import (
	"strings"
	"testing"
	"unicode"
)

func TestRedact(t *testing.T) {
	t.Parallel()
	const stock = "Authentication failed: Invalid username or password"

	for _, c := range []struct{ secret, text, want string }{
		{secret, "Access denied", "Access denied"},
		{secret, "bad password " + secret + "!", "bad password [hidden]!"},
		{secret, "it starts with hunter2-s3...", "it starts with [hidden]..."},
		{"a/b+c=d&e", "sent a%2Fb%2Bc%3Dd%26e", "sent [hidden]"},
		{"me", "no mechanism for me, or 'me'", "no mechanism for [hidden], or '[hidden]'"},
		{"password", stock, stock},
		{"", "one\r\n\x1b[2Jtwo", "one [2Jtwo"},
		{"", strings.Repeat("é", 600), strings.Repeat("é", longestReason) + "..."},
	} {
		known := &secrets{given: []string{c.secret}}
		wantText(t, "with the secret "+c.secret, known.redact(c.text), c.want)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("bad password ", "\x1b\xff")
	f.Fuzz(func(t *testing.T, before, after string) {
		known := &secrets{given: []string{secret}}
		got := known.redact(before + secret + after)

		if strings.Contains(got, secret[:secretPiece]) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Errorf("got %q, want no piece of the secret and no control character", got)
		}
	})
}
