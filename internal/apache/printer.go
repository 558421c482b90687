package apache

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// Printer prints what Apache's tool would. Its "MB" is 2^20 bytes: of values when producing, of keys and values when consuming.
type Printer struct {
	Out        io.Writer // It must keep its own errors.
	Config     *settings.Config
	Interval   time.Duration
	Detailed   bool
	PerMember  bool // a row for each share consumer
	HideHeader bool
	Metrics    bool
	Date       DateFormat

	last    perf.Progress  // at the last line
	slowest time.Duration  // since then
	shares  map[int]amount // what each share consumer had read by then
	steady  bool
}

// Begin prints the lines that come before a run. The settings must have been loaded.
func (p *Printer) Begin() {
	switch c := p.Config; {
	case c.Mode == settings.Produce:
		if c.Payload.File != "" {
			fmt.Fprintf(p.Out, "Reading payloads from: %s\nNumber of records read: %d\n", c.Payload.File, c.Pool.Entries())
		}
		if c.WarmupRecords > 0 {
			fmt.Fprintf(p.Out, "Warmup first %d records. Steady state results will print after the complete test summary.\n",
				c.WarmupRecords)
		}
	case p.HideHeader:
	case ReadsShareGroup(c):
		fmt.Fprintln(p.Out, shareHeader)
	case c.Mode == settings.Consume:
		first := "start.time, end.time"
		if p.Detailed {
			first = "time, threadId"
		}
		fmt.Fprintln(p.Out, first+
			", data.consumed.in.MB, MB.sec, data.consumed.in.nMsg, nMsg.sec, rebalance.time.ms, fetch.time.ms, fetch.MB.sec, "+
			"fetch.nMsg.sec")
	}
}

// Progress prints a line for each interval, even one in which nothing was acknowledged.
func (p *Printer) Progress(now perf.Progress) {
	if now.Stage == perf.StageFill {
		return
	}

	p.slowest = max(p.slowest, now.Slowest)
	if now.Stage == perf.StageMeasure {
		p.announceSteadyState()
	}

	const tickJitter = 20 * time.Millisecond
	if now.Elapsed-p.last.Elapsed < p.Interval-tickJitter {
		return
	}

	then := p.last
	seconds := (now.Elapsed - p.last.Elapsed).Seconds()
	switch {
	case p.Config.Mode == settings.Produce:
		records := now.Acknowledged - then.Acknowledged
		fmt.Fprintf(p.Out, "%d records sent, %.1f records/sec (%.2f MB/sec), %.1f ms avg latency, %.1f ms max latency.\n",
			records, float64(records)/seconds, mebibytes(now.Bytes-now.KeyBytes-then.Bytes+then.KeyBytes)/seconds,
			1000*units.Ratio(now.LatencySeconds-then.LatencySeconds, records), units.Milliseconds(p.slowest))
	case !p.Detailed:
	case ReadsShareGroup(p.Config):
		p.detailShare(then, now, now.Members())
	case p.Config.Mode == settings.Consume:
		fmt.Fprintf(p.Out, "%s, 0, %s\n", p.Date.Format(time.Now()), consumed(now.ConsumedBytes, now.Consumed,
			now.ConsumedBytes-then.ConsumedBytes, now.Consumed-then.Consumed, (now.Join-then.Join).Seconds(), seconds))
	}
	p.last, p.slowest = now, 0
}

func (p *Printer) announceSteadyState() {
	if !p.steady && p.Config.Mode == settings.Produce && p.Config.WarmupRecords > 0 {
		p.steady = true
		fmt.Fprintln(p.Out, "In steady state.")
	}
}

func mebibytes(bytes int64) float64 { return float64(bytes) / units.MiB }

// consumed returns the eight figures of a consumer's row: totals so far, and rates over a stretch, with and without its join.
func consumed(allBytes, allRecords, bytes, records int64, joinSeconds, fetchSeconds float64) string {
	mb, whole := mebibytes(bytes), joinSeconds+fetchSeconds
	return fmt.Sprintf("%.4f, %.4f, %d, %.4f, %.0f, %.0f, %.4f, %.4f", mebibytes(allBytes), units.Ratio(mb, whole), allRecords,
		units.Ratio(records, whole),
		1000*joinSeconds, 1000*fetchSeconds, units.Ratio(mb, fetchSeconds), units.Ratio(records, fetchSeconds))
}

// Finish prints the summary.
func (p *Printer) Finish(r *perf.Result) {
	switch {
	case r.EndToEnd != nil:
		for i, ms := range r.EndToEnd.Samples {
			fmt.Fprintf(p.Out, "%d\t%.6f\n", 1000*i, ms)
		}
		if l := r.EndToEnd.Latency; l != nil {
			fmt.Fprintf(p.Out, "Avg latency: %.4f ms\nPercentiles: 50th = %d, 99th = %d, 99.9th = %d\n", l.Mean, int64(l.P50), int64(l.P99),
				int64(l.P999))
		}
	case r.Produce != nil:
		p.finishProduce(r.Produce)
	case r.Consume != nil && ReadsShareGroup(p.Config):
		p.finishShare(r)
	case r.Consume != nil:
		p.finishConsume(r)
	}

	if p.Metrics {
		p.printMetrics(r)
	}
}

func (p *Printer) finishProduce(r *perf.Produce) {
	summary := func(label string, records, valueBytes int64, seconds float64, l *perf.Latency) {
		l = cmp.Or(l, new(perf.Latency))
		fmt.Fprintf(p.Out, "%d%s records sent, %f records/sec (%.2f MB/sec), %.2f ms avg latency, %.2f ms max latency, %d ms "+
			"50th, %d ms 95th, %d ms 99th, %d ms 99.9th.\n",
			records, label, units.Ratio(records, seconds), units.Ratio(mebibytes(valueBytes), seconds), l.Mean, l.Max, int64(l.P50),
			int64(l.P95), int64(l.P99), int64(l.P999))
	}

	label := ""
	if warm := r.Warmup; warm != nil && p.Config.WarmupRecords > 0 {
		p.announceSteadyState()
		all, _ := perf.PoolLatency(warm.SendLatency, r.SendLatency) // This process encoded both, so neither is damaged.
		summary("", warm.Records+r.Records, warm.Bytes-warm.KeyBytes+r.Bytes-r.KeyBytes, warm.Seconds+r.Seconds, all)
		label = " steady state"
	}
	summary(label, r.Records, r.Bytes-r.KeyBytes, r.Seconds, r.SendLatency)
}

func (p *Printer) finishConsume(r *perf.Result) {
	p.warnOfShortRead(r)

	if c := r.Consume; !p.Detailed {
		start, end := readingTime(r)
		fmt.Fprintf(p.Out, "%s, %s, %s\n", p.Date.Format(start), p.Date.Format(end),
			consumed(c.Bytes, c.Records, c.Bytes, c.Records, c.JoinSeconds, c.Seconds))
	}
}

func (p *Printer) warnOfShortRead(r *perf.Result) {
	if r.Failure != "" {
		fmt.Fprintf(p.Out, "WARNING: Exiting before consuming the expected number of records: timeout (%d ms) exceeded. "+
			"You can use the --timeout option to increase the timeout.\n", p.Config.Timeout.Milliseconds())
	}
}

// readingTime returns when the consumers began to join, and when they read their last record.
func readingTime(r *perf.Result) (start, end time.Time) {
	at := func(seconds float64) time.Time {
		return r.Started.Local().Add(time.Duration(seconds * float64(time.Second)))
	}
	return at(-r.Consume.JoinSeconds), at(r.Consume.Seconds)
}
