package matrix

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/reports"
)

// staleCase is a project whose probe returns 1, and a change after which it returns 2.
type staleCase struct {
	name, line, setup, change string
	// before is the first answer, if that is not 1.
	before string
	quick  bool
}

func (c staleCase) run(t *testing.T, stock, code string, adjust func(*project)) {
	t.Run(c.name, func(t *testing.T) {
		if !c.quick {
			testenv.Slow(t)
		}
		p := newProject(t, stock, c.line, code)
		if adjust != nil {
			adjust(p)
		}
		p.sh(c.setup)
		p.expect("at first", cmp.Or(c.before, "1"))
		p.compiles()
		if p.expect("with no change", cmp.Or(c.before, "1")); p.compiles() > 0 {
			t.Error("the first answer was not cached")
		}
		p.sh(c.change)
		p.expect("after the change", "2")
	})
}

var headerCases = []staleCase{
	{name: "a new header hides the system's", line: "-DVALUE=1 -Iinc", setup: "mkdir inc", change: "hiding 2 inc math.h", quick: true},
	{name: "an error is taken out of an inner header", line: "-include a.h", before: "rejected", quick: true,
		setup: `echo '#include "b.h"' > a.h; echo '#error no' > b.h`, change: "header 2 b.h"},
	{name: "in the folder of the reports", line: "-DVALUE=1 -I.", change: "hiding 2 . math.h", quick: true},
	{name: "in a subfolder", line: "-DVALUE=1 -Iinc", setup: "mkdir -p inc/bits", change: "hiding 2 inc bits/types.h"},
	{name: "in a new folder of CPATH", line: "CPATH=inc -DVALUE=1", change: "hiding 2 inc math.h"},
	{name: "in a folder of -isystem", line: "-DVALUE=1 -isystem inc", setup: "mkdir inc", change: "hiding 2 inc math.h"},
	{name: "in a folder of -Wp", line: "-DVALUE=1 -Wp,-Iinc", setup: "mkdir inc", change: "hiding 2 inc math.h"},
	{name: "in a folder of -iquote", line: "-iquote q -Iinc -include a.h",
		setup: `echo '#include "v.h"' > a.h; header 1 inc/v.h; mkdir q`, change: "header 2 q/v.h"},
	{name: "beside the including file", line: "-Iinc -include sub/a.h",
		setup: `echo '#include "v.h"' | put sub/a.h; header 1 inc/v.h`, change: "header 2 sub/v.h"},
	{name: "a forced header in the current folder", line: "-Iinc -include v.h", setup: "header 1 inc/v.h", change: "header 2 v.h"},
	{name: "named by a macro", line: "-Ia -Ib -include a.h", change: "header 2 a/v.h",
		setup: `printf '#define S(x) #x\n#include S(v.h)\n' > a.h; header 1 b/v.h; mkdir a`},
	{name: "asked for by __has_include", line: "-DVALUE=1 -Iinc -include a.h", change: "put inc/opt/v.h < /dev/null",
		setup: `mkdir -p inc/opt; printf '#if __has_include(<opt/v.h>)\n#undef VALUE\n#define VALUE 2\n#endif\n' > a.h`},
	{name: "a link to a header", line: "-isystem inc -include v.h",
		setup: "header 1 1.h; header 2 2.h; mkdir inc; ln -s $PWD/1.h inc/v.h", change: "ln -sf $PWD/2.h inc/v.h"},
	{name: "a link to a folder", line: "-isystem $PWD/current -include v.h",
		setup: "header 1 1/v.h; header 2 2/v.h; ln -s 1 current", change: "ln -sfn 2 current"},
	{name: "the same size and time", line: "-include v.h",
		setup: "header 1 v.h; header 2 new.h; touch -r v.h new.h", change: "cp -p new.h v.h"},
	{name: "a header makes a probe compile", line: "-include a.h", before: "unsupported",
		setup: `echo '#include "b.h"' > a.h; : > b.h`, change: "header 2 b.h"},
}

func TestCacheSeesHeaders(t *testing.T) {
	for _, c := range headerCases {
		c.run(t, "", "VALUE", nil)
		c.name, c.quick = "clang/"+c.name, false
		c.run(t, "", "VALUE", func(p *project) { p.wrap(testenv.Program(p.T, "clang-19")) })
	}
	for _, c := range []staleCase{
		{name: "a precompiled header", line: "-include v.h", setup: "header 1 v.h; header 2 2.h", change: "gcc 2.h -o v.h.gch"},
		{name: "a folder of them", line: "-include v.h", setup: "header 1 v.h; header 2 2.h; mkdir v.h.gch", change: "gcc 2.h -o v.h.gch/c"},
		{name: "a folder that only gcc knows", line: "-DVALUE=1 -isysroot root",
			setup: "mkdir -p root/usr; ln -s /usr/include root/usr/include", change: "hiding 2 root/usr/local/include math.h"},
		{name: "a spec file", line: "-specs=outer", change: `printf '*cpp:\n-DVALUE=2\n' > inner`,
			setup: `echo "%include <$PWD/inner>" > outer; printf '*cpp:\n-DVALUE=1\n' > inner`},
		{name: "a response file of the preprocessor", line: "-Wp,@outer", setup: "echo @inner > outer; echo -DVALUE=1 > inner", change: "echo -DVALUE=2 > inner"},
		{name: "what a wrapper calls only to compile", change: `script 'exec gcc "$@" -DVALUE=2' tools/inner`, setup: `
			script 'exec gcc "$@" -DVALUE=1' tools/inner
			script 'case " $* " in *" -S "*) case " $* " in *" -### "*) ;; *) echo >> log; exec "$(dirname "$0")/tools/inner" "$@" ;; esac ;; esac; exec gcc "$@"' cc`},
		{name: "what a wrapper sources", change: "echo N=2 > settings", setup: `echo N=1 > settings
			script '. ./settings; case " $* " in *" -### "*) exec gcc "$@" ;; *probe.c*) echo >> log ;; esac; exec gcc "$@" -DVALUE=$N' cc`},
	} {
		c.run(t, "", "VALUE", func(p *project) { p.wrap(testenv.Program(p.T, "gcc")) })
	}
}

// wrap puts another compiler behind the project's.
func (p *project) wrap(compiler string) {
	p.sh(`sed -i.old 's|^exec [^ ]*|exec ` + compiler + `|' cc`)
}

func TestCacheSeesLibraries(t *testing.T) {
	stock := newStock(t)
	const linked, both = "-Llib -lown", "library 1 lib/libown.so; library 1 1.so; library 2 2.so; "
	for _, c := range []staleCase{
		{name: "a link in LD_PRELOAD", line: "LD_PRELOAD=$PWD/pre.so " + linked, setup: both + "ln -s 1.so pre.so", change: "ln -sf 2.so pre.so", quick: true},
		{name: "a link on the library path", line: "LD_LIBRARY_PATH=run -Lrun -lown", quick: true,
			setup: both + "mkdir run; ln -s ../hop run/libown.so; ln -s 1.so hop", change: "ln -sf 2.so hop"},
		{name: "of a shared library", line: "-shared -Wl,-rpath,$PWD/first:$PWD/lib " + linked, setup: both, change: "library 2 first/libown.so"},
		{name: "a link to a folder", line: "-Wl,-rpath,$PWD/current -Lcurrent -lown",
			setup: "library 1 1/libown.so; library 2 2/libown.so; ln -s 1 current", change: "ln -sfn 2 current"},
		{name: "a preload that was absent", line: "LD_PRELOAD=./pre.so " + linked, setup: both, change: "library 2 pre.so"},
		{name: "earlier on the run path", line: "-Wl,-rpath,$PWD/first:$PWD/stubs -Lstubs -lown",
			setup: "library 1 stubs/libown.so", change: "library 2 first/libown.so"},
		{name: "earlier on LD_LIBRARY_PATH", line: "LD_LIBRARY_PATH=first:stubs -Lstubs -lown",
			setup: "library 1 stubs/libown.so", change: "library 2 first/libown.so"},
		{name: "what a library needs", line: "-Wl,-rpath,$PWD -L. -louter", setup: `library 1 lib/libown.so
			echo 'int own(void); int outer(void) { return own(); }' > outer.c
			gcc -shared -fPIC outer.c -Wl,-rpath,'$ORIGIN/first:$ORIGIN/lib' -Llib -lown -o libouter.so`,
			change: "library 2 first/libown.so"},
		{name: "earlier on the link path", line: "-Wl,-L,first -Wl,--library-path=lib -Wl,-l,own", setup: "library 1 lib/libown.a; mkdir first", change: "library 2 first/libown.a"},
		{name: "a linker script", line: linked, change: "library 2 lib/libreal.a",
			setup: "library 1 lib/libreal.a; echo 'INPUT(inner.ld)' > lib/libown.so; echo 'GROUP ( -lreal )' > lib/inner.ld"},
		{name: "a thin archive", line: linked, setup: "library 1 obj/own.o; mkdir lib; ar rcT lib/libown.a obj/own.o", change: "library 2 obj/own.o"},
		{name: "a response file of the linker", line: "-Wl,@outer", change: "echo 2.o > inner",
			setup: "library 1 1.o; library 2 2.o; echo @inner > outer; echo 1.o > inner"},
		{name: "a library in such a file", line: "-Wl,@outer", setup: "library 1 lib/libown.a; echo -L lib -lown > outer", change: "library 2 lib/libown.a"},
		{name: "a library gains the function", line: linked, before: "unsupported", change: "library 2 real.a",
			setup: "echo 'INPUT(real.a)' | put lib/libown.so; echo '!<arch>' > real.a"},
		{name: "a linker earlier on the driver's path", line: "-Btools/ -Wl,-Map,out.map " + linked,
			setup: "mkdir tools; library 1 lib/libown.a; library 2 2.o", change: `script 'exec /usr/bin/ld 2.o "$@"' tools/ld`},
	} {
		code := callOwn
		if strings.Contains(c.line, "-louter") {
			code = strings.ReplaceAll(code, "own", "outer")
		}
		c.run(t, stock, code, func(p *project) { p.wrap(testenv.Program(p.T, "gcc")) })
	}
	staleCase{name: "a subfolder for this CPU", line: "LD_LIBRARY_PATH=lib " + linked, setup: both + "mkdir lib/glibc-hwcaps",
		change: "library 2 lib/glibc-hwcaps/x86-64-v2/libown.so"}.
		run(t, stock, callOwn, func(p *project) { needsDebian(p.T) })
}

func TestCacheSeesOpenCLHeaders(t *testing.T) {
	for _, c := range []staleCase{
		{name: "changed", setup: `echo '#include "v.h"' | put b/a.h; header 1 b/v.h`, change: "header 2 b/v.h"},
		{name: "hidden", setup: `header 1 b/a.h; mkdir a`, change: "header 2 a/a.h"},
		{name: "mended", setup: `echo '#error no' | put b/a.h`, change: "header 2 b/a.h", before: "unsupported"},
	} {
		c.line = "-I $PWD/a -I $PWD/b"
		c.run(t, "", "\n#include <a.h>\nVALUE", func(p *project) {
			if _, err := os.Stat("/etc/OpenCL/vendors/pocl.icd"); err != nil {
				testenv.Absent(p.T, "PoCL")
			}
			p.toolchain.Language, p.toolchain.Targets = "opencl", []string{"cpu"}
		})
	}
}

func TestAChangeDuringTheBuildIsNotCached(t *testing.T) {
	for name, change := range map[string]string{"edited": "cp 2/v.h 1/v.h", "relinked": "ln -sfn 2 inc", "moved": "mv 1 0; mv 2 1", "removed": "rm 1/v.h"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "", "-Iinc -Ilast -include a.h", "VALUE")
			// The compiler's wrapper makes the change as soon as the header has been read.
			p.sh(fmt.Sprintf(`echo '#include <v.h>' > a.h; header 1 1/v.h; header 2 2/v.h; header 2 last/v.h; ln -s 1 inc; : > once
				script '%s "$@" || exit; case " $* " in *" -### "*) ;; *" -S "*) if rm once 2>/dev/null; then %s; fi ;; esac' cc`, testenv.Program(t, "cc"), change))
			p.expect("during the change", "1")
			p.expect("after it", "2")
		})
	}
}

func TestARefusalOfUnknownCauseIsNotCached(t *testing.T) {
	for _, step := range []string{"probe.c", " -lm "} {
		p := newProject(t, "", "-DVALUE=2", "VALUE")
		p.sh(`: > closed; script 'case " $* " in *" -### "*) ;; *"` + step + `"*) if test -e closed; then echo "no $* today"; exit 1; fi ;; esac
			exec ` + testenv.Program(t, "cc") + ` "$@"' cc`)
		p.expect("while the wrapper refuses "+step, "rejected")
		p.sh("rm closed")
		p.expect("afterwards", "2")
	}
	staleCase{name: "but one of a flag is", line: "@flags", setup: "echo -march=none > flags", change: "echo -DVALUE=2 > flags", before: "rejected", quick: true}.
		run(t, "", "VALUE", nil)
}

// Only the host's pass of a GPU compiler may list its headers.
func TestCacheSeesAHeaderOfDeviceCode(t *testing.T) {
	testenv.Slow(t)
	p := newProject(t, "", "-include a.h", "VALUE")
	p.toolchain.Compiler, p.toolchain.Targets = testenv.Program(t, "hipcc"), []string{"gfx906"}
	p.sh(`printf '#ifdef __HIP_DEVICE_COMPILE__\n#include "v.h"\n#else\n#define VALUE 3\n#endif\n' > a.h; header 1 v.h`)
	p.expect("at first", "1")
	p.sh("header 2 v.h")
	p.expect("after the change", "2")
}

func TestSharedLibrariesAreJudgedApart(t *testing.T) {
	p := newProject(t, "", "-shared", "VALUE")
	p.toolchain.Axes = axis("-DVALUE=1", "-DVALUE=2")
	report := p.ask(Options{})
	if first, second := returned(report), returned(&reports.Report{Results: report.Results[1:]}); first != "1" || second != "2" {
		t.Errorf("the answers are %s and %s", first, second)
	}
}

func TestTheSameFlagsInAnotherFolder(t *testing.T) {
	for _, want := range []string{"1", "2"} {
		p := newProject(t, "", "CPATH=inc", "VALUE")
		p.sh("hiding " + want + " inc math.h")
		t.Chdir(p.dir)
		p.toolchain.Compiler, p.toolchain.Dir = "cc", ""
		p.expect("in folder "+want, want)
	}
}
