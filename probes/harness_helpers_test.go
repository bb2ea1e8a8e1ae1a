package probes

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

func selectProbes(tb testing.TB, patterns ...string) []Probe {
	tb.Helper()
	chosen, err := Select(patterns, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return chosen
}

// codeProbe is a user's expression of one f32 operand, with no reference.
func codeProbe(name, code string) Probe {
	return Probe{Name: name + ".f32", Code: code, Signature: kernel.Signature{Symbol: "fm_" + name + "_f32", Type: number.F32, Arity: 1}}
}

// tryBuild compiles source with a command line, and returns what the compiler left.
func tryBuild(tb testing.TB, language kernel.Language, source kernel.Source, command ...string) (kernel.Program, proc.Output) {
	tb.Helper()
	extensions := map[kernel.Language]string{kernel.C: ".c", kernel.OpenCL: ".c", kernel.CUDA: ".cu"}
	file := "probe.cpp"
	if extension, ok := extensions[language]; ok {
		file = "probe" + extension
	}
	dir := filepath.Join(tb.TempDir(), "a b")
	if language == kernel.CUDA || language == kernel.HIP {
		dir = tb.TempDir() // nvcc and hipcc hand paths to a shell
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, file), []byte(source.Main), 0o644); err != nil {
		tb.Fatal(err)
	}
	argv := slices.Concat([]string{testenv.Program(tb, command[0])}, command[1:], []string{file, "-o", "probe", "-lm"})
	if language == kernel.OpenCL {
		argv = append(argv, "-lOpenCL")
	}
	out, err := proc.Run(context.Background(), proc.Command{Argv: argv, Dir: dir, Timeout: 5 * time.Minute})
	if err != nil {
		tb.Fatal(err)
	}
	if language == kernel.OpenCL && out.Exit != 0 && (strings.Contains(out.Text(), "CL/cl.h") || strings.Contains(out.Text(), "lOpenCL")) {
		testenv.Absent(tb, "OpenCL's header and loader")
	}
	return kernel.Program{
		Path: filepath.Join(dir, "probe"), Dir: dir, Env: os.Environ(),
		Language: language, Target: "cpu", DeviceSource: source.Device,
	}, out
}

func mustBuild(tb testing.TB, language kernel.Language, source kernel.Source, command ...string) kernel.Program {
	tb.Helper()
	program, out := tryBuild(tb, language, source, command...)
	if out.Exit != 0 {
		tb.Fatalf("%s exited %d:\n%s", command[0], out.Exit, out.Text())
	}
	return program
}

func mustConnect(tb testing.TB, program kernel.Program, options DeviceOptions) *Device {
	tb.Helper()
	if options.Timeout == 0 {
		options.Timeout = 2 * time.Minute
	}
	device, err := Connect(context.Background(), program, options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(device.Close)
	return device
}

func openWorker(tb testing.TB, device *Device, p Probe) kernel.Worker {
	tb.Helper()
	runner, err := device.Runner(p)
	if err != nil {
		tb.Fatal(err)
	}
	worker, err := runner.Open(context.Background())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = worker.Close() })
	return worker
}

// runOnce runs p on one input.
func runOnce(tb testing.TB, device *Device, p Probe, mode kernel.Mode, operands ...uint64) (uint64, error) {
	tb.Helper()
	worker := openWorker(tb, device, p)
	defer func() { _ = worker.Close() }()
	for plane, bits := range operands {
		worker.Block().Set(p.Type, plane, 0, bits)
	}
	_, err := worker.Run(context.Background(), 1, mode)
	return worker.Block().Get(p.Type, kernel.ResultPlane, 0), err
}

// checkDivision runs div.f32 on blocks of several lengths in every mode. Go's
// division is correctly rounded, so the build's must be.
func checkDivision(tb testing.TB, device *Device) {
	tb.Helper()
	p := selectProbes(tb, "div.f32")[0]
	runner, err := device.Runner(p)
	if err != nil {
		tb.Fatal(err)
	}
	worker := openWorker(tb, device, p)
	block := worker.Block()
	for _, mode := range runner.Modes() {
		for _, n := range []int{kernel.Plane, 1, 1025} {
			operands := func(i int) (x, y uint64) {
				return uint64(0x40000000 + 7*n + i + int(mode)), 0x3f800000 + uint64(i)*2654435761%(1<<24)
			}
			for i := range n {
				x, y := operands(i)
				block.Set(p.Type, 0, i, x)
				block.Set(p.Type, 1, i, y)
			}
			if _, err := worker.Run(context.Background(), n, mode); err != nil {
				tb.Fatal(err)
			}
			for i := range n {
				x, y := operands(i)
				want := p.Type.Round(float64(float32(p.Type.Float64(x)) / float32(p.Type.Float64(y))))
				if got := block.Get(p.Type, kernel.ResultPlane, i); got != want {
					tb.Fatalf("mode %d, element %d of %d: got %#x, want %#x", mode, i, n, got, want)
				}
				if block.Get(p.Type, 0, i) != x || block.Get(p.Type, 1, i) != y {
					tb.Fatalf("mode %d, element %d of %d: the operands changed", mode, i, n)
				}
			}
		}
	}
}

// knownResults are inputs on which a kernel with the wrong function, or with its
// operands swapped, gives a far different result.
var knownResults = map[string]struct {
	operands []float64
	want     float64
}{
	"add": {[]float64{5, 2}, 7}, "sub": {[]float64{5, 2}, 3}, "mul": {[]float64{5, 2}, 10}, "div": {[]float64{5, 2}, 2.5},
	"recip": {[]float64{4}, 0.25}, "sqrt": {[]float64{9}, 3}, "rsqrt": {[]float64{16}, 0.25}, "fma": {[]float64{5, 2, 3}, 13},
	"std_sqrt": {[]float64{9}, 3}, "inv_sqrt": {[]float64{16}, 0.25}, "div_const": {[]float64{39}, 3},
	"exp": {[]float64{1}, 2.718281828459045}, "exp2": {[]float64{3}, 8},
	"log": {[]float64{2}, 0.6931471805599453}, "log2": {[]float64{8}, 3},
	"sin": {[]float64{1}, 0.8414709848078965}, "cos": {[]float64{1}, 0.5403023058681398},
	"tanh": {[]float64{1}, 0.7615941559557649}, "cbrt": {[]float64{27}, 3}, "pow": {[]float64{2, 5}, 32},
	"mul_add": {[]float64{5, 2, 3}, 13}, "reassoc": {[]float64{1 << 60, 3}, -3}, "isnan": {[]float64{2}, 0},
	"exp10": {[]float64{3}, 1000}, "expm1": {[]float64{1}, math.E - 1},
	"log10": {[]float64{1000}, 3}, "log1p": {[]float64{1}, math.Ln2},
	"tan": {[]float64{1}, 1.5574077246549023}, "asin": {[]float64{0.5}, math.Pi / 6}, "acos": {[]float64{0.5}, math.Pi / 3},
	"atan": {[]float64{1}, math.Pi / 4}, "atan2": {[]float64{1, -1}, 3 * math.Pi / 4},
	"sinh": {[]float64{1}, (math.E - 1/math.E) / 2}, "cosh": {[]float64{1}, (math.E + 1/math.E) / 2},
	"asinh": {[]float64{0.75}, math.Ln2}, "acosh": {[]float64{1.25}, math.Ln2}, "atanh": {[]float64{0.5}, 0.5493061443340549},
	"erf": {[]float64{1}, 0.8427007929497149}, "erfc": {[]float64{1}, 0.15729920705028513},
	"hypot": {[]float64{3, 4}, 5}, "fmod": {[]float64{-7, 4}, -3}, "fmin": {[]float64{5, 2}, 2}, "fmax": {[]float64{2, 5}, 5},
	"ceil": {[]float64{2.25}, 3}, "trunc": {[]float64{-2.75}, -2}, "round": {[]float64{-2.5}, -3}, "rint": {[]float64{3.5}, 4},
	"via_f16": {[]float64{2049}, 2048}, "via_bf16": {[]float64{257}, 256},
	"ipow": {[]float64{2, 5}, 32}, "floor_div": {[]float64{-7, 2}, -4},
}

// knownResult returns p's entry of knownResults as bits.
func knownResult(tb testing.TB, p Probe) (operands []uint64, want uint64) {
	tb.Helper()
	name, _ := splitProbeName(p.Name)
	known, ok := knownResults[name]
	if !ok || len(known.operands) != p.Arity {
		tb.Fatalf("%s needs a known result of %d operands", p.Name, p.Arity)
	}
	bits := func(value float64) uint64 {
		if p.Type.IsFloat() {
			return p.Type.Round(value)
		}
		return uint64(int64(value)) & p.Type.Mask()
	}
	for _, value := range known.operands {
		operands = append(operands, bits(value))
	}
	return operands, bits(known.want)
}

// checkKnownResults allows floats the few steps that libraries may be off by.
func checkKnownResults(tb testing.TB, device *Device, language kernel.Language, chosen []Probe) {
	tb.Helper()
	for _, p := range chosen {
		if _, ok := p.Spelling(language); !ok {
			continue
		}
		operands, want := knownResult(tb, p)
		got, err := runOnce(tb, device, p, kernel.Loop, operands...)
		if steps := p.Type.Rank(got) - p.Type.Rank(want); err != nil || max(steps, -steps) > 4 || !p.Type.IsFloat() && steps != 0 {
			tb.Errorf("%s: got %s, %v; want %s", p.Name, p.Type.Format(got), err, p.Type.Format(want))
		}
	}
}

func wantErrorText(tb testing.TB, err error, part string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		tb.Fatalf("got the error %v, want one with %q", err, part)
	}
}
