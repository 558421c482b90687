//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

const inspectedTopics, inspectedGroups = 5000, 1000

// inspections shows what writing the scenario of a cluster with many topics takes, when all of them are busy.
func (b *bench) inspections(ctx context.Context) error {
	kinds := slices.DeleteFunc([]string{"embedded", "real"}, func(kind string) bool { return !b.only.MatchString("inspect-" + kind) })
	if len(kinds) > 0 {
		fmt.Println("| broker | wall time (s) | CPU (s) | peak memory (MB) |\n|---|--:|--:|--:|")
	}

	for _, kind := range kinds {
		if err := b.inspection(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) inspection(ctx context.Context, kindOfBroker string) error {
	kind := embeddedBroker
	if kindOfBroker == "real" {
		kind = realBroker
	}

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

	cl, err := kgo.NewClient(kgo.SeedBrokers(broker.Addresses...))
	if err != nil {
		return err
	}
	defer cl.Close()

	names := topics.Numbered("topic", inspectedTopics)
	if err := populate(ctx, cl, names); err != nil {
		return err
	}

	var writer sync.WaitGroup
	defer writer.Wait()
	writing, stop := context.WithCancel(ctx)
	defer stop()
	writer.Go(func() {
		for writing.Err() == nil {
			_ = writeRound(writing, cl, names) // The first round has shown that writes work.
			wait.For(writing, time.Second)
		}
	})

	var samples []sample
	for range b.runs {
		_, used, err := execute(ctx, b.kperf, "inspect", "--bootstrap-server", broker.Addresses[0],
			"--emit-scenario", filepath.Join(folder, "shop.yaml"))
		if err != nil {
			return err
		}
		samples = append(samples, used)
	}

	used := medians(samples)
	fmt.Printf("| %s | %.1f | %.1f | %.0f |\n", kindOfBroker, used.wallSeconds, used.cpuSeconds, used.peakBytes/units.MB)
	return nil
}

// populate creates the topics, writes to each, and gives each group offsets in its part of them.
func populate(ctx context.Context, cl *kgo.Client, names []string) error {
	admin := kadm.NewClient(cl)
	for some := range slices.Chunk(names, 250) {
		created, err := admin.CreateTopics(ctx, 1, 1, nil, some...)
		if err := errors.Join(err, created.Error()); err != nil {
			return err
		}
		if _, err := topics.Await(ctx, cl, some); err != nil {
			return err
		}
	}
	if err := writeRound(ctx, cl, names); err != nil {
		return err
	}

	for some := range slices.Chunk(names, inspectedTopics/inspectedGroups) {
		var offsets kadm.Offsets
		for _, name := range some {
			offsets.AddOffset(name, 0, 1, -1)
		}
		if err := admin.CommitAllOffsets(ctx, "readers-of-"+some[0], offsets); err != nil {
			return err
		}
	}
	return nil
}

// writeRound sends each topic a record with a key. The first topics get more, and the very first 1,000.
func writeRound(ctx context.Context, cl *kgo.Client, names []string) error {
	value := make([]byte, 500)

	var records []*kgo.Record
	for rank, name := range names {
		for i := range max(1, 1000/(rank+1)) {
			records = append(records, &kgo.Record{Topic: name, Key: fmt.Append(nil, i), Value: value})
		}
	}
	return cl.ProduceSync(ctx, records...).FirstErr()
}
