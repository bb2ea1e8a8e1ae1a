package toolchains_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

var hardwareInputs = flag.String("hardware.inputs", "standard", "the inputs on which the emulator is checked against a GPU")

// The emulator, with the model and without, must give the GPU's own bits wherever it gives any, and elsewhere
// a range that holds them. Without a GPU this is skipped, even in CI.
func TestEmulatorAgainstHardware(t *testing.T) {
	for _, gpu := range []struct {
		node, compiler string
		conda, flags   []string
	}{
		{"/dev/nvidiactl", "nvcc", testenv.NVCC, []string{"", "--use_fast_math", "-G", "-prec-div=false -prec-sqrt=false", "-ftz=true -fmad=false"}},
		{"/dev/kfd", "hipcc", nil, []string{"", "-ffast-math"}},
	} {
		t.Run(gpu.compiler, func(t *testing.T) {
			if _, err := os.Stat(gpu.node); err != nil {
				t.Skip("no such GPU here")
			}
			spec := toolchains.Spec{Compiler: gpu.compiler}
			if _, err := exec.LookPath(gpu.compiler); err != nil {
				spec.Conda = gpu.conda
			}
			for _, flags := range gpu.flags {
				t.Run(flags, func(t *testing.T) { checkAgainstHardware(t, spec, flags) })
			}
		})
	}
}

func buildForGPU(t *testing.T, spec toolchains.Spec, flags string) (*toolchains.Build, []probes.Probe) {
	t.Helper()
	toolchain, err := toolchains.Find(t.Context(), spec, toolchains.Options{})
	if err != nil {
		t.Fatal(err)
	}
	plan, err := toolchain.Plan(t.Context(), toolchains.Request{Flags: strings.Fields(flags)})
	if err != nil {
		t.Fatal(err)
	}
	spelled := slices.DeleteFunc(probes.Catalogue(), func(p probes.Probe) bool {
		_, ok := p.Spelling(plan.Language)
		return !ok
	})
	build, err := plan.Build(t.Context(), t.TempDir(), probes.Source(plan.Language, spelled))
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%s %s for %s", spec.Compiler, toolchain.Version, plan.Target)
	return build, spelled
}

func checkAgainstHardware(t *testing.T, spec toolchains.Spec, flags string) {
	build, spelled := buildForGPU(t, spec, flags)
	device, err := probes.Connect(t.Context(), *build.Program, probes.DeviceOptions{Timeout: time.Minute})
	if absent := (*probes.NoDeviceError)(nil); errors.As(err, &absent) {
		t.Skip(absent)
	} else if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	t.Run("envelope", func(t *testing.T) { compareWithDevice(t, device, spelled, build, nil) })
	if spec.Compiler == "nvcc" {
		t.Run("model", func(t *testing.T) { compareWithDevice(t, device, spelled, build, sfu.Builtin()) })
	}
}

func compareWithDevice(t *testing.T, device *probes.Device, spelled []probes.Probe, build *toolchains.Build, unit *sfu.Unit) {
	var real, open int
	for _, p := range spelled {
		hardware, err := device.Runner(p)
		if err != nil {
			t.Fatal(err)
		}
		c := &comparison{Probe: p, hardware: hardware}
		if c.emulator, _, err = build.EmulateChip(t.Context(), p.Signature, unit); err == nil {
			_, err = probes.Judge(t.Context(), p, probes.Inputs{Size: *hardwareInputs}, c, probes.JudgeOptions{})
		}
		if err != nil {
			t.Errorf("%s: %v", p.Name, err)
		}
		if len(c.faults) > 0 {
			t.Errorf("%s: the GPU and the emulator differ on %d of %d inputs:\n%s",
				p.Name, len(c.faults), c.real+c.open, strings.Join(c.faults[:min(len(c.faults), 3)], "\n"))
		}
		real, open = real+c.real, open+c.open
	}
	t.Logf("%s: %d probes, %d inputs with real bits, %d open", device.Name, len(spelled), real, open)
}

// comparison is a Runner that gives the GPU's results, and holds the emulator's against them.
type comparison struct {
	probes.Probe
	hardware, emulator kernel.Runner

	mu         sync.Mutex
	real, open int
	faults     []string
}

type comparer struct {
	kernel.Worker // the GPU's
	emulator      kernel.Worker
	c             *comparison
}

func (*comparison) Modes() []kernel.Mode { return []kernel.Mode{kernel.Loop} }

func (c *comparison) Open(ctx context.Context) (kernel.Worker, error) {
	emulator, err := c.emulator.Open(ctx)
	if err != nil {
		return nil, err
	}
	hardware, err := c.hardware.Open(ctx)
	return &comparer{hardware, emulator, c}, err
}

func (w *comparer) Close() error { return errors.Join(w.Worker.Close(), w.emulator.Close()) }

func (w *comparer) Run(ctx context.Context, n int, mode kernel.Mode) ([]kernel.Outcome, error) {
	copy(w.emulator.Block(), w.Block())
	open, err := w.emulator.Run(ctx, n, mode)
	if err != nil {
		return nil, err
	}
	if _, err := w.Worker.Run(ctx, n, mode); err != nil {
		return nil, err
	}
	c := w.c
	c.mu.Lock()
	defer c.mu.Unlock()
	c.real, c.open, c.faults = c.real+n-len(open), c.open+len(open), append(c.faults, disagreements(c.Probe, w.Block(), w.emulator.Block(), n, open)...)
	return nil, nil
}

// sample shows one input: the probe, its operands and its result.
func sample(p probes.Probe, block kernel.Block, i int) string {
	line := p.Name
	for plane := range p.Arity {
		line += fmt.Sprintf(" %x", block.Get(p.Type, plane, i))
	}
	return fmt.Sprintf("%s %x", line, block.Get(p.Type, kernel.ResultPlane, i))
}

func disagreements(p probes.Probe, hardware, emulated kernel.Block, n int, open []kernel.Outcome) (faults []string) {
	t := p.Type
	for i := range n {
		got, bits := hardware.Get(t, kernel.ResultPlane, i), emulated.Get(t, kernel.ResultPlane, i)
		allowed := kernel.Outcome{Low: bits, High: bits, NaN: t.IsFloat() && t.IsNaN(bits)}
		if len(open) > 0 && open[0].Index == i {
			allowed, open = open[0], open[1:]
		}
		if !allows(t, allowed, got) {
			faults = append(faults, fmt.Sprintf("%s, but the emulator gives %x to %x", sample(p, hardware, i), allowed.Low, allowed.High))
		}
	}
	return faults
}

func allows(t number.Type, o kernel.Outcome, bits uint64) bool {
	if t.IsFloat() && t.IsNaN(bits) {
		return o.NaN || o.Unbounded
	}
	return o.Unbounded || t.Rank(o.Low) <= t.Rank(bits) && t.Rank(bits) <= t.Rank(o.High)
}
