package produce

import (
	"fmt"
	"time"
)

// watchdog ends a load whose cluster has stopped answering. Java's producer has max.block.ms and
// delivery.timeout.ms for this; franz-go would block, and retry an unanswered batch, for ever.
type watchdog struct {
	last      Counts        // the counts at the previous check
	healthyAt time.Duration // when records were last acknowledged, or none were waiting
	stoppedAt time.Duration // when sending was found stopped early; 0 if it was not
	gaveUpAt  time.Duration // when the clients were aborted; 0 if they were not
	overtime  overtime
}

// check stops the sending after a long silence, and aborts the clients when answers are past waiting for.
func (w *watchdog) check(s *Sending) {
	settings := &s.producers.spec.Client.Producer
	counts := s.Counts()
	now := s.elapsed()

	progressed := counts.Acknowledged > w.last.Acknowledged
	idle := counts.waiting() == 0 && counts == w.last
	if progressed || idle {
		w.healthyAt = now
	}
	w.last = counts

	silence := now - w.healthyAt - settings.Linger
	if silence > min(settings.MaxBlock, settings.DeliveryTimeout) {
		s.stop(fmt.Errorf("nothing was acknowledged for %v", silence.Round(100*time.Millisecond)))
	}
	if w.stoppedAt == 0 && s.running.Err() != nil {
		w.stoppedAt = now
	}

	timedOut := silence > settings.DeliveryTimeout || now-s.cutoff > settings.DeliveryTimeout
	interrupted := w.stoppedAt > 0 && s.interrupted()
	drainOver := interrupted && now-w.stoppedAt > interruptDrain
	if w.gaveUpAt == 0 && (timedOut || drainOver) {
		w.gaveUpAt = now
		s.stop(fmt.Errorf("records were unanswered after the delivery timeout of %v", settings.DeliveryTimeout))
		s.producers.abort()
	}
}
