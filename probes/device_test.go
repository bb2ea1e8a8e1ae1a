package probes

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// faultyProgram has div.f32, and kernels that misbehave.
func faultyProgram(tb testing.TB) (kernel.Program, map[string]Probe) {
	tb.Helper()
	faults := map[string]Probe{}
	chosen := selectProbes(tb, "div.f32")
	for name, code := range map[string]string{
		"hang":    "({ for (;;) pause(); x; })",
		"segv":    "raise(SIGSEGV), x",
		"illegal": "raise(SIGILL), x",
		"leave":   `fputs("good bye\n", stderr), _exit(3), x`,
		"flood":   `({ for (;;) printf("%4000s\n", "again"); x; })`,
		"chatty":  `printf("\177FM hello\n"), fflush(stdout), x`,
		"lazy":    "({ return; x; })",
		"pid":     "(T)getpid()",
	} {
		faults[name] = codeProbe(name, code)
		chosen = append(chosen, faults[name])
	}
	return mustBuild(tb, kernel.C, Source(kernel.C, chosen), "cc", "-include", "stdio.h", "-include", "signal.h", "-include", "unistd.h"), faults
}

func TestAFaultCostsItsProbeAlone(t *testing.T) {
	program, faults := faultyProgram(t)
	for how, launcher := range map[string][]string{"local": nil, "launched": {"env"}} {
		device := mustConnect(t, program, DeviceOptions{Launcher: launcher})
		for name, want := range map[string]string{
			"segv":    "died of SIGSEGV",
			"illegal": "died of SIGILL: the CPU lacks an instruction that -march",
			"leave":   "exited with status 3 without an answer: good bye",
			"flood":   "printed more than 32 MiB",
		} {
			t.Run(how+" "+name, func(t *testing.T) {
				_, err := runOnce(t, device, faults[name], kernel.Loop, 0)
				wantErrorText(t, err, want)
				checkDivision(t, device)
			})
		}
		t.Run(how+" prints", func(t *testing.T) {
			if got, err := runOnce(t, device, faults["chatty"], kernel.Loop, 42); got != 42 || err != nil {
				t.Errorf("got %d, %v", got, err)
			}
			if got, err := runOnce(t, device, faults["lazy"], kernel.Loop, 42); got == 42 || err != nil {
				t.Errorf("a kernel that stores nothing returned the last one's %d, %v", got, err)
			}
		})
		t.Run(how+" hang", func(t *testing.T) {
			device := mustConnect(t, program, DeviceOptions{Launcher: launcher, Timeout: time.Second})
			_, err := runOnce(t, device, faults["hang"], kernel.Loop, 0)
			wantErrorText(t, err, "timed out after 1s")
			checkDivision(t, device)
		})
		t.Run(how+" cancelled", func(t *testing.T) {
			ctx, cancel := context.WithCancel(context.Background())
			defer time.AfterFunc(20*time.Millisecond, cancel).Stop()
			if _, err := openWorker(t, device, faults["hang"]).Run(ctx, 1, kernel.Loop); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want the context's error", err)
			}
			checkDivision(t, device)
		})
	}
}

func TestProcessesAreReusedAndEnded(t *testing.T) {
	program, faults := faultyProgram(t)
	device := mustConnect(t, program, DeviceOptions{})
	first, err := runOnce(t, device, faults["pid"], kernel.Loop, 0)
	checkDivision(t, device)
	if second, _ := runOnce(t, device, faults["pid"], kernel.Loop, 0); err != nil || first != second {
		t.Fatalf("two probes ran in processes %#x and %#x, %v", first, second, err)
	}

	device.Close()
	if child, err := os.FindProcess(int(number.F32.Float64(first))); err == nil && child.Signal(syscall.Signal(0)) == nil {
		t.Error("the process outlived Close")
	}

	device = mustConnect(t, program, DeviceOptions{})
	hung, done := openWorker(t, device, faults["hang"]), make(chan error)
	go func() {
		_, err := hung.Run(context.Background(), 1, kernel.Loop)
		done <- err
	}()
	time.Sleep(20 * time.Millisecond) // Close must work whether or not the run has begun
	device.Close()
	wantErrorText(t, <-done, "the device is closed")
	hung.Block().Set(number.F32, 0, 0, 1) // still mapped
}

func TestWorkersRunAtOnce(t *testing.T) {
	program := mustBuild(t, kernel.C, Source(kernel.C, selectProbes(t, "div.f32")), "cc")
	for _, launcher := range [][]string{nil, {"env"}} {
		device := mustConnect(t, program, DeviceOptions{Launcher: launcher})
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() { t.Run("worker", func(t *testing.T) { checkDivision(t, device) }) })
		}
		workers.Wait()
	}
}

func TestDeviceFactsAndTime(t *testing.T) {
	chosen := selectProbes(t, "add.f64", "pow.f64")
	device := mustConnect(t, mustBuild(t, kernel.C, Source(kernel.C, chosen), "cc", "-O1"), DeviceOptions{})
	if device.Name == "" || device.OpenCL != nil {
		t.Errorf("got %+v", device)
	}
	isLibm := func(path string) bool {
		return strings.HasPrefix(filepath.Base(path), "libm") || strings.Contains(path, "musl")
	}
	if runtime.GOOS == "linux" && (!slices.ContainsFunc(device.Libraries, isLibm) || strings.Contains(strings.Join(device.Libraries, " "), "a b/probe")) {
		t.Errorf("the libraries are %q, want libm and not the program", device.Libraries)
	}
	// The least of many samples differs some twentyfold, however busy the machine is.
	add, errAdd := device.Time(context.Background(), chosen[0])
	pow, errPow := device.Time(context.Background(), chosen[1])
	if errAdd != nil || errPow != nil || add <= 0 || pow <= add {
		t.Errorf("add takes %g ns, %v; pow %g ns, %v", add, errAdd, pow, errPow)
	}
	var problem *verdict.Problem
	if _, err := device.Runner(selectProbes(t, "rsqrt.f32")[0]); !errors.As(err, &problem) || problem.Status != verdict.Unsupported {
		t.Errorf("rsqrt in C: got %v, want unsupported", err)
	}
}

func TestAProgramThatCannotRunHereIsNoDevice(t *testing.T) {
	path := filepath.Join(t.TempDir(), "probe")
	if err := os.WriteFile(path, []byte{0, 1, 2, 3}, 0o755); err != nil {
		t.Fatal(err)
	}
	_, err := Connect(context.Background(), kernel.Program{Path: path, Language: kernel.C, Target: "cpu"}, DeviceOptions{})
	if wantErrorText(t, err, "exec format error"); !errors.As(err, new(*NoDeviceError)) {
		t.Errorf("got %T, want no device", err)
	}
	_, err = Connect(context.Background(), kernel.Program{Path: path + "-gone", Language: kernel.C, Target: "cpu"}, DeviceOptions{})
	if wantErrorText(t, err, "was not built"); errors.As(err, new(*NoDeviceError)) {
		t.Error("a missing program is no absent device")
	}
}

// needPoCL ends the test unless PoCL answers.
func needPoCL(t *testing.T, program kernel.Program) kernel.Program {
	t.Helper()
	program.Platform = "pocl"
	program.Env = append(program.Env, "POCL_CACHE_DIR="+t.TempDir())
	if _, err := os.Stat("/etc/OpenCL/vendors/pocl.icd"); err != nil {
		testenv.Absent(t, "PoCL")
	}
	return program
}

func TestOpenCLDevice(t *testing.T) {
	testenv.Slow(t)
	program := needPoCL(t, mustBuild(t, kernel.OpenCL, Source(kernel.OpenCL, Catalogue()), "cc", "-std=c89", "-Wall", "-Wextra", "-Werror"))
	device := mustConnect(t, program, DeviceOptions{})
	checkDivision(t, device)
	checkKnownResults(t, device, kernel.OpenCL, selectProbes(t, "fma.f64", "floor_div.i64"))
	if ns, err := device.Time(context.Background(), selectProbes(t, "div.f32")[0]); err != nil || ns <= 0 {
		t.Errorf("the time is %g ns, %v", ns, err)
	}
	if device.Platform != "Portable Computing Language" || device.Driver == "" || !slices.Contains(device.OpenCL.FPConfig[number.F64], "CL_FP_DENORM") {
		t.Errorf("got %+v, %+v", device, device.OpenCL)
	}
	var problem *verdict.Problem
	_, err := device.Runner(selectProbes(t, "add.f16")[0])
	if lacks := device.OpenCL.FPConfig[number.F16] == nil; lacks != (errors.As(err, &problem) && problem.Status == verdict.Unsupported) {
		t.Errorf("the device lacks f16: %t, but the error is %v", lacks, err)
	}

	t.Run("options reach the build", func(t *testing.T) {
		program, p := program, codeProbe("scaled", "x * SCALE")
		program.DeviceSource, program.BuildOptions = Source(kernel.OpenCL, []Probe{p}).Device, []string{"-DSCALE=2", "-cl-mad-enable"}
		device := mustConnect(t, program, DeviceOptions{})
		if got, err := runOnce(t, device, p, kernel.Loop, 0x3f800000); got != 0x40000000 || err != nil {
			t.Errorf("got %#x, %v", got, err)
		}
		if binary, err := device.Binary(context.Background()); err != nil || !strings.Contains(string(binary), p.Symbol) {
			t.Errorf("the binary has %d bytes and no kernel, %v", len(binary), err)
		}
	})
	t.Run("rejected options", func(t *testing.T) {
		for _, option := range []string{"-cl-no-such-option", "-cl-std=CL9.9"} {
			program := program
			program.BuildOptions = []string{option}
			if _, err := Connect(context.Background(), program, DeviceOptions{}); !errors.As(err, &problem) || problem.Status != verdict.Rejected {
				t.Errorf("%s: got %v, want rejected", option, err)
			}
		}
	})
	t.Run("a source error", func(t *testing.T) {
		program := program
		program.DeviceSource = Source(kernel.OpenCL, []Probe{codeProbe("bad", "x +")}).Device
		var build *BuildError
		if _, err := Connect(context.Background(), program, DeviceOptions{}); !errors.As(err, &build) || !strings.Contains(build.Log, "fm_bad_f32") {
			t.Errorf("got %v, want a log that names the kernel", err)
		}
	})
	t.Run("never another device", func(t *testing.T) {
		for platform, target := range map[string]string{"no such platform": "cpu", "pocl": "sm_80"} {
			program := program
			program.Platform, program.Target = platform, target
			if _, err := Connect(context.Background(), program, DeviceOptions{}); !errors.As(err, new(*NoDeviceError)) {
				t.Errorf("%s on %s: got %v, want no device", target, platform, err)
			}
		}
	})
}

// BenchmarkRoundTrip is the cost of a request whose kernel does next to nothing.
func BenchmarkRoundTrip(b *testing.B) {
	p := selectProbes(b, "add.f32")[0]
	device := mustConnect(b, mustBuild(b, kernel.C, Source(kernel.C, []Probe{p}), "cc", "-O2"), DeviceOptions{})
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		worker := openWorker(b, device, p)
		for pb.Next() {
			if _, err := worker.Run(ctx, 768, kernel.Loop); err != nil {
				b.Error(err)
				return
			}
		}
	})
}
