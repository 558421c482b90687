//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/kperf/kperf/internal/cluster"
	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// sample is one run of a program. Its CPU and memory are those of the whole process.
type sample struct {
	rate, cpuSeconds, peakBytes, wallSeconds float64
}

// The rate as each tool reports it, so without its start-up and without a consumer's join.
var reportedRate = regexp.MustCompile(`(?m)^(\d+) records sent, ([\d.]+) records/sec .*99\.9th\.$` +
	`|^[^,]+, [^,]+, [\d.]+, [\d.]+, (\d+), .*, ([\d.]+)$`)

// execute runs a program, and returns its output and a sample with no rate.
func execute(ctx context.Context, words ...string) ([]byte, sample, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()

	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Stderr = &complaints

	began := time.Now()
	out, err := command.Output()
	took := time.Since(began)
	if err != nil {
		return nil, sample{}, fmt.Errorf("%s: %w\n%.2000s%s", strings.Join(words, " "), err, out, &complaints)
	}

	used := usageOf(command)
	used.wallSeconds = took.Seconds()
	return out, used, nil
}

// usageOf returns the CPU and the memory of a program that has ended.
func usageOf(command *exec.Cmd) sample {
	raw, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	usage := host.FromRusage(raw)
	return sample{cpuSeconds: usage.CPU.Seconds(), peakBytes: float64(usage.PeakMemory)}
}

// measure runs a program that must report at least so many records.
func measure(ctx context.Context, records int, words ...string) (sample, error) {
	out, measured, err := execute(ctx, words...)
	if err != nil {
		return sample{}, err
	}

	var count int
	count, measured.rate = reported(out)
	if count < records {
		return sample{}, fmt.Errorf("%s handled %d of %d records:\n%.2000s", strings.Join(words, " "), count, records, out)
	}
	return measured, nil
}

// reported reads the count and the rate from kperf's JSON or from the output of Apache's tools. Other output has neither.
func reported(out []byte) (count int, rate float64) {
	var result perf.Result
	if json.Unmarshal(out, &result) == nil {
		return int(result.Flow().Records), result.Flow().RecordsPerSec
	}

	found := reportedRate.FindSubmatch(out)
	if found == nil {
		return 0, 0
	}

	// The pattern allows only digits.
	count, _ = strconv.Atoi(string(found[1]) + string(found[3]))
	rate, _ = strconv.ParseFloat(string(found[2])+string(found[4]), 64)
	return count, rate
}

func medians(samples []sample) sample {
	median := func(of func(sample) float64) float64 {
		values := make([]float64, len(samples))
		for i, s := range samples {
			values[i] = of(s)
		}
		return units.Median(values)
	}

	return sample{
		median(func(s sample) float64 { return s.rate }), median(func(s sample) float64 { return s.cpuSeconds }),
		median(func(s sample) float64 { return s.peakBytes }), median(func(s sample) float64 { return s.wallSeconds }),
	}
}

// startBroker runs one broker, as `kperf broker` does.
func (b *bench) startBroker(ctx context.Context, kind brokerKind) (*cluster.Running, error) {
	spec := cluster.Spec{Kind: cluster.Embedded, Brokers: 1, MaxDisk: 2 * units.GB, Sink: kind == sinkBroker}
	if kind == realBroker {
		spec = cluster.Spec{Kind: cluster.Kafka, Brokers: 1, KafkaHome: b.kafkaHome}
	}
	return cluster.StartChild(ctx, b.kperf, spec)
}
