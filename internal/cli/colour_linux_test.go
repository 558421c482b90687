package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/render/document"
)

const escape = "\x1b"

// stream returns a pipe or a new pseudo-terminal, and a function that closes it and returns what was written to it.
func stream(t *testing.T, terminal bool) (to *os.File, written func() string) {
	t.Helper()
	from, to := openStream(t, terminal)

	done := make(chan []byte)
	go func() {
		data, _ := io.ReadAll(from) // A terminal ends with an error.
		from.Close()
		done <- data
	}()

	return to, func() string {
		to.Close()
		return string(<-done)
	}
}

func openStream(t *testing.T, terminal bool) (from, to *os.File) {
	if !terminal {
		from, to, err := os.Pipe()
		kafkatest.Must(t, err)
		return from, to
	}

	from, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	kafkatest.Must(t, err)
	kafkatest.Must(t, unix.IoctlSetPointerInt(int(from.Fd()), unix.TIOCSPTLCK, 0))

	number, err := unix.IoctlGetUint32(int(from.Fd()), unix.TIOCGPTN)
	kafkatest.Must(t, err)
	to, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	kafkatest.Must(t, err)
	return from, to
}

// screen says which of a command's streams are terminals, and what its environment asks of them.
type screen struct {
	out, err      bool
	term, noColor string
}

func (s screen) run(t *testing.T, arguments ...string) (out, errors string, code int) {
	t.Setenv("TERM", s.term)
	t.Setenv("NO_COLOR", s.noColor)

	stdout, readOut := stream(t, s.out)
	stderr, readErr := stream(t, s.err)
	code = Main(t.Context(), Process{Arguments: append([]string{"kperf"}, arguments...), Out: stdout, Err: stderr})
	return readOut(), readErr(), code
}

func TestOnlyATerminalThatWantsColourGetsIt(t *testing.T) {
	for _, c := range []struct {
		name             string
		screen           screen
		wantOut, wantErr bool
	}{
		{"a terminal", screen{out: true, err: true, term: "xterm"}, true, true},
		{"output to a pipe", screen{err: true, term: "xterm"}, false, true},
		{"errors to a pipe", screen{out: true, term: "xterm"}, true, false},
		{"NO_COLOR", screen{out: true, err: true, term: "xterm", noColor: "0"}, false, false},
		{"a dumb terminal", screen{out: true, err: true, term: "dumb"}, false, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "plan.txt")
			out, _, code := c.screen.run(t, "plan", "--brokers", "6", "--target-mbps", "100", "-o", path)
			if code != ExitMissed || !strings.Contains(out, "FAIL") {
				t.Fatalf("got exit code %d after %q, want %d after FAIL", code, out, ExitMissed)
			}
			wantColour(t, out, document.Red, "FAIL", c.wantOut)
			wantColour(t, out, document.Yellow, "! ", c.wantOut)

			saved, err := os.ReadFile(path)
			kafkatest.Must(t, err)
			wantColour(t, string(saved), document.Red, "FAIL", false)

			_, errors, _ := c.screen.run(t, "no-such-command")
			wantColour(t, errors, document.Red, "kperf: unknown command", c.wantErr)
		})
	}
}

func wantColour(t *testing.T, got string, colour document.Colour, text string, wanted bool) {
	t.Helper()
	if wanted && !strings.Contains(got, string(colour)+text) {
		t.Errorf("got %q, want %q in colour", got, text)
	}
	if !wanted && (strings.Contains(got, escape) || !strings.Contains(got, text)) {
		t.Errorf("got %q, want %q and no escape sequence", got, text)
	}
}

func TestAUsersTextSendsATerminalNoEscapeSequence(t *testing.T) {
	saved, err := os.ReadFile("../../report/testdata/v1-mixes/mix.json")
	kafkatest.Must(t, err)
	path := kafkatest.WriteFile(t, "mix.json", strings.ReplaceAll(string(saved), "orders", `a\u001b[2J\u009b2Jz`))

	for _, format := range []string{"text", "markdown", "csv", "json"} {
		out, _, _ := screen{out: true, term: "xterm"}.run(t, "report", path, "--format", format)
		if !strings.Contains(out, "2Jz") || strings.Contains(out, escape+"[2J") || strings.Contains(out, "\u009b") {
			t.Errorf("got %s as %.500q, want the name without its control characters", format, out)
		}
	}
}
