package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/run/workers"
	"github.com/kperf/kperf/internal/settings"
)

// interruptedCollect is how long an interrupted worker 0 waits for the others, which were probably interrupted too.
const interruptedCollect = 5 * time.Second

// team is this process's place among the workers that share a run.
type team struct {
	run  *run
	link *workers.Team // nil if joining failed
	skew time.Duration // worker 0's clock less this one's

	leaderless bool // Worker 0 never came.
	owesEnd    bool // Others of the crew wait to hear that this worker is done with the run.
}

// lead is the workload whose settings and clients serve the whole run.
func (t *team) lead() *workload { return t.run.workloads[0] }

// follows reports whether this is a crew's worker other than 0. Worker 0 has then checked and created the topics.
func (r *run) follows() bool { return r.crew != nil && !r.crew.leads }

// deletes reports whether this worker deletes the temporary topics.
func (t *team) deletes() bool {
	if crew := t.run.crew; crew != nil {
		return crew.deletes()
	}
	return t.lead().Worker == 0 || t.leaderless
}

// sharedStem returns the stem of a workload's temporary names, which all workers arrive at by themselves.
func (r *run) sharedStem(c *settings.Config) string {
	seed := c.RunID
	if r.crew != nil {
		seed = r.crew.order.Seed
	}
	if c.Name != "" {
		seed += "\x00" + c.Name
	}
	return topics.Name(seed, false)
}

func controlTopic(c *settings.Config) string { return topics.Name(c.RunID, false) + "-control" }

func (r *run) joinTeam(ctx context.Context) (err error) {
	w := r.workloads[0]
	if w.Workers == 1 || r.crew != nil {
		return nil
	}

	var agreement Agreement
	for _, w := range r.workloads {
		agreement.AddLoad(w.Config)
	}

	r.team = &team{run: r}
	r.team.link, err = joinWorkers(ctx, r.env, w.admin, w.Config, w.outcome.Cluster.Brokers, agreement.Texts())
	return err
}

func joinWorkers(
	ctx context.Context, env Env, admin *kgo.Client, c *settings.Config, brokers int, agreed map[string]string,
) (link *workers.Team, err error) {
	spec := workers.Spec{
		Client:      &c.Client,
		Topic:       controlTopic(c),
		Replication: settings.DefaultReplication(brokers),
		Worker:      c.Worker,
		Workers:     c.Workers,
		Timeout:     c.WorkerTimeout,
		Settings:    agreed,
	}

	err = topics.OutwaitQuota(ctx, env.say, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, setupTimeout)
		defer cancel()

		link, err = workers.Join(ctx, admin, spec)
		return err
	})
	return link, err
}

func (e Env) sayReady(c *settings.Config) {
	e.notify("Worker %d of %d is ready, and waits for the others.", c.Worker, c.Workers)
}

// callCrew has the other workers of a crew prepare the run, now that its topics are there.
func (r *run) callCrew(ctx context.Context) error {
	if r.crew == nil || !r.crew.leads {
		return nil
	}

	r.team.owesEnd = true
	return r.crew.link.Give(ctx, r.crew.order)
}

// claimGroups lets another worker delete this one's temporary groups if it dies.
func (t *team) claimGroups() {
	var groups []string
	for _, w := range t.run.workloads {
		groups = append(groups, w.temporaryGroups...)
	}
	if lease := t.run.lease; lease != nil {
		groups = append(groups, lease.Group)
	}
	t.link.Claim(groups)
}

// start waits for the other workers. From then on this one dates its run by worker 0's clock.
func (t *team) start(ctx context.Context) error {
	if t.run.crew != nil {
		return t.meet(ctx)
	}
	t.run.env.sayReady(t.lead().Config)

	start, err := t.link.Start(ctx)
	t.skew = time.Until(start)
	t.leaderless = errors.Is(err, workers.ErrNoLeader)

	if ctx.Err() != nil && !t.deletes() {
		t.run.env.notify("Worker 0 deletes this run's topics. If it never comes, use `kperf cleanup`.")
	}
	return err
}

// meet waits until the rest of the crew has come as far.
func (t *team) meet(ctx context.Context) error {
	start, err := t.link.Meet(ctx)
	if err == nil {
		t.skew = time.Until(start)
	}
	return err
}

// finish hands in what this worker measured or, on worker 0, adds what the others did.
func (t *team) finish(ctx context.Context, measured *Measured) error {
	patient, stop := outlasting(ctx, interruptedCollect)
	defer stop()

	if t.lead().Worker == 0 {
		measured.HandedIn, measured.MissingWorkers = t.link.Collect(patient, len(t.run.workloads))
		if crew := t.run.crew; crew != nil && ctx.Err() == nil {
			measured.Lost = crew.Lost()
		}
		return nil
	}
	if t.link.Leaderless() {
		return nil
	}

	handing, cancel := context.WithTimeout(patient, t.lead().WorkerTimeout)
	defer cancel()

	summaries, err := t.run.env.Summarize(measured)
	if err == nil {
		err = t.link.HandIn(handing, summaries)
	}

	switch {
	case err == nil:
	case t.run.crew != nil:
		return fmt.Errorf("its result did not reach worker 0: %w", err)
	default:
		t.lead().fail("This worker's result did not reach worker 0: %v", err)
	}
	return nil
}

// leave returns when this worker may delete the run's topics. If it failed, that spares the others the timeout.
func (t *team) leave(ctx context.Context) {
	switch {
	case t.link == nil:
	case t.run.crew == nil:
		_ = briefly(ctx, t.link.Quit)
		t.link.Close()
		if t.lead().Worker == 0 {
			deleteAbandoned(ctx, t.lead().admin, t.link)
		}
	case t.owesEnd:
		patient, stop := outlasting(ctx, interruptedCollect)
		defer stop()
		t.link.EndStep(patient)
	}
}
