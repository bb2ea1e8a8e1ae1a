package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/reports"
)

// explore compares an exploration of gcc with a matrix that has one cell for each of the same options.
func explore(b *bench) {
	found, _ := b.cold("explore", "--", "gcc -O2")
	var report reports.Report
	check(json.Unmarshal([]byte(found.output), &report))
	builds := must(strconv.Atoi(regexp.MustCompile(`Builds: (\d+)`).FindStringSubmatch(strings.Join(report.Notes, " "))[1]))
	b.show("explore -- gcc -O2", "%.1f s; %d options in %d builds", found.seconds, report.Tried, builds)

	var listed struct{ Options []string }
	check(json.Unmarshal([]byte(b.execute(b.path("flagmatrix"), "explore", "--dry-run", "--format", "json", "--", "gcc -O2").output), &listed))
	flags := append([]string{""}, listed.Options...)
	var probes []string
	for _, r := range report.Results {
		if !slices.Contains(probes, r.Probe) {
			probes = append(probes, r.Probe)
		}
	}
	file := b.write("each.toml", fmt.Sprintf("probes = %s\ninputs = \"quick\"\n[toolchains.gcc]\ncompiler = \"gcc\"\nflags = \"-O2\"\naxes.option = %s\n",
		must(json.Marshal(probes)), must(json.Marshal(flags))))
	each := b.execute(b.path("flagmatrix"), "run", file, "--format", "json", "--no-cache", "--timeout", "30s")
	var naive reports.Report
	check(json.Unmarshal([]byte(each.output), &naive))
	b.show("one cell for each", "%.1f s; %d builds", each.seconds, len(flags))

	var changing []string
	cells := slices.Collect(slices.Chunk(naive.Results, len(probes)))
	for i, cell := range cells {
		ran := !slices.ContainsFunc(cell, func(r reports.Result) bool { return r.Precision == nil })
		if ran && !slices.EqualFunc(cells[0], cell, sameFigures) {
			changing = append(changing, flags[i])
		}
	}
	alone := slices.DeleteFunc(report.Answer, func(flag string) bool { return strings.Contains(flag, " ") })
	b.target("  the same flags", len(lacking(alone, changing))+len(lacking(changing, alone)) == 0,
		"%d; missed %q, and beyond them %q", len(changing), lacking(changing, alone), lacking(alone, changing))
	b.atMost("  share of the builds", float64(builds)/float64(len(flags)), 1.0/3)
	b.atMost("  share of the time", found.seconds/each.seconds, 1.0/3)
}

func sameFigures(a, b reports.Result) bool {
	figures := func(r reports.Result) string {
		return string(must(json.Marshal([]any{r.Measured, r.Precision.All, r.Precision.Typical})))
	}
	return figures(a) == figures(b)
}

// lacking lists the flags that others does not have.
func lacking(flags, others []string) []string {
	return slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return slices.Contains(others, flag) })
}
