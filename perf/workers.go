package perf

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/kperf/kperf/internal/run/workers"
	"github.com/kperf/kperf/internal/settings"
)

// interruptedCollect is how long an interrupted worker 0 waits for the others, which were probably interrupted too.
const interruptedCollect = 5 * time.Second

func (s *session) joinTeam(ctx context.Context) error {
	c := s.config
	if s.deletes = c.Worker == 0; c.Workers == 1 {
		return nil
	}
	// Paths, addresses and credentials may differ from machine to machine.
	load := maps.Clone(c.Effective)
	maps.DeleteFunc(load, func(name, _ string) bool {
		return strings.HasPrefix(name, settings.CommandProperty) || strings.HasPrefix(name, "worker") && name != "workers" ||
			name == "bootstrap-server" || name == "command-config" || name == "payload-file"
	})
	spec := workers.Spec{
		Client: s.client, Topic: s.name + "-control", Replication: settings.DefaultReplication(s.result.Cluster.Brokers),
		Worker: c.Worker, Workers: c.Workers, Timeout: c.WorkerTimeout,
		Settings: fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.Mode, load))),
	}
	s.temporaryTopics = append(s.temporaryTopics, spec.Topic)
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	var err error
	s.team, err = workers.Join(ctx, s.admin, spec)
	return err
}

// startTogether waits for the other workers. From then on this one dates its run by worker 0's clock.
func (s *session) startTogether(ctx context.Context) error {
	if s.team == nil {
		return nil
	}
	s.runner.notify("Worker %d of %d is ready, and waits for the others.", s.config.Worker, s.config.Workers)
	start, err := s.team.Start(ctx)
	s.skew, s.deletes = time.Until(start), s.deletes || errors.Is(err, workers.ErrNoLeader)
	if ctx.Err() != nil && !s.deletes {
		s.runner.notify("Worker 0 deletes this run's topics. If it never comes, use `kperf cleanup`.")
	}
	return err
}

// finishTogether hands in this worker's result or, on worker 0, replaces it with the merged one.
func (s *session) finishTogether(ctx context.Context) error {
	patient, stop := outlasting(ctx, interruptedCollect)
	defer stop()
	if s.config.Worker > 0 {
		handing, cancel := context.WithTimeout(patient, s.config.WorkerTimeout)
		defer cancel()
		encoded, err := json.Marshal(s.result)
		if err == nil {
			err = s.team.HandIn(handing, encoded)
		}
		if err != nil {
			s.result.fail("This worker's result did not reach worker 0: %v", err)
		}
		return nil
	}
	encoded, missing := s.team.Collect(patient)
	parts := []*Result{s.result}
	for _, data := range encoded {
		part := new(Result)
		if err := json.Unmarshal(data, part); err != nil {
			return fmt.Errorf("a worker's result is damaged: %w", err)
		}
		parts = append(parts, part)
	}
	merged, err := join(parts)
	if err != nil {
		return err
	}
	if merged.Workers.Missing = missing; len(missing) > 0 {
		indexes := strings.ReplaceAll(strings.Trim(fmt.Sprint(missing), "[]"), " ", ", ")
		partial := "This result is partial: worker " + indexes + " never came, died or had other settings. "
		merged.Failure = strings.TrimSpace(partial + merged.Failure)
	}
	s.result = merged
	return nil
}

func (s *session) leaveTeam(ctx context.Context) {
	if s.team != nil {
		_ = s.team.HandIn(ctx, nil) // spares the others the timeout if this worker failed
		s.team.Close()
	}
}
