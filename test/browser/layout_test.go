//go:build browser

package browser

import (
	"encoding/base64"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/report"
)

// everyKind returns the saved results, and a drill that failed with long names, many goals and the widest table.
func everyKind(t *testing.T) map[string]report.Result {
	paths, err := filepath.Glob(testdata + "*/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("got no saved results (%v), want those in %s", err, testdata)
	}

	results := map[string]report.Result{"a failed drill": failedDrill(t)}
	for _, path := range paths {
		results[filepath.Base(path)], err = report.Read(saved(t, path))
		kafkatest.Must(t, err)
	}
	return results
}

func failedDrill(t *testing.T) *perf.MixResult {
	mix := kafkatest.Decode[perf.MixResult](t, string(saved(t, testdata+"v1-mixes/mix.json")))
	phase := perf.Phase{Seconds: 1, RecordsPerSec: 1_234_567, P99: 12_345, EndToEndP99: 23_456, MaxLag: 12_345_678, Errors: 123_456}

	for i := range mix.Workloads {
		w := &mix.Workloads[i]
		w.Name += strings.Repeat("_with_a_long_name", 3)

		for second := range 5 {
			w.Run.Expectations = append(w.Run.Expectations, perf.Expectation{Expression: fmt.Sprintf("p99<%dms", second+1), Observed: "20 ms"})
			w.Run.Disruptions = append(w.Run.Disruptions, perf.Disruption{
				At: float64(2 * second), Cause: "run kubectl delete pod kafka-1", Planned: true, Before: phase, During: phase, After: phase,
			})
		}
	}
	return mix
}

func (p *page) resize(width, height int) {
	p.call("Emulation.setDeviceMetricsOverride",
		fmt.Sprintf(`{"width": %d, "height": %d, "deviceScaleFactor": 1, "mobile": false}`, width, height))
}

// wantNone fails with the start of each element that a selector matches and of which a condition on e and its box holds.
func (p *page) wantNone(t *testing.T, what, selector, condition string) {
	t.Helper()
	const script = `[...document.querySelectorAll(%q)].filter(e => { const box = e.getBoundingClientRect(); return %s })
		.map(e => e.textContent.trim().slice(0, 40) || e.tagName).join(" | ")`

	if got := p.evaluate(fmt.Sprintf(script, selector, condition)); got != "" {
		t.Errorf("got %s: %s; want none", what, got)
	}
}

// TestEveryKindOfPage loads each page once, which also checks that it asks for nothing from the network.
func TestEveryKindOfPage(t *testing.T) {
	p := open(t)
	results := everyKind(t)

	for _, name := range slices.Sorted(maps.Keys(results)) {
		p.showResult(results[name])
		t.Run(name+"/first screen", p.answersOnTheFirstScreen)
		t.Run(name+"/print", p.printsWhole)
		t.Run(name+"/phone", p.fitsAPhone)
	}
}

func (p *page) answersOnTheFirstScreen(t *testing.T) {
	const lead = ".answer, .goals, .figures, .why section, #warnings"
	if got := p.evaluate(`document.querySelectorAll(".answer, .figures").length > 0`); got != "true" {
		t.Error("got a page with no answer, want one")
	}

	p.resize(1280, 900)
	p.wantNone(t, "parts of the answer that end below a laptop's screen", ".answer, .goals, .figures", "box.bottom > innerHeight")
	p.wantNone(t, "parts of the answer that are hidden", lead, "!e.checkVisibility()")
	p.wantNone(t, "parts of the answer that follow a chart or a fold", lead,
		`box.top > document.querySelector("figure, details").getBoundingClientRect().top`)
	p.wantNone(t, "detail that is not folded", "details > :not(summary)", "e.checkVisibility()")

	p.resize(360, 640)
	p.wantNone(t, "an answer that starts below a phone's screen", ".answer p:first-child", "box.top > innerHeight")
	p.wantNone(t, "an outcome or figures that open the page and end below a phone's screen",
		".outcome, h1 + .context + .figures", "box.bottom > innerHeight")
}

func (p *page) fitsAPhone(t *testing.T) {
	p.resize(360, 640)
	p.evaluate(`document.querySelectorAll("details").forEach(fold => fold.open = true)`)
	p.wantNone(t, "a page that scrolls sideways", "html", "e.scrollWidth > e.clientWidth")
}

// printsWhole needs the folds to be closed.
func (p *page) printsWhole(t *testing.T) {
	const a4WithinMargins = 703

	p.resize(a4WithinMargins, 1000)
	p.call("Emulation.setEmulatedMedia", `{"media": "print"}`)
	defer p.call("Emulation.setEmulatedMedia", `{"media": ""}`)

	p.wantNone(t, "detail that does not print", "details > *", "!e.checkVisibility()")
	p.wantNone(t, "things that are wider than the paper", "table, svg, pre, dl", "box.right > innerWidth + 1")
}

func TestPrintingOpensTheFoldsAndClosesThemAgain(t *testing.T) {
	p := open(t)
	p.show(saved(t, testdata+"v1/e2e.json"))

	const closedFolds = `document.querySelectorAll("details:not([open])").length`
	before := p.evaluate(closedFolds)
	p.evaluate(`addEventListener("beforeprint", () => window.closedOnPaper = ` + closedFolds + `)`)

	printed := kafkatest.Decode[struct{ Data string }](t, p.call("Page.printToPDF", "{}"))
	pdf, err := base64.StdEncoding.DecodeString(printed.Data)
	if err != nil || !strings.HasPrefix(string(pdf), "%PDF") {
		t.Fatalf("got %.20q (%v), want a PDF", pdf, err)
	}

	if got, want := p.evaluate("[closedOnPaper, "+closedFolds+"]"), "0,"+before; got != want || before == "0" {
		t.Errorf("got %s closed folds on paper and afterwards, want %s, and some to begin with", got, want)
	}
}
