// Package probe finds the sick brokers of a cluster, in a bounded time and with a trickle of load.
//
// It times three kinds of request to each broker: a round trip that does no work, a write with acks=1, and writes with
// acks=all. The last go along paths. A path is a leader and the followers that it waits for, as Metadata reports them for
// a partition of a temporary topic. A broker has two roles in paths, as leader and as follower, and is to blame if all
// the paths of one role are slow.
//
// The samples, with what the cluster says of itself, are the evidence. The conclusion is a pure function of that.
package probe

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kperf/kperf/internal/cluster/embedded"
	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/warning"
)

// These are the longest that each step may take.
const (
	greetTimeout   = 3 * time.Second
	surveyTimeout  = 3 * time.Second
	createTimeout  = 5 * time.Second
	requestTimeout = 2 * time.Second
)

// These count from the start, and hold however long the steps before took. The requests that are under way at the end of
// the sampling may take requestTimeout more.
const (
	createdBy = 11 * time.Second
	sampledBy = 14 * time.Second
	doneBy    = topics.ProbeLife - time.Second
)

// schedule is how long a probe samples, and how often it sends each kind of request to each broker.
type schedule struct{ window, interval time.Duration }

var standard = schedule{window: 10 * time.Second, interval: 400 * time.Millisecond}

// probe is one probe under way.
type probe struct {
	schedule
	config  *client.Config
	began   time.Time
	result  *Result
	brokers []*broker // those that the cluster lists as live

	// helpers are the brokers that answered the greeting, the quickest first. Only they are asked about the cluster.
	helpers    []*broker
	controller int32

	topics  []string // those that may exist
	targets []*target
}

// Run probes a cluster. It returns an error only if no broker can be reached. If the context ends early, the result is partial.
func Run(ctx context.Context, config *client.Config) (*Result, error) {
	return standard.run(ctx, config)
}

func (s schedule) run(ctx context.Context, config *client.Config) (*Result, error) {
	p := &probe{schedule: s, config: config, began: time.Now()}
	p.result = &Result{
		Kind: "probe", Version: 1, Time: p.began.UTC(),
		Paths: []Path{}, Suspects: []int32{}, Warnings: []warning.Warning{},
	}

	defer p.disconnect()
	if err := p.connect(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	p.warnIfLocal()

	var state survey
	var surveying sync.WaitGroup
	surveying.Go(func() { state = p.survey(ctx) })
	p.createTopics(ctx)
	surveying.Wait()

	p.sample(ctx)
	p.result.Interrupted = ctx.Err() != nil

	surveying.Go(func() { p.recheck(ctx, &state) })
	p.deleteTopics(ctx)
	surveying.Wait()

	if state.err != nil && !p.result.Interrupted {
		p.result.incomplete("The cluster's partitions could not be listed (%s), so a broker that is down or out of the ISR "+
			"may have been missed.", failureText(state.err))
	}
	p.result.describe(p.evidence(state))
	p.result.Seconds = time.Since(p.began).Seconds()
	return p.result, nil
}

// step returns the context of a step that may take so long, and must end by a time after the start.
func (p *probe) step(ctx context.Context, longest, by time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, min(longest, by-time.Since(p.began)))
}

func (p *probe) evidence(state survey) evidence {
	e := evidence{behind: state.behind()}
	for _, b := range p.brokers {
		e.brokers = append(e.brokers, b.brokerEvidence)
		delete(state.known, b.id)
	}
	for id := range state.known {
		e.brokers = append(e.brokers, brokerEvidence{id: id, down: true})
	}
	slices.SortFunc(e.brokers, func(a, b brokerEvidence) int { return cmp.Compare(a.id, b.id) })

	for _, t := range p.targets {
		e.paths = append(e.paths, t.pathEvidence)
	}
	slices.SortFunc(e.paths, func(a, b pathEvidence) int {
		return cmp.Or(cmp.Compare(a.leader, b.leader), slices.Compare(a.followers, b.followers))
	})
	return e
}

func (p *probe) warn(code warning.Code, format string, args ...any) {
	p.result.Warnings = append(p.result.Warnings, warning.New(code, format, args...))
}

func (p *probe) warnIfLocal() {
	switch id := p.result.ClusterID; {
	case strings.HasPrefix(id, embedded.ID):
		p.warn(warning.EmbeddedCluster, "This is the embedded cluster, a stand-in on this machine. To probe your own, "+
			"give its address with --bootstrap-server.")
	case strings.HasPrefix(id, kafka.IDPrefix):
		p.warn(warning.LocalCluster, "These brokers share one machine's CPU and disk, so the times describe that machine.")
	}
}
