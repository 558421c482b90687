package properties

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// declare returns Kafka's three providers under the names f, d and e, and one more of another class.
func declare(settings map[string]string) Providers {
	all := map[string]string{
		"config.providers":                "f,d, e,vault,classless",
		"config.providers.f.class":        fileProvider,
		"config.providers.d.class":        directoryProvider,
		"config.providers.e.class":        environmentProvider + " ",
		"config.providers.vault.class":    "com.example.VaultProvider",
		"config.providers.unlisted.class": environmentProvider,
	}
	for key, value := range settings {
		all["config.providers."+key] = value
	}
	return DeclaredProviders(func(key string) string { return all[key] })
}

func TestExpand(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	t.Setenv("KPERF_WORD", "from-env")
	t.Setenv("KPERF_EMPTY", "")
	for name, text := range map[string]string{
		"in/v": "level=0\nlevel=1\na\\:b=colon\nagain=${e:KPERF_WORD}\n", "in/whole": "line\n", "in/broken": `a=\u12`,
		"inner/v": "level=2",
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("../inner", "in/link"); err != nil {
		t.Skip("this system makes no symbolic links")
	}

	const asWritten = "as written"
	in := filepath.Join(folder, "in")
	fenced := map[string]string{"f.param.allowed.paths": in, "d.param.allowed.paths": in}
	tests := []struct {
		value    string
		settings map[string]string
		want     string
		reason   string
		fatal    bool
	}{
		{value: "a${f:in/v:level}b${e:KPERF_WORD}c", want: "a1bfrom-envc"},
		{value: "${f:in/v:a:b}", want: "colon"},
		{value: "${f:in/v:again}", want: "${e:KPERF_WORD}"},
		{value: "${d:in:whole}", want: "line\n"},
		{value: "${e:KPERF_EMPTY}", want: ""},
		{value: "${HOME} ${other:x} ${e:KPERF_WORD}", want: "${HOME} ${other:x} from-env"},
		{value: "${unlisted:KPERF_WORD} ${classless:KPERF_WORD}", want: asWritten},

		{value: "${f:in/v:none}", want: asWritten, reason: "no such key"},
		{value: "${f:level}", want: asWritten, reason: "needs a path"},
		{value: "${d:gone:whole}", want: asWritten, reason: "no such file"},
		{value: "${d:in:../inner/v}", want: asWritten, reason: "no such file"},
		{value: "${d:.:in}", want: asWritten, reason: "no such file"},
		{value: "${e:KPERF_UNSET}", want: asWritten, reason: "not set"},
		{value: "${f:gone:level}", want: asWritten, reason: "cannot read its file", fatal: true},
		{value: "${f:in/broken:a}", want: asWritten, reason: "line:1", fatal: true},
		{value: "${e:path:KPERF_WORD}", want: asWritten, reason: "takes no path", fatal: true},
		{value: "${vault:path:key}", want: asWritten, reason: "cannot run", fatal: true},

		{value: "${f:in/v:level}${d:in:whole}", settings: fenced, want: "1line\n"},
		{value: "${f:inner/v:level}", settings: fenced, want: asWritten, reason: "allowed.paths"},
		{value: "${f:in/../inner/v:level}", settings: fenced, want: asWritten, reason: "allowed.paths"},
		{value: "${d:in/link:v}", settings: fenced, want: asWritten, reason: "allowed.paths"},
		{value: "${f:in/v:level}", settings: map[string]string{"f.param.allowed.paths": "in"},
			want: asWritten, reason: "absolute", fatal: true},
		{value: "${e:KPERF_WORD}", settings: map[string]string{"e.param.allowlist.pattern": "KPERF_.*"}, want: "from-env"},
		{value: "${e:KPERF_WORD}", settings: map[string]string{"e.param.allowlist.pattern": "KPERF"},
			want: asWritten, reason: "does not match"},
		{value: "${e:KPERF_WORD}", settings: map[string]string{"e.param.allowlist.pattern": "("},
			want: asWritten, reason: "regular expression", fatal: true},
	}

	for _, test := range tests {
		got, unresolved := declare(test.settings).Expand(test.value)
		if want := strings.Replace(test.want, asWritten, test.value, 1); got != want {
			t.Errorf("%s: got %q, want %q", test.value, got, want)
		}

		switch {
		case test.reason == "" && len(unresolved) == 0:
		case test.reason == "" || len(unresolved) != 1 || !strings.Contains(unresolved[0].Reason.Error(), test.reason):
			t.Errorf("%s: got unresolved %v, want the reason %q", test.value, unresolved, test.reason)
		case unresolved[0].Fatal() != test.fatal:
			t.Errorf("%s: got fatal %v, want %v", test.value, unresolved[0].Fatal(), test.fatal)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"", "${e:A}", "${${e:A}}", "${e:a:b:c} ${:} ${", "$${vault::}}"} {
		f.Add(seed)
	}

	// No variable is allowed and no provider reads a file, so nothing may change.
	providers := declare(map[string]string{"f.class": "", "d.class": "", "e.param.allowlist.pattern": "="})
	f.Fuzz(func(t *testing.T, value string) {
		got, unresolved := providers.Expand(value)
		if got != value {
			t.Errorf("got %q, want %q", got, value)
		}
		for _, u := range unresolved {
			if !strings.Contains(value, u.Reference) {
				t.Errorf("got the reference %q, want a part of %q", u.Reference, value)
			}
		}
	})
}
