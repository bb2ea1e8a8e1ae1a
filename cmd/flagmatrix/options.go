package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/spec"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

// settings are the options of every command that builds kernels.
type settings struct {
	output
	run          matrix.Options
	inputs       string
	distribution string
	catalogue    int
	regions      []string
	budget       reports.Budget
	model        string
	profile      string
	expression   matrix.Expression
	include      []string
	baseline     []string
	shard        string
	dryRun       bool
	strict       bool
}

func (s *settings) register(cmd *cobra.Command) {
	s.output.register(cmd)
	f := cmd.Flags()
	f.StringSliceVar(&s.run.Probes, "probes", nil, "the probes, as `A,B`; globs are allowed")
	f.IntVar(&s.catalogue, "catalogue", 0, "let globs select from catalogue `N`: 1, the default, or 2, which has every probe")
	f.StringVar(&s.inputs, "inputs", "", "the `SET` of inputs: quick, standard (the default), exhaustive or a number")
	f.StringArrayVar(&s.run.At, "at", nil, "try only the operands `X[,Y[,Z[,W]]]`: bit patterns, hex floats or decimals; repeatable")
	f.BoolVar(&s.run.Constants, "constants", false, "with --at: give the verdict for operands that the compiler can see")
	f.Var(ranges{&s.run.Domain}, "domain", "try only operands in the closed ranges `x=LO:HI,y=LO:HI`; repeatable")
	f.StringSliceVar(&s.regions, "region", nil, "try only the inputs of the regions `A,B`: ordinary, extreme, subnormal or special")
	f.StringVar(&s.distribution, "distribution", "", "draw the typical inputs from `D`: log-uniform (the default), uniform or normal:MEAN:SD")
	f.Uint64Var(&s.run.Seed, "seed", 0, "seed the sampled inputs with `N`")
	f.StringVar(&s.run.Observed, "observed", "", "with one --at: say whether the build can return `VALUE`")
	f.StringVar(&s.model, "model", "", "the `USE` of the model of NVIDIA's GPUs: auto (the default), only (for the GPU's own bits) or off")
	f.StringVar(&s.profile, "profile", "", "add to that model the tables that flagmatrix record wrote to `FILE`")

	f.Var(limit{&s.budget.MaxULP}, "max-ulp", "in place of correct rounding, allow an error of `N` ULP")
	f.Var(limit{&s.budget.MaxAbs}, "max-abs", "allow the absolute error `E`; an input need meet only one of the limits")
	f.Var(limit{&s.budget.MaxRel}, "max-rel", "allow the relative error `E`")
	f.BoolVar(&s.budget.AllowFlush, "allow-flush", false, "allow subnormals to be flushed to zero")
	f.StringVar(&s.budget.Spec, "spec", "", "allow the errors that the standard `NAME` does: "+strings.Join(spec.Names(), ", "))

	f.StringVar(&s.expression.Code, "expr", "", "probe your own `CODE` of x, y, z and w; needs --type")
	f.StringVar(&s.expression.Type, "type", "", "the type `T` of --expr: "+number.Choices())
	f.StringArrayVar(&s.include, "include", nil, "include your own header `FILE` before --expr; repeatable")
	f.StringVar(&s.expression.Exact, "exact", "", "the arithmetic `EXPR` that --expr stands for (default: the code itself)")
	f.StringVar(&s.expression.Reference, "reference", "", "the `KIND` of reference for --expr: exact (the default), stepwise (each step rounded) or build (a second build of it)")
	f.Var(words{&s.baseline}, "baseline", "the `FLAGS` of that second build (default: those for the target, the language and the headers)")

	f.BoolVar(&s.run.Install, "install", false, "install missing conda toolchains")
	f.BoolVar(&s.run.Local, "local", false, "ignore conda packages and use the compilers on PATH")
	f.BoolVar(&s.run.Emulate, "emulate", false, "emulate GPU code even beside a device")
	f.BoolVar(&s.run.Cost, "cost", false, "add each result's time on the device, or its instruction count")
	f.StringVar(&s.run.Repro, "repro", "", "write to `DIR` a stand-alone reproducer for each result that is not correct, or misses the budget")
	f.IntVarP(&s.run.Jobs, "jobs", "j", 0, "do `N` things at a time (default: the number of CPUs)")
	s.run.Timeout = matrix.DefaultTimeout
	f.Var((*duration)(&s.run.Timeout), "timeout", "allow each compile, and each block of inputs, the time `D`")
	f.BoolVar(&s.run.NoCache, "no-cache", false, "neither read nor write the cache")
	f.BoolVar(&s.dryRun, "dry-run", false, "list the builds and their commands, and compile nothing")
	registerStrict(cmd, &s.strict)

	complete(cmd, "inputs", "quick", "standard", "exhaustive")
	complete(cmd, "catalogue", "1", "2")
	complete(cmd, "region", "ordinary", "extreme", "subnormal", "special")
	complete(cmd, "distribution", "log-uniform", "uniform", "normal:0:1")
	complete(cmd, "spec", spec.Names()...)
	complete(cmd, "model", "auto", "only", "off")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("profile", completeFiles("json")))
	complete(cmd, "type", number.Names()...)
	complete(cmd, "reference", "exact", "stepwise", "build")
	complete(cmd, "probes", probeNames()...)
}

func registerStrict(cmd *cobra.Command, strict *bool) {
	cmd.Flags().BoolVar(strict, "strict", false, "exit 1 on a missing or failed result, or a rejected one or an unsupported cell that no expectation names")
}

func (s *settings) registerShard(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.shard, "shard", "", "run only part `I/N` of the cells, counted from 1; merge joins the parts")
}

// check refuses bad options before any work. sources are the files to be read.
func (s *settings) check(cmd *cobra.Command, sources ...string) error {
	e := s.expression
	switch {
	case cmd.Flags().Changed("jobs") && s.run.Jobs < 1:
		return errors.New("--jobs needs a number from 1 up")
	case cmd.Flags().Changed("catalogue") && (s.catalogue < 1 || s.catalogue > probes.LatestCatalogue):
		return fmt.Errorf("--catalogue needs a number from 1 to %d", probes.LatestCatalogue)
	case cmd.Flags().Changed("observed") && s.run.Observed == "":
		return errors.New("--observed needs a value, written as for --at")
	case cmd.Flags().Changed("profile") && s.profile == "":
		return errors.New("--profile needs a file that flagmatrix record wrote")
	case cmd.Flags().Changed("region") && len(s.regions) == 0:
		return errors.New("--region needs ordinary, extreme, subnormal or special")
	case cmd.Flags().Changed("distribution") && s.distribution == "":
		return errors.New("--distribution needs log-uniform, uniform or normal:MEAN:SD")
	case cmd.Flags().Changed("spec") && s.budget.Spec == "":
		return errors.New("--spec needs one of " + strings.Join(spec.Names(), ", "))
	case s.run.Constants && len(s.run.At) == 0:
		return errors.New("--constants needs --at, the operands that the compiler is to see")
	case e.Code == "" && len(s.include) > 0:
		return errors.New("--include names a header for --expr, and there is none; in a matrix file it is the key include of an expression")
	case slices.ContainsFunc(s.include, func(path string) bool { return path == "" || strings.Contains(path, "\n") }):
		return errors.New("--include needs the path of a header, on one line")
	case e.Code == "" && e != matrix.Expression{}:
		return errors.New("--type, --exact and --reference describe an --expr, and there is none; a probe has its type in its name, as in div.f64")
	case e.Code != "" && e.Type == "":
		return errors.New("--expr needs --type: " + number.Choices())
	}
	if cmd.Flags().Changed("shard") {
		index, count, _ := strings.Cut(s.shard, "/")
		s.run.Shard, _ = strconv.Atoi(index) // zero, which is refused below
		s.run.Shards, _ = strconv.Atoi(count)
		if s.run.Shard < 1 || s.run.Shard > s.run.Shards {
			return fmt.Errorf("--shard %q: use I/N with I from 1 to N, such as 2/8", s.shard)
		}
	}
	for _, name := range s.regions {
		s.run.Regions = append(s.run.Regions, reports.Region(name))
	}
	if b := &s.budget; cmp.Or(b.MaxULP, b.MaxAbs, b.MaxRel) != nil || b.AllowFlush || b.Spec != "" {
		b.Spec, s.run.Budget = strings.ToLower(b.Spec), b
	}
	s.run.Log = cmd.ErrOrStderr()
	return s.output.check(slices.Concat(sources, s.include)...)
}

// apply puts the options that stand for keys of the file into m.
func (s *settings) apply(m *matrix.Matrix) {
	m.Inputs, m.Model, m.Profile = cmp.Or(s.inputs, m.Inputs), cmp.Or(s.model, m.Model), cmp.Or(s.profile, m.Profile)
	m.Catalogue, m.Distribution = cmp.Or(s.catalogue, m.Catalogue), cmp.Or(s.distribution, m.Distribution)
	for i := range m.Toolchains {
		if s.baseline != nil {
			m.Toolchains[i].Baseline = s.baseline
		}
	}
	if s.expression.Code != "" {
		s.expression.Name, s.expression.Include = "expr", strings.Join(s.include, "\n")
		m.Expressions = append(m.Expressions, s.expression)
		s.run.Probes = append(s.run.Probes, "expr")
	}
}

// limit is an error that is allowed. It stays nil unless it is given.
type limit struct{ value **float64 }

func (limit) String() string { return "" }
func (limit) Type() string   { return "float" }

func (l limit) Set(text string) error {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(v >= 0 && v <= math.MaxFloat64) {
		return errors.New("use a finite number from 0 up, such as 2.5, 1e-6 or 0x1p-20")
	}
	*l.value = new(math.Abs(v)) // not -0
	return nil
}

// words is a list of flags in one argument. It stays nil unless it is given, and may be given empty.
type words struct{ value *[]string }

func (words) String() string { return "" }
func (words) Type() string   { return "flags" }

func (w words) Set(text string) error {
	split, err := shellwords.Split(text)
	*w.value = append([]string{}, split...)
	return err
}

// ranges is a domain, to which each use of the option adds.
type ranges struct{ value *string }

func (ranges) String() string { return "" }
func (ranges) Type() string   { return "ranges" }

func (r ranges) Set(text string) error {
	if *r.value != "" && text != "" {
		*r.value += ","
	}
	*r.value += text
	return nil
}

// duration also takes a bare number, as seconds.
type duration time.Duration

func (d *duration) String() string { return time.Duration(*d).String() }
func (*duration) Type() string     { return "duration" }

func (d *duration) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	if err != nil {
		parsed, err = time.ParseDuration(text + "s")
	}
	if err != nil || parsed <= 0 {
		return errors.New("use a positive time, such as 90s or 5m")
	}
	*d = duration(parsed)
	return nil
}

func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

func completeFiles(extension string) cobra.CompletionFunc {
	return cobra.FixedCompletions([]string{extension}, cobra.ShellCompDirectiveFilterFileExt)
}

func probeNames() []string {
	var names []string
	for _, p := range probes.All() {
		names = append(names, p.Name)
	}
	return names
}
