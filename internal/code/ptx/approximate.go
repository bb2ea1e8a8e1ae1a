package ptx

import (
	"hash/crc32"
	"math"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// envelope gives the results that the PTX guide allows for operands x and y.
type envelope func(x, y float64) emu.Set

const (
	f16 = number.F16
	f32 = number.F32
	f64 = number.F64
)

// The guide's bounds that are not whole powers of two.
var (
	rsqrtBound    = math.Exp2(-22.9)
	sineBound     = math.Exp2(-20.5)
	farSineBound  = math.Exp2(-14.7)
	halfExp2Bound = math.Exp2(-9.9)
	halfTanhBound = math.Exp2(-10.987)
)

// envelopes is indexed by the opcode without .ftz, and with f16 for f16x2.
var envelopes = map[string]envelope{
	"sqrt.approx.f32": func(x, _ float64) emu.Set { return emu.Relative(f32, emu.Value{Near: math.Sqrt(x)}, 0x1p-23) },
	"rsqrt.approx.f32": func(x, _ float64) emu.Set {
		return emu.Relative(f32, emu.Value{Near: 1 / math.Sqrt(x)}, rsqrtBound)
	},
	// The PTX guide has no bound for this one. CUDA's guide has, for rsqrt, which is this instruction.
	"rsqrt.approx.f64": func(x, _ float64) emu.Set { return emu.Steps(f64, emu.InverseRoot(x), 1) },
	"rcp.approx.f32":   func(x, _ float64) emu.Set { return emu.ULPs(f32, emu.Value{Near: 1 / x}, 1) },
	"div.full.f32":     func(x, y float64) emu.Set { return emu.ULPs(f32, emu.Value{Near: x / y}, 2) },
	"div.approx.f32":   fastQuotient,
	"lg2.approx.f32":   logarithm,
	"sin.approx.f32":   func(x, _ float64) emu.Set { return sinusoid(x, math.Sin(x)) },
	"cos.approx.f32":   func(x, _ float64) emu.Set { return sinusoid(x, math.Cos(x)) },
	"ex2.approx.f32":   func(x, _ float64) emu.Set { return exactIf(x == 0, emu.Steps(f32, emu.Exp2(x), 2)) },
	"ex2.approx.f16":   func(x, _ float64) emu.Set { return exactIf(x == 0, emu.Relative(f16, emu.Exp2(x), halfExp2Bound)) },
	"tanh.approx.f32": func(x, _ float64) emu.Set {
		return exactIf(math.IsInf(x, 0) || math.Abs(x) < 0x1p-126, emu.Relative(f32, emu.Value{Near: math.Tanh(x)}, 0x1p-11))
	},
	"tanh.approx.f16": func(x, _ float64) emu.Set {
		return exactIf(x == 0 || !isFinite(x), emu.Absolute(f16, emu.Value{Near: math.Tanh(x)}, halfTanhBound))
	},
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// exactIf narrows s to its nearest result, for an operand in the guide's table of special values.
func exactIf(special bool, s emu.Set) emu.Set {
	if special {
		return emu.Only(s.Type, s.Near)
	}
	return s
}

// fastQuotient is x × (1/y), whose reciprocal is flushed.
func fastQuotient(x, y float64) emu.Set {
	q := emu.Value{Near: x / y}
	switch size := math.Abs(y); {
	case size > 0x1p126:
		return emu.Only(f32, f32.Round(x*math.Copysign(0, y)))
	case size >= 0x1p-126 || q.Near == 0 || !isFinite(q.Near):
		return emu.ULPs(f32, q, 2)
	case q.Near < 0:
		return emu.Anything(f32, q, math.Inf(-1), math.Copysign(0, -1))
	}
	return emu.Anything(f32, q, 0, math.Inf(1))
}

func logarithm(x, _ float64) emu.Set {
	if x > 0.5 && x < 2 {
		return emu.Absolute(f32, emu.Log2(x), 0x1p-22)
	}
	return emu.Relative(f32, emu.Log2(x), 0x1p-22)
}

func sinusoid(x, value float64) emu.Set {
	v := emu.Value{Near: value}
	switch size := math.Abs(x); {
	case x == 0 || !isFinite(x):
		return emu.Only(f32, f32.Round(value))
	case size <= math.Pi:
		return emu.Absolute(f32, v, sineBound)
	case size <= 2*math.Pi:
		// The guide keeps sineBound up to here, but an H100's cosine exceeds it.
		return emu.Absolute(f32, v, 0x1p-20)
	case size <= 100*math.Pi:
		return emu.Absolute(f32, v, farSineBound)
	}
	return emu.Anything(f32, v, -1, 1)
}

func kindOf(name string) uint64 { return uint64(crc32.ChecksumIEEE([]byte(name))) }

// picker gives one lane's result of an approximate instruction.
type picker func(batch *emu.Batch, lane emu.Lane, a, b uint64) uint64

// formName is the opcode of an approximate instruction, as envelopes has it.
func (in *instruction) formName() string {
	return in.name + "." + in.variant + "." + in.typ.Number.String()
}

func decodeApproximate(d *decoder) function {
	d.kind, d.variant = approximateKind, d.takeOne("approx", "full")
	d.takeFormat()
	d.require(envelopes[d.formName()] != nil || d.flush && d.formName() == "rcp.approx.f64")
	return d.compute(d.typ, 1+int(bit(d.name == "div")), nil)
}

func (t *translator) approximate(in *instruction, dst register, sources []register) operation {
	f, form := in.format(in.typ), in.formName()
	pick := f.picker(kindOf(form), envelopes[form])
	switch {
	case f.flush && form == "rcp.approx.f64":
		pick = upperWordPicker(kindOf(in.Opcode), func(x float64) float64 { return 1 / x })
	case f.flush && form == "rsqrt.approx.f64":
		pick = upperWordPicker(kindOf(in.Opcode), func(x float64) float64 { return 1 / math.Sqrt(x) })
	}
	first, second := sources[0], append(sources, t.constant(0))[1]
	return func(m *machine, lanes []emu.Lane) {
		d, a, b := &m.registers[dst], &m.registers[first], &m.registers[second]
		for _, lane := range lanes {
			d[lane] = pick(m.batch, lane, a[lane], b[lane])
		}
	}
}

func (f *format) picker(kind uint64, allowed envelope) picker {
	scalar := func(batch *emu.Batch, lane emu.Lane, a, b uint64) uint64 {
		a, b = f.input(a), f.input(b)
		s := allowed(f.scalar.Float64(a), f.scalar.Float64(b))
		if f.flush {
			s = s.Flush()
		}
		return f.output(batch.Pick(lane, emu.NewKey(kind, a, b), s))
	}
	if !f.packed() {
		return scalar
	}
	return func(batch *emu.Batch, lane emu.Lane, a, _ uint64) uint64 {
		return scalar(batch, lane, a&0xffff, 0) | scalar(batch, lane, a>>16, 0)<<16
	}
}

// upperWordPicker serves the two instructions that read and write only the upper
// 32 bits of a binary64. The guide states no bound, so this assumes one step of
// that word from the nearest.
func upperWordPicker(kind uint64, estimate func(float64) float64) picker {
	const step, canonicalNaN = 1 << 32, 0x7fffffff_00000000
	return func(batch *emu.Batch, lane emu.Lane, a, _ uint64) uint64 {
		a = f64.Flush(a &^ (step - 1))
		r := math.Float64bits(estimate(math.Float64frombits(a)))
		switch {
		case f64.IsNaN(r):
			return canonicalNaN
		case f64.IsZero(r) || f64.IsInf(r):
			return r
		}
		near := (r + step/2) &^ (step - 1)
		return batch.PickOf(lane, emu.NewKey(kind, a, 0), f64.Flush(near), f64.Flush(near-step), f64.Flush(near+step))
	}
}
