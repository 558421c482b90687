package embedded

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// kfake ties its controller, and each group and transaction, to one broker for good: their home. After a broker has failed,
// another stands in for it, by forwarding such requests to that home inside the process.

// coordinatorKeys returns the groups or the transactional ids that a request is about, and whether its kind has any.
func coordinatorKeys(request kmsg.Request) (keys []string, coordinated bool) {
	switch request := request.(type) {
	case *kmsg.JoinGroupRequest:
		keys = []string{request.Group}
	case *kmsg.SyncGroupRequest:
		keys = []string{request.Group}
	case *kmsg.HeartbeatRequest:
		keys = []string{request.Group}
	case *kmsg.LeaveGroupRequest:
		keys = []string{request.Group}
	case *kmsg.ConsumerGroupHeartbeatRequest:
		keys = []string{request.Group}
	case *kmsg.ShareGroupHeartbeatRequest:
		keys = []string{request.GroupID}
	case *kmsg.OffsetCommitRequest:
		keys = []string{request.Group}
	case *kmsg.OffsetDeleteRequest:
		keys = []string{request.Group}
	case *kmsg.TxnOffsetCommitRequest:
		keys = []string{request.Group}
	case *kmsg.OffsetFetchRequest:
		for _, group := range request.Groups {
			keys = append(keys, group.Group)
		}
		if len(keys) == 0 {
			keys = []string{request.Group}
		}
	case *kmsg.DescribeGroupsRequest:
		keys = request.Groups
	case *kmsg.ConsumerGroupDescribeRequest:
		keys = request.Groups
	case *kmsg.DeleteGroupsRequest:
		keys = request.Groups
	case *kmsg.InitProducerIDRequest:
		if request.TransactionalID != nil {
			keys = []string{*request.TransactionalID}
		}
	case *kmsg.AddPartitionsToTxnRequest:
		keys = []string{request.TransactionalID}
	case *kmsg.AddOffsetsToTxnRequest:
		keys = []string{request.TransactionalID}
	case *kmsg.EndTxnRequest:
		keys = []string{request.TransactionalID}
	case *kmsg.DescribeTransactionsRequest:
		keys = request.TransactionalIDs
	case *kmsg.ListGroupsRequest:
	default:
		return nil, false
	}
	return keys, true
}

// homes returns the brokers of kfake that must answer a request, which a client has sent to the given one.
func (c *Cluster) homes(asked int32, request kmsg.Request) (homes []int32) {
	coordinators := c.members.Load().coordinators

	switch request.(type) {
	case *kmsg.CreateTopicsRequest, *kmsg.CreatePartitionsRequest, *kmsg.DeleteTopicsRequest:
		return []int32{int32(len(c.brokers) - 1)}
	case *kmsg.ElectLeadersRequest:
		return nil // completeElection answers it.
	case *kmsg.ListGroupsRequest:
		for home, coordinator := range coordinators {
			if coordinator == asked {
				homes = append(homes, int32(home))
			}
		}
		return homes
	}

	keys, _ := coordinatorKeys(request)
	if len(keys) == 0 {
		return []int32{asked}
	}

	c.withFake(func(fake *kfake.Cluster) {
		for _, name := range keys {
			home := fake.CoordinatorFor(name)
			if coordinators[home] != asked {
				home = (home + 1) % int32(len(c.brokers)) // Any other broker answers NOT_COORDINATOR.
			}
			homes = append(homes, home)
		}
	})
	slices.Sort(homes)
	return slices.Compact(homes)
}

// forward puts a request to each of its homes, and joins their answers.
func (c *Cluster) forward(ctx context.Context, h held) (kmsg.Response, error) {
	joined := h.request.ResponseKind()
	for i, home := range h.homes {
		response, err := c.brokers[home].ask(ctx, h)
		if err != nil {
			return nil, err
		}

		if i == 0 {
			joined = response
		} else {
			join(joined, response)
		}
	}
	return joined, nil
}

// ask has kfake answer a request as this broker, whatever the state of its process.
func (b *broker) ask(ctx context.Context, h held) (kmsg.Response, error) {
	near, far := net.Pipe()
	defer near.Close()
	defer context.AfterFunc(ctx, func() { near.Close() })()

	b.hand(far)
	if _, err := near.Write(h.forwarded); err != nil {
		return nil, err
	}

	size := make([]byte, sizeBytes)
	if _, err := io.ReadFull(near, size); err != nil {
		return nil, err
	}
	frame := make([]byte, sizeBytes+binary.BigEndian.Uint32(size))
	if _, err := io.ReadFull(near, frame[sizeBytes:]); err != nil {
		return nil, err
	}

	response := h.request.ResponseKind()
	return response, response.ReadFrom(frame[responseHeaderBytes(response):])
}

// join adds to a response what another home answered to the same request.
func join(response, other kmsg.Response) {
	switch other := other.(type) {
	case *kmsg.ListGroupsResponse:
		if response, ok := response.(*kmsg.ListGroupsResponse); ok {
			response.Groups = append(response.Groups, other.Groups...)
		}
	case *kmsg.OffsetFetchResponse:
		if response, ok := response.(*kmsg.OffsetFetchResponse); ok {
			fill(response.Groups, other.Groups, func(g kmsg.OffsetFetchResponseGroup) int16 { return g.ErrorCode })
		}
	case *kmsg.DescribeGroupsResponse:
		if response, ok := response.(*kmsg.DescribeGroupsResponse); ok {
			fill(response.Groups, other.Groups, func(g kmsg.DescribeGroupsResponseGroup) int16 { return g.ErrorCode })
		}
	case *kmsg.ConsumerGroupDescribeResponse:
		if response, ok := response.(*kmsg.ConsumerGroupDescribeResponse); ok {
			fill(response.Groups, other.Groups, func(g kmsg.ConsumerGroupDescribeResponseGroup) int16 { return g.ErrorCode })
		}
	case *kmsg.DeleteGroupsResponse:
		if response, ok := response.(*kmsg.DeleteGroupsResponse); ok {
			fill(response.Groups, other.Groups, func(g kmsg.DeleteGroupsResponseGroup) int16 { return g.ErrorCode })
		}
	case *kmsg.DescribeTransactionsResponse:
		if response, ok := response.(*kmsg.DescribeTransactionsResponse); ok {
			code := func(s kmsg.DescribeTransactionsResponseTransactionState) int16 { return s.ErrorCode }
			fill(response.TransactionStates, other.TransactionStates, code)
		}
	}
}

// fill replaces the answers that say NOT_COORDINATOR. Both lists are in the order of the request.
func fill[Answer any](answers, others []Answer, code func(Answer) int16) {
	for i := range min(len(answers), len(others)) {
		if code(answers[i]) == kerr.NotCoordinator.Code {
			answers[i] = others[i]
		}
	}
}

// completeFindCoordinator names the brokers that stand in for the homes. All brokers have the same host.
func (c *Cluster) completeFindCoordinator(response *kmsg.FindCoordinatorResponse) {
	coordinators := c.members.Load().coordinators
	redirect := func(code int16, node, port *int32) {
		if code == 0 {
			*node = coordinators[*node]
			*port = int32(c.brokers[*node].advertised.Port)
		}
	}

	redirect(response.ErrorCode, &response.NodeID, &response.Port)
	for i := range response.Coordinators {
		answer := &response.Coordinators[i]
		redirect(answer.ErrorCode, &answer.NodeID, &answer.Port)
	}
}
