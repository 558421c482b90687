package document

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/warning"
)

// failed has every part of a report, each of which ends with the given text.
func failed(text string) *Document {
	return &Document{
		Title:   "the title" + text,
		Outcome: Fail,
		Answer:  []string{"the answer" + text},
		Goals: []Goal{
			{Subject: "kept" + text, Wanted: "lost==0", Observed: "0" + text, Met: true},
			{Subject: "broken" + text, Wanted: "p99<5ms" + text, Observed: "9 ms"},
		},
		Figures:  []Figure{{"the figure" + text, "1" + text, text}},
		Limiter:  "the limiter" + text,
		Next:     []string{"the next step" + text},
		Hints:    []string{"the hint `" + text + "`"},
		Warnings: []warning.Warning{{Code: warning.Code("code" + text), Message: "the doubt" + text}},
		Sections: []Section{{Heading: "the section" + text, Lines: []string{"the detail" + text}}},
		Settings: []Fact{{"owner" + text + ": linger", "the setting" + text}},
	}
}

func asText(t *testing.T, d *Document, coloured bool) string {
	t.Helper()
	var text strings.Builder
	var out io.Writer = &text
	if coloured {
		out = ColourTerminal{out}
	}

	if err := d.WriteText(out); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func asPages(t *testing.T, d *Document) (html, markdown string) {
	t.Helper()
	var page, plain strings.Builder
	if err := d.WriteHTML(&page, nil); err != nil {
		t.Fatal(err)
	}
	if err := d.WriteMarkdown(&plain); err != nil {
		t.Fatal(err)
	}

	_, html, _ = strings.Cut(page.String(), "<main>")
	return html, plain.String()
}

func wantInOrder(t *testing.T, got string, phrases ...string) {
	t.Helper()
	rest := got
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("got %s\nwant %q there, in the order %q", got, phrase, phrases)
		}
	}
}

func TestAPageStartsWithItsOutcomeAndATerminalEndsWithIt(t *testing.T) {
	d := failed("")
	html, markdown := asPages(t, d)

	for _, page := range []string{html, markdown} {
		wantInOrder(t, page, "the title", "FAIL", "1 of 2 goals was missed.", "the answer", "broken", "9 ms", "kept", "the figure",
			"the limiter", "the next step", "the hint", "the doubt", "the detail", "the setting")
	}
	wantInOrder(t, html, "the doubt", "<details>", "the section")
	wantInOrder(t, asText(t, d, false), "the detail", "the doubt", "the answer", "the limiter", "Next: the next step",
		"✗ missed p99<5ms in broken: 9 ms", "✓ met lost==0 in kept: 0", "FAIL: 1 of 2 goals was missed.\n")
}

func TestAdviceShowsItsCommandsAsCode(t *testing.T) {
	html, markdown := asPages(t, &Document{Next: []string{"Run `kperf plan --from FILE`."}})
	wantInOrder(t, html, "Run <code>kperf plan --from FILE</code>.")
	wantInOrder(t, markdown, "Run `kperf plan --from FILE`.")
}

func TestAFailureThatNoGoalCausedDoesNotCountGoals(t *testing.T) {
	d := &Document{Outcome: Fail, Goals: []Goal{{Wanted: "lost==0", Met: true}}}
	if got := d.outcomeLine(); got != "FAIL" {
		t.Errorf("got %q, want only FAIL", got)
	}
}

func TestManyGoalsKeepEveryMiss(t *testing.T) {
	d := &Document{Outcome: Fail, SubjectKind: "cell"}
	for i := range 100 {
		d.Goals = append(d.Goals, Goal{Subject: fmt.Sprint("c", i), Wanted: "p99<5ms", Observed: fmt.Sprint(i, "ms"), Met: i < 70})
	}

	html, markdown := asPages(t, d)
	for _, page := range []string{html, markdown} {
		wantInOrder(t, page, "30 of 100 goals were missed.", "c70", "lists 92 more, of which 22 missed.", "Every goal", "c99", "c0", "c69")
	}

	text := strings.Join(strings.Fields(asText(t, d, false)), " ")
	wantInOrder(t, text, "✗ missed p99<5ms in 30 cells. c70: 70ms;", "c99: 99ms", "✓ met p99<5ms in 70 cells")
}

func TestAPassSaysAtOnceThatItRanOnAStandIn(t *testing.T) {
	const note = "not on Kafka"
	for code, want := range map[warning.Code]bool{warning.EmbeddedCluster: true, warning.ShortRun: false} {
		html, markdown := asPages(t, &Document{Outcome: Pass, Warnings: []warning.Warning{{Code: code}}})

		for _, page := range []string{html, markdown} {
			top, _, _ := strings.Cut(page, "Warnings")
			if got := strings.Contains(top, note); got != want {
				t.Errorf("%s: got %t for %q at the top, want %t:\n%s", code, got, note, want, top)
			}
		}
	}
}

func TestColourMarksOutcomesAndChangesNothingElse(t *testing.T) {
	d := failed("\x1b[32m\u009b32m\x9b32m")
	plain, coloured := asText(t, d, false), asText(t, d, true)

	if strings.Contains(plain, "\x1b") || strings.Contains(plain, "\x9b32m") {
		t.Errorf("got %q, want no escape sequence", plain)
	}
	if got := regexp.MustCompile("(?m)^\x1b\\[3[123]m(.*)\x1b\\[0m$").ReplaceAllString(coloured, "$1"); got != plain {
		t.Errorf("got %q without its colours, want %q", got, plain)
	}
	wantInOrder(t, coloured, string(Yellow)+"! the doubt", string(Red)+"✗ missed", string(Green)+"✓ met", string(Red)+"FAIL")

	for outcome, colour := range map[Outcome]Colour{Pass: Green, Interrupted: Yellow, Inconclusive: Yellow} {
		wantInOrder(t, asText(t, &Document{Outcome: outcome}, true), string(colour)+string(outcome)+reset)
	}
}

func TestEveryPartOfAPageKeepsTextAsText(t *testing.T) {
	html, markdown := asPages(t, failed("<img src=x>[a](b)\n# c"))

	if strings.Contains(html, "<img") {
		t.Errorf("got %s, want no markup of the user's", html)
	}
	for _, markup := range []string{"<img", "[a]", "\n# c"} {
		if strings.Contains(markdown, markup) {
			t.Errorf("got %s, want no %q", markdown, markup)
		}
	}
}

func TestSettingsAreGroupedUnderTheHeadingsOfTheHelp(t *testing.T) {
	var facts []Fact
	for _, name := range []string{
		"acks", "command-property.retries", "partitions", "brokers", "of-a-later-release", "topic-config.retention.ms",
		"orders: linger", "bootstrap-server",
	} {
		facts = append(facts, Fact{name, "1"})
	}

	var got []string
	for _, group := range groupSettings(facts) {
		got = append(got, fmt.Sprint(group.Heading, group.Facts))
	}

	want := []string{
		"Cluster[{bootstrap-server 1} {brokers 1}]", "Topic[{partitions 1}]", "Producer[{acks 1}]", "Other[{of-a-later-release 1}]",
		"For orders[{linger 1}]", "Client properties[{retries 1}]", "Topic configuration[{retention.ms 1}]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
