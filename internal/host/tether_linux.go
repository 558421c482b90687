package host

import (
	"os/exec"
	"syscall"
)

// Tether is Detach for a child that cannot watch its parent: the kernel kills it if the parent dies.
func Tether(command *exec.Cmd) {
	Detach(command)
	command.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
