// Bench measures flagmatrix against its speed and memory targets. Each target is
// a ratio of two things measured in the same run. It needs Linux and gcc, and
// installs the conda toolchains that it uses.
//
//	go run ./bench [NAME...]
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

type benchmark struct {
	name string
	run  func(*bench)
}

// is reports whether a name chooses the benchmark, alone or with its group.
func (b benchmark) is(name string) bool { return b.name == name || strings.HasPrefix(b.name, name+"/") }

var benchmarks = append([]benchmark{
	{"sweep", sweep}, {"explore", explore}, {"figures", figures}, {"catalogue", catalogue},
	{"emulate", emulate}, {"precision", precision}, {"sycl", sycl}, {"scale", scale}, {"size", size}, {"kernels", kernels},
	{"tables", tables},
}, functions()...)

func main() {
	log.SetFlags(0)
	if real, err := os.ReadFile(os.Args[0] + realSuffix); err == nil {
		os.Exit(standIn(string(real)))
	}
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	chosen := os.Args[1:]
	for _, name := range chosen {
		if !slices.ContainsFunc(benchmarks, func(b benchmark) bool { return b.is(name) }) {
			log.Fatalf("there is no benchmark %q; there are %s", name, strings.Join(names, ", "))
		}
	}
	b := &bench{dir: must(os.MkdirTemp("", "flagmatrix-bench-"))}
	b.execute("go", "build", "-o", b.path("flagmatrix"), "github.com/flagmatrix/flagmatrix/cmd/flagmatrix")
	fmt.Printf("%d CPUs\n", runtime.GOMAXPROCS(0))
	for _, each := range benchmarks {
		if len(chosen) == 0 || slices.ContainsFunc(chosen, each.is) {
			fmt.Printf("\n%s\n", each.name)
			each.run(b)
		}
	}
	check(os.RemoveAll(b.dir))
	if b.missed > 0 {
		log.Fatalf("\ntargets missed: %d", b.missed)
	}
}

// bench is one run's folder and score.
type bench struct {
	dir    string
	missed int
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) write(name, text string) string {
	check(os.WriteFile(b.path(name), []byte(text), 0o666))
	return b.path(name)
}

func (b *bench) show(what, format string, args ...any) {
	fmt.Printf("  %-52s %s\n", what, fmt.Sprintf(format, args...))
}

func (b *bench) target(what string, met bool, format string, args ...any) {
	outcome := "met"
	if !met {
		outcome = "MISSED"
		b.missed++
	}
	b.show(what, "%s: %s", fmt.Sprintf(format, args...), outcome)
}

func (b *bench) atMost(what string, value, limit float64) {
	b.target(what, value <= limit, "%.2f, target at most %.3g", value, limit)
}

func (b *bench) atLeast(what string, value, limit float64) {
	b.target(what, value >= limit, "%.2f, target at least %g", value, limit)
}

// check ends the run and leaves its folder, to be looked at.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
