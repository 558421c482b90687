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

// onSink runs a part of the benchmark that needs only kperf and a sink.
func (b *bench) onSink(ctx context.Context, name string, part func(produce func(records int, flags string) (sample, error)) error) error {
	if !b.only.MatchString(name) {
		return nil
	}

	sink, err := b.startBroker(ctx, false)
	if err != nil {
		return err
	}
	defer sink.Stop()

	return part(func(records int, flags string) (sample, error) {
		return measure(ctx, records,
			slices.Concat([]string{b.kperf, "produce", "--bootstrap-server", sink.Addresses[0], "--num-records", strconv.Itoa(records)},
				strings.Fields("--format apache --acks 1 --record-size 100 "+flags))...)
	})
}

// growth shows whether cost stays flat as the work grows.
func (b *bench) growth(ctx context.Context) error {
	return b.onSink(ctx, "growth", func(produce func(int, string) (sample, error)) error {
		fmt.Println("| flags | records | CPU a record (ns) | peak memory (MB) |\n|---|--:|--:|--:|")
		for _, row := range []struct {
			records int
			flags   string
		}{
			{20e6, "--engine batch"}, {200e6, "--engine batch"}, {10e6, "--engine client"}, {100e6, "--engine client"},
			{20e6, "--engine batch --partitions 10000"}, {20e6, "--engine batch --producers 200"},
		} {
			samples := make([]sample, min(b.runs, 3))
			for i := range samples {
				var err error
				if samples[i], err = produce(row.records, row.flags); err != nil {
					return err
				}
			}
			m := medians(samples)
			fmt.Printf("| `%s` | %s | %s | %.0f |\n", row.flags, units.Whole(row.records),
				units.Figure(m.cpuSeconds/float64(row.records)*1e9), m.peakBytes/units.MB)
		}
		return nil
	})
}

// pacing shows how near the achieved rate comes to the target, over five seconds.
func (b *bench) pacing(ctx context.Context) error {
	return b.onSink(ctx, "pacing", func(produce func(int, string) (sample, error)) error {
		fmt.Println("| target (records/s) | client engine | batch engine |\n|--:|--:|--:|")
		for _, rate := range []int{10, 1000, 50_000, 500_000} {
			fmt.Printf("| %s |", units.Whole(rate))
			for _, engine := range []string{"client", "batch"} {
				one, err := produce(5*rate, fmt.Sprint("--engine ", engine, " --throughput ", rate))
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
