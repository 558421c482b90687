package run

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/warning"
)

// cleanUp disconnects, and deletes only what this run named or created itself.
func (r *run) cleanUp(ctx context.Context) {
	r.forAll(func(w *workload) { w.closeClients() })

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if r.team != nil {
		r.team.leave(ctx)
	}

	r.forAll(func(w *workload) {
		w.endLoading()
		if w.admin != nil {
			w.deleteTemporaries(ctx)
			w.admin.Close()
		}
	})
}

func (r *run) forAll(step func(*workload)) {
	var steps sync.WaitGroup
	for _, w := range r.workloads {
		steps.Go(func() { step(w) })
	}
	steps.Wait()
}

func (w *workload) deleteTemporaries(ctx context.Context) {
	if len(w.temporaryGroups) > 0 {
		_, _ = kadm.NewClient(w.admin).DeleteGroups(ctx, w.temporaryGroups...) // The broker expires an empty group in any case.
	}

	names := w.topicsToDelete()
	if len(names) == 0 {
		return
	}

	err := topics.Delete(ctx, w.admin, names)
	if err != nil && w.run.own == nil {
		w.run.env.notify("Topic %s could not be deleted; `kperf cleanup` lists what is left.", names[0])
		w.warn(warning.CleanupFailed, "The temporary topic could not be deleted (%v). Run `kperf cleanup` to list what is left.", err)
	}
}

// topicsToDelete includes the named topics that a mix created and then never used. Of several workers, one deletes for all.
func (w *workload) topicsToDelete() (names []string) {
	if team := w.run.team; team != nil {
		if !team.deletes {
			return nil
		}
		names = append(names, team.topic)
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
