package pace

import "time"

// Due is some records that were due at one time.
type Due struct {
	At      time.Duration // since the start of their load
	Records int64
}
