package matrix

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/reports"
)

// sourceTree writes files, given as name and text in turn, to a folder with an awkward name.
func sourceTree(t *testing.T, files ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "it's $ü #1 ??")
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, file[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		writeFile(t, path, file[1])
	}
	return dir
}

func runOwn(t *testing.T, e Expression, o Options, toolchain Toolchain) reports.Result {
	t.Helper()
	return runMatrix(t, &Matrix{Expressions: []Expression{e}, Inputs: "quick", Toolchains: []Toolchain{toolchain}}, o).Results[0]
}

func openCL(t *testing.T) Toolchain {
	t.Helper()
	testenv.Slow(t)
	toolchain := onPath(t, "cc", "")
	toolchain.Language, toolchain.Targets = "opencl", []string{"cpu"}
	return toolchain
}

func on(target string, toolchain Toolchain) Toolchain {
	toolchain.Targets = []string{target}
	return toolchain
}

// everyLanguage has the quick ones first. A standard, where one is named, is the oldest.
var everyLanguage = map[string]func(*testing.T) Toolchain{
	"c":      func(t *testing.T) Toolchain { return onPath(t, "gcc", "-O2 -std=c89 -Wall -Wextra -Werror") },
	"c++":    func(t *testing.T) Toolchain { return onPath(t, "clang++-19", "-O2 -std=c++98 -Wall -Wextra -Werror") },
	"opencl": openCL,
	"cuda":   func(t *testing.T) Toolchain { return on("sm_90", inConda(t, testenv.NVCC, "nvcc", "")) },
	"hip":    func(t *testing.T) Toolchain { testenv.Slow(t); return on("gfx906", onPath(t, "hipcc", "-O2")) },
	"sycl": func(t *testing.T) Toolchain {
		return on("sm_80", inConda(t, testenv.ICPX, "icpx", "-fsycl -fno-fast-math"))
	},
}

const kahan = `static float kahan(float sum, float term) {
  float lost = 0;
  int i;
  for (i = 0; i < 1000; i++) {
    float corrected = term - lost, next = sum + corrected;
    lost = (next - sum) - corrected;
    sum = next;
  }
  return sum;
}
`

func TestFastMathBreaksAKahanSum(t *testing.T) {
	t.Parallel()
	e := Expression{Type: "f32", Code: "kahan(x, y)", Reference: "build", Include: sourceTree(t, "sum.h", kahan) + "/sum.h"}
	at := Options{At: []string{"1,0x1p-25"}}
	for _, compiler := range []string{"gcc", "clang-19"} {
		check(t, runOwn(t, e, at, onPath(t, compiler, "-O2")), "correct")
		r := runOwn(t, e, at, onPath(t, compiler, "-O2 -ffast-math"))
		check(t, r, "misrounds want=0x3f8000fa")
		if !slices.Equal(r.Include, []string{"sum.h"}) || len(r.Flags) != 2 {
			t.Errorf("the headers are %q, and the flags %q", r.Include, r.Flags)
		}
	}
}

func TestHeadersInEveryLanguage(t *testing.T) {
	t.Parallel()
	const scale = `#pragma once
#if defined(__CUDACC__) || defined(__HIP__)
#define FUNCTION static __device__
#else
#define FUNCTION static
#endif
FUNCTION float scale(float x) { return x * FACTOR; }`
	for name, toolchain := range everyLanguage {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			toolchain := toolchain(t)
			dir := sourceTree(t, "detail/factor.h", "#define FACTOR 2 /* caf\xe9 */\n", "detail/scale.h", "#include \"factor.h\"\n"+scale,
				"own.h", "\ufeff#include \"detail/scale.h\"\r\n#if 0\r\n#include \"detail/factor.h\"\r\n#endif\r\n#include \"detail/scale.h\"\r\n",
				"broken.h", "#if 0\n#include \"own.h\"\n#endif\n/* two\n   lines */\nint broken = undeclared;\n")
			e := Expression{Type: "f32", Code: "scale(x)", Exact: "2*x", Include: dir + "/own.h"}
			o := Options{Emulate: true, At: []string{"3"}}
			check(t, runOwn(t, e, o, toolchain), "correct")

			writeFile(t, dir+"/detail/factor.h", "#define FACTOR 4\n")
			check(t, runOwn(t, e, o, toolchain), "misrounds got=0x41400000")

			e.Include += "\n" + dir + "/broken.h"
			r := runOwn(t, e, Options{Emulate: true}, toolchain)
			if !strings.Contains(r.Message, "broken.h:6:") && !strings.Contains(r.Message, "broken.h(6)") || strings.Contains(r.Message, filepath.Dir(dir)) {
				t.Errorf("the message does not give the header's name and line alone: %s", r.Message)
			}
		})
	}
}

func TestHeadersMayUseNarrowTypes(t *testing.T) {
	t.Parallel()
	dir := sourceTree(t, "half.h", "static __device__ float narrow(float x) { return __half2float(__float2half(x)); }",
		"bfloat.h", "static __device__ float narrow(float x) { return __bfloat162float(__float2bfloat16(x)); }",
		"named.h", "static __device__ const float half = 0.5f;\nstatic __device__ float narrow(float x) { return half * x * 2; }")
	m := &Matrix{Toolchains: []Toolchain{everyLanguage["cuda"](t)}}
	for _, name := range []string{"half", "bfloat", "named"} {
		m.Expressions = append(m.Expressions, Expression{Name: name, Type: "f32", Code: "narrow(x)", Exact: "x", Include: dir + "/" + name + ".h"})
	}
	report := runMatrix(t, m, Options{Emulate: true, At: []string{"2051"}})
	check(t, find(t, report, "", "", "half.f32"), "got=0x45004000")
	check(t, find(t, report, "", "", "bfloat.f32"), "got=0x45000000")
	check(t, find(t, report, "", "", "named.f32"), "correct")
}

func TestHeadersStayOutOfOtherProbes(t *testing.T) {
	t.Parallel()
	const function = "static float f(float x) { return x / 13.0f; }\n"
	dir := sourceTree(t, "fast.h", "#pragma GCC optimize(\"fast-math\")\n#define sqrtf(x) (x)\n"+function, "plain.h", function, "broken.h", "#error no\n")
	path := writeFile(t, dir+"/m.toml", `probes = ["div_const.f32", "sqrt.f32"]
inputs = "quick"
[toolchains.gcc]
compiler = "gcc"
flags = "-O2"
[expressions]
fast = { type = "f32", code = "f(x)", exact = "x/13", include = "fast.h" }
broken = { type = "f32", code = "x", include = "broken.h" }
plain = { type = "f32", code = "f(x)", exact = "x/13", include = ["plain.h", "./plain.h"] }
`)
	testenv.Program(t, "gcc")
	m, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	report := runMatrix(t, m, Options{})
	for probe, want := range map[string]string{
		"fast.f32": "misrounds", "broken.f32": "unsupported", "plain.f32": "correct", "div_const.f32": "correct", "sqrt.f32": "correct",
	} {
		check(t, find(t, report, "", "-O2", probe), want)
	}
}

func TestReproducerCarriesHeaders(t *testing.T) {
	t.Parallel()
	for name, toolchain := range map[string]func(*testing.T) Toolchain{"c": everyLanguage["c"], "opencl": openCL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The names are those that a small program might give to its own things.
			dir := sourceTree(t, "src/own.h", "#include \"detail/own.h\"\nstatic float bits(float x) { return inputs(x) * PLANE; }\n",
				"src/detail/own.h", "#include <lib/plane.h>\nstatic float inputs(float x) { return x; }\n", "include/lib/plane.h", "#define PLANE 4\n")
			toolchain, repro := toolchain(t), t.TempDir()
			toolchain.Dir, toolchain.Flags = dir, append(toolchain.Flags, "-Iinclude")
			e := Expression{Type: "f32", Code: "bits(x)", Exact: "2*x", Include: dir + "/src/own.h"}
			check(t, runOwn(t, e, Options{At: []string{"3"}, Repro: repro}, toolchain), "misrounds")
			script := moveReproducer(t, repro, dir)
			if err := os.RemoveAll(dir); err != nil {
				t.Fatal(err)
			}
			wantScript(t, script, nil, 1, "got 0x41400000, want 0x40c00000")
		})
	}
}

func TestBadHeadersAreRefusedEarly(t *testing.T) {
	t.Parallel()
	dir := sourceTree(t, "wide.h", "\xff\xfei\x00n\x00t\x00", "folder/a.h", "")
	for value, want := range map[string]string{
		`"absent.h"`: "absent.h: no such file", `"folder"`: "it is a folder", `"wide.h"`: "UTF-16", `""`: "not the path of a header",
		`"/dev/null"`: "not a plain file", `"a\nb"`: "not the path of a header", `3`: "include",
	} {
		_, err := Load(writeFile(t, dir+"/m.toml", "toolchains.gcc.compiler = 'gcc'\n[expressions.own]\ntype = 'f32'\ncode = 'x'\ninclude = "+value+"\n"))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "m.toml:5") {
			t.Errorf("include = %s: got %v, want %q on line 5", value, err, want)
		}
	}
}

func TestOwnCodeNeedsItsTypeInTheLanguage(t *testing.T) {
	t.Parallel()
	check(t, runOwn(t, Expression{Type: "bf16", Code: "x"}, Options{}, openCL(t)), "unsupported")
}
