package topics

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// DeleteAbandonedGroups removes the temporary groups of a process that has died. Its members would count as alive until
// their sessions end, so they are made to leave first. Any name that is not of a temporary group is passed over.
func DeleteAbandonedGroups(ctx context.Context, cl *kgo.Client, names []string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !TemporaryGroup(name) })
	if len(names) == 0 {
		return nil
	}

	// A group answers to only one of the protocols. If a member stays, the deletion says so.
	admin := kadm.NewClient(cl)
	classic, _ := admin.DescribeGroups(ctx, names...)
	serverSide, _ := admin.DescribeConsumerGroups(ctx, names...)
	shared, _ := admin.DescribeShareGroups(ctx, names...)

	for _, name := range names {
		for _, member := range classic[name].Members {
			evict(ctx, cl, name, member.MemberID)
		}
		for _, member := range serverSide[name].Members {
			evict(ctx, cl, name, member.MemberID)
		}
		for _, member := range shared[name].Members {
			leave := &kmsg.ShareGroupHeartbeatRequest{GroupID: name, MemberID: member.MemberID, MemberEpoch: -1}
			_, _ = leave.RequestWith(ctx, cl)
		}
	}
	return DeleteLeftoverGroups(ctx, cl, names)
}

func evict(ctx context.Context, cl *kgo.Client, group, member string) {
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group = group
	request.MemberID = member
	request.Members = []kmsg.LeaveGroupRequestMember{{MemberID: member}}

	_, _ = request.RequestWith(ctx, cl) // The deletion shows whether it worked.
}
