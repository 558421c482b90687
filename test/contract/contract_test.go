// Package contract checks what releases promise: exported names, flags, setting names, JSON keys and warning codes.
package contract

import (
	"bytes"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/cli"
	"github.com/kperf/kperf/internal/inspect"
	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/probe"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/trend"
	"github.com/kperf/kperf/perf"
	"github.com/kperf/kperf/planner"
	"github.com/kperf/kperf/report"
	"github.com/kperf/kperf/sweep"
)

var update = flag.Bool("update", false, "add new names to promised.txt, and rewrite docs/reference.md")

func output(t *testing.T, arguments ...string) string {
	var out bytes.Buffer
	if code := cli.Main(t.Context(),
		cli.Process{Arguments: append([]string{"kperf"}, arguments...), Out: &out, Err: new(bytes.Buffer)}); code != 0 {
		t.Fatalf("kperf %v exits %d", arguments, code)
	}
	return out.String()
}

// completions lists what a shell would be offered, which includes the flags that the help leaves out.
func completions(t *testing.T, words ...string) []string {
	return regexp.MustCompile(`(?m)^[\w-]+`).FindAllString(output(t, append([]string{"__completeNoDesc"}, words...)...), -1)
}

func commandLine(t *testing.T) (names []string) {
	for _, command := range completions(t, "") {
		for _, flag := range completions(t, command, "-") {
			names = append(names, "flag "+command+" "+flag)
		}
	}
	for _, row := range settings.Table {
		names = append(names, "setting "+row.Name)
	}
	return names
}

func jsonKeys(path string, of reflect.Type) (names []string) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	// Another kind of result inside this one is listed under its own name.
	if of.Kind() != reflect.Struct || strings.Contains(path, ".") && reflect.PointerTo(of).Implements(reflect.TypeFor[report.Result]()) {
		return nil
	}
	for _, field := range reflect.VisibleFields(of) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			names = slices.Concat(names, []string{path + "." + key}, jsonKeys(path+"."+key, field.Type))
		}
	}
	return names
}

func signature(f *ast.FuncType) string {
	list := func(fields *ast.FieldList) (all []string) {
		for i := 0; fields != nil && i < len(fields.List); i++ {
			all = append(all, slices.Repeat([]string{types.ExprString(fields.List[i].Type)}, max(1, len(fields.List[i].Names)))...)
		}
		return all
	}
	return "(" + strings.Join(list(f.Params), ", ") + ") " + strings.Join(list(f.Results), ", ")
}

func exported(t *testing.T, pkg string) (names []string) {
	add := func(format string, args ...any) {
		names = append(names, strings.TrimSpace("go "+pkg+"."+fmt.Sprintf(format, args...)))
	}
	paths, _ := filepath.Glob("../../" + pkg + "/*.go")
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		kafkatest.Must(t, err)
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil {
					add("%s%s", node.Name, signature(node.Type))
				} else if receiver := strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"); ast.IsExported(receiver) {
					add("%s.%s%s", receiver, node.Name, signature(node.Type))
				}
				return false
			case *ast.ValueSpec:
				for i, name := range node.Names {
					if add("%s", name); i < len(node.Values) {
						add("%s = %s", name, types.ExprString(node.Values[i]))
					}
				}
			case *ast.TypeSpec:
				add("%s", node.Name)
				if fields, ok := node.Type.(*ast.StructType); ok {
					for _, field := range fields.Fields.List {
						for _, name := range field.Names {
							add("%s.%s %s", node.Name, name, types.ExprString(field.Type))
						}
						if field.Names == nil {
							add("%s embeds %s", node.Name, types.ExprString(field.Type))
						}
					}
				}
			}
			return true
		})
	}
	return names
}

func warningCodes(t *testing.T) (codes []string) {
	for _, name := range exported(t, "internal/warning") {
		if _, code, isConstant := strings.Cut(name, " = "); isConstant {
			codes = append(codes, strings.Trim(code, `"`))
		}
	}
	return codes
}

func TestNothingPromisedDisappears(t *testing.T) {
	present := commandLine(t)
	for _, code := range warningCodes(t) {
		present = append(present, "warning "+code)
	}
	for _, pkg := range []string{"perf", "sweep", "planner", "report", "scenarios"} {
		present = append(present, exported(t, pkg)...)
	}
	for _, result := range []report.Result{new(perf.Result), new(sweep.Result), new(sweep.Limit), new(sweep.Comparison), new(planner.Plan),
		new(inspect.Result), new(perf.MixResult), new(probe.Result), new(trend.Result)} {
		present = append(present, jsonKeys("json "+result.ResultKind(), reflect.TypeOf(result))...)
	}
	data, err := os.ReadFile("promised.txt")
	kafkatest.Must(t, err)
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, name := range promised {
		if !slices.Contains(present, name) {
			t.Errorf("%s is gone, and programs may depend on it", name)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(present, promised...))))
	if *update {
		kafkatest.Must(t, os.WriteFile("promised.txt", []byte(strings.Join(all, "\n")+"\n"), 0o644))
	} else if len(all) > len(promised) {
		t.Error("there are new names; if they are meant to last, run `make docs`")
	}
}
