package toolchains

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

func TestParseCommand(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/build/includes.rsp", `-I"my include" @more.rsp`)
	write(t, dir+"/build/more.rsp", "-DN=1\n")
	write(t, dir+"/lib/libown.so", "")
	for _, c := range []struct {
		line, compiler, flags, compileFlags, dropped string
		language                                     kernel.Language
	}{
		{line: "gcc -O2 -ffast-math", compiler: "gcc", flags: "-O2 -ffast-math"},
		{
			line:     `[3/40] ccache /usr/bin/c++ -DS=\"a\" -Werror=all -O3 -MD -MT a.o -MF a.o.d -o a.o -c ../a.cpp`,
			compiler: "/usr/bin/c++", compileFlags: `'-DS="a"' -O3`, language: kernel.CXX,
			dropped: "-Werror=all -MD -MT a.o -MF a.o.d -o a.o -c ../a.cpp",
		},
		{
			line:     "cd build && /opt/nvcc --options-file includes.rsp -Xcompiler=-Wall,-Werror -Werror all-warnings -ftz true -x cu -dc k.cpp -ok.o",
			compiler: "/opt/nvcc", compileFlags: "'-Imy include' -DN=1 -Xcompiler=-Wall -ftz true -x cu -rdc=true", language: kernel.CUDA,
			dropped: "-Werror -Werror all-warnings -dc k.cpp -ok.o",
		},
		{
			line:     ": && cc -Ofast -shared -Wl,-soname,libx.so -o libx.so a.o -Llib -lown -lunbuilt lib/libown.so libgone.a -lm && :",
			compiler: "cc", flags: "-Ofast -shared -Llib -lown lib/libown.so -lm",
			dropped: "-Wl,-soname,libx.so -o libx.so a.o -lunbuilt libgone.a",
		},
		{
			line:     "icpx -fsycl -fp-model precise -ftz main.cpp \\\r\n -Xsycl-target-backend '-O3 -x' 2>&1 | tee log",
			compiler: "icpx", flags: "-fsycl -fp-model precise -ftz -Xsycl-target-backend '-O3 -x'", dropped: "main.cpp", language: kernel.SYCL,
		},
		{
			line:     "libtool: compile: clang -include config.h -Xclang -include-pch -Xclang p.pch -Wp,-MD,.deps/a -mllvm -o3 -S a.c",
			compiler: "clang", compileFlags: "-include config.h -mllvm -o3", dropped: "-Xclang -include-pch -Xclang p.pch -Wp,-MD,.deps/a -S a.c",
		},
		{
			line:     "libtool: link: gcc -shared .libs/a.o -O2 -Wl,-soname -Wl,liba.so.0 -Wl,-version-script -Wl,.libs/a.ver -Wl,-h liba.so.0 -Wl,-rpath -Wl,/lib",
			compiler: "gcc", flags: "-shared -O2 -Wl,-rpath -Wl,/lib",
			dropped: ".libs/a.o -Wl,-soname -Wl,liba.so.0 -Wl,-version-script -Wl,.libs/a.ver -Wl,-h liba.so.0",
		},
		{
			line:     "gcc -Wl,-soname,x,--wrap=sinf -Wl,-z,now,-Map=a.map,--hash-style=gnu -Xlinker -Map -Xlinker b.map -Xlinker a,b.ld",
			compiler: "gcc", flags: "-Wl,--wrap=sinf -Wl,-z,now,--hash-style=gnu -Xlinker a,b.ld",
			dropped: "-Wl,-soname,x -Wl,-Map=a.map -Wl,-Map,b.map",
		},
		{line: "hipcc -O3 k.hip", compiler: "hipcc", flags: "-O3", dropped: "k.hip", language: kernel.HIP},
	} {
		got, err := ParseCommand([]string{c.line}, dir)
		if err != nil {
			t.Errorf("%s: %v", c.line, err)
			continue
		}
		if got.Spec.Compiler != c.compiler || shellwords.Quote(got.Flags) != c.flags || shellwords.Quote(got.CompileFlags) != c.compileFlags ||
			strings.Join(got.Dropped, " ") != c.dropped || got.Language != c.language {
			t.Errorf("%s:\ngot %+v", c.line, got)
		}
		notes := strings.Join(got.Notes, "\n")
		if strings.Contains(notes, "dropped") != (c.dropped != "") || strings.Contains(notes, "may add flushing") != (c.compileFlags != "") {
			t.Errorf("%s: the notes are %q", c.line, got.Notes)
		}
	}
}

func TestParseCommandKeepsItsVariablesAndFolder(t *testing.T) {
	line := "cd sub && NVCC_APPEND_FLAGS='-G -g' env A=1 sccache ./nvcc a.cu"
	words := []string{"cd", "sub", "&&", "NVCC_APPEND_FLAGS=-G -g", "env", "A=1", "sccache", "./nvcc", "a.cu"}
	for _, argv := range [][]string{{line}, words} {
		got, err := ParseCommand(argv, "/project")
		if err != nil || got.Spec.Dir != "/project/sub" || got.Spec.Compiler != "./nvcc" || !slices.Equal(got.Sources, []string{"a.cu"}) {
			t.Errorf("%q gave %+v, %v", argv, got, err)
		}
		wantWords(t, "variables", environment(got.Spec.Env).list(), "A=1 NVCC_APPEND_FLAGS=-G -g")
	}
}

func TestParseCommandNamesTheMistake(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/loop.rsp", "-O1 @loop.rsp")
	for line, want := range map[string]string{
		"gcc –ffast-math":         "U+2013",
		"gcc -O2 —use_fast_math":  "U+2014",
		"gcc -Xlinker “-z now”":   "U+201C",
		"gcc\u00a0-O2":            "U+00A0",
		"gcc $CFLAGS a.c":         "$CFLAGS",
		"gcc $(pkg-config --x)":   "only a shell",
		"gcc 'open":               "cannot read the command",
		"for f in a; do cc; done": "more than a simple command",
		"-O2 a.c":                 "compiler first",
		"cd build":                "no compiler",
		"gcc @absent.rsp":         "absent.rsp",
		"gcc @loop.rsp":           "names itself",
		"gcc @/dev/zero":          "not a plain file",
		"gcc -O2 -o":              "-o lacks its argument",
	} {
		_, err := ParseCommand([]string{line}, dir)
		wantError(t, err, want)
	}
	if _, err := ParseCommand([]string{"gcc", "-c", "start.S"}, dir); !errors.Is(err, ErrOtherLanguage) {
		t.Errorf("an assembly source gave %v", err)
	}
	// Words that a shell has already split may hold any text in a macro or a path.
	if _, err := ParseCommand([]string{"gcc", "-DT=“a – b”", "-I/a–b", "a–b.c"}, dir); err != nil {
		t.Error(err)
	}
}

func TestUnits(t *testing.T) {
	const text = "-O2|T -arch sm_90|-Xcompiler -ffast-math|-Xptxas=-v|-mllvm -x|I -I dir|I -Idir|I -isystem -odd|-D A=1|-prec-div false|-prec-div|" +
		"T -fsycl|T -Xsycl-target-backend=amdgcn-amd-amdhsa --offload-arch=gfx906|-Xsycl-target-backend -O3|T -x c++|T -xc|-xHost|" +
		"-Xclang -load -Xclang p.so|-Xclang -O1|-include a.h|--param a=1|-lineinfo|T --target=arm64"
	var words, got []string
	for unit := range strings.SplitSeq(text, "|") {
		words = append(words, strings.Fields(strings.TrimLeft(unit, "TI"))...)
	}
	for _, unit := range Units(words) {
		got = append(got, map[bool]string{true: "T "}[unit.Target]+map[bool]string{true: "I "}[unit.Include]+strings.Join(unit.Words, " "))
	}
	if strings.Join(got, "|") != text {
		t.Errorf("got %q", got)
	}
}

func FuzzParseCommand(f *testing.F) {
	f.Add(`cd a && X=1 ccache cc -DA="b c" -Xclang -x -Xclang y -c a.c -oa.o 2>&1 | tee`)
	f.Add("(time nvcc -gencode arch=compute_80,code=sm_80 -Xcompiler -Werror,-g '' ) ; x")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "/") || strings.Contains(line, "..") {
			return // a response file must stay inside dir
		}
		words := strings.Split(line, " ")
		if !slices.Equal(flatten(Units(words)), words) {
			t.Errorf("the units of %q lose words", words)
		}
		for _, argv := range [][]string{{line}, words} {
			if got, err := ParseCommand(argv, dir); err == nil && (got.Spec.Compiler == "" || got.Flags != nil && got.CompileFlags != nil) {
				t.Errorf("%q gave %+v", argv, got)
			}
		}
	})
}

func TestAForwardedPrecompiledHeaderIsACaveatUnlessItsTextIsForced(t *testing.T) {
	const line = "clang -Xclang -include-pch -Xclang p.pch -c a.c"
	for line, want := range map[string]string{line: "the precompiled header p.pch was left out", line + " -Xclang -include -Xclang p.h": ""} {
		got, err := ParseCommand([]string{line}, t.TempDir())
		if err != nil || strings.Join(got.Caveats, "; ") != want {
			t.Errorf("%s gave %q, %v", line, got.Caveats, err)
		}
	}
}
