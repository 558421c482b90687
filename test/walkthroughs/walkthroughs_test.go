//go:build walkthroughs

// Package walkthroughs follows the manual's walk-throughs, and checks that they end as their pages say.
package walkthroughs

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
)

var update = flag.Bool("update", false, "run on real Kafka, as the pages stand, and rewrite the output that they quote")

// quote is what a page shows after a command, which is the last paragraph of its output.
type quote struct {
	says string // The page and a new run must both have this conclusion. If it is empty, they must agree to the letter.
}

var walkthroughs = map[string][]quote{
	"size-a-cluster.md":  {{}, {}},
	"go-live.md":         {{says: "PASS"}, {says: "× the load"}},
	"tune-a-producer.md": {{says: "more throughput than the defaults"}, {says: "compression.type="}},
	"why-slow.md":        {{says: "stands out"}, {says: "limited by the round trip"}, {says: "limited by the cluster"}},
}

func TestEachWalkthroughEndsAsItsPageSays(t *testing.T) {
	kperf, err := kafkatest.Build(t.TempDir())
	kafkatest.Must(t, err)

	for page, quotes := range walkthroughs {
		t.Run(page, func(t *testing.T) {
			if !*update { // Real brokers need the machine to themselves.
				t.Parallel()
			}

			reader := &reader{t: t, kperf: kperf, dir: t.TempDir(), quotes: quotes}
			reader.follow(filepath.Join("../../docs", page))
		})
	}
}

// reader does what a page says, from top to bottom.
type reader struct {
	t      *testing.T
	kperf  kafkatest.Binary
	dir    string
	quotes []quote // those that are still to come
	output string  // of the last command
}

var codeBlock = regexp.MustCompile("(?s)```(yaml|sh|text)\n(.*?)```")

func (r *reader) follow(path string) {
	page, err := os.ReadFile(path)
	kafkatest.Must(r.t, err)

	updated := codeBlock.ReplaceAllStringFunc(string(page), func(block string) string {
		parts := codeBlock.FindStringSubmatch(block)
		switch language, text := parts[1], parts[2]; language {
		case "yaml":
			r.save(text)
		case "sh":
			r.run(text)
		default:
			return "```text\n" + r.compare(text) + "```"
		}
		return block
	})

	if len(r.quotes) > 0 {
		r.t.Errorf("got a page that lacks the outputs %+v, want one after each command", r.quotes)
	}
	if *update {
		kafkatest.Must(r.t, os.WriteFile(path, []byte(updated), 0o600))
	}
}

// save writes a file under the name in the comment on its first line.
func (r *reader) save(text string) {
	comment, _, _ := strings.Cut(text, "\n")
	path := filepath.Join(r.dir, strings.TrimPrefix(comment, "# "))
	kafkatest.Must(r.t, os.WriteFile(path, []byte(text), 0o600))
}

func (r *reader) run(script string) {
	if !*update {
		script = strings.ReplaceAll(script, "--cluster kafka", "--cluster embedded")
	}

	shell := kafkatest.Command(r.t, "bash", "-euc", script)
	shell.Dir = r.dir
	shell.Env = append(os.Environ(), "PATH="+filepath.Dir(string(r.kperf))+string(os.PathListSeparator)+os.Getenv("PATH"))
	r.output = shell.Expect(0)
}

// compare checks what the page shows against the last command's output, and returns the text for the page.
func (r *reader) compare(shown string) string {
	if len(r.quotes) == 0 {
		r.t.Fatalf("got the output %q on the page, want an entry for it in walkthroughs", shown)
	}
	q := r.quotes[0]
	r.quotes = r.quotes[1:]

	paragraphs := strings.Split(r.output, "\n\n")
	fresh := paragraphs[len(paragraphs)-1]
	if *update {
		shown = fresh
	}

	if q.says == "" && fresh != shown {
		r.t.Errorf("got\n%s\nwant what the page shows:\n%s", fresh, shown)
	}
	for _, text := range []string{fresh, shown} {
		unwrapped := strings.Join(strings.Fields(text), " ")
		if !strings.Contains(unwrapped, q.says) {
			r.t.Errorf("got\n%s\nwant it to say %q. The whole output is\n%s", text, q.says, r.output)
		}
	}
	return shown
}
