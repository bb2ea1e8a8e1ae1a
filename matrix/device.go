package matrix

import (
	"context"
	"errors"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix/internal/machine"
	"github.com/flagmatrix/flagmatrix/probes"
)

// gpuUse is shared by the cells that have a GPU open, in all of this process's
// runs. A cell that finds its GPU busy takes it whole, and so learns whether one
// of them was the cause, as under an exclusive compute mode.
var gpuUse sync.RWMutex

// openDevice starts the program. If its GPU is busy it tries again once no other cell has one open.
func (c *cellRun) openDevice(ctx context.Context, p *program) (device *probes.Device, err error) {
	options := probes.DeviceOptions{Timeout: c.Timeout, Launcher: c.cell.toolchain.Launcher}
	if target.KindOf(c.plan.Target) == target.CPU {
		return probes.Connect(ctx, *p.Program, options)
	}
	for _, use := range []sync.Locker{gpuUse.RLocker(), &gpuUse} {
		// A cell that times its kernels holds a GPU until all others are at rest.
		c.quiet.RUnlock()
		use.Lock()
		c.quiet.RLock()
		if device, err = probes.Connect(ctx, *p.Program, options); err == nil {
			p.gpuUse = use
			break
		}
		use.Unlock()
		if !isBusy(err) {
			break
		}
	}
	if absent := (*probes.NoDeviceError)(nil); errors.As(err, &absent) && absent.Unseen {
		absent.Reason = whyUnseen(absent.Reason, machine.HasGPU(c.plan.Target), len(options.Launcher) > 0)
	}
	return device, err
}

// whyUnseen tells a machine that has no GPU, which is no fault, from one whose GPU the program cannot see.
func whyUnseen(reason string, present, launched bool) string {
	switch {
	case launched && reason == verdict.NoGPU:
		return "no GPU behind the launcher"
	case !launched && !present:
		return verdict.NoGPU
	case reason == verdict.NoGPU:
		return "this machine has a GPU, but the run time does not see it: it is hidden, or its driver or adapter is absent"
	}
	return reason
}

func isBusy(err error) bool {
	var absent *probes.NoDeviceError
	return errors.As(err, &absent) && absent.Busy
}

// closeDevice ends the program, if it is running, and leaves its GPU to other cells.
func (p *program) closeDevice() {
	if p.device != nil {
		p.device.Close()
	}
	if p.gpuUse != nil {
		p.gpuUse.Unlock()
		p.gpuUse = nil
	}
}

// giveUpDevice leaves the probes that remain to the emulator.
func (p *program) giveUpDevice(cause error) {
	p.closeDevice()
	p.device, p.noDevice, p.transient, p.key = nil, cause.Error(), true, ""
}
