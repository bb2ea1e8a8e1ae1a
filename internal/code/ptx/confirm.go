package ptx

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/code/sass"
	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Chip holds only for a ptxas that expands each instruction as it has it. To confirm
// that, the ptxas assembles a sample of each, whose SASS is then run beside the model.

// Ptxas says where an assembler departs from what Chip has.
type Ptxas struct {
	// Unoptimised says that it leaves constants to the unit too.
	Unoptimised bool
	// Refuted are the forms that it expands otherwise.
	Refuted []Form
}

// Model is Chip under this assembler.
func (p Ptxas) Model(u *sfu.Unit) emu.Model {
	return func(in emu.Instruction) emu.Estimate {
		if slices.ContainsFunc(p.Refuted, func(f Form) bool { return f.covers(in) }) {
			return nil
		}
		return Chip(u)(p.sees(in))
	}
}

func (p Ptxas) sees(in emu.Instruction) emu.Instruction {
	if p.Unoptimised {
		in.Constant = [2]bool{}
	}
	return in
}

// Under is m as EmulateChip runs it when it goes through p.
func (m *Module) Under(p Ptxas) *Module {
	under := *m
	under.ptxas = p
	return &under
}

// Form is an approximate instruction, as far as it decides what ptxas makes of it.
type Form struct {
	Opcode string
	// Instruction has a Constant only where ptxas may fold it.
	emu.Instruction
}

// Forms lists those of a kernel and its callees.
func (m *Module) Forms(sig kernel.Signature) (forms []Form) {
	if entry, err := m.entry(sig); err == nil {
		for _, f := range m.withCallees(entry) {
			forms = appendForms(forms, m.body(f))
		}
	}
	return forms
}

func appendForms(forms []Form, body []instruction) []Form {
	facts := factsOf(body)
	for i := range body {
		in := &body[i]
		if in.kind != approximateKind {
			continue
		}
		form, constant := Form{in.Opcode, in.modelled()}, isFoldable(in.modelled()) && facts.isConstant(in.argument())
		if !constant && !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
		if form.Constant[len(in.sources)-1] = true; (constant || facts.mayFold(in)) && !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	return forms
}

// covers reports whether a model that is asked about in is asked about this form.
func (f Form) covers(in emu.Instruction) bool {
	return f.Name == in.Name && f.Type == in.Type && f.Flush == in.Flush && isFolded(f.Instruction) == isFolded(in)
}

// HoldsOn reports whether the tested releases of ptxas expand a form as Chip does, for an
// architecture from sm_70 on. sm_103 has a packed MUFU.EX2, whose bits are not known.
func (f Form) HoldsOn(capability int) bool {
	return capability != 103 || f.Opcode != "ex2.approx.f16x2"
}

func (f Form) String() string {
	if isFolded(f.Instruction) {
		return f.Opcode + " of a constant"
	}
	return f.Opcode
}

// The unit misrounds the first of sampleConstants in each computed table. The second needs scaling as a divisor.
var sampleConstants = []uint64{0x3f902629, 0x7f012345}

func (f Form) sampleName(i int) string {
	if !isFolded(f.Instruction) {
		return strings.ReplaceAll(f.Opcode, ".", "_")
	}
	return fmt.Sprintf("%s_%d", strings.ReplaceAll(f.Opcode, ".", "_"), i)
}

// samples is the form's kernels, by name.
func (f Form) samples(constants []uint64) map[string]string {
	width, load, operands := f.Type.Bits(), "ld.global.b%d x, [at]", "x"
	if f.packed() {
		width *= 2
	}
	if isDivision(f.Instruction) {
		load, operands = "ld.global.v2.b%d {x, y}, [at]", "x, y"
	}
	kernels := map[string]string{}
	for i, constant := range constants {
		sources := operands
		if isFolded(f.Instruction) {
			sources = fmt.Sprintf("%s0f%08x", operands[:len(operands)-1], constant)
		}
		kernels[f.sampleName(i)] = fmt.Sprintf(".visible .entry %s(.param .u64 data) {\n.reg .b64 at;\n.reg .b%d x, y, r;\n"+
			"ld.param.u64 at, [data];\n"+load+";\n%s r, %s;\nst.global.b%[2]d [at], r;\nret;\n}\n", f.sampleName(i), width, width, f.Opcode, sources)
	}
	return kernels
}

func (f Form) packed() bool { return strings.HasSuffix(f.Opcode, "x2") }

func (f Form) format() *format {
	return (&instruction{flush: f.Flush}).format(syntax.Type{Number: f.Type})
}

var headerPattern = regexp.MustCompile(`(?m)^[ \t]*(\.version[ \t]+[0-9.]+|\.target[ \t]+\w+)`)

// Samples is a module for the same ptxas as m, with a kernel for each form that m has.
func (m *Module) Samples() string {
	var forms []Form
	for _, f := range m.code {
		forms = appendForms(forms, m.body(f))
	}
	return samplesOf(strings.Join(headerPattern.FindAllString(m.text, 2), "\n"), forms, sampleConstants)
}

func samplesOf(header string, forms []Form, constants []uint64) string {
	kernels := map[string]string{}
	for _, f := range forms {
		maps.Copy(kernels, f.samples(constants))
	}
	return header + "\n.address_size 64\n" + strings.Join(slices.Sorted(maps.Values(kernels)), "")
}

// Confirm runs a form's SASS, from a disassembly of Samples, on the unit. The error says how it differs from the model.
func (f Form) Confirm(samples *sass.Disassembly, u *sfu.Unit, model emu.Model) error {
	return f.confirm(samples, u, model, sampleConstants)
}

func (f Form) confirm(samples *sass.Disassembly, u *sfu.Unit, model emu.Model, constants []uint64) error {
	t, estimate, flags := f.Type, model(f.Instruction), f.format()
	for i, operands := range f.trials(constants) {
		code, err := samples.Kernel(f.sampleName(i % len(constants)))
		if err != nil {
			return err
		}
		a, b := operands[0], operands[1]
		result := func(a uint64) uint64 { return flags.output(estimate(flags.input(a), flags.input(b)).Near) }
		data, want, mask := a|b<<32, result(a), t.Mask()
		if f.packed() {
			data, want, mask = a|(a^t.Sign())<<16, want|result(a^t.Sign())<<16, mask|mask<<16
		}
		got, err := code.Run(data, func(opcode string, x uint32) (uint32, bool) { return mufu(u, opcode, x) })
		if err != nil {
			return err
		}
		if got &= mask; got != want && (f.packed() || !t.IsNaN(got) || !t.IsNaN(want)) {
			return fmt.Errorf("its SASS gives %#x where the model gives %#x", got, want)
		}
	}
	return nil
}

// trials are operands on both sides of each threshold that a sequence has or might have.
// Trial i of a folded form has constant i modulo their number.
func (f Form) trials(constants []uint64) (trials [][2]uint64) {
	values := landmarks(f.Type)
	if isFolded(f.Instruction) {
		values = constants
	}
	if !isDivision(f.Instruction) {
		for _, x := range values {
			trials = append(trials, [2]uint64{x})
		}
		return trials
	}
	for _, dividend := range []uint64{0x00012345, 0x01234567, 0xbfecf7aa, 0x7f654321} {
		for _, divisor := range values {
			trials = append(trials, [2]uint64{dividend, divisor})
		}
	}
	return trials
}

func landmarks(t number.Type) (values []uint64) {
	sizes := []uint64{0, 1, t.MinNormal() / 3, t.Inf(), t.NaN()}
	for _, edge := range []uint64{t.MinNormal(), t.Round(1), t.Round(126), t.Inf() - 2*t.MinNormal()} {
		sizes = append(sizes, edge-1, edge, edge+1, edge+t.MinNormal()/7, edge-t.MinNormal()/197, edge-t.MinNormal()/331)
	}
	for i := range uint64(24) {
		sizes = append(sizes, t.Round(0.0123*float64(1+i*i*i)), (i*0x9e3779b97f4a7c15>>(64-t.Bits()))%t.Inf())
	}
	for _, size := range sizes {
		values = append(values, size, size|t.Sign())
	}
	return values
}

// mufu is one instruction of the unit, as SASS names it.
func mufu(u *sfu.Unit, opcode string, x uint32) (uint32, bool) {
	name, half := strings.CutSuffix(strings.TrimPrefix(opcode, "MUFU."), ".F16")
	name, upper := strings.CutSuffix(name, "64H")
	table, run := special(u, strings.Replace(strings.ToLower(name), "rsq", "rsqrt", 1)+".approx")
	switch {
	case table == nil:
		return 0, false
	case half:
		return uint32(onHalf(run, uint64(uint16(x)))), true
	case upper && name == "RCP":
		return uint32(upperReciprocal(u, uint64(x)<<32) >> 32), true
	case upper:
		return uint32(upperInverseRoot(u, uint64(x)<<32) >> 32), true
	case name == "SIN":
		return u.Sin(x), true
	case name == "COS":
		return u.Cos(x), true
	}
	return run(x), true
}
