package consume

import (
	"cmp"
	"context"
	"errors"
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
	slot    int
	cursor  *cursor
	from    int64
	batches []byte
}

// openBatchEngine connects to each broker that leads something, and returns the function that reads from them.
func (m *member) openBatchEngine(ctx context.Context) (read func()) {
	links, leadership := map[int32]*client.FetchLink{}, m.spec.Leaders.Current()
	var opening sync.WaitGroup
	for _, broker := range leadership.Brokers {
		link := m.spec.Client.NewFetchLink(m.reading)
		links[broker] = link
		opening.Go(func() { _ = link.Open(ctx, leadership.Addresses[broker]) }) // a broker that is down is the fetcher's to cope with
	}
	opening.Wait()
	return func() {
		started := map[int32]bool{}
		for more := true; more; more = wait.For(m.reading, recheck) {
			for _, broker := range m.spec.Leaders.Current().Brokers {
				if !started[broker] {
					started[broker] = true
					m.readers.Go(fetcher{m, broker, cmp.Or(links[broker], m.spec.Client.NewFetchLink(m.reading))}.run)
				}
			}
		}
	}
}

// run has the next fetch under way while the last one is counted.
func (f fetcher) run() {
	loans := make(chan loan) // unbuffered, so a send proves that the one before it is counted
	defer close(loans)
	f.readers.Go(func() { f.countAll(loans) })
	meter := f.group.consumers.traffic
	var buffer client.FetchBuffer
	for turn := 0; f.reading.Err() == nil; turn++ {
		request, asked := f.nextFetch(turn)
		if len(asked) == 0 {
			wait.For(f.reading, recheck)
			continue
		}
		began, waited := time.Now(), buffer.Waited
		response, err := f.link.Fetch(f.spec.Leaders.Current().Addresses[f.broker], request, &buffer)
		meter.Request(f.broker, time.Since(began)-(buffer.Waited-waited))
		if err == nil {
			millis, clientWaits := response.Throttle()
			pause, answered := time.Duration(millis)*time.Millisecond, time.Now()
			meter.Throttle(f.broker, pause)
			var parts []fetched
			parts, err = f.accept(response, asked)
			loans <- loan{parts, buffer.Lend(len(parts))}
			if clientWaits {
				wait.For(f.reading, pause-time.Since(answered))
			}
		}
		if err != nil && wait.For(f.reading, f.spec.Client.RetryBackoff) {
			f.spec.Leaders.Refresh(f.reading, f.cl, f.spec.Client.RetryBackoff)
		}
	}
}

// nextFetch asks for the member's partitions that the broker leads. Each turn starts with another,
// because a broker fills a response in the order asked.
func (f fetcher) nextFetch(turn int) (*kmsg.FetchRequest, map[int]fetched) {
	settings := &f.spec.Client.Consumer
	request, asked := f.spec.Client.FetchRequest(settings.FetchMaxWait), map[int]fetched{}
	slots := f.spec.Leaders.Current().Slots[f.broker]
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range slots {
		slot := slots[(i+turn)%len(slots)]
		if c := f.cursors[slot]; c != nil {
			f.spec.Layout.Partitions[slot].AddTo(request, c.fetchAt, int32(settings.FetchSize))
			asked[slot] = fetched{slot: slot, cursor: c, from: c.fetchAt}
		}
	}
	return request, asked
}

// accept moves the cursors past a response's batches. Its error is one that fresh leaders may cure.
func (f fetcher) accept(response *kmsg.FetchResponse, asked map[int]fetched) (parts []fetched, retry error) {
	retry = kerr.ErrorForCode(response.ErrorCode)
	for _, topic := range response.Topics {
		name := f.spec.Layout.Name(topic.Topic, topic.TopicID)
		for _, answer := range topic.Partitions {
			part, wanted := asked[f.spec.Layout.Slot(name, answer.Partition)]
			size, next := recordbatch.Extent(answer.RecordBatches)
			switch err := kerr.ErrorForCode(answer.ErrorCode); {
			case !wanted:
			case errors.Is(err, kerr.OffsetOutOfRange): // retention overtook the reader
				earliest, err := topics.Offsets(f.reading, f.cl, f.spec.Layout, topics.Earliest)
				if retry = cmp.Or(retry, err); err == nil {
					f.moveCursor(part, earliest[part.slot])
				}
			case kerr.IsRetriable(err):
				retry = err
			case err != nil:
				f.group.consumers.failFetch(name, err)
			case size > 0:
				wrap := f.spec.RereadFrom != nil && next >= f.spec.RereadFrom[part.slot]
				f.group.note(answer.HighWatermark-next, wrap)
				if wrap {
					next = f.spec.Start[part.slot]
				}
				if f.moveCursor(part, next) {
					part.batches = answer.RecordBatches
					parts = append(parts, part)
				}
			}
		}
	}
	return parts, retry
}

// moveCursor reports false if another fetcher got there first, as one can while a leader changes.
func (f fetcher) moveCursor(part fetched, to int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if part.cursor.fetchAt != part.from {
		return false
	}
	part.cursor.fetchAt = to
	return true
}
