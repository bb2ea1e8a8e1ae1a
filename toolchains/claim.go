package toolchains

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// statement is what one thing that a driver passes to a device's compiler says
// of single-precision square root and division.
type statement struct{ sqrt, div verdict.Verdict }

// statements is keyed by the entries of Build.Driver. These are the driver's own
// words to its tools, whichever of the user's flags brought them about.
var statements = map[string]statement{
	"-prec_sqrt=1":                {sqrt: verdict.Correct},
	"-prec_sqrt=0":                {sqrt: verdict.Approximate},
	"-prec_div=1":                 {div: verdict.Correct},
	"-prec_div=0":                 {div: verdict.Approximate},
	"-fcuda-prec-sqrt":            {sqrt: verdict.Correct},
	"-fno-offload-fp32-prec-sqrt": {sqrt: verdict.Approximate},
	"-fno-offload-fp32-prec-div":  {div: verdict.Approximate},
	"-fno-hip-fp32-correctly-rounded-divide-sqrt":         {sqrt: verdict.Approximate, div: verdict.Approximate},
	"oclc_correctly_rounded_sqrt_on.bc":                   {sqrt: verdict.Correct},
	"oclc_correctly_rounded_sqrt_off.bc":                  {sqrt: verdict.Approximate},
	"compile-opts=-foffload-fp32-prec-sqrt":               {sqrt: verdict.Correct},
	"compile-opts=-foffload-fp32-prec-div":                {div: verdict.Correct},
	"compile-opts=-cl-fp32-correctly-rounded-divide-sqrt": {sqrt: verdict.Correct, div: verdict.Correct},
	"compile-opts=-ze-fp32-correctly-rounded-divide-sqrt": {sqrt: verdict.Correct, div: verdict.Correct},
}

// Claim is what the driver's output says about a kernel. An OpenCL build has no
// driver, and so no claim.
func (b *Build) Claim(sig kernel.Signature) verdict.Claim {
	var claim verdict.Claim
	if b.plan.Language == kernel.OpenCL {
		return claim
	}
	claim.Flushing = b.flushing(sig.Type)
	if sig.Type != number.F32 || sig.Reference.Root == nil || b.plan.side() == driver.Host {
		return claim
	}
	sqrt, div, only := operations(sig.Reference.Root)
	if sqrt {
		claim.Rounding, claim.Because = b.stated(func(s statement) verdict.Verdict { return s.sqrt })
	}
	if div && claim.Rounding != verdict.Approximate {
		claim.Rounding, claim.Because = b.stated(func(s statement) verdict.Verdict { return s.div })
	}
	// Correct steps do not make a correct chain.
	if claim.Rounding == verdict.Correct && !only {
		claim.Rounding, claim.Because = "", ""
	}
	return claim
}

// operations says whether a formula ends in a single-precision square root or
// division, or in both, as 1/sqrt(x) does, and whether that one step is all of it.
func operations(root *formula.Node) (sqrt, div, only bool) {
	is := func(op formula.Op) func(*formula.Node) bool {
		return func(n *formula.Node) bool { return n.Op == op && n.Type == number.F32 }
	}
	only = !slices.ContainsFunc(root.Args, func(n *formula.Node) bool {
		return n.Op != formula.Operand && (n.Op != formula.Literal || !fitsF32(n))
	})
	div = is(formula.Div)(root)
	return is(formula.Sqrt)(root) || div && slices.ContainsFunc(root.Args, is(formula.Sqrt)), div, only
}

func fitsF32(literal *formula.Node) bool {
	_, exact := literal.Value.Float32()
	return exact
}

// stated finds what the driver says of one operation. An allowance outweighs a
// promise, and a library, which names the operation, is quoted before an option.
func (b *Build) stated(about func(statement) verdict.Verdict) (said verdict.Verdict, because string) {
	for _, item := range b.Driver {
		switch says := about(statements[item]); {
		case says == "" || says == verdict.Correct && said == verdict.Approximate:
		case says != said || strings.HasSuffix(item, ".bc"):
			said, because = says, item
		}
	}
	return said, because
}

// flushing names what the driver passes on that flushes a type's subnormals.
func (b *Build) flushing(t number.Type) string {
	if t != number.F32 && t != number.F64 {
		return ""
	}
	side := b.plan.side()
	if side == driver.Host {
		return b.startUp
	}
	for _, job := range b.jobs {
		option := "-fdenormal-fp-math"
		if t == number.F32 && job.Value(option+"-f32") != "" {
			option += "-f32"
		}
		// PTX has no flushing of doubles, and SPIR-V leaves flushing to its run time.
		applies := side == driver.AMD || side == driver.NVIDIA && t == number.F32
		if mode := job.Value(option); applies && hasAnyPrefix(mode, "preserve-sign", "positive-zero") {
			return option + "=" + mode
		}
	}
	for _, item := range b.Driver {
		if item == "compile-opts=-cl-denorms-are-zero" || t == number.F32 && (item == "-ftz=1" || item == "oclc_daz_opt_on.bc") {
			return item
		}
	}
	return ""
}

// startUpFlushing names the code that sets a CPU program's flush-to-zero mode.
func (b *Build) startUpFlushing() string {
	for _, job := range b.jobs {
		if i := slices.IndexFunc(job, func(arg string) bool { return filepath.Base(arg) == "crtfastmath.o" }); i >= 0 {
			return filepath.Base(job[i])
		}
	}
	if slices.ContainsFunc(b.code.modules, (*module).setsFlushing) {
		return "flush-to-zero code in main"
	}
	return ""
}

// intelFlushing matches what Intel's compiler puts at the top of main: it sets the
// flushing bits of the x86 control register, or has its library do so.
var intelFlushing = regexp.MustCompile(`orl\s+\$(32832|32768|64),.*\n(.*\n){0,3}?\s*v?ldmxcsr|` +
	`movl\s+\$[1-3], %edi.*\n(.*\n){0,3}?\s*callq?\s+__intel_new_feature_proc_init`)

func (m *module) setsFlushing() bool {
	return (strings.Contains(m.text, "ldmxcsr") || strings.Contains(m.text, "__intel_new_feature")) && intelFlushing.MatchString(m.text)
}

// flowContext is what bears on the kernels' arithmetic but does not show in their code.
func (b *Build) flowContext() flow.Context {
	if b.plan.Language != kernel.OpenCL && b.plan.side() == driver.Host {
		flushes := b.startUp != ""
		return flow.Context{FlushF32: flushes, FlushF64: flushes}
	}
	options := b.plan.buildOptions
	if b.plan.isSPIRV() {
		for _, job := range b.jobs {
			options = append(options, job.RunTimeOptions()...)
		}
	}
	var context flow.Context
	for _, option := range options {
		said := statements["compile-opts="+option]
		context.PreciseSqrt = context.PreciseSqrt || said.sqrt == verdict.Correct
		context.PreciseDivide = context.PreciseDivide || said.div == verdict.Correct
		switch option {
		case "-cl-denorms-are-zero":
			context.FlushF32, context.FlushF64 = true, true
		case "-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations":
			context.Relaxed = option
		}
	}
	context.FlushF32 = context.FlushF32 || b.lacksSubnormals[number.F32]
	context.FlushF64 = context.FlushF64 || b.lacksSubnormals[number.F64]
	return context
}
