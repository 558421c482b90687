package apache

import (
	"fmt"
	"time"

	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/perf"
)

// shareHeader has the rate of records before their count, unlike the header of the consumer's tool.
const shareHeader = "start.time, end.time, data.consumed.in.MB, MB.sec, nMsg.sec, data.consumed.in.nMsg, fetch.time.ms"

// ReadsShareGroup reports whether a run takes the place of kafka-share-consumer-perf-test.sh.
func ReadsShareGroup(c *settings.Config) bool { return c.Mode == settings.Consume && c.Shares() }

// amount is what a share consumer, or all of them, had read at some time.
type amount struct{ records, bytes int64 }

// shareRow returns the figures under shareHeader: the totals at the end, and the rates since the start.
func (p *Printer) shareRow(start, end time.Time, before, after amount) string {
	elapsed := end.Sub(start)
	mbPerSec := units.Ratio(mebibytes(after.bytes-before.bytes), elapsed.Seconds())
	recordsPerSec := units.Ratio(after.records-before.records, elapsed.Seconds())

	return fmt.Sprintf("%s, %s, %.4f, %.4f, %.4f, %d, %d", p.Date.Format(start), p.Date.Format(end),
		mebibytes(after.bytes), mbPerSec, recordsPerSec, after.records, elapsed.Milliseconds())
}

// detailShare prints an interval's row for each consumer. The first interval includes their joining.
func (p *Printer) detailShare(then, now perf.Progress, members []perf.Member) {
	end := time.Now()
	start := end.Add(then.Join + then.Elapsed - now.Join - now.Elapsed)
	if p.shares == nil {
		p.shares = map[int]amount{}
	}

	for i, member := range members {
		read := amount{member.Records, member.Bytes}
		fmt.Fprintf(p.Out, "%s for share consumer %d\n", p.shareRow(start, end, p.shares[i], read), i+1)
		p.shares[i] = read
	}
}

func (p *Printer) finishShare(r *perf.Result) {
	c := r.Consume
	start, end := readingTime(r)

	if p.PerMember {
		for i, member := range c.Members {
			id := r.Settings[settings.ClientID]
			if len(c.Members) > 1 {
				id = fmt.Sprintf("%s-%d", id, i+1)
			}

			read := amount{member.Records, member.Bytes}
			fmt.Fprintf(p.Out, "Share consumer %d having client id %s consumption metrics- %s\n",
				i+1, id, p.shareRow(start, end, amount{}, read))
		}
	}

	p.warnOfShortRead(r)
	fmt.Fprintln(p.Out, p.shareRow(start, end, amount{}, amount{c.Records, c.Bytes}))
}
