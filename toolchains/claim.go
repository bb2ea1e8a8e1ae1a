package toolchains

import (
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

// claim is what a driver passes on that speaks of floating point. It is the
// driver's word, so it can explain a result or lower a verdict, but never shows
// one of correct: see verdict.Decide.
type claim struct {
	// passed is what goes to a device's compiler, and what each item says.
	passed []statement
	// flushing names what flushes each type's subnormals.
	flushing map[number.Type]string
	// context is what the readers need to know that does not show in the code.
	context flow.Context
}

// statement is what one option or library says of single-precision square root and division.
type statement struct {
	item      string
	sqrt, div verdict.Verdict
}

// toolStatements are a driver's own words to its tools, whichever of the user's
// flags brought them about.
var toolStatements = map[string]statement{
	"-prec_sqrt=1":                {sqrt: verdict.Correct},
	"-prec_sqrt=0":                {sqrt: verdict.Approximate},
	"-prec_div=1":                 {div: verdict.Correct},
	"-prec_div=0":                 {div: verdict.Approximate},
	"-fcuda-prec-sqrt":            {sqrt: verdict.Correct},
	"-fno-offload-fp32-prec-sqrt": {sqrt: verdict.Approximate},
	"-fno-offload-fp32-prec-div":  {div: verdict.Approximate},
	"-fno-hip-fp32-correctly-rounded-divide-sqrt": {sqrt: verdict.Approximate, div: verdict.Approximate},
	"oclc_correctly_rounded_sqrt_on.bc":           {sqrt: verdict.Correct},
	"oclc_correctly_rounded_sqrt_off.bc":          {sqrt: verdict.Approximate},
}

// runTimeStatements are the options of a compiler that works as the program runs.
// Its jobs cannot be seen, so these options are all the claim that there is.
var runTimeStatements = map[string]statement{
	"-foffload-fp32-prec-sqrt":               {sqrt: verdict.Correct},
	"-foffload-fp32-prec-div":                {div: verdict.Correct},
	"-cl-fp32-correctly-rounded-divide-sqrt": {sqrt: verdict.Correct, div: verdict.Correct},
	"-ze-fp32-correctly-rounded-divide-sqrt": {sqrt: verdict.Correct, div: verdict.Correct},
	"-cl-fast-relaxed-math":                  {sqrt: verdict.Approximate, div: verdict.Approximate},
	"-cl-unsafe-math-optimizations":          {sqrt: verdict.Approximate, div: verdict.Approximate},
}

// addRunTime records the options of a run time's compiler. prefix makes each an entry of Build.Driver.
func (c *claim) addRunTime(prefix string, options []string) {
	for _, option := range options {
		said := runTimeStatements[option]
		said.item = prefix + option
		c.passed = append(c.passed, said)
		// The IR names an operation, and the options say how precise that must be.
		c.context.PreciseSqrt = c.context.PreciseSqrt || said.sqrt == verdict.Correct
		c.context.PreciseDivide = c.context.PreciseDivide || said.div == verdict.Correct
		if said.div == verdict.Approximate {
			c.context.Relaxed = option
		}
		if option == "-cl-denorms-are-zero" {
			c.flushAll(said.item)
		}
	}
}

// flushAll records something outside the kernels' code that flushes both wide types.
func (c *claim) flushAll(cause string) {
	c.flushing = map[number.Type]string{number.F32: cause, number.F64: cause}
	c.context.FlushF32, c.context.FlushF64 = true, true
}

// addDevice records the types that a device always flushes.
func (c *claim) addDevice(flushes func(number.Type) bool) {
	c.context.FlushF32 = c.context.FlushF32 || flushes(number.F32)
	c.context.FlushF64 = c.context.FlushF64 || flushes(number.F64)
}

// Claim is what the driver's output says about a kernel.
func (b *Build) Claim(sig kernel.Signature) verdict.Claim {
	claim := verdict.Claim{Flushing: b.claim.flushing[sig.Type]}
	if sig.Type != number.F32 || sig.Reference.Root == nil {
		return claim
	}
	sqrt, div, only := operations(sig.Reference.Root)
	if sqrt {
		claim.Rounding, claim.Because = b.claim.stated(func(s statement) verdict.Verdict { return s.sqrt })
	}
	if div && claim.Rounding != verdict.Approximate {
		claim.Rounding, claim.Because = b.claim.stated(func(s statement) verdict.Verdict { return s.div })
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
func (c *claim) stated(about func(statement) verdict.Verdict) (said verdict.Verdict, because string) {
	for _, s := range c.passed {
		switch says := about(s); {
		case says == "" || says == verdict.Correct && said == verdict.Approximate:
		case says != said || strings.HasSuffix(s.item, ".bc"):
			said, because = says, s.item
		}
	}
	return said, because
}

// recordClaim reads the claim from the driver's jobs.
func (b *compilation) recordClaim() {
	b.claim = claim{}
	if b.plan.side() == driver.Host {
		if cause := b.startUpFlushing(); cause != "" {
			b.claim.flushAll(cause)
		}
		return
	}
	for _, item := range b.Driver {
		said := toolStatements[item]
		said.item = item
		b.claim.passed = append(b.claim.passed, said)
	}
	b.claim.flushing = map[number.Type]string{number.F32: b.deviceFlushing(number.F32), number.F64: b.deviceFlushing(number.F64)}
	for _, job := range b.jobs {
		b.claim.addRunTime("compile-opts=", job.RunTimeOptions())
	}
	if !b.plan.spirv {
		b.claim.context = flow.Context{} // a GPU's own code is past any run time's compiler
	}
}

// deviceFlushing names what the driver passes on that flushes a type's subnormals on a device.
func (b *compilation) deviceFlushing(t number.Type) string {
	side := b.plan.side()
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
		if t == number.F32 && (item == "-ftz=1" || item == "oclc_daz_opt_on.bc") {
			return item
		}
	}
	return ""
}

// startUpFlushing names the code that sets a CPU program's flush-to-zero mode.
func (b *compilation) startUpFlushing() string {
	if slices.ContainsFunc(slices.Concat(b.jobs...), isFastMathObject) {
		return fastMathObject
	}
	if slices.ContainsFunc(b.code.modules, module.setsFlushing) {
		return "flush-to-zero code in main"
	}
	return ""
}

// intelFlushing matches what Intel's compiler puts at the top of main: it sets the
// flushing bits of the x86 control register, or has its library do so.
var intelFlushing = regexp.MustCompile(`orl\s+\$(32832|32768|64),.*\n(.*\n){0,3}?\s*v?ldmxcsr|` +
	`movl\s+\$[1-3], %edi.*\n(.*\n){0,3}?\s*callq?\s+__intel_new_feature_proc_init`)

func (m module) setsFlushing() bool {
	return (strings.Contains(m.Text, "ldmxcsr") || strings.Contains(m.Text, "__intel_new_feature")) && intelFlushing.MatchString(m.Text)
}
