// Outside is a program of another module, written against the release.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	m := &matrix.Matrix{
		Probes:       []string{"div_const.f32"},
		Toolchains:   []matrix.Toolchain{{Name: "gcc", Compiler: "gcc", Axes: []matrix.Axis{{{"-O2"}, {"-O2", "-ffast-math"}}}}},
		Expectations: []reports.Expectation{{Verdict: []reports.Verdict{"correct"}}},
	}
	report := must(matrix.Run(ctx, m, matrix.Options{At: []string{"169"}, NoCache: true}))
	var saved bytes.Buffer
	must(0, reports.Write(&saved, report, reports.JSON, reports.Style{}))
	for _, r := range must(reports.Read(&saved)).Results {
		fmt.Println(r.Flags, r.Status, r.Verdict, r.Basis, *r.MaxULP, r.Worst.Got)
	}
	fmt.Println(len(report.Expectations[0].Failures), must(reports.Diff(report, report)).Regressed())

	// The steps of a cell, through types that this program can use but not import.
	p := must(probes.Select([]string{"sqrt.f32"}, nil))[0]
	fmt.Println(p.Symbol, p.Type, p.Type.Bits(), p.Type.Format(p.Type.Round(1.5)), p.Arity, p.Reference.Root.Op)
	gcc := must(toolchains.Find(ctx, toolchains.Spec{Compiler: "gcc"}, toolchains.Options{}))
	plan := must(gcc.Plan(ctx, toolchains.Request{Language: "c", Flags: []string{"-O2"}}))
	source := probes.Source(plan.Language, []probes.Probe{p})
	build := must(plan.Build(ctx, must(os.Getwd()), source))
	fmt.Println(strings.Contains(source.Main, p.Symbol), build.Program.Target, must(build.Read(ctx, p.Signature)).Format)
	device := must(probes.Connect(ctx, *build.Program, probes.DeviceOptions{}))
	defer device.Close()
	tally := must(probes.Judge(ctx, p, probes.Inputs{Size: "quick"}, must(device.Runner(p)), probes.JudgeOptions{}))
	fmt.Println(tally.Inputs, tally.Misrounded, *tally.MaxULP)
}
