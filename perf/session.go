package perf

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/cluster/embedded"
	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/load/payload"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/run/workers"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/warning"
)

const (
	setupTimeout   = time.Minute // of each step before the clock starts
	cleanupTimeout = 5 * time.Second
	diskReserve    = 500 * units.MB // that a cluster on this machine must leave free
)

// session is one run, from connecting to cleaning up.
type session struct {
	runner *Runner
	config *settings.Config
	pool   *payload.Pool
	own    *ownCluster // nil for a cluster reached by address

	result   *Result
	name     string // of the temporary topic and group
	client   *client.Config
	admin    *kgo.Client
	keepsAll bool // the embedded cluster drops nothing from the topic, so the run minds the disk
	deletes  bool // this worker deletes the temporary topics
	layout   *topics.Layout
	leaders  *topics.Leaders
	shared   bool // the topic was there before, so others may write to it
	monitor  *monitor
	team     *workers.Team
	skew     time.Duration // worker 0's clock less this one's

	temporaryTopics, temporaryGroups []string
}

func (s *session) run(ctx context.Context) (*Result, error) {
	c := s.config
	s.result = &Result{Kind: "run", Version: 1, ID: rand.Text()[:12], Mode: Mode(c.Mode), Settings: maps.Clone(c.Effective),
		Warnings: []Warning{}}
	for _, note := range c.Notes {
		s.result.warn(WarningCode(note.Code), "%s", note.Message)
	}
	if s.name = topics.Name("", false); c.Workers > 1 {
		s.name = topics.Name(c.RunID, false)
	}
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	defer s.admin.Close()
	defer s.cleanUp(ctx)
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var compilers kafka.Compilers
	if s.own != nil {
		compilers = s.own.compilers
		go s.guardCluster(running, stop)
	}
	s.monitor = newMonitor(s.runner.Progress, compilers)
	err := s.measure(running)
	if s.monitor.stop(); ctx.Err() == nil && running.Err() != nil {
		if s.result.Failure = context.Cause(running).Error(); err != nil {
			err = context.Cause(running)
		}
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	s.result.Interrupted = ctx.Err() != nil
	if s.monitor.describe(s.result); s.own != nil {
		s.warnIfCold()
	}
	s.result.Started = s.result.Started.Add(s.skew).UTC()
	if s.team != nil {
		if err := s.finishTogether(ctx); err != nil {
			return nil, err
		}
	}
	s.result.judge()
	return s.result, nil
}

func (s *session) measure(ctx context.Context) error {
	err := s.joinTeam(ctx)
	if err == nil {
		err = s.prepareTopics(ctx)
	}
	switch {
	case err != nil:
	case s.config.Mode == settings.Produce:
		err = s.produce(ctx)
	case s.config.Mode == settings.Consume:
		err = s.consume(ctx)
	default:
		err = s.endToEnd(ctx)
	}
	if client.Denied(err) && s.config.Mode == settings.Produce && s.config.Records > 0 && s.config.Workers == 1 {
		s.refuseAll(err)
		return nil
	}
	if client.Denied(err) {
		return fmt.Errorf("no permission: %w Check this account's ACLs; --topic and --group name ones that it may use", err)
	}
	return err
}

func (s *session) connect(ctx context.Context) error {
	c := s.config
	// A copy, because an address would make the Config remote.
	if s.client = new(c.Client); s.own != nil {
		s.client.Bootstrap = s.own.Addresses
	}
	found, err := s.client.Connect(ctx)
	if err != nil {
		return err
	}
	s.result.Cluster = Cluster{Kind: Remote, ID: found.ID, Brokers: found.Brokers}
	switch {
	case found.ID == embedded.SinkID && s.result.Mode != ModeProduce:
		return problem.New(c.Where("bootstrap-server"), "this cluster is a sink: it stores nothing, so there is nothing to read")
	case strings.HasPrefix(found.ID, embedded.ID):
		s.result.Cluster.Kind = Embedded
		s.result.warn(warning.EmbeddedCluster, "These figures describe this machine, not Kafka: the embedded cluster is a stand-in that "+
			"shares its CPU and disk. For figures to rely on, use --bootstrap-server or --cluster kafka.")
		err = c.CheckEmbedded()
	case strings.HasPrefix(found.ID, kafka.IDPrefix):
		s.result.Cluster.Kind = Kafka
		s.result.warn(warning.LocalCluster, "These figures describe this machine: the brokers and kperf share its CPU and disk, "+
			"and no network lies between them. To size hardware, measure that hardware with --bootstrap-server.")
	}
	if s.own != nil && s.own.inProcess && s.result.Cluster.Kind == Embedded {
		s.result.warn(warning.InProcessCluster,
			"The embedded cluster ran in this process, so its CPU counts as the generator's. Set Runner.Executable to keep them apart.")
	}
	if err == nil {
		s.admin, err = s.client.New(kgo.RetryTimeout(10 * time.Second))
	}
	return err
}

// cleanUp deletes only what this run named itself. Of several workers, worker 0 deletes the topics.
func (s *session) cleanUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	s.leaveTeam(ctx)
	if len(s.temporaryGroups) > 0 {
		_, _ = kadm.NewClient(s.admin).DeleteGroups(ctx, s.temporaryGroups...) // the broker expires an empty group in any case
	}
	if len(s.temporaryTopics) == 0 || !s.deletes {
		return
	}
	if err := topics.Delete(ctx, s.admin, s.temporaryTopics); err != nil && s.own == nil {
		s.runner.notify("Topic %s could not be deleted; `kperf cleanup` lists what is left.", s.temporaryTopics[0])
		s.result.warn(warning.CleanupFailed, "The temporary topic could not be deleted (%v). Run `kperf cleanup` to list what is left.",
			err)
	}
}

// outlasting returns a context that ends a while after ctx does.
func outlasting(ctx context.Context, grace time.Duration) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unhook := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() {
		unhook()
		cancel()
	}
}

// share returns this worker's part of a count.
func (s *session) share(total int64) int64 {
	return pace.Share(total, int64(s.config.Worker), int64(s.config.Workers))
}
