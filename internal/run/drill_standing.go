package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/fault"
	"github.com/kperf/kperf/internal/kafka/refusal"
)

// absent returns the brokers that the standing faults take away.
func (s Spec) absent() (brokers []int32) {
	for _, f := range s.Faults {
		if f.Standing && f.Action != fault.Slow {
			brokers = append(brokers, s.Cluster.Spec.BrokersOf(f.Target)...)
		}
	}
	return brokers
}

// stand puts the standing faults in place. It comes after the topics are made, since a topic cannot be given
// replicas on a broker that is down, and before any client that is measured has connected.
func (d *drill) stand(ctx context.Context) error {
	r := d.run
	absent := r.absent()

	ctx, cancel := context.WithTimeout(ctx, 2*setupTimeout)
	defer cancel()

	if len(absent) > 0 {
		if err := r.each(ctx, preparingAtOnce, (*workload).summonCoordinators); err != nil {
			return err
		}
	}

	for _, f := range r.Faults {
		if !f.Standing {
			continue
		}
		if err := d.do(ctx, f, r.Cluster.Spec.BrokersOf(f.Target)); err != nil {
			return fmt.Errorf("the fault %q failed: %w", f.String(), err)
		}
	}

	if len(absent) == 0 {
		return nil
	}
	return d.goOnWithout(ctx, absent)
}

// summonCoordinators has Kafka create the topics behind groups and transactions, which it does when they are first asked for.
func (w *workload) summonCoordinators(ctx context.Context) error {
	const ofGroups, ofTransactions = 0, 1

	var needed []int8
	if w.Mode.Reads() {
		needed = append(needed, ofGroups)
	}
	if w.client.Producer.TransactionDuration > 0 {
		needed = append(needed, ofTransactions)
	}

	for _, kind := range needed {
		request := kmsg.NewPtrFindCoordinatorRequest()
		request.CoordinatorKey = w.stem
		request.CoordinatorType = kind

		err := refusal.Retry(ctx, func() error {
			response, err := request.RequestWith(ctx, w.admin)
			if err != nil {
				return err
			}
			return refusal.Of(kmsg.FindCoordinator, response.ErrorCode, response.ErrorMessage)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// goOnWithout waits until the cluster has given some brokers up, and connects each workload anew to the others.
func (d *drill) goOnWithout(ctx context.Context, absent []int32) error {
	r := d.run

	var addresses []string
	for position, id := range r.Cluster.Spec.IDs() {
		if !slices.Contains(absent, id) {
			addresses = append(addresses, r.own.Addresses[position])
		}
	}

	// Each broker learns of the change in its own time, and any of them may be asked next.
	first := r.workloads[0]
	for _, address := range addresses {
		first.client.Bootstrap = []string{address}
		err := d.awaitCluster(ctx, first, func(answer *kmsg.MetadataResponse) bool {
			return !slices.ContainsFunc(absent, func(id int32) bool { return lists(answer, id) })
		})
		if err != nil {
			return fmt.Errorf("the cluster did not notice its standing faults: %w", err)
		}
	}

	return r.each(ctx, preparingAtOnce, func(w *workload, ctx context.Context) error { return w.reconnect(ctx, addresses) })
}
