//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

const mixSize = 100

// mixes shows whether many paced workloads in one process each keep their rate, and in how much memory.
func (b *bench) mixes(ctx context.Context) error {
	if !b.only.MatchString("mix") {
		return nil
	}

	fmt.Println("| workloads | broker | furthest from its rate | cores used | peak memory (MB) |\n|---|---|--:|--:|--:|")
	if err := b.mix(ctx, perf.ModeProduce, sinkBroker); err != nil {
		return err
	}
	return b.mix(ctx, perf.ModeEndToEnd, realBroker)
}

func (b *bench) mix(ctx context.Context, mode perf.Mode, kind brokerKind) error {
	broker, err := b.startBroker(ctx, kind)
	if err != nil {
		return err
	}
	defer broker.Stop()

	folder, err := os.MkdirTemp("", "kperf-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	path := filepath.Join(folder, "mix.yaml")
	if err := os.WriteFile(path, []byte(mixScenario(mode)), 0o600); err != nil {
		return err
	}

	out, used, err := execute(ctx, b.kperf, "run", path, "--bootstrap-server", broker.Addresses[0], "--format", "json")
	if err != nil {
		return err
	}

	var mix perf.MixResult
	if err := json.Unmarshal(out, &mix); err != nil {
		return err
	}

	furthest := 0.0
	for _, w := range mix.Workloads {
		flow := w.Run.Flow()
		furthest = max(furthest, math.Abs(flow.RecordsPerSec/flow.TargetPerSec-1))
	}

	fmt.Printf("| %d %s | %s | %.2f%% | %.2f | %.0f |\n", len(mix.Workloads), mode, kind,
		100*furthest, mix.Generator.CPUSeconds/mix.Seconds, used.peakBytes/units.MB)
	return nil
}

// mixScenario gives each workload a rate and a record size of its own. Every third one sends JSON, compressed with zstd.
func mixScenario(mode perf.Mode) string {
	var text strings.Builder
	text.WriteString("settings: {warmup: 10s, duration: 30s}\nworkloads:\n")
	for i := range mixSize {
		settings := fmt.Sprintf("throughput: %d, record-size: %d", 10+i, 1000+i)
		if i%3 == 0 {
			settings += ", payload: json, compression: zstd"
		}
		fmt.Fprintf(&text, "  - {name: w%d, mode: %s, settings: {%s}}\n", i, mode, settings)
	}
	return text.String()
}
