package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

func TestEventsAreCountedByKind(t *testing.T) {
	server, err := Serve(t.Context(), "127.0.0.1:0")
	kafkatest.Must(t, err)
	defer server.Close()

	server.Count(perf.Event{Kind: perf.EventBrokerDown})
	server.Count(perf.Event{Kind: perf.EventBrokerDown})

	page := httptest.NewRecorder()
	server.http.Handler.ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	for _, want := range []string{`kperf_events_total{kind="broker-down"} 2`, `kperf_events_total{kind="fault"} 0`} {
		if !strings.Contains(page.Body.String(), want) {
			t.Errorf("got %s, want %s", page.Body, want)
		}
	}
}
