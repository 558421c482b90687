//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/units"
)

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
	for _, kind := range []brokerKind{sinkBroker, embeddedBroker, realBroker} {
		chosen := slices.DeleteFunc(slices.Clone(works), func(w work) bool { return w.broker != kind || !b.only.MatchString(w.name()) })
		if len(chosen) == 0 {
			continue
		}

		if err := b.onOneBroker(ctx, kind, discard.Addr().String(), chosen); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) onOneBroker(ctx context.Context, kind brokerKind, discard string, chosen []work) error {
	broker, err := b.startBroker(ctx, kind)
	if err != nil {
		return err
	}
	defer broker.Stop()

	s := stage{bench: b, address: broker.Addresses[0], discard: discard}
	if s.dir, err = os.MkdirTemp("", "kperf-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)

	if s.admin, err = kgo.NewClient(kgo.SeedBrokers(s.address)); err != nil {
		return err
	}
	defer s.admin.Close()

	for warmups := 0; kind == realBroker && warmups < 8; warmups++ { // These runs warm the broker's JVM.
		if _, err := s.once(ctx, work{mode: producing, records: 10_000_000, size: 100}, batchEngine); err != nil {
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

	samples := map[program][]sample{}
	for range s.runs {
		for _, p := range w.programs {
			one, err := s.once(ctx, w, p)
			if err != nil {
				return err
			}
			samples[p] = append(samples[p], one)
		}
	}

	base := medians(samples[w.programs[0]])
	name := w.name()
	for i, p := range w.programs {
		m := medians(samples[p])
		against := func(ratio float64) string {
			if i == 0 {
				return ""
			}
			return ratioText(ratio)
		}

		cells := []string{
			name, string(p),
			units.Figure(m.rate), against(m.rate / base.rate),
			units.Figure(m.cpuSeconds / float64(w.records) * 1e9), against(m.cpuSeconds / base.cpuSeconds),
			fmt.Sprintf("%.0f", m.peakBytes/units.MB), against(m.peakBytes / base.peakBytes),
			units.Figure(m.wallSeconds),
		}
		if w.records == 1 {
			clear(cells[2:6])
		}

		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
		name = ""
	}
	return nil
}

func ratioText(ratio float64) string {
	if ratio < 1 {
		return fmt.Sprintf("1/%.1f", 1/ratio)
	}
	return fmt.Sprintf("%.1f×", ratio)
}

const filledTopic = "filled"

// prepare fills a consumer's topic, or writes the payload file of the programs that cannot make the work's values.
func (s *stage) prepare(ctx context.Context, w work) error {
	if w.mode == consuming {
		w.mode = producing
		_, err := measure(ctx, w.records, s.command(w, batchEngine, filledTopic)...)
		return err
	}

	spec := payload.Spec{Kind: payload.Letters, MinSize: w.size, MaxSize: w.size, Keys: payload.NoKeys}
	if w.keyedJSON {
		spec.Kind = payload.JSON
	}
	pool, err := payload.Store{}.NewPool(spec, 0)
	if err != nil {
		return err
	}

	var lines []byte
	for source := pool.Source(0); len(lines) < units.MiB; {
		lines = append(lines, source.Value(0, nil)...)
		lines = append(lines, '\n')
	}
	return os.WriteFile(s.payloadFile(), lines, 0o600)
}

func (s *stage) payloadFile() string { return filepath.Join(s.dir, "payloads") }

// once gives a producer a fresh topic that is ready to take writes.
func (s *stage) once(ctx context.Context, w work, p program) (sample, error) {
	if w.mode == consuming {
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
