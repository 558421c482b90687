package disruption

import (
	"fmt"
	"time"

	"github.com/kperf/kperf/internal/load/latency"
)

var origin = time.Unix(1000, 0)

func at(seconds float64) time.Time { return origin.Add(time.Duration(seconds * float64(time.Second))) }

func event(seconds float64, kind Kind, broker int32) Event {
	return Event{At: at(seconds), Kind: kind, Broker: broker, Text: fmt.Sprint(kind, " ", broker)}
}

// summaries writes each event as its time, kind, broker and partitions.
func summaries(events []Event) (lines []string) {
	for _, e := range events {
		lines = append(lines, fmt.Sprint(e.At.Sub(origin).Seconds(), " ", e.Kind, " ", e.Broker, " ", e.Partitions))
	}
	return lines
}

// secondOf returns a second of 1,000 records, which all took the same time.
func secondOf(number int, took time.Duration) Second {
	var h latency.Histogram
	h.Add(took, 1000)
	return Second{From: at(float64(number)), To: at(float64(number + 1)), Records: 1000, Bytes: 1e6, P99: took, Latency: h.Sketch()}
}

func thousandASecond(from, to time.Time) int64 { return to.Sub(from).Milliseconds() }

// loadOf has a second for each letter: '.' is calm, 'x' has a high p99, 'l' a high lag, 'r' half the rate, 'e' errors,
// '0' no record, and another digit ends a write gap of so many seconds.
func loadOf(picture string) Load {
	load := Load{From: origin, To: at(float64(len(picture))), Due: thousandASecond}
	for number, letter := range picture {
		s := secondOf(number, 10*time.Millisecond)
		switch letter {
		case '.':
		case 'x':
			s = secondOf(number, time.Second)
		case 'l':
			s.Lag = 5000
		case 'r':
			s.Records = 500
		case '0':
			s = Second{From: s.From, To: s.To}
		case 'e':
			s.Errors = 7
		default:
			s.WriteGap = time.Duration(letter-'0') * time.Second
		}
		load.Seconds = append(load.Seconds, s)
	}
	return load
}
