// Package layers holds the code to the direction of imports that docs/architecture.md states.
package layers

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
)

const module = "github.com/kperf/kperf/"

var (
	repository = os.DirFS("../..")
	row        = regexp.MustCompile(`(?m)^\| (\d+) \|([^|]+)\|`)
	quoted     = regexp.MustCompile("`([^`]+)`")
)

// layers maps each folder of the table to its number.
type layers map[string]int

func statedLayers(t *testing.T) layers {
	page, err := fs.ReadFile(repository, "docs/architecture.md")
	kafkatest.Must(t, err)

	stated := layers{}
	for _, cells := range row.FindAllStringSubmatch(string(page), -1) {
		number, err := strconv.Atoi(cells[1])
		kafkatest.Must(t, err)

		for _, folder := range quoted.FindAllStringSubmatch(cells[2], -1) {
			stated[folder[1]] = number
		}
	}
	return stated
}

// folderOf returns the folder of the table that holds a package, or "." if none does.
func (l layers) folderOf(pkg string) string {
	for pkg != "." && l[pkg] == 0 {
		pkg = path.Dir(pkg)
	}
	return pkg
}

func (l layers) check(importer, imported string) error {
	from, to := l.folderOf(importer), l.folderOf(imported)
	switch {
	case to == ".":
		return fmt.Errorf("%s imports %s, which is in no layer", importer, imported)
	case from != to && l[from] <= l[to]:
		return fmt.Errorf("%s, of layer %d, imports %s, of layer %d", importer, l[from], imported, l[to])
	}
	return nil
}

// actualImports maps each package of the product to those of this module that it imports.
// It reads every file, whatever its build tags, and leaves out tests and their helpers.
func actualImports(t *testing.T) map[string][]string {
	imports := map[string][]string{}

	visit := func(name string, _ fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "test" || name == "internal/kafkatest":
			return fs.SkipDir
		case path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			pkg := path.Dir(name)
			imports[pkg] = append(imports[pkg], importsOf(t, name)...)
		}
		return nil
	}

	kafkatest.Must(t, fs.WalkDir(repository, ".", visit))
	return imports
}

func importsOf(t *testing.T, name string) (packages []string) {
	source, err := fs.ReadFile(repository, name)
	kafkatest.Must(t, err)

	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	kafkatest.Must(t, err)

	for _, spec := range file.Imports {
		if pkg, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
			packages = append(packages, pkg)
		}
	}
	return packages
}

func TestImportsRunOneWay(t *testing.T) {
	stated := statedLayers(t)

	for importer, all := range actualImports(t) {
		for _, imported := range slices.Compact(slices.Sorted(slices.Values(all))) {
			if err := stated.check(importer, imported); err != nil {
				t.Errorf("%v; want only its own folder and the lower layers of docs/architecture.md", err)
			}
		}
	}
}

func TestTheTableListsTheFoldersThatExist(t *testing.T) {
	stated := statedLayers(t)

	unused := maps.Clone(stated)
	for pkg := range actualImports(t) {
		folder := stated.folderOf(pkg)
		delete(unused, folder)
		if folder == "." {
			t.Errorf("got no layer for %s, want a row in docs/architecture.md", pkg)
		}
	}

	for folder := range unused {
		t.Errorf("got a row for %s in docs/architecture.md, want none, because it holds no package", folder)
	}
}

func TestWhichImportsTheTableAllows(t *testing.T) {
	stated := statedLayers(t)

	for _, c := range []struct {
		importer, imported string
		allowed            bool
	}{
		{"perf", "internal/run", true},
		{"internal/load/produce", "internal/load/pace", true},
		{"internal/run", "perf", false},
		{"internal/run/workers", "report", false},
		{"planner", "sweep", false},
		{"perf", "internal/render/chart", false},
		{"internal/cli", "internal/kafkatest", false},
	} {
		if err := stated.check(c.importer, c.imported); (err == nil) != c.allowed {
			t.Errorf("%s imports %s: got error %v, want allowed to be %t", c.importer, c.imported, err, c.allowed)
		}
	}
}
