package produce

import (
	"fmt"
	"time"
)

// watchdog ends a load whose cluster has stopped answering. Java's producer has max.block.ms and
// delivery.timeout.ms for this; franz-go would block, and retry an unanswered batch, for ever.
type watchdog struct {
	last      Counts
	healthyAt time.Duration // when records were last acknowledged, or none were waiting
	stoppedAt time.Duration // when sending was found stopped early; 0 if it was not
	gaveUpAt  time.Duration
}

func (w *watchdog) check(s *Sending) {
	settings, counts, now := &s.producers.spec.Client.Producer, s.Counts(), s.elapsed()
	if counts.Acknowledged > w.last.Acknowledged || counts.waiting() == 0 && counts == w.last {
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
	interrupted := w.stoppedAt > 0 && s.interrupted()
	if w.gaveUpAt == 0 && (silence > settings.DeliveryTimeout || now-s.cutoff > settings.DeliveryTimeout ||
		interrupted && now-w.stoppedAt > interruptDrain) {
		w.gaveUpAt = now
		s.stop(fmt.Errorf("records were unanswered after the delivery timeout of %v", settings.DeliveryTimeout))
		s.producers.abort()
	}
}
