//go:build unix

// Command bench measures kperf beside Apache's tools, and prints the tables of docs/benchmarks.md.
// It loads only clusters that it starts on loopback.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
)

// bench is what the parts of the benchmark share.
type bench struct {
	kperf, librdkafka, kafkaHome string
	runs                         int
	only                         *regexp.Regexp
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == "floor" {
		if err := floor(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}

	b := bench{kafkaHome: os.Getenv("KAFKA_HOME")}
	flag.StringVar(&b.kperf, "kperf", "bin/kperf", "the binary to measure")
	flag.StringVar(&b.librdkafka, "librdkafka", "bin/librdkafka-produce", "the producer that is built on librdkafka")
	flag.IntVar(&b.runs, "runs", 5, "of each program; medians are printed")
	only := flag.String("only", "", "run the parts whose names match this")
	flag.Parse()
	b.only = regexp.MustCompile(*only)
	if err := b.run(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, part := range []func(context.Context) error{b.sideBySide, b.growth, b.pacing, b.mixes, b.wide, b.inspections} {
		if err := part(ctx); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}
