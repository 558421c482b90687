//go:build unix

package host

import (
	"context"
	"os/exec"
	"syscall"
)

// Shell returns a command line for sh. If ctx ends while it runs, it is killed with all that it has started.
func Shell(ctx context.Context, line string) *exec.Cmd {
	command := exec.CommandContext(ctx, "sh", "-c", line)
	Detach(command)
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command
}
