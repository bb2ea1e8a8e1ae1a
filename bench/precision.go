package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"strings"

	"github.com/flagmatrix/flagmatrix/configs"
)

// beforePrecision is the last commit whose results have no precision. It tries the same
// inputs, and has no tally by region, no pass on the model, no typical sample and no search for edges.
const beforePrecision = "e770910"

// precision compares a cold configs/cuda.toml with the same at that commit.
func precision(b *bench) {
	programs := []string{b.buildCommit(beforePrecision), b.path("flagmatrix")}
	file := b.write("cuda.toml", string(must(configs.Files.ReadFile("cuda.toml"))))
	b.cold("run", file, "--emulate", "--at", "1,1,1", "--shard", "1/100") // installs it

	// They take turns and each keeps its best, so that a busy moment counts against neither.
	const rounds = 2
	seconds, cpu := []float64{math.Inf(1), math.Inf(1)}, []float64{math.Inf(1), math.Inf(1)}
	for range rounds {
		for i, program := range programs {
			check(os.RemoveAll(b.path("cache")))
			u, results := b.command(program, "run", file, "--emulate", "--inputs", "standard")
			seconds[i], cpu[i] = min(seconds[i], u.seconds), min(cpu[i], u.cpuSeconds)
			for _, r := range results {
				if has := r.Precision != nil && r.Precision.Typical != nil; has != (i == 1) {
					log.Fatalf("%s, %s: only the newer program must give a precision with a typical sample", program, r.Probe)
				}
			}
		}
	}
	b.show("configs/cuda.toml, cold, without and with", "%.1f s and %.1f s (%.1f s and %.1f s CPU)", seconds[0], seconds[1], cpu[0], cpu[1])
	b.atMost("  ratio", seconds[1]/seconds[0], 1.15)
	b.atMost("  ratio of CPU time", cpu[1]/cpu[0], 1.15)
}

// buildCommit builds flagmatrix as it was at a commit of this repository.
func (b *bench) buildCommit(commit string) string {
	root := strings.TrimSpace(b.execute("git", "rev-parse", "--show-toplevel").output)
	archive, program := b.path(commit+".tar"), b.path(fmt.Sprint("flagmatrix-", commit))
	b.execute("git", "-C", root, "archive", "--prefix", commit+"/", "-o", archive, commit)
	b.execute("tar", "-xf", archive, "-C", b.dir)
	b.execute("go", "build", "-C", b.path(commit), "-o", program, "./cmd/flagmatrix")
	return program
}
