//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/units"
)

const partitions = 6

// work is one comparison. Its count gives Apache's JVM about ten seconds, so that most of its run is warm.
type work struct {
	name             string
	onKafka, consume bool
	records, size    int
	codec            string
	programs         []program // beside Apache's tool
}

type program string

const (
	apacheTool   program = "Apache's tool"
	apacheFile   program = "Apache's tool, --payload-file"
	batchEngine  program = "kperf, batch engine"
	clientEngine program = "kperf, client engine"
	loopFloor    program = "plain franz-go loop"
	copyFloor    program = "bare loopback copy"
)

var works = []work{
	{"produce, sink, 100 B", false, false, 10_000_000, 100, "none", []program{apacheFile, batchEngine, clientEngine, loopFloor, copyFloor}},
	{"produce, sink, 1,000 B", false, false, 1_500_000, 1000, "none", []program{apacheFile, batchEngine, copyFloor}},
	{"produce, sink, 100 B, lz4", false, false, 5_000_000, 100, "lz4", []program{batchEngine}},
	{"produce, sink, 100 B, zstd", false, false, 5_000_000, 100, "zstd", []program{batchEngine}},
	{"one record, sink", false, false, 1, 100, "none", []program{batchEngine}},
	{"produce, real broker, 100 B", true, false, 6_000_000, 100, "none", []program{batchEngine}},
	{"consume, real broker, 100 B", true, true, 20_000_000, 100, "none", []program{batchEngine, clientEngine}},
}

// stage is where works run.
type stage struct {
	*bench
	address, discard, dir string
	admin                 *kgo.Client
}

func (b *bench) sideBySide(ctx context.Context) error {
	discard, err := discardOnLoopback(ctx)
	if err != nil {
		return err
	}
	defer discard.Close()

	fmt.Println("| work | program | records/s | ratio | CPU a record (ns) | ratio | peak memory (MB) | ratio | start to exit (s) " +
		"|\n|---|---|--:|--:|--:|--:|--:|--:|--:|")
	for _, onKafka := range []bool{false, true} {
		chosen := slices.DeleteFunc(slices.Clone(works), func(w work) bool { return w.onKafka != onKafka || !b.only.MatchString(w.name) })
		if len(chosen) > 0 {
			if err := b.onOneBroker(ctx, onKafka, discard.Addr().String(), chosen); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) onOneBroker(ctx context.Context, onKafka bool, discard string, chosen []work) error {
	broker, err := b.startBroker(ctx, onKafka)
	if err != nil {
		return err
	}
	defer broker.Stop()

	s := stage{bench: b, address: broker.Addresses[0], discard: discard, dir: broker.Dir}
	if s.admin, err = kgo.NewClient(kgo.SeedBrokers(s.address)); err != nil {
		return err
	}
	defer s.admin.Close()

	for warmups := 0; onKafka && warmups < 8; warmups++ { // These runs warm the broker's JVM.
		if _, err := s.once(ctx, work{records: 10_000_000, size: 100, codec: "none"}, batchEngine); err != nil {
			return err
		}
	}

	for _, w := range chosen {
		if err := s.compare(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// compare runs the programs in turn, round after round.
func (s *stage) compare(ctx context.Context, w work) error {
	if err := s.prepare(ctx, w); err != nil {
		return err
	}

	programs := append([]program{apacheTool}, w.programs...)
	samples := map[program][]sample{}
	for range s.runs {
		for _, p := range programs {
			one, err := s.once(ctx, w, p)
			if err != nil {
				return err
			}
			samples[p] = append(samples[p], one)
		}
	}

	base := medians(samples[apacheTool])
	for _, p := range programs {
		m, name := medians(samples[p]), ""
		if p == apacheTool {
			name = w.name
		}
		rate := fmt.Sprintf("%s | %.1f× | %s | 1/%.1f", units.Figure(m.rate), m.rate/base.rate,
			units.Figure(m.cpuSeconds/float64(w.records)*1e9), base.cpuSeconds/m.cpuSeconds)
		if w.records == 1 {
			rate = " | | | "
		}
		fmt.Printf("| %s | %s | %s | %.0f | 1/%.1f | %s |\n", name, p, rate, m.peakBytes/units.MB, base.peakBytes/m.peakBytes,
			units.Figure(m.wallSeconds))
	}
	return nil
}

const filledTopic = "filled"

func (s *stage) payloadFile() string { return filepath.Join(s.dir, "payloads") }

func (s *stage) prepare(ctx context.Context, w work) error {
	if w.consume {
		_, err := measure(ctx, w.records, s.command(work{records: w.records, size: w.size, codec: w.codec}, batchEngine, filledTopic)...)
		return err
	}

	pool, err := payload.Store{}.NewPool(payload.Spec{Kind: payload.Letters, MinSize: w.size, MaxSize: w.size, Keys: payload.NoKeys}, 0)
	if err != nil {
		return err
	}

	var lines []byte
	for source := pool.Source(0); len(lines) < units.MiB; {
		lines = append(append(lines, source.Value(0, nil)...), '\n')
	}
	return os.WriteFile(s.payloadFile(), lines, 0o600)
}

// once gives a producer a fresh topic that is ready to take writes.
func (s *stage) once(ctx context.Context, w work, p program) (sample, error) {
	if w.consume {
		return measure(ctx, w.records, s.command(w, p, filledTopic)...)
	}

	names := []string{topics.Name("", false)}
	err := topics.Create(ctx, s.admin, names, topics.Shape{Partitions: partitions, Replication: 1})
	if err == nil {
		_, err = topics.Await(ctx, s.admin, names)
	}
	if err != nil {
		return sample{}, err
	}

	one, err := measure(ctx, w.records, s.command(w, p, names[0])...)
	return one, errors.Join(err, topics.Delete(ctx, s.admin, names))
}

// command gives Apache's tool and kperf the same flags.
func (s *stage) command(w work, p program, topic string) []string {
	records := strconv.Itoa(w.records)
	size := strconv.Itoa(w.size)
	flags := []string{"--bootstrap-server", s.address, "--topic", topic, "--num-records", records}
	class := "ConsumerPerformance"

	subcommand := "consume"
	if !w.consume {
		values := []string{"--record-size", size}
		if p == apacheFile {
			values = []string{"--payload-file", s.payloadFile()}
		}
		class, subcommand = "ProducerPerformance", "produce"
		flags = slices.Concat(flags, values,
			strings.Fields("--throughput -1 --command-property acks=1 batch.size=16384 compression.type="+w.codec))
	}

	switch p {
	case batchEngine:
		return slices.Concat([]string{s.kperf, subcommand, "--format=apache", "--engine=batch"}, flags)
	case clientEngine:
		return slices.Concat([]string{s.kperf, subcommand, "--format=apache", "--engine=client"}, flags)
	case loopFloor:
		return []string{os.Args[0], "floor", "loop", s.address, topic, records, size}
	case copyFloor:
		return []string{os.Args[0], "floor", "copy", s.discard, topic, records, size}
	default: // with the JVM flags of Apache's scripts
		return slices.Concat(strings.Fields("java -Xmx512M -server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -cp"),
			[]string{filepath.Join(s.kafkaHome, "libs", "*"), "org.apache.kafka.tools." + class}, flags)
	}
}
