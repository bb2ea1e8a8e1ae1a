package main

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/flagmatrix/flagmatrix/configs"
)

// catalogue compares judging every probe of a cell with building it.
func catalogue(b *bench) {
	gcc := b.timeCompiler("gcc")
	u, results := b.cold("run", b.write("catalogue.toml", fmt.Sprintf("probes = ['*']\n[toolchains.gcc]\ncompiler = %q\nflags = '-O2'", gcc)))
	build, _ := gcc.take()
	b.show(fmt.Sprintf("%d probes, gcc -O2", len(results)), "%.2f s (%.2f s CPU), of which compile and link %.2f s", u.seconds, u.cpuSeconds, build.seconds)
	b.atMost("  in compiles and links", u.seconds/build.seconds, 30)
}

// emulate compares all that follows nvcc's build with the build.
func emulate(b *bench) {
	nvcc := b.timeCompiler("nvcc")
	options := []string{"--emulate", "--conda", "cuda-nvcc=13.0", "--", string(nvcc), "-arch=sm_90"}
	b.cold("ask", append([]string{"add.f32", "--at", "1,1"}, options...)...) // installs it
	nvcc.take()
	for _, c := range []struct {
		probe string
		limit float64
	}{{"sqrt.f32", 1}, {"div.f32", 1}, {"pow.f64", 10}} {
		u, results := b.cold("ask", append([]string{c.probe}, options...)...)
		build, _ := nvcc.take()
		b.show(c.probe, "%d inputs %s in %.2f s (%.2f s CPU), built in %.2f s",
			results[0].Inputs, results[0].Basis, u.seconds-build.seconds, u.cpuSeconds-build.cpuSeconds, build.seconds)
		b.atMost("  in builds", (u.seconds-build.seconds)/build.seconds, c.limit)
	}
}

// sycl compares a cold matrix with its compiles alone, and with its rerun.
func sycl(b *bench) {
	icpx := b.timeCompiler("icpx")
	text := string(must(configs.Files.ReadFile("sycl.toml")))
	file := b.write("sycl.toml", strings.Replace(text, `compiler = "icpx"`, fmt.Sprintf("compiler = %q", icpx), 1))
	b.cold("run", file, "--at", "1,1", "--shard", "1/100") // installs it
	icpx.take()

	cold, _ := b.cold("run", file, "--inputs", "quick")
	build, calls := icpx.take()
	// CPU time, since flagmatrix's own work would stretch the compilers' elapsed time.
	b.show("cold", "%.1f s; %d compiles and links took %.1f s CPU", cold.seconds, calls, build.cpuSeconds)
	b.atMost("  over the compilers' time for each job", cold.seconds/(build.cpuSeconds/float64(runtime.GOMAXPROCS(0))), 1.3)

	rerun, _ := b.flagmatrix("run", file, "--inputs", "quick")
	_, calls = icpx.take()
	b.target("rerun", calls == 0 && rerun.output == cold.output, "%.2f s, %d compiles, target the same report with none", rerun.seconds, calls)
	b.atLeast("  times faster than cold", cold.seconds/rerun.seconds, 20)
}

// scale compares matrices of which one has ten times the cells of the other.
func scale(b *bench) {
	const flagSets = 500
	file := func(toolchains, flagSets int) string {
		var text, axis strings.Builder
		for i := range flagSets {
			fmt.Fprintf(&axis, "'-DCELL=%d',", i)
		}
		text.WriteString("probes = ['sqrt.f32']\ninputs = 'quick'\n")
		for i := range toolchains {
			fmt.Fprintf(&text, "[toolchains.gcc%d]\ncompiler = 'gcc'\naxes.cell = [%s]\n", i, &axis)
		}
		return b.write("scale.toml", text.String())
	}
	few, _ := b.cold("run", file(1, flagSets/10))
	many, _ := b.cold("run", file(1, flagSets))
	b.show("50 and 500 cells, cold", "%.1f s and %.1f s", few.seconds, many.seconds)
	b.atMost("  ratio", many.seconds/few.seconds, 11)

	// A toolchain's name is no part of a cache key, so these are all cached by now.
	few, _ = b.flagmatrix("run", file(2, flagSets))
	many, _ = b.flagmatrix("run", file(20, flagSets))
	b.show("1,000 and 10,000 cells, cached", "%.1f s and %.1f s", few.seconds, many.seconds)
	b.atMost("  ratio", many.seconds/few.seconds, 11)
	b.atMost("  peak MB", many.peakMB, 500)
}
