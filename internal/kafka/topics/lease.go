package topics

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/wait"
)

const (
	leaseSuffix   = "-alive"
	renewalPeriod = 500 * time.Millisecond

	// leasePatience is how long a run waits for its lease. A new cluster first has to create __consumer_offsets.
	leasePatience = 3 * time.Second
)

// Lease shows that the run that made some temporary topics is alive, however little it writes to them.
//
// It is a group with no members, which has a commit on each of the topics. The run keeps changing one commit's metadata.
// A byte-rate quota does not delay a commit, and the changes stop at once when the run dies. The offset is -1, which means
// none, so lag monitors have nothing to alert on.
type Lease struct {
	Group string

	stop    context.CancelFunc
	stopped chan struct{}
}

// TakeLease starts a lease that is named after a stem. It returns when the cluster has it, has refused it, or is slow to.
func TakeLease(ctx context.Context, cl *kgo.Client, stem string, names []string) *Lease {
	l := &Lease{Group: stem + leaseSuffix, stopped: make(chan struct{})}

	var life context.Context
	life, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	waiting, taken := context.WithTimeout(ctx, leasePatience)

	go func() {
		defer close(l.stopped)
		l.keep(life, cl, names, taken)
	}()

	<-waiting.Done()
	return l
}

// keep takes the lease, unless the cluster refuses it for good. It then renews it until ctx ends, whatever the
// cluster answers, because a lease that stands still says that the run is dead.
func (l *Lease) keep(ctx context.Context, cl *kgo.Client, names []string, taken func()) {
	err := refusal.Retry(ctx, func() error { return l.commit(ctx, cl, names) })
	taken()

	// Beside a refusal of some topics, the cluster may have taken the others, which are then renewed with them.
	if err == nil {
		names = names[:1]
	} else if len(names) == 1 || errors.Is(err, kerr.GroupAuthorizationFailed) {
		return
	}

	for wait.For(ctx, renewalPeriod) {
		_ = l.commit(ctx, cl, names) // The next renewal may get through.
	}
}

func (l *Lease) commit(ctx context.Context, cl *kgo.Client, names []string) error {
	ctx, cancel := context.WithTimeout(ctx, leasePatience)
	defer cancel()

	var marks kadm.Offsets
	for _, name := range names {
		marks.Add(kadm.Offset{Topic: name, At: -1, LeaderEpoch: -1, Metadata: "kperf " + rand.Text()})
	}

	responses, err := kadm.NewClient(cl).CommitOffsets(ctx, l.Group, marks)
	return cmp.Or(err, responses.Error())
}

// Release ends the renewals. The caller deletes the group.
func (l *Lease) Release() {
	l.stop()
	<-l.stopped
}

func isLease(group string) bool { return Temporary(group) && strings.HasSuffix(group, leaseSuffix) }

// readLease returns the metadata of a lease's commits, by topic.
func readLease(ctx context.Context, cl *kgo.Client, group string) (map[string]string, error) {
	commits, err := kadm.NewClient(cl).FetchOffsets(ctx, group)
	if err != nil {
		return nil, fmt.Errorf("cannot read group %s: %w", group, refusal.In(kmsg.OffsetFetch, err))
	}

	marks := map[string]string{}
	commits.Each(func(commit kadm.OffsetResponse) {
		if commit.Err == nil {
			marks[commit.Topic] = commit.Metadata
		}
	})
	return marks, nil
}
