//go:build unix

package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kperf/kperf/internal/units"
)

// runner measures one kperf command of 100-byte records.
type runner func(records int, command string) (sample, error)

// alone runs a part of the benchmark that needs only kperf. Producers write to a sink, and e2e to the embedded cluster.
func (b *bench) alone(ctx context.Context, name string, part func(runner) error) error {
	if !b.only.MatchString(name) {
		return nil
	}

	addresses := map[mode]string{}
	for mode, kind := range map[mode]brokerKind{producing: sinkBroker, endToEnd: embeddedBroker} {
		broker, err := b.startBroker(ctx, kind)
		if err != nil {
			return err
		}
		defer broker.Stop()
		addresses[mode] = broker.Addresses[0]
	}

	return part(func(records int, command string) (sample, error) {
		words := strings.Fields(command + " --format json --acks 1 --record-size 100")
		place := []string{"--bootstrap-server", addresses[mode(words[0])], "--num-records", strconv.Itoa(records)}
		return measure(ctx, records, slices.Concat([]string{b.kperf}, words, place)...)
	})
}

// growth shows whether cost stays flat as the work grows.
func (b *bench) growth(ctx context.Context) error {
	const keyedLZ4 = "--key-distribution random --payload json --compression lz4"

	return b.alone(ctx, "growth", func(run runner) error {
		fmt.Println("| command | records | CPU a record (ns) | peak memory (MB) |\n|---|--:|--:|--:|")
		for _, row := range []struct {
			records int
			command string
		}{
			{20e6, "produce --engine batch"}, {200e6, "produce --engine batch"},
			{20e6, "produce --engine batch " + keyedLZ4}, {200e6, "produce --engine batch " + keyedLZ4},
			{5e6, "e2e --engine batch --consumer-groups 3 " + keyedLZ4}, {50e6, "e2e --engine batch --consumer-groups 3 " + keyedLZ4},
			{10e6, "produce --engine client"}, {100e6, "produce --engine client"},
			{20e6, "produce --engine batch --partitions 10000"}, {20e6, "produce --engine batch --producers 200"},
		} {
			samples := make([]sample, min(b.runs, 3))
			for i := range samples {
				var err error
				if samples[i], err = run(row.records, row.command); err != nil {
					return err
				}
			}
			m := medians(samples)
			fmt.Printf("| `%s` | %s | %s | %.0f |\n", row.command, units.Whole(row.records),
				units.Figure(m.cpuSeconds/float64(row.records)*1e9), m.peakBytes/units.MB)
		}
		return nil
	})
}

// pacing shows how near the achieved rate comes to the target, over five seconds.
func (b *bench) pacing(ctx context.Context) error {
	return b.alone(ctx, "pacing", func(run runner) error {
		fmt.Println("| target (records/s) | client engine | batch engine |\n|--:|--:|--:|")
		for _, rate := range []int{10, 1000, 50_000, 500_000} {
			fmt.Printf("| %s |", units.Whole(rate))
			for _, engine := range []string{"client", "batch"} {
				one, err := run(5*rate, fmt.Sprint("produce --engine ", engine, " --throughput ", rate))
				if err != nil {
					return err
				}
				fmt.Printf(" %+.3f%% |", 100*(one.rate/float64(rate)-1))
			}
			fmt.Println()
		}
		return nil
	})
}
