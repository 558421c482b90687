//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// wideShapes are those of OpenMessaging's widest workloads, at a rate that holds and at their own.
var wideShapes = []string{
	"--topics 1000 --partitions 1 --per-topic --throughput 2k",
	"--topics 1000 --partitions 1 --per-topic --throughput 500k",
	"--partitions 10000 --producers 4 --consumers 4 --throughput 20k",
	"--partitions 10000 --producers 4 --consumers 4 --throughput 200k",
}

// wide shows the memory of runs with many topics or partitions, in kperf and in the embedded cluster.
func (b *bench) wide(ctx context.Context) error {
	if !b.only.MatchString("wide") {
		return nil
	}

	fmt.Println("| `e2e` with | records/s | lost | peak memory of kperf (MB) | of the cluster (MB) |\n|---|--:|--:|--:|--:|")
	for _, shape := range wideShapes {
		if err := b.runWide(ctx, shape); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) runWide(ctx context.Context, shape string) error {
	const common = "--record-size 1024 --batch-size 1MiB --linger 1ms --fetch-size 10MiB --duration 30s --format json"

	// The cluster is a command of its own, so that its memory can be told from the run's.
	serving, stop := context.WithCancel(ctx)
	defer stop()
	broker := exec.CommandContext(serving, b.kperf, "broker")
	broker.Cancel = func() error { return broker.Process.Signal(os.Interrupt) }

	printed, err := broker.StdoutPipe()
	if err != nil {
		return err
	}
	if err := broker.Start(); err != nil {
		return err
	}

	address, _ := bufio.NewReader(printed).ReadString('\n') // With none, the run fails.
	words := []string{b.kperf, "e2e", "--bootstrap-server", strings.TrimSpace(address)}
	out, used, err := execute(ctx, append(words, strings.Fields(common+" "+shape)...)...)

	stop()
	_ = broker.Wait() // Its error is the interrupt.
	if err != nil {
		return err
	}

	var result perf.Result
	if err := json.Unmarshal(out, &result); err != nil {
		return err
	}

	fmt.Printf("| `%s` | %s | %d | %.0f | %.0f |\n", shape, units.Grouped(result.Produce.RecordsPerSec, 0), result.EndToEnd.Lost,
		used.peakBytes/units.MB, usageOf(broker).peakBytes/units.MB)
	return nil
}
