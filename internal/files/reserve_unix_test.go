//go:build unix

package files

import (
	"os"
	"strings"
	"testing"
)

func TestSameSeesThroughEverySpelling(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("deep/deeper", 0o777))
	must(t, os.WriteFile("old", nil, 0o666))
	must(t, os.WriteFile("other", nil, 0o666))
	must(t, os.Link("old", "hard"))
	for link, to := range map[string]string{
		"soft": "old", "deep/dangling": "../new", "folder": "deep/deeper", "loop": "loop",
	} {
		must(t, os.Symlink(to, link))
	}

	for _, test := range []struct {
		a, b string
		want bool
	}{
		{"old", "./deep/../old", true},
		{"old", "hard", true},
		{"old", "soft", true},
		{"old", "other", false},
		{"new", "./new", true},
		{"new", "deep/dangling", true},
		{"new", "deep/new", false},
		{"deep/new", "folder/../new", true},
		{"new", "folder/../new", false},
		{"new", "loop", false},
		{os.DevNull, os.DevNull, false},
	} {
		if got := Same(test.a, test.b); got != test.want {
			t.Errorf("Same(%q, %q): got %v, want %v", test.a, test.b, got, test.want)
		}
	}
}

func TestReadRefusesAReservedFile(t *testing.T) {
	folder := t.TempDir()
	must(t, os.WriteFile(folder+"/input", nil, 0o666))
	must(t, os.Symlink("input", folder+"/output"))

	Reserve(folder + "/output")
	_, err := Read(folder+"/input", 1)

	if err == nil || !strings.Contains(err.Error(), "/output would overwrite it") {
		t.Errorf("got error %v, want one that names the output", err)
	}
}

func TestACopyKeepsItsSourcePrivate(t *testing.T) {
	folder := t.TempDir()
	must(t, os.WriteFile(folder+"/result", []byte("old"), 0o600))

	must(t, Copy(folder+"/result", folder+"/copy"))

	got, err := os.ReadFile(folder + "/copy")
	must(t, err)
	if mode := modeOf(t, folder+"/copy"); string(got) != "old" || mode != 0o600 {
		t.Errorf("got %q with mode %v, want \"old\" with mode 0600", got, mode)
	}
}
