//go:build unix

package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kperf/kperf/internal/units"
)

const partitions = 6

// mode is the kperf command that does a work.
type mode string

const (
	producing mode = "produce"
	consuming mode = "consume"
	endToEnd  mode = "e2e" // with three groups
)

type brokerKind string

const (
	sinkBroker     brokerKind = "sink"
	embeddedBroker brokerKind = "embedded"
	realBroker     brokerKind = "real broker"
)

type program string

const (
	apacheTool   program = "Apache's tool"
	apacheFile   program = "Apache's tool, --payload-file"
	librdkafka   program = "librdkafka"
	batchEngine  program = "kperf, batch engine"
	clientEngine program = "kperf, client engine"
	loopFloor    program = "plain franz-go loop"
	copyFloor    program = "bare loopback copy"
)

// work is one comparison. Its count gives Apache's JVM about ten seconds, so that most of its run is warm.
type work struct {
	mode          mode
	broker        brokerKind
	records, size int
	codec         string // none if empty
	keyedJSON     bool   // in place of letters with no key
	programs      []program
}

// The ratios of each work are to its first program.
var works = []work{
	{producing, sinkBroker, 10_000_000, 100, "", false,
		[]program{apacheTool, apacheFile, librdkafka, batchEngine, clientEngine, loopFloor, copyFloor}},
	{producing, sinkBroker, 1_500_000, 1000, "", false, []program{apacheTool, apacheFile, librdkafka, batchEngine, copyFloor}},
	{producing, sinkBroker, 5_000_000, 100, "lz4", true, []program{apacheFile, librdkafka, batchEngine, clientEngine}},
	{producing, sinkBroker, 1_500_000, 1000, "lz4", true, []program{apacheFile, librdkafka, batchEngine, clientEngine}},
	{producing, sinkBroker, 5_000_000, 100, "zstd", false, []program{apacheTool, batchEngine}},
	{producing, sinkBroker, 1, 100, "", false, []program{apacheTool, batchEngine}},
	{endToEnd, embeddedBroker, 5_000_000, 100, "lz4", true, []program{clientEngine, batchEngine}},
	{endToEnd, embeddedBroker, 1_500_000, 1000, "lz4", true, []program{clientEngine, batchEngine}},
	{producing, realBroker, 6_000_000, 100, "", false, []program{apacheTool, batchEngine}},
	{consuming, realBroker, 20_000_000, 100, "", false, []program{apacheTool, batchEngine, clientEngine}},
}

func (w work) name() string {
	if w.records == 1 {
		return "one record, " + string(w.broker)
	}

	parts := []string{string(w.mode), string(w.broker), units.Whole(w.size) + " B"}
	if w.keyedJSON {
		parts = append(parts, "keyed JSON")
	}
	if w.codec != "" {
		parts = append(parts, w.codec)
	}
	return strings.Join(parts, ", ")
}

func (s *stage) command(w work, p program, topic string) []string {
	records := strconv.Itoa(w.records)
	size := strconv.Itoa(w.size)

	switch p {
	case batchEngine:
		return slices.Concat(s.kperfCommand(w, "batch"), s.flags(w, p, topic))
	case clientEngine:
		return slices.Concat(s.kperfCommand(w, "client"), s.flags(w, p, topic))
	case librdkafka:
		keys := "0"
		if w.keyedJSON {
			keys = keyRange
		}
		return []string{s.librdkafka, s.address, topic, records, s.payloadFile(), keys, cmp.Or(w.codec, "none")}
	case loopFloor:
		return []string{os.Args[0], "floor", "loop", s.address, topic, records, size}
	case copyFloor:
		return []string{os.Args[0], "floor", "copy", s.discard, topic, records, size}
	default:
		return slices.Concat(s.apacheCommand(w), s.flags(w, p, topic))
	}
}

func (s *stage) kperfCommand(w work, engine string) []string {
	words := []string{s.kperf, string(w.mode), "--engine", engine}
	if w.keyedJSON {
		words = append(words, "--payload", "json")
	}

	if w.mode == endToEnd {
		return append(words, "--format", "json", "--consumer-groups", "3")
	}
	return append(words, "--format", "apache")
}

// apacheCommand has the JVM flags of Apache's scripts.
func (s *stage) apacheCommand(w work) []string {
	class := "org.apache.kafka.tools.ProducerPerformance"
	if w.mode == consuming {
		class = "org.apache.kafka.tools.ConsumerPerformance"
	}

	java := strings.Fields("java -Xmx512M -server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -cp")
	return append(java, filepath.Join(s.kafkaHome, "libs", "*"), class)
}

const keyRange = "1000"

// flags returns those that Apache's tool and kperf share.
func (s *stage) flags(w work, p program, topic string) []string {
	flags := []string{"--bootstrap-server", s.address, "--topic", topic, "--num-records", strconv.Itoa(w.records)}
	if w.mode == consuming {
		return flags
	}

	if p == apacheFile {
		flags = append(flags, "--payload-file", s.payloadFile())
	} else {
		flags = append(flags, "--record-size", strconv.Itoa(w.size))
	}
	if w.keyedJSON {
		flags = append(flags, "--key-distribution", "random", "--record-key-range", keyRange)
	}

	properties := "acks=1 batch.size=16384 compression.type=" + cmp.Or(w.codec, "none")
	return append(flags, strings.Fields("--throughput -1 --command-property "+properties)...)
}
