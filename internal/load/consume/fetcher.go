package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/wait"
)

// recheck is how often an idle reader looks for partitions and leaders that it did not have.
const recheck = 20 * time.Millisecond

// fetcher is the part of the batch engine that reads from one broker.
type fetcher struct {
	*member
	broker int32
	link   *client.FetchLink
}

// fetched is one partition's part of a fetch response.
type fetched struct {
	slot     int
	cursor   *cursor // the member's cursor when the request was made; a new assignment makes a new one
	from     int64   // the fetch offset, which may lie inside the first batch
	logStart int64   // the log start offset, but no later than from
	batches  []byte
	jump     *jump // in place of batches, if the log does not go on from there

	leaderEpoch int32 // under which it was asked for
	turn        int64 // among the parts of its cursor
}

// openBatchEngine connects to each broker that leads a partition, and returns the function that reads.
func (m *member) openBatchEngine(ctx context.Context) (read func()) {
	leadership := m.spec.Leaders.Current()
	links := map[int32]*client.FetchLink{}

	var opening sync.WaitGroup
	for _, broker := range leadership.Brokers {
		link := m.spec.Client.NewFetchLink(m.reading)
		links[broker] = link
		opening.Go(func() {
			// If the broker is down, its fetcher copes with that later.
			_ = link.Open(ctx, leadership.Addresses[broker])
		})
	}
	opening.Wait()

	return func() { m.startFetchers(links) }
}

// startFetchers starts one fetcher for each broker that is or becomes a leader, until the reading ends.
// Links holds the connections that were opened beforehand.
func (m *member) startFetchers(links map[int32]*client.FetchLink) {
	started := map[int32]bool{}
	for {
		for _, broker := range m.spec.Leaders.Current().Brokers {
			if started[broker] {
				continue
			}
			started[broker] = true

			link := cmp.Or(links[broker], m.spec.Client.NewFetchLink(m.reading))
			f := fetcher{member: m, broker: broker, link: link}
			m.readers.Go(f.run)
		}

		if !wait.For(m.reading, recheck) {
			return
		}
	}
}

// run fetches until the reading ends. Another goroutine counts each response, so that the next fetch is
// under way in the meantime.
func (f fetcher) run() {
	// The channel is unbuffered, so a send proves that the loan before it is counted.
	loans := make(chan loan)
	defer close(loans)
	f.readers.Go(func() { f.countAll(loans) })

	meter := f.group.consumers.traffic
	var buffer client.FetchBuffer
	for turn := 0; f.reading.Err() == nil; turn++ {
		leadership := f.spec.Leaders.Current()
		truncated, unchecked := f.findTruncations(leadership)
		if len(truncated) > 0 {
			loans <- loan{parts: truncated, release: make(chan int, len(truncated))}
		}
		if unchecked != nil {
			f.backOff()
		}

		request, asked := f.nextFetch(turn, leadership)
		if len(asked) == 0 {
			wait.For(f.reading, recheck)
			continue
		}

		// Time spent waiting for the last loan's memory is not the broker's, so it is left out.
		began := time.Now()
		waitedBefore := buffer.Waited
		address := leadership.Addresses[f.broker]
		response, err := f.link.Fetch(address, request, &buffer)
		waited := buffer.Waited - waitedBefore
		meter.Request(f.broker, time.Since(began)-waited)

		if err != nil {
			f.noteError(kmsg.Fetch, err)
		} else {
			f.hear(response)

			millis, clientWaits := response.Throttle()
			pause := time.Duration(millis) * time.Millisecond
			answered := time.Now()
			meter.Throttle(f.broker, pause)

			var parts []fetched
			parts, err = f.accept(response, asked)
			loans <- loan{parts: parts, release: buffer.Lend(len(parts))}

			// Since KIP-219, a broker that enforces a quota answers at once and leaves the pause to the client.
			if clientWaits {
				wait.For(f.reading, pause-time.Since(answered))
			}
		}

		if err != nil {
			f.backOff()
		}
	}
}

// backOff pauses after an error, and then asks who leads now.
func (f fetcher) backOff() {
	if wait.For(f.reading, f.spec.Client.RetryBackoff) {
		f.spec.Leaders.Refresh(f.reading, f.cl, f.spec.Client.RetryBackoff)
	}
}

// nextFetch makes a request for the member's partitions that the broker leads, and returns those by slot.
// Each turn starts with another partition, because a broker fills a response in the order asked.
func (f fetcher) nextFetch(turn int, leadership *topics.Leadership) (*kmsg.FetchRequest, map[int]fetched) {
	settings := &f.spec.Client.Consumer
	request := f.spec.Client.FetchRequest(settings.FetchMaxWait)
	asked := map[int]fetched{}
	slots := leadership.Slots[f.broker]

	f.mu.Lock()
	defer f.mu.Unlock()

	for i := range slots {
		slot := slots[(i+turn)%len(slots)]
		if c := f.cursors[slot]; c != nil && !c.inDoubt(leadership.Epochs[slot]) {
			// Without the epoch, a broker that has lost the lead would go on serving as a follower, and never say so.
			wanted := f.spec.Layout.Partitions[slot].AddTo(request, c.fetchAt, int32(settings.FetchSize))
			wanted.CurrentLeaderEpoch = leadership.Epochs[slot]
			asked[slot] = fetched{slot: slot, cursor: c, from: c.fetchAt, leaderEpoch: wanted.CurrentLeaderEpoch}
		}
	}
	return request, asked
}

// accept moves the cursors past a response's batches, and returns the parts to count.
// Its error is one that a metadata refresh may cure.
func (f fetcher) accept(response *kmsg.FetchResponse, asked map[int]fetched) (parts []fetched, retry error) {
	retry = kerr.ErrorForCode(response.ErrorCode)

	for _, topic := range response.Topics {
		name := f.spec.Layout.Name(topic.Topic, topic.TopicID)
		for _, answer := range topic.Partitions {
			slot := f.spec.Layout.Slot(name, answer.Partition)
			part, wanted := asked[slot]
			if !wanted {
				continue
			}

			size, next := recordbatch.Extent(answer.RecordBatches)
			err := kerr.ErrorForCode(answer.ErrorCode)
			switch {
			case errors.Is(err, kerr.OffsetOutOfRange):
				j, err := f.findJump(slot, part.from)
				retry = cmp.Or(retry, err)
				if err == nil && f.moveCursor(&part, place{offset: j.to, epoch: noEpoch}) {
					part.jump = &j
					parts = append(parts, part)
				}

			case kerr.IsRetriable(err):
				retry = err

			case err != nil:
				f.group.consumers.failFetch(name, err)

			case recordbatch.OldFormat(answer.RecordBatches):
				f.group.consumers.failFetch(name, fmt.Errorf("%w, which needs --engine client", recordbatch.ErrOldFormat))

			case size > 0:
				wrap := f.spec.RereadFrom != nil && next >= f.spec.RereadFrom[part.slot]
				f.group.note(answer.HighWatermark-next, wrap)
				if wrap {
					next = f.spec.Start[part.slot]
				}

				if f.moveCursor(&part, place{offset: next, epoch: lastEpoch(answer.RecordBatches)}) {
					part.logStart = min(answer.LogStartOffset, part.from)
					part.batches = answer.RecordBatches
					parts = append(parts, part)
				}
			}
		}
	}
	return parts, retry
}

// moveCursor sets a partition's next fetch offset, and gives the part its turn to be counted. It reports false if
// another fetcher has moved the cursor first, as one can while the partition's leader changes.
func (f fetcher) moveCursor(part *fetched, to place) bool {
	f.mu.Lock()
	defer f.mu.Unlock()

	c := part.cursor
	if c.fetchAt != part.from {
		return false
	}

	c.fetchAt, c.epoch = to.offset, to.epoch
	c.agreesWith = part.leaderEpoch
	part.turn = c.moves
	c.moves++
	return true
}
