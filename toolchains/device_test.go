package toolchains

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// driverOnly is a build of which only the driver's view of the compile is known.
func driverOnly(t *testing.T, planned *Plan) *Build {
	t.Helper()
	p := planned.frontEnd.(*compileLink)
	b := &compilation{Build: &Build{}, plan: p, layout: p.layout(t.TempDir())}
	if err := p.prepare(b.layout, ""); err != nil {
		t.Fatal(err)
	}
	view, err := b.view(t.Context(), p.recipe(b.layout).compile)
	if err != nil {
		t.Fatal(err)
	}
	b.observe(view, driver.View{})
	b.recordClaim()
	return b.Build
}

func TestClaimsComeFromWhatTheDriverPassesOn(t *testing.T) {
	t.Parallel()
	const (
		on, off  = "oclc_correctly_rounded_sqrt_on.bc", "oclc_correctly_rounded_sqrt_off.bc"
		denormal = "-fdenormal-fp-math=preserve-sign,preserve-sign"
	)
	correct := func(because, flushing string) verdict.Claim {
		return verdict.Claim{Rounding: verdict.Correct, Because: because, Flushing: flushing}
	}
	approximate := func(because, flushing string) verdict.Claim {
		return verdict.Claim{Rounding: verdict.Approximate, Because: because, Flushing: flushing}
	}
	appended := nvccSpec
	appended.Env = map[string]string{"NVCC_APPEND_FLAGS": "-prec-sqrt=false"}
	for _, c := range []struct {
		spec                 Spec
		target, flags, probe string
		want                 verdict.Claim
	}{
		{icpxSpec, "gfx906", "", "sqrt.f32", approximate(off, denormal)},
		{icpxSpec, "gfx906", "-fno-fast-math", "sqrt.f32", approximate(off, "")},
		{icpxSpec, "gfx906", "-fno-fast-math -fsycl-fp32-prec-sqrt", "sqrt.f32", correct(on, "")},
		{icpxSpec, "sm_80", "-fsycl-fp32-prec-sqrt", "sqrt.f32", correct("-fcuda-prec-sqrt", denormal)},
		{icpxSpec, "sm_80", "", "sqrt.f64", verdict.Claim{}},
		{nvccSpec, "", "-Xcompiler -ffast-math", "sqrt.f32", correct("-prec_sqrt=1", "")},
		{nvccSpec, "", "-prec-sqrt=true --use_fast_math", "sqrt.f32", correct("-prec_sqrt=1", "-ftz=1")},
		{nvccSpec, "", "-prec-div=false", "inv_sqrt.f32", approximate("-prec_div=0", "")},
		{nvccSpec, "", "", "inv_sqrt.f32", verdict.Claim{}},
		{nvccSpec, "", "--use_fast_math", "div.f64", verdict.Claim{}},
		{appended, "", "", "sqrt.f32", approximate("-prec_sqrt=0", "")},
		{Spec{Compiler: "hipcc"}, "gfx906", "-fno-hip-fp32-correctly-rounded-divide-sqrt", "sqrt.f32", approximate(off, "")},
	} {
		t.Run(c.spec.Compiler+" "+c.target+" "+c.flags, func(t *testing.T) {
			b := driverOnly(t, plan(t, find(t, c.spec), Request{Target: c.target, Flags: strings.Fields(c.flags)}))
			if got := b.Claim(probe(t, c.probe).Signature); got != c.want {
				t.Errorf("%s: got %+v from %q, want %+v", c.probe, got, b.Driver, c.want)
			}
		})
	}
}

func TestNVCCReadsThePTXOfTheChosenTarget(t *testing.T) {
	t.Parallel()
	request := flags("-prec-div=false -gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_86 -Xlinker --no-such-option")
	request.Target = "sm_86"
	b := build(t, plan(t, find(t, nvccSpec), request), "div.f32")
	wantInstruction(t, b, "div.f32", "div.full.f32")
	if len(b.code.modules) != 1 || !strings.Contains(b.code.modules[0].Text, ".target sm_80") {
		t.Error("the PTX is not that which sm_86 is made from")
	}
	if b.Program != nil || len(b.Notes) != 1 || !strings.Contains(b.Notes[0], "--no-such-option") {
		t.Errorf("after a failed link the program is %v and the notes are %q", b.Program, b.Notes)
	}
	code, err := b.SASS(t.Context(), probe(t, "div.f32").Signature)
	if err != nil || !slices.ContainsFunc(code.Listing, func(l verdict.Line) bool { return strings.Contains(l.Text, "MUFU.RCP") }) {
		t.Errorf("the SASS is %+v, %v", code, err)
	}
}

func TestNVCCLinkTimeOptimisationShowsTheLinkedPTX(t *testing.T) {
	t.Parallel()
	b := build(t, plan(t, find(t, nvccSpec), Request{CompileFlags: strings.Fields("-arch=sm_90 -rdc=true -dlto -prec-sqrt=false")}), "sqrt.f32")
	wantInstruction(t, b, "sqrt.f32", "sqrt.approx.f32")
	if b.Program == nil || !strings.Contains(b.code.modules[0].path, "dlink") {
		t.Errorf("the program is %v, and the code is from %s", b.Program, b.code.modules[0].path)
	}
}

func TestSASSShowsWhatPtxasFuses(t *testing.T) {
	t.Parallel()
	source := kernel.Source{Main: `extern "C" __global__ void fm_mul_add_f32(float *d) {
	float product, sum;
	asm("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(d[0]), "f"(d[65536]));
	asm("add.f32 %0, %1, %2;" : "=f"(sum) : "f"(product), "f"(d[131072]));
	d[196608] = sum;
}
int main() { return 0; }`}
	b, err := plan(t, find(t, nvccSpec), flags("-arch=sm_90")).Build(t.Context(), t.TempDir(), source)
	if err != nil {
		t.Fatal(err)
	}
	if code, err := b.SASS(t.Context(), probe(t, "mul_add.f32").Signature); err != nil || !strings.Contains(code.Note, "1 more FFMA") {
		t.Errorf("got %+v, %v", code, err)
	}
}

func TestClangCUDAApproximatesTheSquareRoot(t *testing.T) {
	t.Parallel()
	spec := Spec{Compiler: "clang-19", Env: map[string]string{"CUDA_PATH": testenv.Conda(t, testenv.NVCCOld)}}
	b := build(t, plan(t, find(t, spec), Request{Target: "sm_80", Flags: []string{"-O2", "-ffp-model=precise"}}), "sqrt.f32")
	wantInstruction(t, b, "sqrt.f32", "sqrt.approx.f32")
	if _, err := b.Emulate(probe(t, "sqrt.f32").Signature); err != nil || b.Program == nil {
		t.Errorf("emulating gave %v, and the notes are %q", err, b.Notes)
	}
}

func TestHipccRelocatableCodeForOneOfTwoTargets(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	request := flags("-ffast-math -fno-finite-math-only -fgpu-rdc --offload-arch=gfx900 --offload-arch=gfx906")
	request.Target = "gfx900"
	b := build(t, plan(t, find(t, Spec{Compiler: "hipcc"}), request), "div.f32")
	wantInstruction(t, b, "div.f32", "v_rcp_f32")
	has := func(library string) bool { return slices.Contains(b.Driver, library) }
	if !has("oclc_isa_version_900.bc") || has("oclc_isa_version_906.bc") || !has("oclc_finite_only_on.bc") || has("crtfastmath.o") {
		t.Errorf("the driver passes on %q", b.Driver)
	}
}

func TestSYCLForAMDShowsWhatTheLinkerMakes(t *testing.T) {
	t.Parallel()
	b := build(t, plan(t, find(t, icpxSpec), Request{Target: "gfx906", Flags: []string{"-fsycl-fp32-prec-sqrt"}}), "std_sqrt.f32", "div.f64")
	wantWords(t, "std_sqrt.f32", read(t, b, "std_sqrt.f32").Instructions, "v_sqrt_f32")
	wantInstruction(t, b, "div.f64", "v_rcp_f64") // it is in a module of its own
	if len(b.Warnings) != 1 || !strings.Contains(b.Warnings[0], "deprecated") || b.Program == nil {
		t.Errorf("the warnings are %q and the notes %q", b.Warnings, b.Notes)
	}
}

func TestOpenCLCodeComesFromTheRunTime(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "clang-19")
	for name, c := range map[string]struct {
		conda    []string
		platform string
	}{"system": {nil, "Portable"}, "environment": {testenv.ICPX, "Intel"}} {
		t.Run(name, func(t *testing.T) {
			if c.conda != nil {
				testenv.Conda(t, c.conda)
			} else if !isFile(systemVendors+"/pocl.icd") || !isFile("/usr/include/CL/cl.h") {
				testenv.Absent(t, "PoCL")
			}
			toolchain, err := Find(t.Context(), Spec{Conda: c.conda}, Options{})
			if err != nil {
				t.Fatal(err)
			}
			request := Request{Language: kernel.OpenCL, Target: "cpu", Platform: c.platform, Flags: []string{"-cl-fast-relaxed-math"}}
			b := build(t, plan(t, toolchain, request), "div.f32")
			device, err := probes.Connect(t.Context(), *b.Program, probes.DeviceOptions{})
			if err != nil {
				t.Fatal(err)
			}
			defer device.Close()
			if err := b.Loaded(t.Context(), device); err != nil {
				t.Fatal(err)
			}
			if reading := read(t, b, "div.f32"); reading.Flow != verdict.FlowApproximate || strings.Contains(b.Commands[0], "-cl-") {
				t.Errorf("%q was read as: %s", b.Commands, reading.Reason)
			}
		})
	}
}

// OpenCL's options are all that its driver shows. They are its claim, and with no
// run they give no verdict of correct, even beside the run time's own IR.
func TestOpenCLOptionsAreOnlyAClaim(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "clang-19")
	if !isFile(systemVendors+"/pocl.icd") || !isFile("/usr/include/CL/cl.h") {
		testenv.Absent(t, "PoCL")
	}
	const precise = "-cl-fp32-correctly-rounded-divide-sqrt"
	request := Request{Language: kernel.OpenCL, Target: "cpu", Platform: "Portable", Flags: []string{precise}}
	b := build(t, plan(t, find(t, Spec{Compiler: "cc"}), request), "sqrt.f32")
	device, err := probes.Connect(t.Context(), *b.Program, probes.DeviceOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	binary, err := device.Binary(t.Context())
	if err == nil {
		err = b.TakeOpenCL(t.Context(), binary, device.OpenCL.FPConfig)
	}
	if err != nil {
		t.Fatal(err)
	}
	claim := b.Claim(probe(t, "sqrt.f32").Signature)
	if want := (verdict.Claim{Rounding: verdict.Correct, Because: precise}); claim != want {
		t.Errorf("the claim is %+v, want %+v", claim, want)
	}
	for _, reading := range []*verdict.Reading{nil, read(t, b, "sqrt.f32")} {
		if d := verdict.Decide(verdict.Evidence{Driver: claim, Code: reading}); d.Verdict != verdict.Unknown {
			t.Errorf("with nothing run the decision is %+v, want unknown", d)
		}
	}
}

func FuzzBitcodeIn(f *testing.F) {
	f.Add([]byte("poclbin\x00BC\xc0\xde\x35\x14\x00\x00\x01\x00\x00\x00abcd/next"))
	f.Fuzz(func(t *testing.T, container []byte) {
		if module := bitcodeIn(container); module != nil && (!bytes.Contains(container, module) || !bytes.Equal(bitcodeIn(module), module)) {
			t.Errorf("%q is not a whole module of %q", module, container)
		}
	})
}
