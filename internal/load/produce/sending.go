package produce

import (
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/load/verify"
)

const (
	// lateGrace is how long after the end of a timed, paced load its last records may still go out.
	lateGrace = 250 * time.Millisecond

	// interruptDrain is how long an interrupted load waits for answers.
	interruptDrain = 2 * time.Second

	// endless stands for no limit on a count, a size or a time. It leaves room to add to it.
	endless = math.MaxInt64 / 2
)

// Load is one stretch of sending: a warm-up, a backlog or the measurement.
type Load struct {
	Schedule pace.Schedule
	Ceiling  bool          // the schedule only holds records back, so none counts as late or as missed
	Records  int64         // 0 for no limit
	Duration time.Duration // 0 for no limit
	Purpose  verify.Purpose

	// AfterEach, if set, holds the client engine after each record, and reports false to give up.
	AfterEach func(context.Context) bool
}

// timed reports whether records are due at set times. Otherwise a record is due when it is sent.
func (l *Load) timed() bool { return l.Schedule.Paced() && !l.Ceiling }

// Sending is a load under way.
type Sending struct {
	Load  Load
	Start time.Time

	producers *Producers
	first     int64         // index of its first record among all loads
	limit     int64         // how many records are ever due
	cutoff    time.Duration // nothing is sent from here on
	slip      atomic.Int64  // nanoseconds by which a ceiling's schedule has been put back
	sent      []counter     // by producer
	gaps      *gaps
	tallies   []*tally // one for each core, shared if there are more producers

	committing sync.Mutex
	committed  Latencies // of the transactions that committed

	caller   context.Context // ends when the load is interrupted
	running  context.Context // ends when sending stops, for that or any other reason
	stop     context.CancelCauseFunc
	stopped  atomic.Bool   // follows running, and is cheaper to read for each record
	finished chan struct{} // closed when every engine has returned
}

// cacheLine is padding that prevents false sharing between fields that different cores write.
type cacheLine [64]byte

// counter is an atomic count with a cache line to itself.
type counter struct {
	_ cacheLine
	atomic.Int64
	_ cacheLine
}

// Start begins a load. When ctx ends, sending stops and the answers get a short time to come in.
func (p *Producers) Start(ctx context.Context, load Load) *Sending {
	s := &Sending{
		Load:      load,
		producers: p,
		first:     p.sent,
		limit:     endless,
		cutoff:    endless,
		sent:      make([]counter, len(p.engines)),
		gaps:      newGaps(len(p.spec.Layout.Partitions)),
		caller:    ctx,
		finished:  make(chan struct{}),
	}
	for range min(len(p.engines), runtime.GOMAXPROCS(0)) {
		s.tallies = append(s.tallies, newTally(p.reasons, load.timed()))
	}

	if load.Records > 0 {
		s.limit = min(load.Records, endless)
	}
	if load.Duration > 0 {
		s.cutoff = load.Duration
		if load.Schedule.Paced() {
			s.limit = min(s.limit, load.Schedule.DueBefore(load.Duration))
			s.cutoff += lateGrace
		}
	}

	s.running, s.stop = context.WithCancelCause(ctx)
	context.AfterFunc(s.running, func() { s.stopped.Store(true) })
	s.stopped.Store(ctx.Err() != nil)

	p.traffic.Reset()
	p.reasons.accepted.Store(0)
	p.reasons.refused.Store(0)
	s.Start = time.Now()

	var engines sync.WaitGroup
	for _, e := range p.engines {
		engines.Go(func() { e.send(s) })
	}
	go func() {
		engines.Wait()
		close(s.finished)
	}()
	return s
}

func (s *Sending) tally(producer int) *tally { return s.tallies[producer%len(s.tallies)] }

func (s *Sending) elapsed() time.Duration { return time.Since(s.Start) }

// dueAt returns when a record may go. A ceiling keeps no more than a moment's unused allowance. Otherwise
// all that a stall saved up would hit the cluster in one burst as it recovers.
func (s *Sending) dueAt(index int64, now time.Duration) time.Duration {
	const allowance = 100 * time.Millisecond

	if !s.Load.Schedule.Paced() {
		return 0
	}
	due := s.Load.Schedule.Due(index)
	if !s.Load.Ceiling || due == 0 {
		return due
	}

	behind := int64(now - allowance - due)
	if behind > s.slip.Load() {
		s.slip.Store(behind)
	}
	return due + time.Duration(s.slip.Load())
}

// over reports whether it is too late to send.
func (s *Sending) over(now time.Duration) bool { return now >= s.cutoff || s.stopped.Load() }

// Wait returns once every record is answered, or the cluster has been given up on.
func (s *Sending) Wait() Outcome {
	defer s.stop(nil)

	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()

	var dog watchdog
	for {
		select {
		case <-s.finished:
			return s.outcome(&dog)
		case <-ticker.C:
			dog.check(s)
			dog.overtime.check(s)
		}
	}
}

func (s *Sending) interrupted() bool { return s.caller.Err() != nil }
