package toolchains

import (
	"os"
	"testing"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// identityOf finds the toolchain afresh, as a new run does.
func identityOf(t *testing.T, spec Spec, request Request) string {
	t.Helper()
	id, err := plan(t, find(t, spec), request).Identity(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestIdentityIsStable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		spec          Spec
		target, flags string
	}{
		{Spec{Compiler: "cc"}, "", "-O2 -flto"},
		{Spec{Compiler: "cc"}, "", "-fno-such-flag"},
		{Spec{Compiler: "hipcc"}, "gfx906", "-fgpu-rdc"},
		{nvccSpec, "", ""},
		{icpxSpec, "cpu", "-fsycl"},
		{icpxSpec, "sm_80", ""},
		{icpxSpec, "gfx906", "-save-temps"},
	} {
		t.Run(c.spec.Compiler+" "+c.target+" "+c.flags, func(t *testing.T) {
			request := flags(c.flags)
			request.Target = c.target
			if first, second := identityOf(t, c.spec, request), identityOf(t, c.spec, request); first != second {
				t.Errorf("got %s, then %s", first, second)
			}
		})
	}
}

// watcher returns a check that the identity has changed since it was last called.
func watcher(t *testing.T, spec *Spec, request Request) func(change string) {
	last := identityOf(t, *spec, request)
	return func(change string) {
		t.Helper()
		now := identityOf(t, *spec, request)
		if now == last {
			t.Errorf("the identity is the same after %s", change)
		}
		last = now
	}
}

func touch(t *testing.T, path string) {
	t.Helper()
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
}

func TestIdentitySeesBehindAWrapper(t *testing.T) {
	t.Parallel()
	dir, cc := t.TempDir(), testenv.Program(t, "cc")
	script(t, dir+"/inner", "exec "+cc+` "$@"`)
	write(t, dir+"/extra", "")
	write(t, dir+"/flags.rsp", "-O1")
	write(t, dir+"/lib/libown.a", "!<arch>\n")
	spec := Spec{Compiler: script(t, dir+"/cc", `exec ./inner "$@" $(cat extra)`), Dir: dir}
	changed := watcher(t, &spec, flags("@flags.rsp -Llib -lown"))

	write(t, dir+"/extra", "-ffast-math")
	changed("the wrapper adds a flag")
	write(t, dir+"/flags.rsp", "-O2")
	changed("a change to the response file")
	touch(t, dir+"/lib/libown.a")
	changed("a change to a linked library")
	touch(t, dir+"/cc")
	changed("a change to the wrapper")
	script(t, dir+"/inner", "exec "+testenv.Program(t, "clang-19")+` "$@" --config=./own.cfg`)
	write(t, dir+"/own.cfg", "")
	changed("the compiler behind the wrapper is replaced")
	write(t, dir+"/own.cfg", "-fno-honor-nans")
	changed("a change to the configuration file")
}

func TestIdentitySeesASubToolAndItsLibrary(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	spec := Spec{Compiler: "gcc", Dir: dir}
	toolchain := find(t, spec)
	if toolchain.Family != "gcc" {
		testenv.Absent(t, "the real gcc")
	}
	write(t, dir+"/pass.c", "int pass(void) { return 0; }\n")
	write(t, dir+"/as.c", "int pass(void);\nint main(void) { return pass(); }\n")
	for _, args := range [][]string{{"-shared", "-fPIC", "pass.c", "-o", "libpass.so"}, {"as.c", "-L.", "-lpass", "-Wl,-rpath,$ORIGIN", "-o", "as"}} {
		if out, err := proc.Run(t.Context(), proc.Command{Argv: append([]string{toolchain.Path}, args...), Dir: dir}); err != nil || out.Exit != 0 {
			t.Fatal(out, err)
		}
	}
	changed := watcher(t, &spec, flags("-B./"))
	touch(t, dir+"/as")
	changed("a change to the assembler")
	touch(t, dir+"/libpass.so")
	changed("a change to the assembler's library")
}

func TestIdentitySeesNVCCVariables(t *testing.T) {
	t.Parallel()
	spec := nvccSpec
	changed := watcher(t, &spec, flags("-arch=sm_90"))
	spec.Env = map[string]string{"NVCC_APPEND_FLAGS": "-prec-sqrt=false"}
	changed("NVCC_APPEND_FLAGS is set")
}

func BenchmarkIdentity(b *testing.B) {
	for _, spec := range []Spec{{Compiler: "gcc"}, {Compiler: "clang-19"}, {Compiler: "hipcc"}, nvccSpec, icpxSpec} {
		b.Run(spec.Compiler, func(b *testing.B) {
			request := Request{}
			if spec.Compiler == "icpx" {
				request.Target = "gfx906"
			}
			p := plan(b, find(b, spec), request)
			for b.Loop() {
				if _, err := p.Identity(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
