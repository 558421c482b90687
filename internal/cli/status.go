package cli

import (
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/kperf/kperf/internal/render/document"
)

// status writes to standard error: messages, and on a terminal one line of progress that is rewritten in place.
// Rewriting needs no escape sequence, so it goes on under NO_COLOR.
type status struct {
	out   io.Writer
	live  bool
	paint document.Painter

	mu    sync.Mutex
	shown int // columns of the line of progress
}

func newStatus(out io.Writer) *status {
	return &status{out: out, live: terminalWidth(out) > 0, paint: document.PainterFor(colouredLike(out, out))}
}

// terminalWidth is 0 for anything but a terminal that can rewrite a line.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // What is not a terminal has a width of 0.
	return max(width, 0)
}

func (s *status) say(message string) { s.print(document.Printable(message)) }

// alert says a warning or a failure, in colour where the stream shows it.
func (s *status) alert(colour document.Colour, message string) {
	s.print(s.paint(colour, document.Printable(message)))
}

// print keeps the lock from wiping the line of progress until the line is out, because another goroutine may redraw it.
func (s *status) print(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.redraw("")
	fmt.Fprintln(s.out, line)
}

func (s *status) clear() { s.show("") }

func (s *status) show(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.redraw(line)
}

// redraw needs the lock.
func (s *status) redraw(line string) {
	if !s.live || line == "" && s.shown == 0 {
		return
	}
	line = runewidth.Truncate(document.Printable(line), terminalWidth(s.out)-1, "")
	fmt.Fprintf(s.out, "\r%s\r", runewidth.FillRight(line, s.shown))
	s.shown = runewidth.StringWidth(line)
}
