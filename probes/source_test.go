package probes

import (
	"context"
	"debug/elf"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

func TestHostCatalogueRunsUnderUsersFlags(t *testing.T) {
	t.Parallel()
	const strict = " -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror"
	wide := []string{"*.f32", "*.f64", "*.i*"}
	for i, c := range []struct {
		language kernel.Language
		command  string
		probes   []string
	}{
		{kernel.C, "cc", wide},
		{kernel.C, "gcc -O2 -std=c89 -Wmissing-prototypes" + strict, wide},
		{kernel.CXX, "g++ -O1 -std=c++11 -fno-exceptions -fno-rtti" + strict, wide},
		{kernel.CXX, "clang-19 --driver-mode=g++ -std=c++20" + strict, []string{"*"}},
		{kernel.C, "gcc -std=c11 -include stdio.h", wide},
		{kernel.C, "gcc -O2 -flto -fvisibility=hidden -static", wide},
		{kernel.C, "gcc -fsanitize=address,undefined -fno-sanitize-recover=all", wide},
	} {
		t.Run(c.command, func(t *testing.T) {
			if runtime.GOOS != "linux" && c.command != "cc" {
				t.Skip("the flags are Linux's")
			}
			if i > 1 {
				testenv.Slow(t)
			}
			t.Parallel()
			chosen := selectProbes(t, c.probes...)
			program := mustBuild(t, c.language, Source(c.language, chosen), strings.Fields(c.command)...)
			device := mustConnect(t, program, DeviceOptions{})
			checkKnownResults(t, device, c.language, chosen)
			checkDivision(t, device)
		})
	}
}

func TestSourceWithoutProbes(t *testing.T) {
	t.Parallel()
	program := mustBuild(t, kernel.C, Source(kernel.C, nil), "cc", "-Wall", "-Werror")
	_, err := runOnce(t, mustConnect(t, program, DeviceOptions{}), selectProbes(t, "sqrt.f32")[0], kernel.Loop, 0)
	wantErrorText(t, err, "no such kernel: fm_sqrt_f32")
}

func TestEqualKernelsKeepTheirOwnCodeUnderLTO(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("reads ELF")
	}
	source := Source(kernel.CXX, selectProbes(t, "sqrt.f32", "std_sqrt.f32"))
	file, err := elf.Open(mustBuild(t, kernel.CXX, source, "g++", "-O2", "-flto", "-fvisibility=hidden").Path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	symbols, _ := file.Symbols()
	symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return s.Name != "fm_sqrt_f32" && s.Name != "fm_std_sqrt_f32" })
	if len(symbols) != 2 || symbols[0].Value == symbols[1].Value || symbols[0].Size != symbols[1].Size {
		t.Errorf("got %+v, want two functions of one size", symbols)
	}
}

func TestDiagnosticNamesTheBrokenKernel(t *testing.T) {
	t.Parallel()
	chosen := append(selectProbes(t, "add.f32"), codeProbe("bad", "no_such_function(x)"), codeProbe("good", "x // a comment"))
	_, out := tryBuild(t, kernel.C, Source(kernel.C, chosen), "cc", "-c")
	if text := out.Text(); out.Exit == 0 || !strings.Contains(text, "fm_bad_f32:") || strings.Contains(text, "fm_good") || strings.Contains(text, "fm_add") {
		t.Errorf("exit %d:\n%s", out.Exit, text)
	}
}

func TestOneInputPassesThroughTheVectorBody(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" || runtime.GOOS != "linux" {
		t.Skip("needs gcc's estimated division for x86-64")
	}
	p := selectProbes(t, "div.f32")[0]
	device := mustConnect(t, mustBuild(t, kernel.C, Source(kernel.C, []Probe{p}), "gcc", "-O3", "-ffast-math"), DeviceOptions{})
	// The estimate differs between CPUs, but on each it gets some of these wrong.
	differ := 0
	for i := range uint64(64) {
		x, y := uint64(0x40000000), 0x3f800000+i*0x1f351
		want := p.Type.Round(float64(2 / float32(p.Type.Float64(y))))
		single, err := runOnce(t, device, p, kernel.Single, x, y)
		if err != nil || single != want {
			t.Fatalf("one element: got %#x, %v; want %#x", single, err, want)
		}
		loop, err := runOnce(t, device, p, kernel.Loop, x, y)
		if err != nil {
			t.Fatal(err)
		}
		if loop != want {
			differ++
		}
	}
	if differ == 0 {
		t.Error("no input showed the vector body's estimate")
	}
}

// checkGPU runs the program where its target is present, and else wants to be told that it is not.
func checkGPU(t *testing.T, program kernel.Program, target string, chosen []Probe) {
	t.Helper()
	program.Target = target
	device, err := Connect(context.Background(), program, DeviceOptions{})
	if absent := new(*NoDeviceError); errors.As(err, absent) && (*absent).Reason != "" {
		t.Log(err)
		return
	} else if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	checkKnownResults(t, device, program.Language, chosen)
	checkDivision(t, device)
	if ns, err := device.Time(context.Background(), chosen[0]); err != nil || ns <= 0 {
		t.Errorf("the time is %g ns, %v", ns, err)
	}
	program.Target = map[kernel.Language]string{kernel.CUDA: "sm_9", kernel.HIP: "gfx90"}[program.Language]
	if _, err := Connect(context.Background(), program, DeviceOptions{}); !errors.As(err, new(*NoDeviceError)) {
		t.Errorf("%s on %s: got %v, want no device", program.Target, device.Name, err)
	}
}

func TestGPUHarnessOnAMockRunTime(t *testing.T) {
	t.Parallel()
	mock, err := filepath.Abs("testdata/mockcuda")
	if err != nil {
		t.Fatal(err)
	}
	chosen := selectProbes(t, "div.f32", "fma.f64")
	program := mustBuild(t, kernel.CUDA, Source(kernel.CUDA, chosen), "c++", "-x", "c++", "-I", mock)
	checkGPU(t, program, "sm_86", chosen)
	try := func(target, failing string) (name string, err error) {
		program := program
		program.Target, program.Env = target, []string{"MOCK_CUDA_FAIL=" + failing}
		device, err := Connect(context.Background(), program, DeviceOptions{})
		if err != nil {
			return "", err
		}
		defer device.Close()
		_, err = runOnce(t, device, chosen[0], kernel.Loop, 0, 0)
		return device.Name + ", " + device.Driver, err
	}
	for target, want := range map[string]string{"sm_86": "Mock GPU 0, CUDA 12.4", "sm_90a": "Mock GPU 1, CUDA 12.4"} {
		if name, err := try(target, ""); name != want || err != nil {
			t.Errorf("%s ran on %q, %v; want %q", target, name, err, want)
		}
	}
	_, err = try("sm_80", "")
	wantErrorText(t, err, "the GPUs are sm_86 and sm_90, not sm_80")
	for call, absent := range map[string]bool{
		"cudaGetDeviceCount": true, "cudaFuncGetAttributes": true, "cudaGetDeviceProperties": false, "cudaSetDevice": false,
		"cudaDriverGetVersion": false, "cudaMalloc": false, "cudaMemcpy": false, "cudaMemset": false,
		"cudaLaunchKernel": false, "cudaDeviceSynchronize": false,
	} {
		_, err := try("sm_90", call)
		if wantErrorText(t, err, "unknown error (cudaErrorUnknown)"); errors.As(err, new(*NoDeviceError)) != absent {
			t.Errorf("%s: got %T: %v", call, err, err)
		}
	}
}

func TestTheHarnessTakesTheBestGPUThatIsFree(t *testing.T) {
	t.Parallel()
	mock, err := filepath.Abs("testdata/mockcuda")
	if err != nil {
		t.Fatal(err)
	}
	program := mustBuild(t, kernel.CUDA, Source(kernel.CUDA, selectProbes(t, "div.f32")), "c++", "-x", "c++", "-I", mock)
	for _, c := range []struct{ gpus, env, want string }{
		{"sm_80 sm_86", "MOCK_CUDA_TAKEN=", "Mock GPU 1"},
		{"sm_80 sm_86", "MOCK_CUDA_TAKEN=1", "Mock GPU 2"},
		{"sm_80 sm_86", "MOCK_CUDA_TAKEN=12", "Mock GPU 0"},
		{"sm_80", "MOCK_CUDA_TAKEN=12", "busy"},
		{"sm_80", "MOCK_CUDA_FULL=cudaMalloc", "busy"},
		{"sm_80", "MOCK_CUDA_FULL=cudaFuncGetAttributes", "busy"},
		{"sm_80", "MOCK_CUDA_GPUS=", "no GPU here"},
		{"sm_80", "MOCK_CUDA_DRIVER=0", "no GPU here"},
		{"sm_80", "MOCK_CUDA_DRIVER=11080", "the GPU's driver, for version 11.8, is too old for this toolkit"},
		{"sm_80", "MOCK_CUDA_FAIL=cudaGetDeviceCount", "the GPU's driver fails: unknown error (cudaErrorUnknown)"},
		{"sm_88 sm_89", "MOCK_CUDA_TAKEN=", "the GPUs are sm_86 and sm_80, not sm_88"},
		{"sm_80:xnack+", "MOCK_CUDA_TAKEN=", "the GPUs are sm_86 and sm_80, not sm_80:xnack+"},
	} {
		program.GPUs, program.Env = strings.Fields(c.gpus), []string{"MOCK_CUDA_GPUS=86 80 80", c.env}
		var got string
		var absent *NoDeviceError
		switch device, err := Connect(t.Context(), program, DeviceOptions{}); {
		case err == nil:
			got = device.Name
			device.Close()
		case !errors.As(err, &absent):
			t.Fatal(err)
		case absent.Busy:
			got = "busy"
		default:
			got = absent.Reason
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestCUDACatalogue(t *testing.T) {
	t.Parallel()
	nvcc := filepath.Join(testenv.Conda(t, testenv.NVCC), "bin", "nvcc")
	program := mustBuild(t, kernel.CUDA, Source(kernel.CUDA, Catalogue()), nvcc, "-arch=sm_90",
		"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__")
	checkGPU(t, program, "sm_90", Catalogue())
}

func TestHIPCatalogue(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	program := mustBuild(t, kernel.HIP, Source(kernel.HIP, Catalogue()), "hipcc", "--offload-arch=gfx906")
	checkGPU(t, program, "gfx906", Catalogue())
}

func TestSYCLCatalogue(t *testing.T) {
	t.Parallel()
	prefix := testenv.Conda(t, testenv.ICPX)
	program := mustBuild(t, kernel.SYCL, Source(kernel.SYCL, Catalogue()), filepath.Join(prefix, "bin", "icpx"), "-fsycl", "-fp-model=precise")
	program.Env = append(program.Env, "LD_LIBRARY_PATH="+filepath.Join(prefix, "lib"))
	device := mustConnect(t, program, DeviceOptions{})
	checkKnownResults(t, device, kernel.SYCL, Catalogue())
	checkDivision(t, device)
	if ns, err := device.Time(context.Background(), Catalogue()[1]); err != nil || ns <= 0 {
		t.Errorf("the time is %g ns, %v", ns, err)
	}
	if !slices.ContainsFunc(device.Libraries, func(path string) bool { return strings.Contains(path, "libintelocl") }) {
		t.Errorf("the run time, which is loaded by name, is not among %q", device.Libraries)
	}

	program.Target = "gfx000"
	_, err := Connect(context.Background(), program, DeviceOptions{})
	if wantErrorText(t, err, "no GPU here"); !errors.As(err, new(*NoDeviceError)) {
		t.Errorf("got %T, want no device", err)
	}
}
