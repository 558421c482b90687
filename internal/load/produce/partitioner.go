package produce

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/load/verify"
)

// probe, as a record's partition, marks a record that is only there to load its topic's metadata.
const probe = -1

// partitioner chooses as partitioner.class says. Java's default goes by the murmur2 hash of the key, or else
// sticks to one partition for each batch.size of bytes (KIP-794). It also keeps to the layout's partitions,
// and numbers stamped records once their partition is known.
type partitioner struct {
	engine     *clientEngine
	batchBytes int
}

func (p *partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	spec, scope := p.engine.spec, p.engine.scope
	t := &topicPartitioner{account: p.engine.account}

	for i, partition := range spec.Layout.Partitions[scope.From:scope.To] {
		if partition.Topic == topic {
			t.slots = append(t.slots, scope.From+i)
			t.partitions = append(t.partitions, int(partition.ID))
		}
	}
	for _, whole := range scope.Topics {
		if whole.Name == topic && whole.Partitions > len(t.partitions) {
			t.sliced = true
		}
	}

	settings := &spec.Client.Producer
	if settings.Partitioner != client.BuiltIn {
		t.TopicBackupPartitioner = newNamedPartitioner(settings, p.batchBytes)
		return t
	}

	adaptive := settings.Adaptive && !t.sliced
	hashKeys := !settings.IgnoreKeys
	uniform := kgo.UniformBytesPartitioner(p.batchBytes, adaptive, hashKeys, nil)
	t.TopicBackupPartitioner, _ = uniform.ForTopic(topic).(kgo.TopicBackupPartitioner)
	return t
}

// topicPartitioner is the partitioner of one topic.
type topicPartitioner struct {
	kgo.TopicBackupPartitioner
	account           *verify.Account // nil unless records are stamped
	slots, partitions []int           // the slot and the id of each of the topic's partitions in the layout
	sliced            bool            // the layout has only some of the topic's partitions
}

// RequiresConsistency is true where the choice must be a partition's id. Otherwise franz-go takes it as an
// index into the partitions that have a leader.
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
	choice := t.TopicBackupPartitioner.PartitionByBackup(r, n, backup)
	choice %= len(t.partitions) // The topic may have gained partitions since the layout was made.

	if t.account != nil {
		t.account.Number(t.slots[choice], verify.StampOf(r))
	}
	return t.partitions[choice]
}
