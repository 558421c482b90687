package contract

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kperf/kperf/internal/kafkatest"
)

const frontPage = "README.md"

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	headingLine = regexp.MustCompile(`(?m)^#{1,6} +(.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// manualPage is what a Markdown file links to, and what can be linked to in it.
type manualPage struct{ links, anchors []string }

func readManualPage(t *testing.T, repository fs.FS, name string) (page manualPage) {
	data, err := fs.ReadFile(repository, name)
	kafkatest.Must(t, err)
	text := codeBlock.ReplaceAllString(string(data), "")

	for _, link := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(text, ""), -1) {
		page.links = append(page.links, link[1])
	}

	// GitHub numbers the anchors of a heading that repeats.
	for _, heading := range headingLine.FindAllStringSubmatch(text, -1) {
		plain := anchorOf(heading[1])
		anchor := plain
		for repeat := 1; slices.Contains(page.anchors, anchor); repeat++ {
			anchor = fmt.Sprintf("%s-%d", plain, repeat)
		}
		page.anchors = append(page.anchors, anchor)
	}
	return page
}

// anchorOf returns the anchor that GitHub gives to a heading.
func anchorOf(heading string) string {
	shown := linkTarget.ReplaceAllString(strings.TrimSpace(heading), "")
	words := notInAnchor.ReplaceAllString(strings.ToLower(shown), "")
	return strings.ReplaceAll(words, " ", "-")
}

// linkFaults lists the relative links that lead nowhere, and the pages of the manual that the front page leaves out.
func linkFaults(t *testing.T, repository fs.FS) (faults []string) {
	manual, err := fs.Glob(repository, "docs/*.md")
	kafkatest.Must(t, err)

	names := append([]string{frontPage}, manual...)
	pages := map[string]manualPage{}
	for _, name := range names {
		pages[name] = readManualPage(t, repository, name)
	}

	listed := map[string]bool{}
	for _, name := range names {
		for _, link := range pages[name].links {
			address, err := url.Parse(link)
			kafkatest.Must(t, err)
			if address.IsAbs() {
				continue
			}

			file := name
			if address.Path != "" {
				file = path.Join(path.Dir(name), address.Path)
			}
			if name == frontPage {
				listed[file] = true
			}

			target, isPage := pages[file]
			if _, err := fs.Stat(repository, file); err != nil {
				faults = append(faults, name+" links to the missing file "+link)
			} else if isPage && address.Fragment != "" && !slices.Contains(target.anchors, address.Fragment) {
				faults = append(faults, name+" links to the missing heading "+link)
			}
		}
	}

	for _, name := range manual {
		if !listed[name] {
			faults = append(faults, frontPage+" does not link to "+name)
		}
	}
	return faults
}

func TestEveryLinkResolvesAndEveryPageIsListed(t *testing.T) {
	if faults := linkFaults(t, os.DirFS("../..")); len(faults) > 0 {
		t.Errorf("got these faults, want none:\n%s", strings.Join(faults, "\n"))
	}
}

func TestLinkFaultsAreFound(t *testing.T) {
	repository := fstest.MapFS{
		frontPage: {Data: []byte("[a](docs/a.md#a-brokers---cpu) ![chart](docs/a.svg) [web](https://example.com/x.md)\n" +
			"[gone](docs/gone.md) `[code](span.md)`\n```\n[code](block.md)\n```\n")},
		"docs/a.md": {Data: []byte("# A broker's `--cpu`\n## Limits\n## Limits\n```sh\n# comment\n```\n" +
			"[up](../README.md) [second](#limits-1) [third](#limits-2) [`b`](b.md) [two\nlines](a.md#comment)\n")},
		"docs/a.svg": {},
		"docs/b.md":  {},
	}
	want := []string{
		"README.md links to the missing file docs/gone.md",
		"docs/a.md links to the missing heading #limits-2",
		"docs/a.md links to the missing heading a.md#comment",
		"README.md does not link to docs/b.md",
	}

	if got := linkFaults(t, repository); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
