package embedded

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// replica is a follower's copy of one partition: segment files named after their first offset.
type replica struct {
	broker       int32
	dir          string
	segmentBytes int64
	end          atomic.Int64 // the offset after the last batch stored

	mu         sync.Mutex
	segments   []int64 // first offsets
	activeSize int64
}

// removed, as a replica's end, releases whoever waits for it.
const removed = math.MaxInt64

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
	if err == nil {
		r.activeSize += int64(len(batches))
		r.end.Store(end)
	}
	return err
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
	r.end.Store(max(r.end.Load(), logStart))
}

func (r *replica) remove() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.segments = nil
	r.end.Store(removed)
	_ = os.RemoveAll(r.dir) // The whole folder is removed when the cluster stops.
}
