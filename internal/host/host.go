// Package host reads what this process and its machine have used.
package host

import "time"

// Usage is what the process has used since it started.
type Usage struct {
	CPU        time.Duration // user and system
	PeakMemory int64         // resident bytes; 0 where the system does not say
}
