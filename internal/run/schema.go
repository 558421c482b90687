package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/kafka/registry"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/units"
	"github.com/kperf/kperf/internal/wait"
	"github.com/kperf/kperf/internal/warning"
)

// validating are the topic settings by which brokers want a record's schema to be under the topic's own subject.
var validating = []string{"confluent.value.schema.validation", "redpanda.value.schema.id.validation"}

// usesRegistry reports whether the workload writes values that must name a schema in a registry.
func (w *workload) usesRegistry() bool {
	return w.Avro.Registry != nil && (w.Mode.Writes() || w.Fills())
}

// registers reports whether the schema goes under the subjects of the workload's topics. Those are then kperf's own:
// a topic that the user named is theirs, whoever creates it. A subject of the user's needs no copy, unless brokers check.
func (w *workload) registers() bool {
	validated := slices.ContainsFunc(validating, func(key string) bool { return strings.EqualFold(w.TopicConfigs[key], "true") })
	return w.usesRegistry() && w.Topic == "" && (w.Avro.Subject == "" || validated)
}

func (w *workload) subjects() (subjects []string) {
	for _, topic := range w.topics.names {
		subjects = append(subjects, registry.SubjectOf(topic))
	}
	return subjects
}

// findSchema gives the values the id that their schema has already. It comes before any topic is created.
func (w *workload) findSchema(ctx context.Context) error {
	switch {
	case !w.usesRegistry() || w.registers() && w.Avro.Subject == "":
		return nil
	case w.Avro.Schema.ID != 0:
		w.Pool.SetSchemaID(w.Avro.Schema.ID)
		return nil
	case w.Avro.Subject != "":
		return w.identify(ctx, []string{w.Avro.Subject}, w.lookUp)
	}
	return w.identify(ctx, w.subjects(), w.lookUp)
}

// registerSchema comes after the topics are created, so that `kperf cleanup` finds a crashed run's subjects by its topics.
func (w *workload) registerSchema(ctx context.Context) error {
	switch {
	case !w.registers():
		return nil
	case w.Worker > 0:
		return w.identify(ctx, w.subjects(), w.awaitRegistration)
	}
	return w.identify(ctx, w.subjects(), w.register)
}

// identify gives the values the id that their schema has under all the subjects.
func (w *workload) identify(ctx context.Context, subjects []string, idUnder func(context.Context, string) (int, error)) error {
	shared := 0
	for _, subject := range subjects {
		id, err := idUnder(ctx, subject)
		if refusal, ok := errors.AsType[registry.RefusedError](err); ok && refusal.BadSchema {
			return problem.New(w.Payload.Schema.Name, "%v", err)
		}
		if err != nil {
			return err
		}
		if shared != 0 && id != shared {
			return fmt.Errorf("the schema has the id %d under %s and %d under %s, and a workload sends only one; choose it with --subject",
				shared, subjects[0], id, subject)
		}
		shared = id
	}

	w.Pool.SetSchemaID(shared)
	return nil
}

func (w *workload) lookUp(ctx context.Context, subject string) (int, error) {
	id, err := w.Avro.Registry.Find(ctx, subject, w.Avro.Schema)
	if err == nil && id == 0 {
		err = problem.New(w.Where(settings.Schema), "%s is not registered under subject %q, and kperf registers a schema only for a topic "+
			"of its own. Register it, or leave out --topic, or give only --subject to use a subject's latest version",
			w.Payload.Schema.Name, subject)
	}
	return id, err
}

// register adds the schema only to a subject that this run brings into being.
func (w *workload) register(ctx context.Context, subject string) (int, error) {
	isOwn := func(user *workload) bool { return slices.Contains(user.ownSubjects, subject) }
	isNew := !slices.ContainsFunc(w.topics.users, isOwn)
	if isNew {
		exists, err := w.Avro.Registry.Exists(ctx, subject)
		if err != nil {
			return 0, err
		}
		if exists {
			return w.reuse(ctx, subject)
		}
	}

	// The answer is awaited even after an interrupt, or the subject might appear after its deletion.
	patient, stop := outlasting(ctx, cleanupTimeout)
	defer stop()

	id, err := w.Avro.Registry.Register(patient, subject, w.Avro.Schema)
	if _, refused := errors.AsType[registry.RefusedError](err); isNew && !refused {
		w.ownSubjects = append(w.ownSubjects, subject)
	}
	return id, err
}

// reuse is for a subject that an earlier run with the same run-id left.
func (w *workload) reuse(ctx context.Context, subject string) (int, error) {
	id, err := w.Avro.Registry.Find(ctx, subject, w.Avro.Schema)
	if err == nil && id == 0 {
		err = fmt.Errorf("subject %q exists already, with another schema, and kperf changes only a subject that it has created", subject)
	}
	return id, err
}

// awaitRegistration is for the workers that leave it to worker 0.
func (w *workload) awaitRegistration(ctx context.Context, subject string) (int, error) {
	const pause = 250 * time.Millisecond

	deadline := time.Now().Add(w.WorkerTimeout)
	for waits := 0; ; waits++ {
		id, err := w.Avro.Registry.Find(ctx, subject, w.Avro.Schema)
		if id != 0 {
			w.ownSubjects = append(w.ownSubjects, subject)
		}
		if err != nil || id != 0 {
			return id, err
		}

		if waits == 0 {
			w.run.env.notify("Worker %d waits for worker 0 to register the schema.", w.Worker)
		}
		if time.Now().After(deadline) || !wait.For(ctx, pause) {
			return 0, fmt.Errorf("worker 0 did not register this schema under %q within %s; do all workers have the same one?",
				subject, units.DurationText(w.WorkerTimeout))
		}
	}
}

// deleteSubjects leaves those of a topic that is kept, whose records could not be read without them. A worker other
// than 0 deletes them only when it deletes the topics, which is when worker 0 is gone.
func (w *workload) deleteSubjects(ctx context.Context) {
	if team := w.run.team; w.Worker > 0 && (team == nil || !team.deletes()) {
		return
	}

	if len(w.ownSubjects) > 0 && !w.topics.temporary && w.run.own == nil {
		w.run.env.notify("Keeping subject %s, with its topic.", units.Some(w.ownSubjects, 3))
		return
	}

	for i, subject := range w.ownSubjects {
		err := briefly(ctx, func(ctx context.Context) error { return w.Avro.Registry.Delete(ctx, subject) })
		if err != nil {
			left := units.Some(w.ownSubjects[i:], 3)
			w.run.env.notify("Subject %s could not be deleted from the schema registry.", left)
			w.warn(warning.CleanupFailed, "Delete %s from the schema registry yourself: %v.", left, err)
			return
		}
	}
}
