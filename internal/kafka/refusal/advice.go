package refusal

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// advise names the right or the setting to change, or returns "" if there is none to name.
func advise(request kmsg.Key, code *kerr.Error) string {
	if right := lackingRight(request, code); right != "" {
		return "The account needs the ACL " + right + "."
	}
	return cmp.Or(adviceInRequest[request][code], advice[code])
}

func lackingRight(request kmsg.Key, code *kerr.Error) string {
	switch code {
	case kerr.TopicAuthorizationFailed:
		return cmp.Or(topicOperations[request], "Read") + " on the topic"
	case kerr.GroupAuthorizationFailed:
		return cmp.Or(groupOperations[request], "Read") + " on the group"
	case kerr.TransactionalIDAuthorizationFailed:
		return "Write on the transactional id"
	case kerr.ClusterAuthorizationFailed:
		return cmp.Or(clusterRights[request], "Describe on the cluster")
	}
	return ""
}

// These hold the rights for the requests that are not a consumer's.
var (
	topicOperations = map[kmsg.Key]string{
		kmsg.Metadata:           "Describe",
		kmsg.ListOffsets:        "Describe",
		kmsg.Produce:            "Write",
		kmsg.AddPartitionsToTxn: "Write",
		kmsg.CreateTopics:       "Create",
		kmsg.DeleteTopics:       "Delete",
		kmsg.DescribeConfigs:    "DescribeConfigs",
	}
	groupOperations = map[kmsg.Key]string{kmsg.DeleteGroups: "Delete"}
	clusterRights   = map[kmsg.Key]string{
		kmsg.Produce:        idempotentWrite,
		kmsg.InitProducerID: idempotentWrite,
		kmsg.CreateTopics:   "Create on the topic or the cluster",
	}
)

const idempotentWrite = "Write on the topic and, before Kafka 2.8, IdempotentWrite on the cluster"

const (
	checkInSync       = "Check the topic's min.insync.replicas against its replication factor and the replicas that are in sync."
	checkLeaders      = "Check that every partition has a leader, and the brokers' advertised.listeners."
	checkTopic        = "Check that the topic exists, and was not deleted."
	checkFencing      = "Another producer may use this transactional.id, or the transaction outlasted transaction.timeout.ms."
	checkEviction     = "The group had dropped the member; if that recurs, raise session.timeout.ms or max.poll.interval.ms."
	checkTransactions = "With fewer than three brokers, check transaction.state.log.replication.factor and transaction.state.log.min.isr."
)

var advice = map[*kerr.Error]string{
	kerr.NotEnoughReplicas:            checkInSync,
	kerr.NotEnoughReplicasAfterAppend: checkInSync,
	kerr.LeaderNotAvailable:           checkLeaders,
	kerr.NotLeaderForPartition:        checkLeaders,
	kerr.UnknownTopicOrPartition:      checkTopic,
	kerr.UnknownTopicID:               checkTopic,
	kerr.InconsistentTopicID:          checkTopic,
	kerr.ReplicaNotAvailable:          checkLeaders,
	kerr.ProducerFenced:               checkFencing,
	kerr.InvalidProducerEpoch:         checkFencing,

	kerr.UnknownServerError:          "The broker's log has the cause.",
	kerr.KafkaStorageError:           "Check the disks of the broker's log.dirs.",
	kerr.NotController:               "Check that the cluster has an active controller.",
	kerr.InvalidTopicException:       "Choose another --topic.",
	kerr.InvalidPartitions:           "Change --partitions.",
	kerr.InvalidConfig:               "Check --topic-config.",
	kerr.InvalidReplicationFactor:    "Try --replication-factor 3.",
	kerr.ThrottlingQuotaExceeded:     "Use fewer --partitions or one named --topic, or raise the quota controller_mutation_rate.",
	kerr.TopicDeletionDisabled:       "The brokers have delete.topic.enable=false, so use one named --topic.",
	kerr.InvalidTransactionTimeout:   "Lower transaction.timeout.ms to the brokers' transaction.max.timeout.ms.",
	kerr.UnsupportedCompressionType:  "Choose another --compression.",
	kerr.UnsupportedForMessageFormat: "Check the topic's message.format.version. A service may also give this for --compression.",
	kerr.InvalidTimestamp:            "Check this machine's clock against the topic's message.timestamp.before.max.ms and after.max.ms.",
	kerr.InvalidRequiredAcks:         "Choose another --acks.",
	kerr.RecordListTooLarge:          "Lower --batch-size, or raise the topic's segment.bytes.",
	kerr.MessageTooLarge:             "Raise the topic's max.message.bytes, or lower --record-size or --batch-size.",

	kerr.CoordinatorNotAvailable: "Check that __consumer_offsets has its leaders, and that the brokers' " +
		"offsets.topic.replication.factor is no more than their number.",
	kerr.CoordinatorLoadInProgress: "The coordinator is still reading __consumer_offsets; raise --timeout to wait for it.",
	kerr.NotCoordinator:            "Check that the leaders of __consumer_offsets stay in place.",

	kerr.InvalidSessionTimeout: "Set session.timeout.ms between the brokers' group.min.session.timeout.ms and " +
		"group.max.session.timeout.ms.",
	kerr.GroupMaxSizeReached: "Use fewer --consumers, or raise the brokers' group.max.size " +
		"(group.consumer.max.size with group.protocol=consumer).",
	kerr.InconsistentGroupProtocol: "Give all members of the group the same partition.assignment.strategy " +
		"(--assignment-strategy) and group.protocol, or use another --group.",
	kerr.UnsupportedAssignor: "Set group.remote.assignor to one of the brokers' group.consumer.assignors.",
	kerr.InvalidGroupID:      "Use another --group.",
	kerr.GroupIDNotFound:     "The group was deleted, or is of another type; use another --group.",
	kerr.UnknownMemberID:     checkEviction,
	kerr.IllegalGeneration:   checkEviction,
	kerr.FencedMemberEpoch:   checkEviction,

	kerr.OffsetMetadataTooLarge:  "Raise the brokers' offset.metadata.max.bytes.",
	kerr.InvalidCommitOffsetSize: "Raise max.message.bytes of __consumer_offsets.",
	kerr.UnstableOffsetCommit:    "End the transaction that is committing this group's offsets.",
}

// adviceOnTransactions replaces the advice about a group's coordinator.
var adviceOnTransactions = map[*kerr.Error]string{
	kerr.CoordinatorNotAvailable:   checkTransactions,
	kerr.CoordinatorLoadInProgress: "The coordinator is still reading __transaction_state.",
	kerr.NotCoordinator:            "Check that the leaders of __transaction_state stay in place.",
}

var adviceInRequest = map[kmsg.Key]map[*kerr.Error]string{
	kmsg.Produce: {
		kerr.RequestTimedOut: "Check whether the followers keep up, and request.timeout.ms.",
	},
	kmsg.InitProducerID:     adviceOnTransactions,
	kmsg.AddPartitionsToTxn: adviceOnTransactions,
	kmsg.EndTxn:             adviceOnTransactions,
	kmsg.CreateTopics: {
		kerr.PolicyViolation: "Managed services often allow only --replication-factor 3, and limit --partitions and --topic-config.",
	},
}
