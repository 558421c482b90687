package kafka

import (
	"strings"
	"testing"
)

func TestWindowsIsPointedToWSL(t *testing.T) {
	for system, want := range map[string]bool{"windows": true, "linux": false} {
		_, err := javaOn(system, "")
		if got := strings.Contains(err.Error(), "WSL"); got != want {
			t.Errorf("%s: got %q, want WSL named: %v", system, err, want)
		}
	}
}
