package matrix

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/reports"
)

// project is a folder with headers and libraries, and a compiler that counts its
// compiles. Its probe returns a number that those files decide.
type project struct {
	*testing.T
	counting
	// stock holds N.o, N.a and N.so, in which own() returns N, for N from 1 to 3.
	stock     string
	toolchain Toolchain
	code      string
}

const callOwn = "({ extern int own(void); own(); })"

func newStock(t *testing.T) string {
	if runtime.GOOS != "linux" {
		t.Skip("needs ELF's loader")
	}
	testenv.Program(t, "gcc")
	p := &project{T: t, counting: counting{t.TempDir()}}
	p.sh(`for n in 1 2 3; do
		echo "int own(void) { return $n; }" | gcc -fPIC -c -x c - -o $n.o
		gcc -shared -nostdlib $n.o -Wl,-soname,libown.so -o $n.so
		ar rc $n.a $n.o
	done`)
	return p.dir
}

// newProject takes variables as NAME=VALUE, before the flags.
func newProject(t *testing.T, stock, line, code string) *project {
	p := &project{T: t, counting: newCounting(t), stock: stock, code: code}
	p.toolchain = p.counting.toolchain("")
	p.toolchain.Env = map[string]string{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, "$PWD", p.dir)) {
		if name, value, ok := strings.Cut(word, "="); ok && name == strings.ToUpper(name) && name[0] != '-' {
			p.toolchain.Env[name] = value
		} else {
			p.toolchain.Flags = append(p.toolchain.Flags, word)
		}
	}
	return p
}

// helpers are the functions that a project's shell lines may call. put makes the
// folders on the way, and the others take a number and a path.
const helpers = `set -e
put() { mkdir -p "$(dirname "$1")"; rm -f "$1"; cat > "$1"; }
header() { printf '#undef VALUE\n#define VALUE %s\n' "$1" | put "$2"; }
hiding() { printf '#include_next <%s>\n#undef VALUE\n#define VALUE %s\n' "$3" "$1" | put "$2/$3"; }
library() { put "$2" < "$STOCK/$1.${2##*.}"; }
script() { printf '#!/bin/sh\n%s\n' "$1" | put "$2"; chmod +x "$2"; }
`

func (p *project) sh(lines string) {
	p.Helper()
	cmd := exec.Command("sh", "-c", helpers+lines)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "STOCK="+p.stock)
	if out, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("%s: %v\n%s", lines, err, out)
	}
}

func (p *project) ask(o Options) *reports.Report {
	p.Helper()
	o.At = []string{"0"}
	probe := Expression{Name: "value", Type: "f32", Code: "x + (float)(" + p.code + ")", Exact: "x"}
	report := runMatrix(p.T, &Matrix{Toolchains: []Toolchain{p.toolchain}, Expressions: []Expression{probe}}, o)
	// As a user would, whose -I. must not make a report count as a change.
	writeFile(p.T, filepath.Join(p.dir, fmt.Sprintf("report%d.json", len(p.names()))), asJSON(p.T, report))
	return report
}

func (p *project) names() []os.DirEntry {
	entries, _ := os.ReadDir(p.dir) // the write that follows fails too
	return entries
}

// returned is what the probe returned, or else its status.
func returned(report *reports.Report) string {
	r := report.Results[0]
	if r.Measured == nil || r.Worst == nil {
		return string(r.Status)
	}
	bits, err := strconv.ParseUint(r.Worst.Got, 0, 32)
	if err != nil {
		return r.Worst.Got
	}
	return fmt.Sprint(math.Float32frombits(uint32(bits)))
}

func (p *project) expect(when, want string) {
	p.Helper()
	if report := p.ask(Options{}); returned(report) != want {
		p.Fatalf("%s the answer is %s, want %s: %s", when, returned(report), want, report.Results[0].Message)
	}
}
