package run

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/run/workers"
	"github.com/kperf/kperf/internal/settings"
)

// Crew is workers that stay together for a sequence of runs. Worker 0 decides what each run is, and the others follow.
// A run belongs to the crew if its context comes from [Crew.Attach].
type Crew struct {
	env   Env
	admin *kgo.Client
	link  *workers.Team // nil if joining failed
	topic string        // the control topic

	leads      bool
	leaderless bool          // Worker 0 never came.
	order      workers.Order // of the current run
}

// ErrCalledOff is the error of a run that worker 0 could not start. The crew goes on.
var ErrCalledOff = errors.New("worker 0 called the run off")

type crewKey struct{}

// Attach returns a context whose runs belong to the crew.
func (c *Crew) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, crewKey{}, c)
}

// CrewOf returns the crew that is attached to a context, or nil.
func CrewOf(ctx context.Context) *Crew {
	crew, _ := ctx.Value(crewKey{}).(*Crew)
	return crew
}

// Gather connects with loaded settings, and waits for all the workers that they count. They must be alike in agreed.
// The caller must disband the crew.
func Gather(ctx context.Context, c *settings.Config, agreed map[string]string, notify func(string)) (*Crew, error) {
	found, err := c.Client.Connect(ctx)
	if err != nil {
		return nil, err
	}

	crew := &Crew{env: Env{Notify: notify}, topic: controlTopic(c), leads: c.Worker == 0}
	crew.admin, err = c.Client.New(kgo.RetryTimeoutFn(adminRetryTimeout))
	if err != nil {
		return nil, err
	}

	crew.link, err = joinWorkers(ctx, crew.env, crew.admin, c, found.Brokers, agreed)
	if err == nil {
		crew.env.sayReady(c)
		err = crew.link.Gather(ctx)
	}
	if err != nil {
		crew.leaderless = errors.Is(err, workers.ErrNoLeader)
		crew.Disband(ctx, err)
		return nil, err
	}
	return crew, nil
}

// Lead describes worker 0's next run. The others get the order once that run has its topics.
func (c *Crew) Lead(order json.RawMessage) { c.order = workers.Order{Seed: rand.Text(), What: order} }

// Follow waits for the order of this worker's next run. After the last it returns [workers.ErrDismissed].
func (c *Crew) Follow(ctx context.Context) (order json.RawMessage, err error) {
	c.order, err = c.link.Take(ctx)
	return c.order.What, err
}

// Lost returns a [workers.LostError] once a worker is gone, and nil until then.
func (c *Crew) Lost() error {
	if lost := c.link.Lost(); lost != nil {
		return lost
	}
	return nil
}

// deletes reports whether this worker has to clean up for all.
func (c *Crew) deletes() bool {
	if c.leads || c.leaderless {
		return true
	}
	return c.link != nil && c.link.Leaderless()
}

// Disband tells the others why this worker ends, which is nil if all went well, and cleans up.
func (c *Crew) Disband(ctx context.Context, reason error) {
	defer c.admin.Close()

	deletes := c.deletes()
	if c.link != nil {
		trouble := ""
		if ctx.Err() != nil {
			trouble = workers.Interrupted
		} else if reason != nil {
			trouble = fmt.Sprint("stopped: ", reason)
		}

		_ = briefly(ctx, func(ctx context.Context) error {
			c.link.Leave(ctx, trouble)
			return nil
		})
		c.link.Close()
	}
	if !deletes {
		return
	}

	if c.link != nil {
		deleteAbandoned(ctx, c.admin, c.link)
	}
	if deleteTopics(ctx, c.env, c.admin, []string{c.topic}) != nil {
		c.env.sayLeft(c.topic)
	}
}

// deleteAbandoned deletes the temporary groups of workers that have died.
func deleteAbandoned(ctx context.Context, admin *kgo.Client, link *workers.Team) {
	groups := link.Abandoned()
	if len(groups) > 0 {
		_ = briefly(ctx, func(ctx context.Context) error { return topics.DeleteAbandonedGroups(ctx, admin, groups) })
	}
}
