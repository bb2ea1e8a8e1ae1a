//go:build !linux

package proc

import "syscall"

func childAttributes() *syscall.SysProcAttr { return ownGroup() }

// lastingGroup makes none, since not every system lets a child join a zombie's group.
func lastingGroup() int { return 0 }
