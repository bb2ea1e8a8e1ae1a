package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/judge"
	"github.com/flagmatrix/flagmatrix/internal/code"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
	"github.com/flagmatrix/flagmatrix/internal/table"
	"github.com/flagmatrix/flagmatrix/internal/textfile"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

// judgeShares lists the options of ask that judge has too. The others are about a build.
var judgeShares = []string{
	"format", "output", "verbose", "inputs", "at", "domain", "region", "distribution", "seed", "observed", "model", "profile",
	"max-ulp", "max-abs", "max-rel", "allow-flush", "spec", "install", "local", "jobs", "timeout", "no-cache",
}

// judgement is the options of judge.
type judgement struct {
	settings
	file      reports.File
	as, ptxas string
	target    string
	conda     []string
	nearest   bool
}

func judgeCommand() *cobra.Command {
	var j judgement
	cmd := &cobra.Command{
		Use:   "judge FILE (--as PROBE | --exact EXPR --type T)",
		Short: "Answer for what another compiler made: GPU code, a library or a table",
		Long: `Judge answers as ask does, for a kernel that is built already. PTX and AMDGPU assembly
are read and emulated as they are. A function of a shared library is called in a child
process, so judge only libraries that you trust. A table (.csv, .tsv, .npy) has rows of
operands and then a result, which are judged as they are.

It exits 0 if the kernel is correct or within the budget, 1 if it is not, 3 if that is
unknown, and 2 if the file is refused or its code crashes.`,
		Example: `  flagmatrix judge kernel.ptx --as div.f32
  flagmatrix judge axpy.amdgcn --exact '2*x + y' --type f32 --args 2.0,x,y,out,n
  flagmatrix judge libm.so.6 --kernel expf --as exp.f32 --max-ulp 1
  flagmatrix judge results.csv --as sqrt.f32`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return j.judge(cmd, args[0]) },
	}
	j.register(cmd)
	return cmd
}

func (j *judgement) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&j.as, "as", "", "the `PROBE` that it should compute, such as div.f32")
	f.StringVar(&j.expression.Exact, "exact", "", "or the arithmetic `EXPR` of x, y, z and w that it should compute; needs --type")
	f.StringVar(&j.expression.Type, "type", "", "the type `T` of --exact: "+number.Choices())
	f.StringVar(&j.expression.Reference, "reference", "", "the `KIND` of reference for --exact: exact (the default) or stepwise (each step rounded)")
	f.StringVar(&j.file.Kernel, "kernel", "", "the `NAME` of the kernel or function, where the file has several")
	f.StringSliceVar(&j.file.Args, "args", nil, "a `LIST` with a word for each parameter or column: x, y, z, w, out, n for the length, _ or a number")
	f.BoolVar(&j.nearest, "nearest", false, "take each decimal of a table for the nearest value, even if it is too short to identify one")
	f.StringVar(&j.target, "target", "", "the GPU `sm_NN` that will run PTX (default: the file's own)")
	f.StringVar(&j.ptxas, "ptxas", "", "the `COMMAND` that will assemble PTX, with its options (default: any ptxas that is found)")
	f.StringArrayVar(&j.conda, "conda", nil, "take ptxas and nvdisasm from the conda package `SPEC`; repeatable")
	complete(cmd, "as", probeNames()...)
	complete(cmd, "type", number.Names()...)
	complete(cmd, "reference", "exact", "stepwise")

	all := &cobra.Command{}
	j.settings.register(all)
	all.Flags().VisitAll(func(flag *pflag.Flag) {
		if slices.Contains(judgeShares, flag.Name) {
			f.AddFlag(flag)
		}
	})
	j.run.Timeout = time.Minute // nothing slow is compiled
	f.Lookup("timeout").DefValue = j.run.Timeout.String()
}

func (j *judgement) judge(cmd *cobra.Command, path string) error {
	probe, err := j.probe()
	if err != nil {
		return err
	}
	if err := j.check(cmd, path); err != nil {
		return err
	}
	if j.file.Args != nil {
		j.file.Args = strings.Fields(strings.Join(j.file.Args, " "))
	}
	if table.Is(path) && !holdsGPUCode(path) {
		return j.judgeTable(cmd, path)
	} else if j.nearest {
		return errNearest
	}
	j.file.Path = path
	t := matrix.Toolchain{Name: "file", File: &j.file, Conda: j.conda}
	if j.target != "" {
		t.Targets = []string{j.target}
	}
	if ptxas, err := shellwords.Split(j.ptxas); err != nil {
		return fmt.Errorf("--ptxas: %w", err)
	} else if len(ptxas) > 0 {
		t.Compiler, t.Flags = ptxas[0], ptxas[1:]
	}
	m := &matrix.Matrix{Toolchains: []matrix.Toolchain{t}}
	return j.answer(cmd, m, func(o matrix.Options) (*reports.Report, error) {
		isNo := func(report *reports.Report) bool { return askExit(report) == exitNo }
		return judge.Question{Matrix: m, Options: o, Probe: probe, IsNo: isNo}.Answer(cmd.Context())
	}, askExit)
}

// holdsGPUCode tells code from a table, since bug trackers have people rename it to .txt.
func holdsGPUCode(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe can be read only once
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()                                                   //nolint:errcheck // only read
	start, _ := io.ReadAll(io.LimitReader(textfile.Decode(file), 1<<16)) // the reader of tables will meet the same fault
	_, err = code.Parse(string(start), code.PTX, code.AMDGPU)
	return err == nil
}

// probe is the one that the file should compute. It completes the settings with it.
func (j *judgement) probe() (probes.Probe, error) {
	e := &j.expression
	switch {
	case j.as != "" && *e != matrix.Expression{}:
		return probes.Probe{}, errors.New("--as names a probe with its type: leave out --exact, --type and --reference")
	case j.as != "":
		selected, err := probes.SelectFrom(probes.LatestCatalogue, []string{j.as}, nil)
		if err != nil {
			return probes.Probe{}, err
		}
		if len(selected) > 1 {
			return probes.Probe{}, fmt.Errorf("--as %s is %d probes: name one with its type, as in %s", j.as, len(selected), selected[len(selected)/2].Name)
		}
		j.run.Probes = []string{selected[0].Name}
		return selected[0], nil
	case strings.TrimSpace(e.Exact) == "":
		return probes.Probe{}, errors.New("say what the file should compute, with --as div.f32 or with --exact 'x/y' --type f32; flagmatrix probes lists the probes")
	case e.Type == "":
		return probes.Probe{}, errors.New("--exact needs --type: " + number.Choices())
	case e.Reference != "" && !slices.Contains([]string{"exact", "stepwise"}, strings.ToLower(e.Reference)):
		return probes.Probe{}, errors.New("--reference is exact or stepwise here, since a file has no second build")
	}
	// No kernel is written of this code. Were it the same text as Exact, that would be read as C.
	e.Code = "(" + e.Exact + ")"
	probe, err := probes.Expression(probes.Definition{Type: e.Type, Code: e.Code, Exact: e.Exact, Reference: e.Reference})
	if advised, ok := errors.AsType[*suggest.Advised](err); ok { // the advice is for a build
		err = advised.Err
	}
	return probe, err
}
