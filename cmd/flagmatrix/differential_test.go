package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/reports"
)

// telling is a probe with operands at which one liberty shows, as a user would code it.
type telling struct{ probe, at, code string }

var (
	flushing   = telling{"mul.f32", "0x1p-126,0.5", "x * y"}
	reciprocal = telling{"div_const.f32", "169", "x / 13.0f"}
	fusing     = telling{"mul_add.f32", "0x1.001p0,0x1.001p0,-1", "x * y + z"}
	cubeRoot   = telling{"cbrt.f32", "8", "cbrtf(x)"}
)

// usersProgram prints the bits of its expression, from main or from a host that calls run.
const usersProgram = `#include <math.h>
#include <stdio.h>
#include <string.h>
static volatile float operands[3] = {%s};
#ifdef __cplusplus
extern "C"
#endif
__attribute__((visibility("default"))) int run(void) {
  float x = operands[0], y = operands[1], z = operands[2], result = %s;
  unsigned bits;
  memcpy(&bits, &result, 4);
  printf("0x%%08x", bits);
  return 0;
}
int main(void) { return run(); }
`

// surroundings makes the files that the lines name. The cbrtf in good is right, and those in bad and worse are not.
const surroundings = `set -e
mkdir good bad worse static fast bin inc
library() { echo "float cbrtf(float x) { return $2; }" >$1/my.c; gcc -fPIC -c $1/my.c -o $1/my.o; gcc -shared $1/my.o -o $1/libmy.so; }
library good 2; library bad 3; library worse 4
ar rc static/libmy.a bad/my.o
echo 'int fast;' | gcc -shared -fPIC -o fast/libfast.so -x c - -x none "$(gcc -print-file-name=crtfastmath.o)"
cp "$(gcc -print-file-name=crtfastmath.o)" flush.o
echo '#pragma GCC optimize("reciprocal-math")' >inc/fast.h
echo '#include <math.h>
#define cbrtf(x) ((x) / 2)' >inc/macro.h
echo '-O2 -ffast-math' >flags.rsp
echo '#include <dlfcn.h>
int main(int n, char **a) { return ((int (*)(void))dlsym(dlopen(a[1], RTLD_NOW), "run"))(); }' | gcc -x c - -o host -ldl
`

// typedLines write bin/app, or the library bin/app.so. HERE is their folder. A
// variable before " | " is in the environment of both the build and the run.
var typedLines = []struct {
	line string
	telling
	want string // the bits, where no compiler's release could change them
}{
	{"gcc -O2 a.c -o bin/app", flushing, "0x00400000"},
	{"gcc -O2 -ffast-math a.c -o bin/app", flushing, "0x00000000"},
	{"gcc -Ofast -O1 a.c -o bin/app", flushing, ""},
	{"gcc -O1 -ffast-math -fno-fast-math a.c -o bin/app", flushing, ""},
	{"gcc -O1 -funsafe-math-optimizations a.c -o bin/app", flushing, ""},
	{"gcc @flags.rsp a.c -o bin/app", reciprocal, "0x41500001"},
	{"gcc -O1 a.c flush.o -o bin/app", flushing, "0x00000000"},
	{"gcc -O1 -ffast-math -static a.c -o bin/app", flushing, "0x00000000"},
	{"gcc -O1 -static-pie a.c -o bin/app -lm", cubeRoot, ""},
	{"gcc -O1 -no-pie -fno-pie -freciprocal-math a.c -o bin/app", reciprocal, ""},
	{"gcc -O2 -flto -freciprocal-math a.c -o bin/app", reciprocal, ""},
	{"gcc -O2 -flto -ffast-math -static a.c -o bin/app", flushing, ""},
	{"gcc -O2 -march=native a.c -o bin/app", fusing, ""},
	{"gcc -O2 -march=native -std=c11 a.c -o bin/app", fusing, "0x3a000000"},
	{"g++ -O2 -march=native a.c -o bin/app", fusing, ""},
	{"clang-19 -O2 -march=native a.c -o bin/app", fusing, ""},
	{"clang-19 -O2 -ffast-math a.c -o bin/app", flushing, "0x00000000"},
	{"clang-19 -O2 -ffast-math -mno-daz-ftz a.c -o bin/app", flushing, "0x00400000"},
	{"clang-19 -O2 -flto=thin -fuse-ld=lld -ffast-math a.c -o bin/app", reciprocal, ""},
	{"clang++-19 -O2 -ffp-model=strict a.cpp -o bin/app", reciprocal, "0x41500000"},

	{"gcc -O2 -shared -fPIC a.c -o bin/app.so", flushing, "0x00400000"},
	{"gcc -O2 -ffast-math -shared -fPIC a.c -o bin/app.so", flushing, ""},
	{"gcc -O1 -ffast-math -nostartfiles -shared -fPIC a.c -o bin/app.so", flushing, "0x00400000"},
	{"g++ -O1 -ffast-math -fvisibility=hidden -shared -fPIC a.cpp -Wl,-soname,libapp.so.1 -o bin/app.so", reciprocal, ""},
	{"gcc -O2 -flto -ffast-math -shared -fPIC a.c -o bin/app.so", flushing, ""},
	{"clang-14 -O2 -ffast-math -shared -fPIC a.c -o bin/app.so", flushing, "0x00000000"},
	{"clang-19 -O2 -ffast-math -shared -fPIC a.c -o bin/app.so", flushing, "0x00400000"},
	{"clang-19 -O2 -ffast-math -mdaz-ftz -shared -fPIC a.c -o bin/app.so", flushing, "0x00000000"},
	{"clang-19 -O2 -ffast-math -flto -fuse-ld=lld --shared -fPIC a.c -o bin/app.so", flushing, "0x00400000"},
	{"clang++-19 -O1 -shared -fPIC a.cpp -Lgood -lmy -Wl,-rpath,HERE/bad -o bin/app.so", cubeRoot, "0x40400000"},
	{"gcc -O1 -shared -fPIC a.c -Lgood -lmy '-Wl,-rpath,$ORIGIN/../bad' -o bin/app.so", cubeRoot, "0x40400000"},

	{"gcc -O1 a.c -Lgood -lmy -Wl,-rpath,HERE/bad -o bin/app", cubeRoot, "0x40400000"},
	{"gcc -O1 a.c -Lbad -lmy -Wl,-rpath,good -o bin/app", cubeRoot, "0x40000000"},
	{"gcc -O1 a.c -Lgood -lmy -Xlinker -rpath -Xlinker '${ORIGIN}/../worse' -o bin/app", cubeRoot, "0x40800000"},
	{"gcc -O1 a.c good/libmy.so -Wl,-rpath,bad -o bin/app", cubeRoot, "0x40000000"},
	{"gcc -O1 a.c -Wl,-Lgood -lmy -Wl,-rpath,bad -o bin/app", cubeRoot, "0x40400000"},
	{"LD_LIBRARY_PATH=HERE/worse | gcc -O1 a.c -Lgood -lmy -o bin/app", cubeRoot, "0x40800000"},
	{"LD_LIBRARY_PATH=HERE/worse | gcc -O1 a.c -Lgood -lmy -Wl,-rpath,bad -o bin/app", cubeRoot, "0x40800000"},
	{"LD_LIBRARY_PATH=HERE/worse | gcc -O1 a.c -Lgood -lmy -Wl,--disable-new-dtags,-rpath,bad -o bin/app", cubeRoot, "0x40400000"},
	{"LD_RUN_PATH=HERE/bad gcc -O1 a.c -Lgood -lmy -o bin/app", cubeRoot, "0x40400000"},
	{"LD_RUN_PATH='$ORIGIN/../bad' gcc -O1 a.c -Lgood -lmy -o bin/app", cubeRoot, "0x40400000"},
	{"LD_PRELOAD=HERE/bad/libmy.so | gcc -O1 a.c -lm -o bin/app", cubeRoot, "0x40400000"},
	{"LD_PRELOAD=HERE/bad/libmy.so | gcc -O1 -static a.c -lm -o bin/app", cubeRoot, "0x40000000"},
	{"LD_PRELOAD=HERE/fast/libfast.so | gcc -O1 a.c -o bin/app", flushing, "0x00000000"},
	{"LD_PRELOAD=HERE/fast/libfast.so | gcc -O1 -shared -fPIC a.c -o bin/app.so", flushing, "0x00000000"},
	{"gcc -O1 a.c -Wl,--no-as-needed -Lfast -lfast -Wl,-rpath,fast -o bin/app", flushing, "0x00000000"},
	{"gcc -O1 a.c -Wl,--as-needed -Lfast -lfast -Wl,-rpath,fast -o bin/app", flushing, "0x00400000"},
	{"gcc -O1 a.c -Lstatic -lmy -lm -o bin/app", cubeRoot, "0x40400000"},
	{"gcc -O1 a.c -lm -Lstatic -lmy -o bin/app", cubeRoot, "0x40000000"},
	{"gcc -O1 -Lstatic -lmy a.c -lm -o bin/app", cubeRoot, "0x40000000"},
	{"gcc -O1 -Lstatic -Wl,-lmy a.c -lm -o bin/app", cubeRoot, "0x40000000"},
	{"gcc -O1 -Wl,--as-needed -lm a.c -Lbad -lmy -Wl,-rpath,bad -o bin/app", cubeRoot, "0x40400000"},
	{"gcc -O1 '-Wl,-rpath,$ORIGIN' -Lstatic -lmy a.c -lm -o app && mv app bin/app", cubeRoot, "0x40000000"},
	{"gcc -O1 -Lbad -lmy -Wl,-rpath,bad a.c -lm -o bin/app", cubeRoot, ""},
	{"gcc -O1 a.c worse/my.o -lm -o bin/app", cubeRoot, "0x40800000"},

	{"gcc -O2 -include inc/fast.h a.c -o bin/app", reciprocal, ""},
	{"gcc -O1 -Iinc -include macro.h a.c -o bin/app", cubeRoot, "0x40800000"},
	{"CPATH=inc clang-19 -O1 -include macro.h a.c -o bin/app", cubeRoot, "0x40800000"},

	{"nvcc -O2 -Xcompiler -ffast-math a.cpp -o bin/app", reciprocal, "0x41500001"},
	{"nvcc -O2 --use_fast_math a.c -o bin/app", flushing, "0x00400000"},
	{"nvcc -O2 -Xcompiler -fPIC,-freciprocal-math -shared a.cpp -o bin/app.so", reciprocal, "0x41500001"},
	{"nvcc -O2 -Xcompiler -fPIC,-shared,-freciprocal-math a.cpp -o bin/app.so", reciprocal, "0x41500001"},
	{"icx -O2 a.c -o bin/app", flushing, "0x00000000"},
	{"icx -O2 -shared -fPIC -static-intel a.c -o bin/app.so", flushing, "0x00400000"},
}

// A line that is pasted into flagmatrix must give the bits of the program that it builds in a shell.
func TestAgreesWithTheUsersOwnBuild(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "gcc")
	files := t.TempDir()
	shell(t, files, nil, surroundings)
	for i, c := range typedLines {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			if i%6 != 1 {
				testenv.Slow(t)
			}
			t.Log(c.line)
			dir := t.TempDir()
			env := []string{"FLAGMATRIX_CACHE=" + dir + "/cache"}
			line := strings.ReplaceAll(c.line, "HERE", dir)
			if variable, rest, ok := strings.Cut(line, " | "); ok {
				env, line = append(env, variable), rest
			}
			env = append(env, pathFor(t, line))
			shell(t, dir, nil, "cp -R "+files+"/. .")
			for _, name := range []string{"a.c", "a.cpp"} {
				if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, usersProgram, c.at, c.code), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			run := "bin/app"
			if strings.HasSuffix(line, ".so") {
				run = "./host bin/app.so"
			}
			own := shell(t, dir, env, line+" >&2 && "+run)

			var report reports.Report
			text := shell(t, dir, append(env, "LINE="+line), "flagmatrix ask "+c.probe+" --at="+c.at+` --format json -- "$LINE"; [ $? -le 1 ]`)
			if err := json.Unmarshal([]byte(text), &report); err != nil {
				t.Fatal(err)
			}
			if got := report.Results[0].Worst.Got; got != own || own != cmp.Or(c.want, own) {
				t.Errorf("flagmatrix gives %s, the program %s, and %q was expected\n%s", got, own, c.want, report.Summary)
			}
		})
	}
}

// pathFor is a PATH that has a line's compiler.
func pathFor(t *testing.T, line string) string {
	path := "PATH=" + os.Getenv("PATH")
	for word := range strings.FieldsSeq(line) {
		if specs, ok := map[string][]string{"nvcc": testenv.NVCC, "icx": testenv.ICPX}[word]; ok {
			return path + ":" + testenv.Conda(t, specs) + "/bin"
		} else if !strings.Contains(word, "=") {
			testenv.Program(t, word)
			break
		}
	}
	return path
}

func shell(t *testing.T, dir string, env []string, script string) string {
	t.Helper()
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, &log)
	}
	return string(out)
}
