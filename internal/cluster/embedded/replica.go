package embedded

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/kperf/kperf/internal/kafka/recordbatch"
)

// replica is a follower's copy of one partition: segment files named after their first offset.
type replica struct {
	broker       int32
	dir          string
	segmentBytes int64
	end          atomic.Int64              // the offset after the last batch stored
	caughtUp     atomic.Pointer[time.Time] // when it last had all that the leader had; nil from when it leaves the ISR
	inherited    kfake.PartitionInfo       // the log when its broker ceased to lead it, which counts as held but is not copied

	mu          sync.Mutex
	segments    []int64 // first offsets
	activeSize  int64
	batches     []storedBatch // those that the leader still has, in order
	storedBytes int64         // ever
}

type storedBatch struct {
	next     int64 // the offset after it
	position int64 // the bytes stored before it
}

// removed, as a replica's end, releases whoever waits for it.
const removed = math.MaxInt64

func (c *Cluster) newReplica(t *topic, partition, broker int32) *replica {
	dir := filepath.Join(c.config.Dir, fmt.Sprintf("follower-%d", broker), fmt.Sprintf("%x-%d", t.id, partition))
	return &replica{broker: broker, dir: dir, segmentBytes: t.segmentBytes}
}

// inherit makes a new replica that of a former leader, which goes on from the end of the log.
func (r *replica) inherit(log *kfake.PartitionInfo) {
	r.inherited = *log
	r.end.Store(log.HighWatermark)
}

func (r *replica) caughtUpWithin(span time.Duration, now time.Time) bool {
	at := r.caughtUp.Load()
	return at != nil && now.Sub(*at) <= span
}

func (r *replica) path(firstOffset int64) string {
	return filepath.Join(r.dir, fmt.Sprintf("%020d.log", firstOffset))
}

// store appends whole batches that end before the given offset. It keeps no file open: there may be very many replicas.
func (r *replica) store(batches []byte, end int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.end.Load() == removed {
		return nil
	}

	if len(r.segments) == 0 || r.activeSize >= r.segmentBytes {
		if err := os.MkdirAll(r.dir, 0o700); err != nil {
			return err
		}
		r.segments = append(r.segments, r.end.Load())
		r.activeSize = 0
	}

	file, err := os.OpenFile(r.path(r.segments[len(r.segments)-1]), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}

	_, err = file.WriteAt(batches, r.activeSize) // This overwrites whatever a failed write left.
	err = errors.Join(err, file.Close())
	if err != nil {
		return err
	}

	for batch := range recordbatch.All(batches) {
		r.batches = append(r.batches, storedBatch{batch.NextOffset(), r.storedBytes})
		r.storedBytes += int64(len(batch))
	}
	r.activeSize += int64(len(batches))
	r.end.Store(end)
	return nil
}

// bytesFrom returns the size of the batches that reach the leader's first offset. kfake sizes the leader's log in the
// same way, so the two differ by just what is yet to be copied.
func (r *replica) bytesFrom(logStart int64) int64 {
	r.mu.Lock()
	defer r.mu.Unlock()

	var size int64
	if old := r.inherited; old.HighWatermark > max(logStart, old.LogStartOffset) { // Its records are taken to be of one size.
		share := float64(old.HighWatermark-logStart) / float64(old.HighWatermark-old.LogStartOffset)
		size = int64(share * float64(old.NumBytes))
	}
	if kept := r.batchesFrom(logStart); len(kept) > 0 {
		size += r.storedBytes - kept[0].position
	}
	return size
}

func (r *replica) batchesFrom(offset int64) []storedBatch {
	return r.batches[sort.Search(len(r.batches), func(i int) bool { return r.batches[i].next > offset }):]
}

// trim deletes the segments that lie wholly before the leader's first offset.
// A follower that retention has overtaken starts again from there, as in Kafka.
func (r *replica) trim(logStart int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.segments) > 1 && r.segments[1] <= logStart || len(r.segments) > 0 && r.end.Load() <= logStart {
		_ = os.Remove(r.path(r.segments[0])) // The folder is removed with the topic in any case.
		r.segments = r.segments[1:]
	}
	r.batches = r.batchesFrom(logStart)
	r.end.Store(max(r.end.Load(), logStart))
}

func (r *replica) remove() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.segments, r.batches = nil, nil
	r.end.Store(removed)
	_ = os.RemoveAll(r.dir) // The whole folder is removed when the cluster stops.
}
