package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kperf/kperf/internal/kafkatest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"kperf": main, "kafka-producer-perf-test.sh": main, "kafka-consumer-perf-test": main, "kafka-e2e-latency.sh": main,
		"kafka-share-consumer-perf-test.sh": main,
	})
}

// TestScripts runs testdata/*.txtar. In them, `exit N COMMAND` checks an exit code, or one of several such as 0|3.
// $KAFKA is a cluster with the topic orders.
func TestScripts(t *testing.T) {
	fixtures, err := filepath.Abs("../../report/testdata/v1")
	kafkatest.Must(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("KAFKA", kafkatest.NewFake(t).Address)
			env.Setenv("SAVED", fixtures)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exit": func(ts *testscript.TestScript, _ bool, arguments []string) {
				got := "exit status 0"
				if err := ts.Exec(arguments[1], arguments[2:]...); err != nil {
					got = err.Error()
				}
				if !slices.Contains(strings.Split(arguments[0], "|"), strings.TrimPrefix(got, "exit status ")) {
					ts.Fatalf("%s, want %s", got, arguments[0])
				}
				if left, _ := os.ReadDir(ts.Getenv("TMPDIR")); len(left) > 0 {
					ts.Fatalf("%s was left behind", left[0].Name())
				}
			},
		},
	})
}
