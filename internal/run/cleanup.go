package run

import (
	"context"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/warning"
)

// takeLease shows `kperf cleanup` that the run's temporary topics are in use.
func (r *run) takeLease(ctx context.Context) error {
	var names []string
	for _, w := range r.workloads {
		if w == w.topics.creator && w.topics.temporary {
			names = append(names, w.topics.names...)
		}
	}

	if len(names) == 0 || r.own != nil || r.follows() {
		return nil
	}

	// A commit waits for its followers, and holds up every request behind it on its connection. So the lease has its own.
	first := r.workloads[0]
	cl, err := first.client.New()
	if err == nil {
		r.lease = topics.TakeLease(ctx, cl, first.stem, names)
		r.leaseClient = cl
	}
	return err
}

// cleanUp disconnects, and deletes only what this run named or created itself.
func (r *run) cleanUp(ctx context.Context) {
	r.forAll(func(w *workload) { w.closeClients() })

	if r.lease != nil {
		r.lease.Release()
		r.leaseClient.Close()
	}
	if r.team != nil {
		r.team.leave(ctx)
	}

	r.forAll(func(w *workload) {
		w.endLoading()
		w.deleteSubjects(ctx)
		if w.admin != nil {
			w.deleteTemporaries(ctx)
		}
	})

	// If a topic is left, its lease stays to tell `kperf cleanup` that the run has ended.
	if r.lease != nil && !slices.ContainsFunc(r.workloads, func(w *workload) bool { return w.leftTopics }) {
		r.workloads[0].deleteGroups(ctx, []string{r.lease.Group})
	}

	r.forAll(func(w *workload) {
		if w.admin != nil {
			w.admin.Close()
		}
	})
}

// briefly carries out a step of the clean-up, which an interrupt does not end.
func briefly(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	return step(ctx)
}

func (r *run) forAll(step func(*workload)) {
	var steps sync.WaitGroup
	for _, w := range r.workloads {
		steps.Go(func() { step(w) })
	}
	steps.Wait()
}

func (w *workload) deleteTemporaries(ctx context.Context) {
	// The broker expires an empty group in any case.
	var deleting sync.WaitGroup
	defer deleting.Wait()
	deleting.Go(func() { w.deleteGroups(ctx, w.temporaryGroups) })

	names := w.topicsToDelete()
	err := deleteTopics(ctx, w.run.env, w.admin, names)

	w.leftTopics = err != nil
	if w.leftTopics && w.run.own == nil {
		w.run.env.sayLeft(names[0])
		w.warn(warning.CleanupFailed, "The temporary topic could not be deleted (%v). Run `kperf cleanup` to list what is left.", err)
	}
}

func deleteTopics(ctx context.Context, env Env, admin *kgo.Client, names []string) error {
	return topics.OutwaitQuota(ctx, env.say, func() error {
		return briefly(ctx, func(ctx context.Context) error { return topics.Delete(ctx, admin, names) })
	})
}

func (e Env) sayLeft(topic string) {
	e.notify("Topic %s could not be deleted; `kperf cleanup` lists what is left.", topic)
}

func (w *workload) deleteGroups(ctx context.Context, names []string) {
	_ = briefly(ctx, func(ctx context.Context) error { return topics.DeleteGroups(ctx, w.admin, names) })
}

// topicsToDelete includes the named topics that a mix created and then never used. Of several workers, one deletes for all.
func (w *workload) topicsToDelete() (names []string) {
	if team := w.run.team; team != nil {
		if !team.deletes() {
			return nil
		}
		if w == team.lead() && w.run.crew == nil {
			names = append(names, controlTopic(w.Config))
		}
	}

	switch set := w.topics; {
	case set == nil || set.creator != w:
	case set.temporary && set.mayExist:
		names = append(names, set.names...)
	case w.run.mixed() && !w.run.started:
		names = append(names, set.created...)
	}
	return names
}
