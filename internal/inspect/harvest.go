package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/load/recordfile"
	"github.com/kperf/kperf/internal/wait"
)

// harvestBytes is what one fetch asks of a partition.
const harvestBytes = 256 << 10

// run is the offsets that a capture reads of one partition: from first to the partition's end offset.
type run struct {
	*excerpt
	first int64
	phase float64 // between 0 and 1, so that runs of one length do not all gain a record at the same cutoff
}

// place returns how far into the run an offset is, from 0 to 1.
func (r *run) place(offset int64) float64 {
	return (float64(offset-r.first) + r.phase) / float64(r.partition.EndOffset-r.first)
}

func (r *run) progress() float64 { return r.place(r.from) }

// keptRecord is a line of the file to be.
type keptRecord struct {
	line      []byte
	cost      int // against the file's bytes
	partition int32
	place     float64
}

// harvest reads runs side by side. When bytes or time run out it cuts them all at the same place, which keeps their proportions.
type harvest struct {
	*inspection
	runs []*run

	kept       []keptRecord
	cost, room int
	cutoff     float64 // records from this place on are not wanted

	oversized int  // records that were left out
	late      bool // time ran out
}

// gather reads until every run has reached the cutoff.
func (h *harvest) gather(ctx context.Context) error {
	for {
		behind := slices.DeleteFunc(slices.Clone(h.runs), func(r *run) bool { return r.progress() >= h.cutoff })
		if len(behind) == 0 {
			h.trim()
			return nil
		}
		slices.SortStableFunc(behind, func(a, b *run) int { return cmp.Compare(a.progress(), b.progress()) })

		if ctx.Err() != nil {
			h.late = true
			h.cutoff = behind[0].progress()
			continue
		}

		err := h.advance(ctx, behind[:min(len(behind), bytesAtOnce/harvestBytes)])
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
}

// advance fetches once for each of some runs.
func (h *harvest) advance(ctx context.Context, runs []*run) (failure error) {
	const pause = 100 * time.Millisecond

	runOf := map[*excerpt]*run{}
	var excerpts []*excerpt
	for _, r := range runs {
		runOf[r.excerpt] = r
		excerpts = append(excerpts, r.excerpt)
	}

	answered := false
	h.fetchAll(ctx, excerpts, harvestBytes, func(e *excerpt, answer kmsg.FetchResponseTopicPartition, err error) {
		before := e.from
		if err == nil {
			err = h.addBatches(runOf[e], answer)
		}
		if err != nil && failure == nil {
			failure = fmt.Errorf("partition %d: %w", e.partition.ID, refusal.In(kmsg.Fetch, err))
		}
		answered = answered || e.from > before
	})

	if !answered && failure == nil { // A broker under a quota answers with nothing.
		wait.For(ctx, pause)
	}
	return failure
}

// addBatches opens one batch at a time, because all of a fetch may be many times larger once it is decompressed.
func (h *harvest) addBatches(r *run, answer kmsg.FetchResponseTopicPartition) error {
	if recordbatch.OldFormat(answer.RecordBatches) {
		return recordbatch.ErrOldFormat
	}

	aborted := abortedTransactions(answer.AbortedTransactions)
	for batch := range recordbatch.All(answer.RecordBatches) {
		if r.progress() >= h.cutoff {
			break
		}

		options := kgo.ProcessFetchPartitionOpts{KeepControlRecords: true, Offset: r.from}
		alone := kmsg.FetchResponseTopicPartition{Partition: r.partition.ID, RecordBatches: batch}
		read, _ := kgo.ProcessFetchPartition(options, &alone, h.decompressor, nil)
		if read.Err != nil {
			return read.Err
		}

		for _, record := range read.Records {
			if !aborted.hides(record) {
				h.keep(record, r.place(record.Offset))
			}
		}
		r.from = max(r.from, batch.NextOffset())
	}
	return nil
}

// abortedTransactions are those of a fetch whose markers have not yet been read.
type abortedTransactions []kmsg.FetchResponseTopicPartitionAbortedTransaction

// hides reports whether a record is a marker or was aborted. It must be asked of each record in turn.
func (a *abortedTransactions) hides(record *kgo.Record) bool {
	holds := func(t kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
		return t.ProducerID == record.ProducerID && t.FirstOffset <= record.Offset
	}

	if record.Attrs.IsControl() {
		*a = slices.DeleteFunc(*a, holds)
		return true
	}
	return record.Attrs.IsTransactional() && slices.ContainsFunc(*a, holds)
}

func (h *harvest) keep(record *kgo.Record, place float64) {
	if place >= h.cutoff {
		return
	}

	line, fits := recordfile.Line(record)
	if !fits {
		h.oversized++
		return
	}

	// Tiny headers count for more than their text, which keeps their number within a records file's limit.
	cost := max(len(line), len(record.Headers)*(LargestCapture.Bytes/recordfile.MaxHeaders))
	h.kept = append(h.kept, keptRecord{line: line, cost: cost, partition: record.Partition, place: place})
	h.cost += cost

	// Trimming sorts, so it waits until there is a fair amount to drop.
	if h.cost > h.room+h.room/8 {
		h.trim()
	}
}

// trim lowers the cutoff until the records before it fit, and drops the others.
func (h *harvest) trim() {
	slices.SortFunc(h.kept, func(a, b keptRecord) int { return cmp.Compare(a.place, b.place) })

	h.cost = 0
	for i, record := range h.kept {
		if record.place >= h.cutoff || h.cost+record.cost > h.room {
			h.cutoff = min(h.cutoff, record.place)
			h.kept = slices.Delete(h.kept, i, len(h.kept))
			return
		}
		h.cost += record.cost
	}
}
