package consume

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// These are the protocol types of the groups that kperf can join.
const (
	consumerKind = "consumer"
	shareKind    = "share"
)

// description is what a coordinator says of a group. It is empty if there is no group of the type asked for.
type description struct {
	kind    string // such as consumer, connect, share or streams
	members []describedMember
}

type describedMember struct{ id, clientID string }

// describers has a request for each type of group. Each takes a group of another type for one that does not exist.
var describers = []struct {
	request  kmsg.Key
	describe func(context.Context, *kgo.Client, string) (description, error)
}{
	{kmsg.DescribeGroups, describeClassicGroup},
	{kmsg.ConsumerGroupDescribe, describeConsumerGroup},
	{kmsg.ShareGroupDescribe, describeShareGroup},
	{kmsg.StreamsGroupDescribe, describeStreamsGroup},
}

func describeClassicGroup(ctx context.Context, cl *kgo.Client, name string) (found description, err error) {
	request := kmsg.NewPtrDescribeGroupsRequest()
	request.Groups = []string{name}

	response, err := request.RequestWith(ctx, cl)
	if err != nil {
		return found, err
	}

	for _, group := range response.Groups {
		if group.ErrorCode != 0 {
			return found, unlessAbsent(kerr.ErrorForCode(group.ErrorCode))
		}

		found.kind = group.ProtocolType
		for _, member := range group.Members {
			found.members = append(found.members, describedMember{id: member.MemberID, clientID: member.ClientID})
		}
	}
	return found, nil
}

func describeConsumerGroup(ctx context.Context, cl *kgo.Client, name string) (found description, err error) {
	request := kmsg.NewPtrConsumerGroupDescribeRequest()
	request.Groups = []string{name}

	response, err := request.RequestWith(ctx, cl)
	if err != nil {
		return found, err
	}

	for _, group := range response.Groups {
		found, err = describedAs(consumerKind, group.ErrorCode)
		for _, member := range group.Members {
			found.members = append(found.members, describedMember{id: member.MemberID, clientID: member.ClientID})
		}
	}
	return found, err
}

func describeShareGroup(ctx context.Context, cl *kgo.Client, name string) (description, error) {
	request := kmsg.NewPtrShareGroupDescribeRequest()
	request.GroupIDs = []string{name}

	response, err := request.RequestWith(ctx, cl)
	if err != nil || len(response.Groups) == 0 {
		return description{}, err
	}

	found, err := describedAs(shareKind, response.Groups[0].ErrorCode)
	for _, member := range response.Groups[0].Members {
		found.members = append(found.members, describedMember{id: member.MemberID, clientID: member.ClientID})
	}
	return found, err
}

func describeStreamsGroup(ctx context.Context, cl *kgo.Client, name string) (description, error) {
	request := kmsg.NewPtrStreamsGroupDescribeRequest()
	request.Groups = []string{name}

	response, err := request.RequestWith(ctx, cl)
	if err != nil || len(response.Groups) == 0 {
		return description{}, err
	}
	return describedAs("streams", response.Groups[0].ErrorCode)
}

// describedAs reads the answer about one of the newer types of group. A cluster on which a type is switched off
// answers UNSUPPORTED_VERSION, and has no such group.
func describedAs(kind string, code int16) (description, error) {
	switch code {
	case 0:
		return description{kind: kind}, nil
	case kerr.UnsupportedVersion.Code:
		return description{}, nil
	}
	return description{}, unlessAbsent(kerr.ErrorForCode(code))
}

// unlessAbsent drops the error that says that a group does not exist.
func unlessAbsent(err error) error {
	if errors.Is(err, kerr.GroupIDNotFound) {
		return nil
	}
	return err
}
