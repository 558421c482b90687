//go:build !linux

package host

import "os/exec"

// Tether is Detach here: only Linux can kill a child when its parent dies.
func Tether(command *exec.Cmd) { Detach(command) }
