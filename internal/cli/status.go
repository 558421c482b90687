package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/kperf/kperf/internal/render/document"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// status writes to standard error: messages, and on a terminal one line of progress that is rewritten in place.
// It uses no colour and no escape sequence, so NO_COLOR has nothing to turn off.
type status struct {
	out  io.Writer
	live bool

	mu    sync.Mutex
	shown int // columns of the line of progress
}

func newStatus(out io.Writer) *status { return &status{out: out, live: terminalWidth(out) > 0} }

// terminalWidth is 0 for anything but a terminal that can rewrite a line.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // it fails, with no width, on what is not a terminal
	return max(width, 0)
}

func (s *status) say(message string) {
	s.clear()
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintln(s.out, document.Printable(message))
}

func (s *status) clear() { s.show("") }

func (s *status) show(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.live || line == "" && s.shown == 0 {
		return
	}
	line = runewidth.Truncate(document.Printable(line), terminalWidth(s.out)-1, "")
	fmt.Fprintf(s.out, "\r%s\r", runewidth.FillRight(line, s.shown))
	s.shown = runewidth.StringWidth(line)
}

func progressBar(fraction float64) string {
	const length = 12
	done := int(length * min(1, max(0, fraction)))
	return "[" + strings.Repeat("#", done) + strings.Repeat("-", length-done) + "]"
}

var stageNames = map[perf.Stage]string{perf.StageFill: "filling", perf.StageWarmup: "warming up", perf.StageMeasure: "measuring"}

// watchRun returns a receiver of progress: each second on a terminal, and else a plain line at each interval.
func (s *status) watchRun(interval time.Duration) func(perf.Progress) {
	var last perf.Progress
	if s.live {
		interval = min(interval, time.Second)
	}
	return func(now perf.Progress) {
		if now.Elapsed < last.Elapsed || last.Stage == perf.StageFill && now.Stage != last.Stage { // another run, or the end of filling
			last = perf.Progress{}
		}
		seconds := (now.Elapsed - last.Elapsed).Seconds()
		if seconds < 0.98*interval.Seconds() {
			return
		}
		records, bytes := now.Acknowledged-last.Acknowledged, now.Bytes-last.Bytes
		if now.Acknowledged == 0 {
			records, bytes = now.Consumed-last.Consumed, now.ConsumedBytes-last.ConsumedBytes
		}
		line := fmt.Sprintf("%3.0f s %s: %s records/s, %s MB/s", now.Elapsed.Seconds(), stageNames[now.Stage],
			units.Figure(float64(records)/seconds), units.Figure(float64(bytes)/seconds/units.MB))
		if now.P99 > 0 {
			line += ", p99 " + units.Figure(units.Milliseconds(now.P99)) + " ms"
		}
		if now.Lag > 0 {
			line += ", lag " + units.Whole(now.Lag)
		}
		if now.Failed > 0 {
			line += ", " + units.Whole(now.Failed) + " failed"
		}
		if last = now; s.live {
			s.show(progressBar(now.Fraction) + line)
		} else {
			s.say(line)
		}
	}
}
