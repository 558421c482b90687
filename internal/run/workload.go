package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/refusal"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/kafka/vitals"
	"github.com/kperf/kperf/internal/load/consume"
	"github.com/kperf/kperf/internal/load/pace"
	"github.com/kperf/kperf/internal/load/produce"
	"github.com/kperf/kperf/internal/load/verify"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/warning"
)

const (
	setupTimeout   = time.Minute      // of each step before the clock starts
	offsetsTimeout = 30 * time.Second // outlasts the election of a leader
	cleanupTimeout = 5 * time.Second
)

// driver is what one kind of workload does in each phase of a run.
type driver interface {
	// open connects the producers, and notes where the consumers will start.
	open(ctx context.Context) error
	// fill writes what must be in the topics before the clock starts.
	fill(ctx context.Context) error
	// warmUp is called only for a workload that has one. It returns when nothing of it is left under way.
	warmUp(ctx context.Context) error
	// measure sets the outcome. It is called even after ctx has ended, and then describes a load that never began.
	measure(ctx context.Context) error
}

// workload is a Workload under way.
type workload struct {
	Workload
	run      *run
	driver   driver
	recorder recorder

	stem     string // of its temporary topics and groups
	client   client.Config
	admin    *kgo.Client
	topics   *topicSet
	layout   *topics.Layout
	leaders  *topics.Leaders
	cleanups map[string]topics.Cleanup // nil until they are needed

	placement []vitals.Replicas // by slot, as it was before the load
	copier    *copying          // nil unless it writes to a replicated topic
	quota     *quotaProbe       // nil unless it writes with acks=0

	producers       *produce.Producers
	schedule        *pace.Schedule // of the measured load; nil unless its records are due at set times
	reading         *consume.Spec  // nil for a workload with no consumers
	consumers       *consume.Consumers
	checkers        []*verify.Checker // by group
	holdups         *holdups          // nil unless they read committed records
	temporaryGroups []string
	ownSubjects     []string // those that it, or worker 0, may have created in the schema registry
	closeClients    func()   // may be called again

	due        chan struct{}   // closed when a late workload is to start
	loading    context.Context // ends when events no longer bear on the workload
	endLoading context.CancelFunc
	acting     sync.Mutex // held while an event does
	finished   atomic.Bool
	leftTopics bool // its temporary topics could not be deleted
	cutOff     bool // the brokers did not answer at its end, although nothing has failed

	mu      sync.Mutex // guards the outcome's warnings and failure
	outcome Outcome
}

func newWorkload(r *run, planned Workload) *workload {
	w := &workload{Workload: planned, run: r, client: planned.Client, due: make(chan struct{})}
	w.outcome = Outcome{Config: w.Config, ID: rand.Text()[:12], Warnings: slices.Clone(w.Notes)}
	w.loading, w.endLoading = context.WithCancel(context.Background())
	w.closeClients = sync.OnceFunc(w.disconnect)

	w.stem = topics.Name("", false)
	if w.Workers > 1 {
		w.stem = r.sharedStem(w.Config)
	}

	switch w.Mode {
	case settings.Produce:
		w.driver = &sender{workload: w}
	case settings.Consume:
		w.driver = &reader{workload: w}
	default:
		w.driver = &loop{sender: sender{workload: w}, arrived: make(chan struct{}, 1)}
	}
	return w
}

func (w *workload) open(ctx context.Context) error { return w.driver.open(ctx) }

func (w *workload) fill(ctx context.Context) error { return w.driver.fill(ctx) }

func (w *workload) join(ctx context.Context) (err error) {
	if w.reading != nil {
		w.consumers, err = consume.Join(ctx, *w.reading)
	}
	return err
}

func (w *workload) warmUp(ctx context.Context) error {
	if w.Warmup == 0 && w.share(w.WarmupRecords) == 0 {
		return nil
	}
	return w.driver.warmUp(ctx)
}

// measure waits until the workload is due, runs it to its end, and takes its clients off the cluster.
func (w *workload) measure(ctx context.Context, halted func() error) error {
	defer w.closeClients()
	defer w.finished.Store(true)
	defer w.closeToEvents()

	if w.StartAfter > 0 {
		select {
		case <-w.due:
		case <-ctx.Done():
		}
	}

	err := w.driver.measure(ctx)
	w.recorder.stop()

	if cause := halted(); cause != nil {
		w.failAboveAll("%v", cause)
	} else if w.failed() || w.cutOff {
		w.failIfUnreachable(ctx)
	}
	return err
}

func (w *workload) disconnect() {
	if w.consumers != nil {
		w.consumers.Close()
		w.describeCommits()
	}
	if w.producers != nil {
		w.producers.Close()
	}
}

// share returns this worker's part of a count.
func (w *workload) share(total int64) int64 {
	return pace.Share(total, int64(w.Worker), int64(w.Workers))
}

func (w *workload) offsets(ctx context.Context, edge topics.Edge) ([]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, offsetsTimeout)
	defer cancel()

	var offsets []int64
	err := refusal.Retry(ctx, func() (err error) {
		offsets, err = topics.Offsets(ctx, w.admin, w.layout, edge)
		return err
	})
	return offsets, err
}

// offsetsIfKnown is for a question that must not hold the run up. It returns nil if the brokers do not answer soon.
func (w *workload) offsetsIfKnown(ctx context.Context, edge topics.Edge) []int64 {
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()

	offsets, _ := topics.Offsets(ctx, w.admin, w.layout, edge)
	return offsets
}

func (w *workload) warn(code warning.Code, format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outcome.Warnings = append(w.outcome.Warnings, warning.New(code, format, args...))
}

// fail keeps the first reason.
func (w *workload) fail(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outcome.Failure = cmp.Or(w.outcome.Failure, fmt.Sprintf(format, args...))
}

// failAboveAll is for a reason that is worse than any other, or explains them.
func (w *workload) failAboveAll(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outcome.Failure = fmt.Sprintf(format, args...)
}

func (w *workload) failure() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outcome.Failure
}

func (w *workload) failed() bool { return w.failure() != "" }

// outlasting returns a context that ends a while after ctx does.
func outlasting(ctx context.Context, grace time.Duration) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unhook := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })

	return longer, func() {
		unhook()
		cancel()
	}
}
