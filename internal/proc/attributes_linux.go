package proc

import "syscall"

// childAttributes also has the kernel kill the child when this program dies.
func childAttributes() *syscall.SysProcAttr {
	attributes := ownGroup()
	attributes.Pdeathsig = syscall.SIGKILL
	return attributes
}

// lastingGroup makes a process group that no signal ends, or returns zero. Its
// leader exits at once and is never waited for, and a zombie keeps its group.
func lastingGroup() int {
	id, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", ":"}, &syscall.ProcAttr{Dir: "/", Sys: ownGroup()})
	if err != nil {
		return 0
	}
	return id
}
