package produce

import (
	"hash/crc32"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/recordbatch"
)

// librdkafkaStay is the default of librdkafka's sticky.partitioning.linger.ms.
const librdkafkaStay = 10 * time.Millisecond

// namedPartitioner is one of Kafka's classes or of librdkafka's partitioners, for one topic.
type namedPartitioner struct {
	kind client.Partitioner
	hash kgo.PartitionerHasher // nil if keys are not hashed

	// Records stick to a partition until it has had so many bytes, or for so long.
	mostBytes int
	longest   time.Duration

	current int // -1 before the first record
	bytes   int
	since   time.Time
}

func newNamedPartitioner(settings *client.Producer, batchBytes int) *namedPartitioner {
	p := &namedPartitioner{
		kind:      settings.Partitioner,
		hash:      hasherOf(settings.Partitioner),
		mostBytes: math.MaxInt,
		longest:   librdkafkaStay,
		current:   -1,
	}

	// Kafka 3's classes move on with each new batch (KIP-480). franz-go can tell of one, but it then asks for a
	// record's partition twice, which would number a stamped record twice.
	if p.kind == client.DefaultPartitioner || p.kind == client.UniformStickyPartitioner {
		p.mostBytes = batchBytes - recordbatch.HeaderBytes
		p.longest = settings.Linger
	}
	return p
}

func hasherOf(kind client.Partitioner) kgo.PartitionerHasher {
	switch kind {
	case client.DefaultPartitioner, client.Murmur2, client.Murmur2Random:
		murmur2 := kgo.StickyKeyPartitioner(nil).ForTopic("") // franz-go exports its hash in no other way.
		var record kgo.Record
		return func(key []byte, n int) int {
			record.Key = key
			return murmur2.Partition(&record, n)
		}
	case client.Consistent, client.ConsistentRandom:
		return kgo.SaramaHasher(crc32.ChecksumIEEE)
	case client.FNV1a, client.FNV1aRandom:
		return kgo.SaramaCompatHasher(func(key []byte) uint32 {
			hash := fnv.New32a()
			hash.Write(key)
			return hash.Sum32()
		})
	default:
		return nil
	}
}

// RequiresConsistency is true for a record that is hashed, and so may go to a partition with no leader.
func (p *namedPartitioner) RequiresConsistency(r *kgo.Record) bool {
	return p.hash != nil && (r.Key != nil || p.kind.HashesNoKey())
}

func (p *namedPartitioner) PartitionByBackup(r *kgo.Record, n int, _ kgo.TopicBackupIter) int {
	return p.Partition(r, n)
}

func (p *namedPartitioner) Partition(r *kgo.Record, n int) int {
	switch {
	case p.kind == client.RoundRobinPartitioner:
		p.current = (p.current + 1) % n
		return p.current
	case r.Key == nil && p.kind.HashesNoKey():
		return p.hash([]byte{}, n)
	case r.Key != nil && p.hash != nil:
		return p.hash(r.Key, n)
	case r.Key != nil && p.kind == client.Random:
		return rand.IntN(n)
	}
	return p.stick(r, n)
}

// stick returns the current partition, or another one when its turn is over.
func (p *namedPartitioner) stick(r *kgo.Record, n int) int {
	size := recordbatch.RecordBytes(0, len(r.Key)+len(r.Value))
	for _, header := range r.Headers {
		size += len(header.Key) + len(header.Value) + 2 // Each of the two has a length.
	}
	p.bytes += size

	turnIsOver := p.bytes > p.mostBytes || r.Timestamp.Sub(p.since) > p.longest
	if turnIsOver || p.current < 0 || p.current >= n {
		previous := p.current
		p.current = rand.IntN(n)
		for n > 1 && p.current == previous {
			p.current = rand.IntN(n)
		}
		p.bytes = size
		p.since = r.Timestamp
	}
	return p.current
}
