package cli

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/kperf/kperf/internal/render/document"
)

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// colouredLike marks w for colour if the stream that it leads to is a terminal that wants it. As no-color.org has it,
// NO_COLOR counts when it is not empty.
func colouredLike(w, stream io.Writer) io.Writer {
	file, _ := stream.(*os.File)
	if !isTerminal(stream) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" || !enableEscapes(file) {
		return w
	}
	return document.ColourTerminal{Writer: w}
}
