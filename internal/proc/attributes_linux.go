package proc

import "syscall"

// childAttributes also has the kernel kill the child when this program dies,
// which covers the moment before the watchdog hears of it.
func childAttributes() *syscall.SysProcAttr {
	attributes := ownGroup()
	attributes.Pdeathsig = syscall.SIGKILL
	return attributes
}
