package embedded

import (
	"math"
	"slices"
)

// key names a partition.
type key struct {
	topic     string
	partition int32
}

// partition says who holds, leads and keeps up with one of kfake's logs.
type partition struct {
	brokers   []int32 // that hold it, the preferred leader first
	leader    int32   // or noBroker
	isr       []int32
	minISR    int
	replicas  []*replica // of the followers; a sink has none
	committed int64      // the high watermark when the leader or the ISR last changed
}

func (p partition) known() bool              { return len(p.brokers) > 0 }
func (p partition) holds(broker int32) bool  { return slices.Contains(p.brokers, broker) }
func (p partition) inSync(broker int32) bool { return slices.Contains(p.isr, broker) }
func (p partition) underMinISR() bool        { return len(p.isr) < p.minISR }

// replicaOn returns nil unless the broker follows the partition.
func (p partition) replicaOn(broker int32) *replica {
	if i := slices.IndexFunc(p.replicas, func(r *replica) bool { return r.broker == broker }); i >= 0 {
		return p.replicas[i]
	}
	return nil
}

// copied returns the offset that all followers in the ISR have reached. Without any, it lies beyond the log's end.
func (p partition) copied() int64 {
	end := int64(math.MaxInt64)
	for _, r := range p.replicas {
		if p.inSync(r.broker) {
			end = min(end, r.end.Load())
		}
	}
	return end
}

// watermark returns the high watermark, which may lie beyond the log's end. As in Kafka 4, it never goes back, and it
// stands still while fewer than min.insync.replicas are in sync.
func (p partition) watermark() int64 {
	if p.underMinISR() {
		return p.committed
	}
	return max(p.committed, p.copied())
}
