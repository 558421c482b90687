package consume

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
)

// routine reports whether the error is a step of the protocol, which tells of trouble only if it never ends.
func routine(r *refusal.Error) bool {
	switch r.Code {
	case kerr.MemberIDRequired, kerr.RebalanceInProgress, kerr.StaleMemberEpoch:
		return true
	case kerr.OffsetOutOfRange, kerr.FetchSessionIDNotFound, kerr.InvalidFetchSessionEpoch:
		return true
	case kerr.ShareSessionNotFound, kerr.InvalidShareSessionEpoch:
		return true
	}
	return false
}

// barsMember reports whether a member cannot take part in its group until someone changes a setting.
func barsMember(r *refusal.Error) bool {
	switch r.Request {
	case kmsg.FindCoordinator, kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.ConsumerGroupHeartbeat, kmsg.OffsetFetch:
	case kmsg.ShareGroupHeartbeat:
	default:
		return false
	}

	switch r.Code {
	case kerr.GroupAuthorizationFailed, kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed:
		return true
	case kerr.InvalidSessionTimeout, kerr.InconsistentGroupProtocol, kerr.UnsupportedAssignor:
		return true
	case kerr.InvalidGroupID, kerr.InvalidRequest, kerr.UnsupportedVersion:
		return true
	}
	return false
}
