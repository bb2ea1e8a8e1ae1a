// Package record measures the special-function unit of this machine's NVIDIA GPU.
package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// Run builds a kernel for each instruction, and records the GPU of arch or, if
// that is empty, the first. It tells options.Progress of each instruction.
func Run(ctx context.Context, spec toolchains.Spec, arch string, options toolchains.Options) (*sfu.Profile, error) {
	toolchain, err := toolchains.Find(ctx, spec, options)
	if err != nil {
		return nil, fmt.Errorf("record needs an NVIDIA GPU, and a CUDA compiler: %w", err)
	}
	plan, err := toolchain.Plan(ctx, toolchains.Request{Language: kernel.CUDA, Target: arch})
	if err != nil {
		return nil, err
	} else if plan.Language != kernel.CUDA {
		return nil, fmt.Errorf("%s builds nothing for an NVIDIA GPU: use nvcc or clang", spec.Compiler)
	}
	capability := target.Capability(plan.Target)
	instructions := slices.DeleteFunc(slices.Clone(sfu.Instructions), func(in sfu.Instruction) bool { return in.Since > capability })
	var kernels []probes.Probe
	for _, in := range instructions {
		kernels = append(kernels, kernelOf(in))
	}

	dir, err := os.MkdirTemp("", "flagmatrix-record-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // only litter
	build, err := plan.Build(ctx, dir, probes.Source(kernel.CUDA, kernels))
	if err != nil {
		return nil, err
	} else if build.Program == nil {
		return nil, errors.New(strings.Join(build.Notes, "; "))
	}
	device, err := probes.Connect(ctx, *build.Program, probes.DeviceOptions{Timeout: options.Timeout})
	if err != nil {
		return nil, fmt.Errorf("record needs an NVIDIA GPU that it can use: %w", err)
	}
	defer device.Close()

	fmt.Fprintf(options.Progress, "Comparing the model with %s (%s), on all 2^32 inputs of %d instructions.\n", device.Name, plan.Target, len(instructions))
	recorder := sfu.Recorder{GPU: runOn(device), Jobs: runtime.GOMAXPROCS(0), Done: tell(options.Progress)}
	tables, err := recorder.Record(ctx, instructions)
	return &sfu.Profile{GPU: device.Name, Target: target.Device(plan.Target), Tables: tables}, err
}

func kernelOf(in sfu.Instruction) probes.Probe {
	name, _, _ := strings.Cut(in.PTX, ".")
	return probes.Probe{
		Name:      in.PTX,
		Signature: kernel.Signature{Symbol: "fm_unit_" + name, Type: number.F32, Arity: 1},
		Code:      fmt.Sprintf(`({ float r; asm("%s %%0, %%1;" : "=f"(r) : "f"(x)); r; })`, in.PTX),
	}
}

func runOn(device *probes.Device) sfu.GPU {
	return func(ctx context.Context, in sfu.Instruction, values []uint32) (err error) {
		runner, err := device.Runner(kernelOf(in))
		if err != nil {
			return err
		}
		worker, err := runner.Open(ctx)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, worker.Close()) }()
		for block := range slices.Chunk(values, kernel.Plane) {
			copy(kernel.View[uint32](worker.Block(), 0), block)
			if _, err := worker.Run(ctx, len(block), kernel.Loop); err != nil {
				return err
			}
			copy(block, kernel.View[uint32](worker.Block(), kernel.ResultPlane))
		}
		return nil
	}
}

func tell(w io.Writer) func(sfu.Instruction, int) {
	return func(in sfu.Instruction, fitted int) {
		how := "as it is"
		if fitted > 0 {
			how = fmt.Sprintf("with %d rows fitted", fitted)
		}
		fmt.Fprintf(w, "  %-21s the model gives every result, %s\n", in.PTX, how)
	}
}
