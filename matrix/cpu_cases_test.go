package matrix

import (
	"math"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// needsDebian skips a test whose answer is that of x86-64 with gcc 12 and glibc 2.36.
func needsDebian(t *testing.T) {
	t.Helper()
	cpu, _ := os.ReadFile("/proc/cpuinfo") // absent where the test does not apply
	release, _ := os.ReadFile("/etc/debian_version")
	if runtime.GOARCH != "amd64" || !strings.Contains(string(cpu), " fma ") || !strings.HasPrefix(string(release), "12.") {
		testenv.Absent(t, "Debian 12 on x86-64 with FMA")
	}
}

// Each row is a public bug report: flags, a control, and one input.
func TestCPUReports(t *testing.T) {
	t.Parallel()
	needsDebian(t)
	for i, c := range []struct {
		name, compiler, flags string
		controls              []string
		probe, at, want, note string
	}{
		{"the link still flushes", "gcc", "-Ofast -fno-fast-math", []string{"-O3 -fno-fast-math"},
			"mul.f32", "0x00800000,0x3f000000", "flushes got=0x00000000 want=0x00400000 crtfastmath.o", ""},
		{"gcc's reciprocal", "gcc", "-O2 -freciprocal-math", []string{"-O2"},
			"div_const.f32", "0x43290000", "misrounds got=0x41500001 want=0x41500000", ""},
		{"clang's reciprocal", "clang-19", "-O2 -freciprocal-math", []string{"-O2"},
			"div_const.f32", "0x43290000", "misrounds got=0x41500001", ""},
		{"icx's default", "icx", "-O2", []string{"-O2 -fno-fast-math"},
			"div_const.f32", "0x43290000", "misrounds got=0x41500001", ""},
		{"an estimate of a subnormal", "clang-19", "-O2 -freciprocal-math -fno-math-errno", []string{"-O2 -freciprocal-math", "-O2 -fno-math-errno"},
			"inv_sqrt.f32", "0x006ce3ee", "misrounds special=1 got=0xff800000 want=0x5f0ac723", ""},
		{"the vector body alone", "gcc", "-O3 -ffast-math", []string{"-O2"},
			"div.f32", "2,1", "misrounds promise=approximate rcpps", "one element at a time"},
		{"a model that undoes a flag", "clang-19", "-O2 -march=broadwell -ffp-contract=off -ffp-model=precise", []string{"-O2 -march=broadwell -ffp-contract=off"},
			"mul_add.f32", "0x3f800800,0x3f800800,0xbf801000", "misrounds got=0x33800000 want=0x00000000", "fused"},
		{"the vector library", "gcc", "-O3 -ffast-math", []string{"-O3 -ffast-math -fno-tree-vectorize"},
			"exp.f64", "0xbf931000000000d0", "misrounds got=0x3fef68e9226f16ce want=0x3fef68e9226f16d1", ""},
		{"a lost compensation", "gcc", "-O2 -ffast-math", []string{"-O2"},
			"reassoc.f32", "0x3f800000,0x33000000", "misrounds got=0x00000000 want=0xb3000000", ""},
		{"a parameter is taken to be finite", "clang-19", "-O2 -ffinite-math-only", []string{"-O2", "-O0"},
			"isnan.f32", "0x7fc00000", "misrounds got=0x00000000", ""},
		{"a reference that rounds twice", "gcc", "-O2", nil,
			"inv_sqrt.f64", "2", "misrounds got=0x3fe6a09e667f3bcc want=0x3fe6a09e667f3bcd", "as written"},
		{"a tie between subnormal halves", "gcc", "-O2", nil, "div.f16", "0x090a,0xd780", "correct got=0x8016", ""},
		{"glibc's integer power", "gcc", "-O2", nil, "ipow.i32", "117,1", "correct got=117", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if i >= 2 { // two rows stand for the rest in the quick run
				testenv.Slow(t)
			}
			t.Parallel()
			var toolchain Toolchain
			if c.compiler == "icx" {
				toolchain = inConda(t, testenv.ICPX, c.compiler, "")
			} else {
				toolchain = onPath(t, c.compiler, "")
			}
			toolchain.Axes = axis(append(c.controls, c.flags)...)
			report := run(t, c.probe, Options{At: []string{c.at}}, toolchain)
			r := find(t, report, "", c.flags, c.probe)
			check(t, r, c.want+" device")
			checkNote(t, r, c.note)
			if c.probe == "exp.f64" && math.Abs(*r.MaxULP-3.0077) > 1e-4 {
				t.Errorf("the error is %v ULP, not 3.0077", *r.MaxULP)
			}
			for _, control := range c.controls {
				check(t, find(t, report, "", control, c.probe), "correct device")
			}
		})
	}
}

func TestTwiceRoundedInverseRoot(t *testing.T) {
	t.Parallel()
	m := &Matrix{Probes: []string{"inv_sqrt.f32"}, Inputs: "exhaustive", Toolchains: []Toolchain{onPath(t, "cc", "-O2")}}
	r := runMatrix(t, m, Options{Domain: "x=1:0x407fffff"}).Results[0]
	if r.Inputs != 1<<24 || !r.Exhaustive || r.Misrounded != 4_362_792 || math.Abs(*r.MaxULP-1.490349) > 1e-6 {
		t.Errorf("%d of %d inputs misround, by up to %v ULP", r.Misrounded, r.Inputs, *r.MaxULP)
	}
}

func TestThriceRoundedHalfDivision(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	needsDebian(t)
	m := loadReady(t, "cases/half-division.toml")
	m.Inputs = "exhaustive"
	// Every dividend against the divisors of the binade that holds the reported one.
	r := runMatrix(t, m, Options{Probes: []string{"three_roundings"}, Domain: "y=-127:-64"}).Results[0]
	if check(t, r, "correct device"); !r.Exhaustive || r.Inputs < 1<<25 {
		t.Errorf("only %d inputs were tried", r.Inputs)
	}
}

func TestOpenCLOptions(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	if _, err := os.Stat("/etc/OpenCL/vendors/pocl.icd"); err != nil {
		testenv.Absent(t, "PoCL")
	}
	const both = "-cl-fast-relaxed-math -cl-fp32-correctly-rounded-divide-sqrt"
	pocl := Toolchain{Name: "pocl", Language: "opencl", Platform: "Portable", Targets: []string{"cpu"}, Axes: axis("", both, "-cl-no-such-option")}
	report := run(t, "div.f32", Options{}, pocl)
	check(t, find(t, report, "", "", "div.f32"), "correct device")
	check(t, find(t, report, "", both, "div.f32"), "misrounds device")
	check(t, find(t, report, "", "-cl-no-such-option", "div.f32"), "rejected")

	intel := Toolchain{Name: "intel", Language: "opencl", Platform: "Intel", Conda: testenv.ICPX}
	testenv.Conda(t, intel.Conda)
	r := run(t, "mul.f32", Options{}, intel).Results[0]
	if check(t, r, "correct device"); !strings.Contains(r.Device, "Intel") {
		t.Errorf("it ran on %s", r.Device)
	}
}

func TestAArch64(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH == "arm64" {
		t.Skip("this is no cross build here")
	}
	cross := onPath(t, "aarch64-linux-gnu-gcc", "-O2")
	// Without a launcher nothing runs, and only the simplest code gives a verdict.
	report := run(t, "sqrt.f32 div.f64 inv_sqrt.f32 exp.f32", Options{}, cross)
	check(t, report.Results[1], "correct code fdiv")
	check(t, report.Results[2], "unknown code")
	check(t, report.Results[3], "unknown code")

	cross.Launcher = []string{testenv.Program(t, "qemu-aarch64")}
	report = run(t, "sqrt.f32 mul_add.f32", Options{}, cross)
	check(t, report.Results[0], "correct emulated fsqrt")
	check(t, report.Results[1], "misrounds emulated fmadd")
	checkNote(t, report.Results[1], "fused")
}
