package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
)

func (w *workload) findTopics(ctx context.Context) error {
	existing, missing, err := w.lookForTopics(ctx)
	if w.topics.creator == nil && err == nil {
		existing, err = w.awaitCreation(ctx, existing, missing)
		missing = nil
	}
	if err != nil {
		return err
	}

	if w == w.topics.users[0] {
		w.topics.names = slices.Concat(topics.NewLayout(existing, 0, 1).Names(), missing)
		w.topics.missing = missing
	}
	if w.run.follows() {
		return nil
	}
	return w.checkExisting(ctx, existing)
}

func (w *workload) lookForTopics(ctx context.Context) (existing []topics.Topic, missing []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()

	err = refusal.Retry(ctx, func() (err error) {
		names := topics.Numbered(w.topics.base, w.Topics)
		if w.Include != nil {
			names, err = topics.Matching(ctx, w.admin, w.Include)
		}

		if err == nil && len(names) > 0 {
			existing, missing, err = topics.Describe(ctx, w.admin, names)
		}
		return err
	})

	if client.Denied(err) {
		operation := "Read"
		if w.Mode.Writes() || w.Fills() {
			operation = "Write"
		}
		err = fmt.Errorf("%w. This run needs %s on the topic, which implies that", err, operation)
	}
	return existing, missing, err
}

// awaitCreation is for topics that the run only reads. Scripts start a consumer before the producer that creates its
// topic, because Apache's tool waits for it.
func (w *workload) awaitCreation(ctx context.Context, existing []topics.Topic, missing []string) (_ []topics.Topic, err error) {
	const pause = 200 * time.Millisecond

	deadline := time.Now().Add(w.Timeout)
	for told := false; err == nil && (len(missing) > 0 || len(existing) == 0); told = true {
		absent := "no topic matches " + w.Effective["include"]
		if w.Include == nil {
			absent = "topic " + missing[0] + " does not exist"
		}

		if !told {
			w.run.env.notify("Waiting up to %s (--timeout), because %s.", units.DurationText(w.Timeout), absent)
		}
		if time.Now().After(deadline) || !wait.For(ctx, pause) {
			return nil, errors.New(absent)
		}
		existing, missing, err = w.lookForTopics(ctx)
	}
	return existing, err
}
