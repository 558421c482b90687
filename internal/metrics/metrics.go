// Package metrics serves a run's progress to Prometheus.
package metrics

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kperf/kperf/perf"
)

// Server serves /metrics.
type Server struct {
	Address string

	http   http.Server
	latest atomic.Pointer[perf.Progress]
	events *prometheus.CounterVec
}

// Serve listens on an address until Close.
func Serve(ctx context.Context, address string) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}

	s := &Server{Address: listener.Addr().String(), events: newEventCounter()}
	s.latest.Store(new(perf.Progress))
	registry := prometheus.NewRegistry()
	counter := func(name, help string, value func(*perf.Progress) float64) {
		registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Namespace: "kperf", Name: name, Help: help},
			func() float64 { return value(s.latest.Load()) }))
	}

	gauge := func(name, help string, value func(*perf.Progress) float64) {
		registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "kperf", Name: name, Help: help},
			func() float64 { return value(s.latest.Load()) }))
	}

	counter("produced_records_total", "Records acknowledged.", func(p *perf.Progress) float64 { return float64(p.Acknowledged) })
	counter("produced_bytes_total", "Their keys and values.", func(p *perf.Progress) float64 { return float64(p.Bytes) })
	counter("failed_records_total", "Records failed or unconfirmed.", func(p *perf.Progress) float64 { return float64(p.Failed) })
	counter("send_latency_seconds_total", "Latency from send, summed over the records acknowledged.",
		func(p *perf.Progress) float64 { return p.LatencySeconds })
	counter("consumed_records_total", "Records read by all groups.", func(p *perf.Progress) float64 { return float64(p.Consumed) })
	counter("consumed_bytes_total", "Their keys and values.", func(p *perf.Progress) float64 { return float64(p.ConsumedBytes) })
	gauge("latency_p99_seconds", "The p99 from schedule of the last whole second.",
		func(p *perf.Progress) float64 { return p.P99.Seconds() })
	gauge("lag_records", "Records acknowledged and not yet read by the slowest group.",
		func(p *perf.Progress) float64 { return float64(p.Lag) })
	registry.MustRegister(s.events, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	s.http.Handler = routes
	s.http.ReadHeaderTimeout = 10 * time.Second
	go func() { _ = s.http.Serve(listener) }() // Close ends it.
	return s, nil
}

// newEventCounter starts each kind at 0, because Prometheus sees no increase in a counter that first appears as 1.
func newEventCounter() *prometheus.CounterVec {
	options := prometheus.CounterOpts{Namespace: "kperf", Name: "events_total", Help: "Faults and changes of the cluster."}
	counter := prometheus.NewCounterVec(options, []string{"kind"})

	kinds := []perf.EventKind{
		perf.EventFault, perf.EventBrokerDown, perf.EventBrokerUp, perf.EventLeadersMoved, perf.EventOutOfSync, perf.EventInSync,
	}
	for _, kind := range kinds {
		counter.WithLabelValues(string(kind))
	}
	return counter
}

// Count adds an event to those of its kind.
func (s *Server) Count(event perf.Event) { s.events.WithLabelValues(string(event.Kind)).Inc() }

// Update takes the latest progress. Filling a topic is no part of a run, and would make the counters start again.
func (s *Server) Update(progress perf.Progress) {
	if progress.Stage != perf.StageFill {
		s.latest.Store(&progress)
	}
}

// Close stops listening.
func (s *Server) Close() { s.http.Close() }
