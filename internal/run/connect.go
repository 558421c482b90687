package run

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/cluster/embedded"
	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/cluster/link"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/warning"
)

// connect reaches the cluster with the workload's own credentials, and finds out whose it is.
func (w *workload) connect(ctx context.Context) error {
	if own := w.run.own; own != nil {
		w.client.Bootstrap = own.Addresses
	}

	found, err := w.client.Connect(ctx)
	if err != nil {
		return err
	}
	if err := w.recognize(found); err != nil {
		return err
	}

	w.admin, err = w.newAdmin()
	return err
}

func (w *workload) newAdmin() (*kgo.Client, error) {
	return w.client.New(kgo.RetryTimeoutFn(adminRetryTimeout))
}

// reconnect forgets the brokers and the leaders that the workload knew, and begins again from some addresses.
func (w *workload) reconnect(ctx context.Context, addresses []string) error {
	w.client.Bootstrap = addresses
	admin, err := w.newAdmin()
	if err != nil {
		return err
	}

	w.admin.Close()
	w.admin = admin
	w.leaders, err = topics.FollowLeaders(ctx, w.admin, w.layout)
	return err
}

// adminRetryTimeout ends a deletion's retries before the clean-up's time does, so that its error is the cluster's and no timeout.
func adminRetryTimeout(request int16) time.Duration {
	if request == kmsg.DeleteTopics.Int16() {
		return cleanupTimeout / 2
	}
	return 10 * time.Second
}

func (w *workload) recognize(found client.Cluster) error {
	w.outcome.Cluster = Cluster{Kind: Remote, ID: found.ID, Brokers: found.Brokers}
	linked := strings.Contains(found.ID, link.Mark)

	switch {
	case w.onSink() && w.Mode.Reads():
		return problem.New(w.Where("bootstrap-server"), "this cluster is a sink: it stores nothing, so there is nothing to read")

	case strings.HasPrefix(found.ID, embedded.ID):
		w.outcome.Cluster.Kind = Embedded
		w.warn(warning.EmbeddedCluster, "%s", embeddedCaveat(linked))
		if own := w.run.own; own != nil && own.InProcess {
			w.warn(warning.InProcessCluster, "The embedded cluster ran in this process, so its CPU counts as the generator's. "+
				"Set Runner.Executable to keep them apart.")
		}
		return w.CheckEmbedded()

	case strings.HasPrefix(found.ID, kafka.IDPrefix):
		w.outcome.Cluster.Kind = Kafka
		w.warn(warning.LocalCluster, "%s", localCaveat(linked))
	}
	return nil
}

func embeddedCaveat(linked bool) string {
	if linked {
		return "These figures describe a scale model, not Kafka: a stand-in behind simulated links, on this machine's CPU and disk. " +
			"They show what such a network allows, if the machine can fill it. To size hardware, measure it with --bootstrap-server."
	}
	return "These figures describe this machine, not Kafka: the embedded cluster is a stand-in that shares its CPU and disk. " +
		"For figures to rely on, use --bootstrap-server or --cluster kafka."
}

func localCaveat(linked bool) string {
	if linked {
		return "These figures describe a scale model: Kafka behind simulated links, on this machine's CPU and disk. " +
			"They show what such a network allows, if the machine can fill it. To size hardware, measure it with --bootstrap-server."
	}
	return "These figures describe this machine: the brokers and kperf share its CPU and disk, and no network lies between them. " +
		"To size hardware, measure that hardware with --bootstrap-server."
}

// onSink reports whether the cluster stores and replicates nothing.
func (w *workload) onSink() bool { return strings.HasPrefix(w.outcome.Cluster.ID, embedded.SinkID) }

// explainRefusal adds advice to an error that ACLs caused. For a lone producer of a count of records it returns nil,
// because Apache's tool reports those records as failed.
func (r *run) explainRefusal(err error) error {
	if !client.Denied(err) {
		return err
	}

	w := r.workloads[0]
	if r.mixed() || w.Mode != settings.Produce || w.Records == 0 || w.Workers > 1 {
		return fmt.Errorf("no permission: %w; --topic and --group name ones that this account may use", err)
	}

	denial, _ := errors.AsType[*refusal.Error](refusal.In(kmsg.Produce, err))
	sent := new(Sent)
	sent.Failed = w.Records
	sent.Errors = []produce.Error{{Kind: denial.Code.Message, Message: denial.Explanation(), Records: w.Records}}

	w.outcome.Sent = sent
	w.fail("No permission to write: %v. --topic names a topic that this account may use.", err)
	return nil
}
