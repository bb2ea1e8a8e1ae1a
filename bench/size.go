package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// size compares large inputs with others a tenth as large. It goes by CPU time,
// with the compiler's, since much of this work is done by one core.
func size(b *bench) {
	const most = 10_000
	var formats []string
	for _, suffix := range []string{"json", "html", "md", "csv", "xml"} {
		formats = append(formats, "-o", b.path("size."+suffix))
	}
	compare := func(what string, n int, command string, input func(int) string, options ...string) {
		seconds := func(n int) float64 {
			return b.execute(append([]string{b.path("flagmatrix"), command, input(n), "--at", "3"}, options...)...).cpuSeconds
		}
		few, many := seconds(n/10), seconds(n)
		b.show(fmt.Sprintf("%d and %d %s", n/10, n, what), "%.2f s and %.2f s CPU", few, many)
		b.atMost("  ratio", many/few, 11)
	}
	compare("expressions, dry run", most, "run", b.expressions, "--dry-run")
	compare("expressions, cold", most, "run", b.expressions, formats...)
	compare("expressions, cached", most, "run", b.expressions, formats...)

	options := append(formats, "--probes", "div_const.f32", "--no-cache")
	compare("entries in 3 groups", 10*most, "audit", func(n int) string {
		return b.database(n, func(i int) string { return fmt.Sprintf("gcc -O%d", i%3) })
	}, options...)
	// A compiler that is absent leaves only flagmatrix's own work on each group.
	compare("entries, each a group", most, "audit", func(n int) string {
		return b.database(n, func(i int) string {
			if i == 0 {
				return "gcc"
			}
			return fmt.Sprintf("absent-gcc -DFILE=%d", i)
		})
	}, options...)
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

func (b *bench) database(n int, compiler func(i int) string) string {
	entries := make([]map[string]string, n)
	for i := range entries {
		entries[i] = map[string]string{
			"directory": b.dir, "file": fmt.Sprintf("src/%d.c", i),
			"command": fmt.Sprintf("%s -Iinclude -Ipart%d -Wall -MD -MF %[2]d.d -o %[2]d.o -c src/%[2]d.c", compiler(i), i),
		}
	}
	return b.write("compile_commands.json", string(must(json.Marshal(entries))))
}
