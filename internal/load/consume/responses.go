package consume

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
)

// refusalIn returns the first error in a response to a consumer, or nil.
func refusalIn(response kmsg.Response) *refusal.Error {
	var found firstError

	switch r := response.(type) {
	case *kmsg.FindCoordinatorResponse:
		found.seeExplained(r.ErrorCode, r.ErrorMessage)
		for _, coordinator := range r.Coordinators {
			found.seeExplained(coordinator.ErrorCode, coordinator.ErrorMessage)
		}
	case *kmsg.JoinGroupResponse:
		found.see(r.ErrorCode)
	case *kmsg.SyncGroupResponse:
		found.see(r.ErrorCode)
	case *kmsg.HeartbeatResponse:
		found.see(r.ErrorCode)
	case *kmsg.ConsumerGroupHeartbeatResponse:
		found.seeExplained(r.ErrorCode, r.ErrorMessage)
	case *kmsg.LeaveGroupResponse:
		found.see(r.ErrorCode)
		for _, member := range r.Members {
			found.see(member.ErrorCode)
		}
	case *kmsg.MetadataResponse:
		for _, topic := range r.Topics {
			found.see(topic.ErrorCode)
		}
	case *kmsg.OffsetFetchResponse:
		found.seeCommitted(r)
	default:
		found.seePartitions(response)
		found.seeShared(response)
	}

	if found.code == 0 {
		return nil
	}
	return &refusal.Error{Request: kmsg.Key(response.Key()), Code: kerr.TypedErrorForCode(found.code), Reason: found.detail}
}

// firstError keeps the first error code that it sees.
type firstError struct {
	code   int16
	detail string
}

func (f *firstError) see(code int16) { f.seeExplained(code, nil) }

func (f *firstError) seeExplained(code int16, detail *string) {
	if f.code != 0 || code == 0 {
		return
	}

	f.code = code
	if detail != nil {
		f.detail = *detail
	}
}

// seeCommitted covers both forms of the response: that for one group, and the later one for several.
func (f *firstError) seeCommitted(r *kmsg.OffsetFetchResponse) {
	f.see(r.ErrorCode)
	for _, topic := range r.Topics {
		for _, partition := range topic.Partitions {
			f.see(partition.ErrorCode)
		}
	}

	for _, group := range r.Groups {
		f.see(group.ErrorCode)
		for _, topic := range group.Topics {
			for _, partition := range topic.Partitions {
				f.see(partition.ErrorCode)
			}
		}
	}
}

// seePartitions covers the responses that have an error code for each partition.
func (f *firstError) seePartitions(response kmsg.Response) {
	switch r := response.(type) {
	case *kmsg.FetchResponse:
		f.see(r.ErrorCode)
		for i := range r.Topics {
			for j := range r.Topics[i].Partitions {
				f.see(r.Topics[i].Partitions[j].ErrorCode)
			}
		}
	case *kmsg.OffsetCommitResponse:
		for _, topic := range r.Topics {
			for _, partition := range topic.Partitions {
				f.see(partition.ErrorCode)
			}
		}
	case *kmsg.ListOffsetsResponse:
		for _, topic := range r.Topics {
			for _, partition := range topic.Partitions {
				f.see(partition.ErrorCode)
			}
		}
	case *kmsg.OffsetForLeaderEpochResponse:
		for _, topic := range r.Topics {
			for _, partition := range topic.Partitions {
				f.see(partition.ErrorCode)
			}
		}
	}
}
