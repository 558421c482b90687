//go:build refusals

package refusals_test

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var (
	ofAnyRequest = []*kerr.Error{kerr.UnknownServerError, kerr.InvalidRequest}

	ofCoordinator = slices.Concat(ofAnyRequest, []*kerr.Error{
		kerr.CoordinatorLoadInProgress, kerr.CoordinatorNotAvailable, kerr.NotCoordinator,
	})

	ofGroup = slices.Concat(ofCoordinator, []*kerr.Error{kerr.GroupAuthorizationFailed, kerr.InvalidGroupID})

	ofTransaction = slices.Concat(ofCoordinator, []*kerr.Error{
		kerr.TransactionalIDAuthorizationFailed, kerr.ConcurrentTransactions, kerr.InvalidProducerEpoch, kerr.ProducerFenced,
	})

	ofPartition = slices.Concat(ofAnyRequest, []*kerr.Error{
		kerr.UnknownTopicOrPartition, kerr.LeaderNotAvailable, kerr.NotLeaderForPartition, kerr.KafkaStorageError,
		kerr.TopicAuthorizationFailed,
	})

	ofController = slices.Concat(ofAnyRequest, []*kerr.Error{
		kerr.RequestTimedOut, kerr.NotController, kerr.TopicAuthorizationFailed, kerr.InvalidTopicException,
	})
)

// protocolErrors holds the errors that Kafka's response classes list for each request outside a consumer's own.
// THROTTLING_QUOTA_EXCEEDED has tests of its own, because kperf waits for minutes on it.
var protocolErrors = map[kmsg.Key][]*kerr.Error{
	kmsg.ApiVersions: {kerr.UnsupportedVersion, kerr.InvalidRequest},

	kmsg.Metadata: slices.Concat(ofAnyRequest, []*kerr.Error{
		kerr.UnknownTopicOrPartition, kerr.LeaderNotAvailable, kerr.InvalidTopicException, kerr.TopicAuthorizationFailed,
		kerr.UnknownTopicID, kerr.ListenerNotFound, kerr.ReplicaNotAvailable, kerr.KafkaStorageError,
	}),

	kmsg.Produce: slices.Concat(ofPartition, []*kerr.Error{
		kerr.CorruptMessage, kerr.RequestTimedOut, kerr.MessageTooLarge, kerr.NetworkException, kerr.InvalidTopicException,
		kerr.RecordListTooLarge, kerr.NotEnoughReplicas, kerr.NotEnoughReplicasAfterAppend, kerr.InvalidRequiredAcks,
		kerr.InvalidTimestamp, kerr.UnsupportedForMessageFormat, kerr.PolicyViolation, kerr.OutOfOrderSequenceNumber,
		kerr.InvalidProducerEpoch, kerr.InvalidTxnState, kerr.InvalidProducerIDMapping, kerr.ClusterAuthorizationFailed,
		kerr.TransactionalIDAuthorizationFailed, kerr.UnknownProducerID, kerr.UnsupportedCompressionType, kerr.InvalidRecord,
		kerr.UnknownTopicID, kerr.TransactionAbortable,
	}),

	kmsg.InitProducerID: slices.Concat(ofTransaction, []*kerr.Error{
		kerr.ClusterAuthorizationFailed, kerr.InvalidTransactionTimeout,
	}),
	kmsg.AddPartitionsToTxn: slices.Concat(ofTransaction, []*kerr.Error{
		kerr.InvalidTxnState, kerr.InvalidProducerIDMapping, kerr.TopicAuthorizationFailed, kerr.UnknownTopicOrPartition,
	}),
	kmsg.EndTxn: slices.Concat(ofTransaction, []*kerr.Error{
		kerr.InvalidTxnState, kerr.InvalidProducerIDMapping, kerr.TransactionAbortable,
	}),
	kmsg.FindCoordinator: slices.Concat(ofAnyRequest, []*kerr.Error{
		kerr.CoordinatorNotAvailable, kerr.TransactionalIDAuthorizationFailed,
	}),

	kmsg.ListOffsets: slices.Concat(ofPartition, []*kerr.Error{
		kerr.UnsupportedForMessageFormat, kerr.ReplicaNotAvailable, kerr.FencedLeaderEpoch, kerr.UnknownLeaderEpoch,
		kerr.OffsetNotAvailable,
	}),

	kmsg.CreateTopics: slices.Concat(ofController, []*kerr.Error{
		kerr.ClusterAuthorizationFailed, kerr.TopicAlreadyExists, kerr.InvalidPartitions, kerr.InvalidReplicationFactor,
		kerr.InvalidReplicaAssignment, kerr.InvalidConfig, kerr.PolicyViolation,
	}),
	kmsg.DeleteTopics: slices.Concat(ofController, []*kerr.Error{kerr.TopicDeletionDisabled}),
	kmsg.DescribeConfigs: slices.Concat(ofAnyRequest, []*kerr.Error{
		kerr.TopicAuthorizationFailed, kerr.UnknownTopicOrPartition, kerr.InvalidTopicException,
	}),

	kmsg.ListGroups: slices.Concat(ofAnyRequest, []*kerr.Error{
		kerr.CoordinatorLoadInProgress, kerr.CoordinatorNotAvailable, kerr.ClusterAuthorizationFailed,
	}),
	kmsg.DescribeGroups: ofGroup,
	kmsg.OffsetFetch:    ofGroup,
	kmsg.DeleteGroups:   slices.Concat(ofGroup, []*kerr.Error{kerr.NonEmptyGroup}),
	kmsg.OffsetCommit: slices.Concat(ofGroup, []*kerr.Error{
		kerr.UnknownTopicOrPartition, kerr.OffsetMetadataTooLarge, kerr.TopicAuthorizationFailed, kerr.UnknownMemberID,
	}),

	kmsg.DescribeLogDirs:   slices.Concat(ofAnyRequest, []*kerr.Error{kerr.ClusterAuthorizationFailed, kerr.KafkaStorageError}),
	kmsg.DescribeCluster:   slices.Concat(ofAnyRequest, []*kerr.Error{kerr.UnsupportedEndpointType, kerr.MismatchedEndpointType}),
	kmsg.DescribeProducers: ofPartition,
	kmsg.ListTransactions:  ofCoordinator,
}
