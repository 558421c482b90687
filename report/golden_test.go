package report_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/report"
)

var update = flag.Bool("update", false, "rewrite the files in testdata/golden")

var (
	picture = regexp.MustCompile(`(?s)<svg.*?</svg>`)
	label   = regexp.MustCompile(`(?s)<text[^>]*>(.*?)</text>`)
	asset   = regexp.MustCompile(`(?s)<(style|script)>.*?</(style|script)>`)
)

// wordsOnly replaces each chart with its labels, because the last digits of coordinates differ between processors.
// It also drops the style sheet and the script, which are the same in every page.
func wordsOnly(rendered string) string {
	rendered = asset.ReplaceAllString(rendered, "<$1/>")

	return picture.ReplaceAllStringFunc(rendered, func(svg string) string {
		var labels []string
		for _, match := range label.FindAllStringSubmatch(svg, -1) {
			labels = append(labels, match[1])
		}
		return "<svg>" + strings.Join(labels, " | ") + "</svg>"
	})
}

// TestReportsMatchTheirGoldenFiles pins every text format of every saved result. After a change that is meant,
// run `go test ./report -update` and read the difference.
func TestReportsMatchTheirGoldenFiles(t *testing.T) {
	for name := range fixtures(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, result := fixture(t, name)
			compareWithGoldenFiles(t, filepath.Join("testdata", "golden", strings.TrimSuffix(name, ".json")), result)
		})
	}
}

func compareWithGoldenFiles(t *testing.T, stem string, result report.Result) {
	t.Helper()
	endings := map[report.Format]string{
		report.Text: ".txt", report.Markdown: ".md", report.CSV: ".csv", report.HTML: ".html", report.SVG: ".svg.txt",
	}

	for format, ending := range endings {
		compareWithGolden(t, stem+ending, wordsOnly(render(t, format, result)))
	}
}

func compareWithGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		kafkatest.Must(t, os.WriteFile(path, []byte(got), 0o644))
	}

	golden, err := os.ReadFile(path)
	kafkatest.Must(t, err)

	const end = "(the end)"
	gotLines := append(strings.Split(got, "\n"), end)
	wantLines := append(strings.Split(strings.ReplaceAll(string(golden), "\r", ""), "\n"), end)
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Errorf("%s:%d:\n got %s\nwant %s", path, i+1, gotLines[i], wantLines[i])
			return
		}
	}
}
