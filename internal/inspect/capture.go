package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/load/recordfile"
	"github.com/kperf/kperf/internal/units"
)

// Bounds are the most that a capture takes.
type Bounds struct {
	Records int
	Bytes   int // of the file
	Time    time.Duration
}

// LargestCapture is well within what a records file may hold.
var LargestCapture = Bounds{Records: 100_000, Bytes: 50 * units.MB, Time: 30 * time.Second}

// Captured is a sample of a topic's records: a run of consecutive ones from near the end of each partition, of a length
// in proportion to that partition's traffic.
type Captured struct {
	Records, Partitions int
	Bytes               int
	ByWindow            bool     // traffic is what was written in the window, and not what the partitions hold
	Gaps                []string // the ways in which the sample is less than it might be

	lines [][]byte
}

// Content returns the text of the records file.
func (c *Captured) Content() io.Reader {
	lines := net.Buffers(slices.Clone(c.lines))
	return struct{ io.Reader }{&lines} // The wrapper hides WriteTo, which would write each line by itself.
}

// Capture reads the committed records of a topic that [Read] has described. It joins no group and commits nothing.
func Capture(ctx context.Context, cl *kgo.Client, topic *Topic, bounds Bounds) (*Captured, error) {
	captured, err := capture(ctx, cl, topic, bounds)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case client.Denied(err):
		return nil, fmt.Errorf("nothing was captured: this account may not read topic %s; it needs the ACL Read on that topic", topic.Name)
	case err != nil:
		return nil, fmt.Errorf("nothing was captured from topic %s: %w", topic.Name, err)
	}
	return captured, nil
}

func capture(ctx context.Context, cl *kgo.Client, topic *Topic, bounds Bounds) (*Captured, error) {
	ctx, cancel := context.WithTimeout(ctx, bounds.Time)
	defer cancel()

	heading := recordfile.Heading{
		Topic: topic.Name, Partitions: len(topic.Partitions), Time: time.Now().UTC().Truncate(time.Second), Records: bounds.Records,
	}
	h := &harvest{
		inspection: &inspection{cl: cl, decompressor: kgo.DefaultDecompressor()},
		room:       bounds.Bytes - len(heading.Line()),
		cutoff:     1,
	}

	var err error
	h.metadata, err = kadm.NewClient(cl).Metadata(ctx, topic.Name)
	if err != nil {
		return nil, err
	}

	held, err := h.committedOffsets(ctx, topic)
	if err != nil {
		return nil, err
	}

	captured := new(Captured)
	captured.ByWindow = weigh(held)
	h.runs = allot(held, recordsToRead(topic.Sample, bounds))
	if len(h.runs) == 0 {
		return nil, errors.New("it is empty, or holds only transactions that are still open")
	}

	if err := h.gather(ctx); err != nil {
		return nil, err
	}
	if len(h.kept) == 0 {
		return nil, h.whyNothing(bounds)
	}

	captured.fill(heading, h.kept)
	captured.Gaps = h.gaps(topic, bounds)
	return captured, nil
}

// committedOffsets returns an excerpt for all that each partition has for a read_committed consumer.
func (in *inspection) committedOffsets(ctx context.Context, topic *Topic) ([]*excerpt, error) {
	var all []topics.Partition
	for _, p := range topic.Partitions {
		all = append(all, topics.Partition{Topic: topic.Name, ID: p.ID})
	}

	starts, errOfStarts := in.offsets(ctx, all, topics.Earliest)
	ends, errOfEnds := in.offsets(ctx, all, topics.Stable)
	if err := cmp.Or(errOfStarts, errOfEnds); err != nil {
		return nil, err
	}

	var held []*excerpt
	for _, p := range topic.Partitions {
		key := partition{topic: topic.Name, id: p.ID}
		p.StartOffset, p.EndOffset = starts[key], ends[key]
		p.Leader = in.metadata.Topics[topic.Name].Partitions[p.ID].Leader
		if p.StartOffset < p.EndOffset {
			held = append(held, &excerpt{topic: topic, partition: p, committedOnly: true})
		}
	}
	return held, nil
}

// weigh sets the traffic that each partition stands for. It goes by the window if that saw enough records for shares
// that are good to about 5%, and reports whether it did.
func weigh(held []*excerpt) (byWindow bool) {
	const evidence = 400 // records for each partition

	var written int64
	for _, e := range held {
		written += e.partition.Written
	}

	byWindow = written >= evidence*int64(len(held))
	for _, e := range held {
		e.standsFor = e.partition.EndOffset - e.partition.StartOffset
		if byWindow {
			e.standsFor = e.partition.Written
		}
	}
	return byWindow
}

// recordsToRead keeps a capture of large records near the end of the log. It errs on the high side, and the harvest
// stops when the file is full.
func recordsToRead(sample *Sample, bounds Bounds) float64 {
	if sample == nil {
		return float64(bounds.Records)
	}

	fitting := 1.5 * float64(bounds.Bytes) / max(1, sample.RecordBytes+sample.HeaderBytes)
	return min(float64(bounds.Records), max(fitting, 100))
}

// allot shares out so many offsets. It gives fewer if a partition does not hold its share, so that all stay in proportion.
func allot(held []*excerpt, offsets float64) (runs []*run) {
	held = slices.DeleteFunc(slices.Clone(held), func(e *excerpt) bool { return e.standsFor == 0 })

	var traffic int64
	for _, e := range held {
		traffic += e.standsFor
	}

	scale := units.Ratio(offsets, traffic)
	for _, e := range held {
		scale = min(scale, units.Ratio(e.partition.EndOffset-e.partition.StartOffset, e.standsFor))
	}

	// Rounding the running total, and not each share, keeps the sum however small the shares are.
	var before, allotted int64
	for i, e := range held {
		before += e.standsFor
		length := min(int64(scale*float64(before)+0.5)-allotted, e.partition.EndOffset-e.partition.StartOffset)
		allotted += length

		if length > 0 {
			e.from = e.partition.EndOffset - length
			runs = append(runs, &run{excerpt: e, first: e.from, phase: payload.Spread(i + 1)})
		}
	}
	return runs
}

func (c *Captured) fill(heading recordfile.Heading, kept []keptRecord) {
	slices.SortFunc(kept, func(a, b keptRecord) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.place, b.place))
	})

	heading.Records = len(kept)
	c.Records = len(kept)
	c.lines = [][]byte{heading.Line()}
	c.Bytes = len(c.lines[0])

	for i, record := range kept {
		c.lines = append(c.lines, record.line)
		c.Bytes += len(record.line)
		if i == 0 || record.partition != kept[i-1].partition {
			c.Partitions++
		}
	}
}

func (h *harvest) whyNothing(bounds Bounds) error {
	switch {
	case h.late:
		return fmt.Errorf("not every partition could be read within %s", units.DurationText(bounds.Time))
	case h.cutoff < 1 || h.oversized > 0:
		return fmt.Errorf("its records are too large for a file of %s", units.Size(float64(bounds.Bytes)))
	}
	return errors.New("its latest offsets hold only aborted records and transaction markers")
}

func (h *harvest) gaps(topic *Topic, bounds Bounds) (gaps []string) {
	if h.late {
		gaps = append(gaps, "The capture stopped after "+units.DurationText(bounds.Time)+", so it is smaller than it could be.")
	}
	if h.oversized > 0 {
		gaps = append(gaps, "The capture leaves out "+units.Plural(h.oversized, "record")+" too large for a records file.")
	}
	if topic.Config != nil && topic.Config.Compacts {
		gaps = append(gaps, "The topic is compacted. Where the cleaner has been, the capture lacks the records that were "+
			"replaced, so its keys are less skewed than the traffic's.")
	}
	return gaps
}
