package host

import (
	"context"
	"os/exec"
	"strconv"
)

// Shell returns a command line for cmd.exe. If ctx ends while it runs, it is killed with all that it has started.
func Shell(ctx context.Context, line string) *exec.Cmd {
	command := exec.CommandContext(ctx, "cmd")
	Detach(command)
	command.SysProcAttr.CmdLine = `cmd /S /C "` + line + `"` // Go's own quoting is not that of cmd.exe.

	command.Cancel = func() error {
		return exec.CommandContext(context.WithoutCancel(ctx), "taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run()
	}
	return command
}
