package toolchains

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// Each of these is how some log shows CMD.
var loggedForms = []string{
	"2025-03-04T10:11:12.1234567Z CMD",
	"2025-03-04T10:11:12.1234567Z [12/345] ccache CMD",
	"2025-03-04T10:11:12.1234567Z ##[group]Run CMD",
	"[2025-03-04T10:11:12.123Z] + CMD",
	"Mar 04 10:11:12 CMD",
	"[10:11:12] [ 50%] CMD",
	"#12 3.456 CMD",
	"#7 [build 3/5] RUN CMD",
	"configure:4321: CMD",
	"dev@box:~/src$ CMD",
	"(base) [dev@box src]$ CMD",
	"++ CMD",
	"\x1b[1;32m[3/4]\x1b[0m \x1b[KCMD\x1b[0m",
	"nice -n 19 ionice -c3 timeout -s KILL 10m stdbuf -oL taskset -c 0-3 CMD",
	"/usr/bin/time -f %e -o log nohup CMD",
	"cmake -E time cmake -E chdir . cmake -E env -- CMD",
	"cmake -E __run_co_compile --launcher=ccache --source=a.c -- CMD",
	"cmake -E rm -f a.o && CMD && :",
	"/bin/sh -c CMD",
	"/bin/bash ./depcomp CMD",
	"CMD 2>&1 | tee -a log",
	"CMD > log || exit 1",
	"(cd . && exec CMD)",
}

func TestALogsLineGivesItsCommand(t *testing.T) {
	const command = "gcc -O2 -ffast-math -c a.c"
	var commands [][]string
	for _, form := range loggedForms {
		line := strings.ReplaceAll(form, "CMD", command)
		commands = append(commands, []string{line}, strings.Fields(line))
	}
	for _, line := range []string{
		"gcc -O2\n-ffast-math -c a.c",
		"gcc -O2 -c\r\n  a.c\r\n\r\n  -ffast-math",
		"gcc -O2 -o\nout -ffast-math -c a.c",
		"gcc -O2 # optimise\n -ffast-math -c a.c",
		"gcc -O2 \\ \n  -ffast-math \\\t\n-c a.c",
		"gcc -O2 -c \\ -ffast-math \\   a.c",
		"gcc -O2 -ffast-\\\nmath -c a.c",
		"gcc -O2 -ffast-math -c -o a.o -- a.c",
		"#9 0.5 gcc -O2\\\n#9 0.5 -ffast-math -c a.c",
		"build\tCompile\t2025-03-04T10:11:12.1Z gcc -O2 \\\nbuild\tCompile\t2025-03-04T10:11:12.2Z   -ffast-math -c a.c",
		"[1/2] Building C object a.o\nFAILED: a.o \n" + command + "\nninja: build stopped: subcommand failed.",
		"make[1]: Entering directory '.'\n" + command + "\nmake[1]: Leaving directory '.'",
		"make[2]: Entering directory '/absent'\nmake[2]: Leaving directory '/absent'\n  CC       a.o\n" + command,
		command + "\na.c: In function \u2018f\u2019:\na.c:3:5: error: expected \u2018(\u2019\n    3 | f(;\n      |  ^~",
		"if " + command + "; then mv a b; else rm -f a; exit 1; fi",
		"Command line: `" + command + "` -> 0",
		"```sh\n$ " + command + "\n```",
		"bash -euo pipefail -c 'cd . && " + command + "'",
		"env -S '" + command + "'",
		"echo 'int a;' | gcc -O2 -ffast-math -c -",
		"CC=gcc F='-O2 -ffast-math'; $CC $F -c a.c",
		"(cd /absent && true); " + command,
		"depbase=`echo a.o | sed 's|[^/]*$|.deps/&|;s|\\.o$||'`;\\\ngcc -O2 -ffast-math -MT a.o -MD -MP -MF $depbase.Tpo -c -o a.o " +
			"`test -f 'a.c' || echo './'`a.c &&\\\nmv -f $depbase.Tpo $depbase.Po",
	} {
		commands = append(commands, []string{line})
	}
	dir := t.TempDir()
	for _, argv := range commands {
		got, err := ParseCommand(argv, dir)
		if err != nil || got.Spec.Compiler != "gcc" || got.Spec.Dir != dir || len(got.Caveats)+len(got.Spec.Env) > 0 ||
			!slices.Equal(got.CompileFlags, []string{"-O2", "-ffast-math"}) {
			t.Errorf("%q gave %+v, %v", argv, got, err)
		}
	}
}

func TestALineSetsAndClearsVariables(t *testing.T) {
	t.Setenv("OUTER", "1")
	t.Setenv("HOME", "/home/x")
	for line, want := range map[string]string{
		"export A=y B='b c' && gcc":          "A=y B=b c OUTER=1",
		"A=y; export A; OUTER=$OUTER:2; gcc": "A=y OUTER=1:2",
		"A=~/a B=$PWD/b gcc":                 "A=/home/x/a B=/b OUTER=1",
		"A=y true && gcc":                    "OUTER=1",
		"A=y env -u OUTER --unset=A B=z gcc": "B=z",
		"unset OUTER; gcc":                   "",
		"cmake -E env --unset=OUTER A=y gcc": "A=y",
		"B=z env -i A=y gcc":                 "A=y",
		"SUBCOMMAND: # //a:b [action 'Compiling a.c']\n(cd / && \\\n  exec env - \\\n    A=y \\\n  gcc -c a.c)\n# Configuration: 1f": "A=y",
	} {
		got, err := ParseCommand([]string{line}, "/")
		seen := slices.DeleteFunc(got.Spec.compilerVariables().list(), func(pair string) bool { return !hasAnyPrefix(pair, "A=", "B=", "OUTER=") })
		if text := strings.ReplaceAll(strings.Join(seen, " "), "//", "/"); err != nil || text != want || len(got.Caveats) > 0 {
			t.Errorf("%q gave %q, %q, %v; want %q", line, seen, got.Caveats, err, want)
		}
	}
}

// A GPU that the user has hidden stays hidden, whatever the compiler is shown.
func TestClearingIsForTheCompilerAlone(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "1")
	b := build(t, plan(t, find(t, Spec{Compiler: "gcc", Unset: []string{everyVariable}}), flags("-O0")))
	if !slices.Contains(b.Program.Env, "CUDA_VISIBLE_DEVICES=1") {
		t.Errorf("the probe's variables are %q", b.Program.Env)
	}
}

func TestFlagsBehindOtherOptions(t *testing.T) {
	for line, want := range map[string]string{
		"/bin/bash ../libtool  --tag=CC   --mode=compile gcc -O2 -Wc,-ffast-math -no-suppress -c -o a.lo a.c": "-ffast-math -O2 -fPIC -DPIC",
		"libtool --mode=compile gcc -O2 -ffast-math -o a.lo -Xcompiler -fno-fast-math -Wc,-g,-w -c a.c":       "-O2 -fno-fast-math -g -w -ffast-math -fPIC -DPIC",
		"libtool --silent --tag CC --mode compile ccache gcc -static -Xcompiler -Ofast -c a.c":                "-Ofast",
		"gcc -Wp,-MD,a.d,-include,fast.h -c a.c":                                                              "-Wp,-include,fast.h",
		"libtool link gcc -Ofast -no-install -all-static -R /r -o prog a.o":                                   "-Ofast -static -Wl,-rpath,/r",
		"sh ./libtool --mode=link gcc -O2 -version-info 1:0:0 -no-undefined -static -o liba.la a.lo":          "-O2",
	} {
		got, err := ParseCommand([]string{line}, t.TempDir())
		if flags := shellwords.Quote(slices.Concat(got.Flags, got.CompileFlags)); err != nil || got.Spec.Compiler != "gcc" || flags != want {
			t.Errorf("%q gave %+v, %v; want %s", line, got, err, want)
		}
	}
}

func TestWhatCannotBeHonouredIsACaveat(t *testing.T) {
	for line, want := range map[string]string{
		"cd /absent/build && gcc -O2":                             "not on this machine",
		"gcc -O2 -c a.c\ngcc -ffast-math a.o":                     "only the first command",
		"source /opt/setvars.sh && icx -O2":                       "`source /opt/setvars.sh` was not run",
		"NVCC_APPEND_FLAGS=--use_fast_math; nvcc":                 "not exported",
		"LD_PRELOAD=$LIBS/m.so gcc":                               "$LIBS/m.so",
		"gcc -L${PREFIX}/lib":                                     "${PREFIX}/lib",
		"gcc -c a.c - ffast-math":                                 "ffast-math",
		"clang -include-pch a.pch -c a.c":                         "precompiled header",
		"libtool --mode=link gcc -Ofast -rpath /l -o liba.la a.c": "only some flags",
		"libtool --mode=link gcc -o prog a.c ../libm2.la":         "libm2.la",
	} {
		if got, err := ParseCommand([]string{line}, t.TempDir()); err != nil || len(got.Caveats) != 1 || !strings.Contains(got.Caveats[0], want) {
			t.Errorf("%q gave %q, %v; want %q", line, got.Caveats, err, want)
		}
	}
}

func TestNoFlagIsLostInSilence(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "flags.rsp"), "-O0")
	for line, want := range map[string]string{
		"gcc -DV=1;2 -ffast-math a.c":                          "would not give",
		"gcc -DM=1|2 -ffast-math a.c":                          "would not give",
		"gcc -DM=a&b -ffast-math a.c":                          "would not give",
		"gcc -O2 && -ffast-math":                               "would not give",
		"gcc -Iinc\nlude -ffast-math a.c":                      "would not give",
		"gcc -DT=a<b> -ffast-math a.c":                         "redirection",
		"gcc <flags> a.c":                                      "redirection",
		"gcc -O2 ... -c a.c":                                   "cut short",
		"gcc -O2 -Wall ... (remaining 30 argument(s) skipped)": "cut short",
		"clang -c -- a.c -ffast-math":                          "follows --",
		"sh -c 'gcc -O2' -ffast-math":                          "outside the quotes",
		"cd /absent && gcc @flags.rsp":                         "flags.rsp",
		"ccache compiler=clang gcc":                            "another compiler",
		"clang -x objective-c -c a.c":                          "not C, C++",
	} {
		_, err := ParseCommand([]string{line}, dir)
		wantError(t, err, want)
	}
}
