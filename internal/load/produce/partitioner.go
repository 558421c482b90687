package produce

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/load/verify"
)

// probe, as a record's partition, marks one that is only there to load its topic.
const probe = -1

// partitioner is Java's: murmur2 for keys, else one partition for each batch.size of bytes.
// It also keeps to the layout's partitions, and numbers stamped records once their partition is known.
type partitioner struct {
	engine     *clientEngine
	batchBytes int
}

func (p *partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	spec := p.engine.spec
	t := &topicPartitioner{account: p.engine.account}
	for slot, partition := range spec.Layout.Partitions {
		if partition.Topic == topic {
			t.slots, t.partitions = append(t.slots, slot), append(t.partitions, int(partition.ID))
		}
	}
	for _, whole := range spec.Layout.Topics {
		t.sliced = t.sliced || whole.Name == topic && whole.Partitions > len(t.partitions)
	}
	settings := &spec.Client.Producer
	uniform := kgo.UniformBytesPartitioner(p.batchBytes, settings.Adaptive && !t.sliced, !settings.IgnoreKeys, nil)
	t.TopicBackupPartitioner, _ = uniform.ForTopic(topic).(kgo.TopicBackupPartitioner)
	return t
}

type topicPartitioner struct {
	kgo.TopicBackupPartitioner
	account           *verify.Account
	slots, partitions []int
	sliced            bool
}

// RequiresConsistency is true where the choice must be a partition's id, not its place among those with a leader.
func (t *topicPartitioner) RequiresConsistency(r *kgo.Record) bool {
	return t.account != nil || t.sliced || t.TopicBackupPartitioner.RequiresConsistency(r)
}

func (t *topicPartitioner) PartitionByBackup(r *kgo.Record, n int, backup kgo.TopicBackupIter) int {
	if r.Partition == probe {
		return probe
	}
	if t.account == nil && !t.sliced {
		return t.TopicBackupPartitioner.PartitionByBackup(r, n, backup)
	}
	if t.sliced {
		n = len(t.partitions)
	}
	choice := t.TopicBackupPartitioner.PartitionByBackup(r, n, backup) % len(t.partitions) // partitions may be added
	if t.account != nil {
		t.account.Number(t.slots[choice], verify.StampOf(r))
	}
	return t.partitions[choice]
}
