package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// size compares inputs of which one has ten times the expressions or entries of the other.
func size(b *bench) {
	options := append(b.everyFormat(), "--probes", "div_const.f32", "--no-cache")
	// A compiler that is absent leaves only flagmatrix's own work on each group.
	b.tenfold("entries, each a group", 10_000, "audit", b.database(func(i int) string {
		if i == 0 {
			return "gcc"
		}
		return fmt.Sprintf("absent-gcc -DFILE=%d", i)
	}), options...)
	b.tenfold("entries in one group", 30_000, "audit", b.database(func(int) string { return "gcc -O2" }), options...)
	b.tenfold("expressions, dry run", 10_000, "run", b.expressions, "--dry-run")
}

// kernels does the same with the expressions built and run, which takes gcc a while.
func kernels(b *bench) {
	b.tenfold("expressions, cold", 10_000, "run", b.expressions, b.everyFormat()...)
	b.tenfold("expressions, cached", 10_000, "run", b.expressions, b.everyFormat()...)
}

// tenfold goes by CPU time, the compiler's included, since much of this work is one core's.
func (b *bench) tenfold(what string, n int, command string, input func(n int) string, options ...string) {
	seconds := func(n int) float64 {
		return b.execute(append([]string{b.path("flagmatrix"), command, input(n), "--at", "3"}, options...)...).cpuSeconds
	}
	few, many := seconds(n/10), seconds(n)
	b.show(fmt.Sprintf("%d and %d %s", n/10, n, what), "%.2f s and %.2f s CPU", few, many)
	b.atMost("  ratio", many/few, 11)
}

func (b *bench) everyFormat() []string {
	var options []string
	for _, suffix := range []string{"json", "html", "md", "csv", "xml"} {
		options = append(options, "-o", b.path("size."+suffix))
	}
	return options
}

// expressions writes a matrix that lists each of n expressions, and expects something of each.
func (b *bench) expressions(n int) string {
	var names, tables strings.Builder
	for i := range n {
		fmt.Fprintf(&names, "'e%d.f32',", i)
		fmt.Fprintf(&tables, "[expressions.e%d]\ntype = 'f32'\ncode = 'x * %d.0f'\n", i, i+2)
		fmt.Fprintf(&tables, "[[expect]]\nprobe = 'e%d'\nmax_ulp = 0.5\n", i)
	}
	return b.write("size.toml", fmt.Sprintf("probes = [%s]\n[toolchains.gcc]\ncompiler = 'gcc'\n%s", &names, &tables))
}

func (b *bench) database(compiler func(i int) string) func(n int) string {
	return func(n int) string {
		entries := make([]map[string]string, n)
		for i := range entries {
			entries[i] = map[string]string{
				"directory": b.dir, "file": fmt.Sprintf("src/%d.c", i),
				"command": fmt.Sprintf("%s -Iinclude -Ipart%d -Wall -MD -MF %[2]d.d -o %[2]d.o -c src/%[2]d.c", compiler(i), i),
			}
		}
		return b.write("compile_commands.json", string(must(json.Marshal(entries))))
	}
}
