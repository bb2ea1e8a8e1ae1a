package ptx

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Envelope is the model of all that the PTX guide allows.
func Envelope(in emu.Instruction) emu.Estimate {
	if onUpperWord(in) {
		return upperWordEnvelopes[in.Name]
	}
	return envelopes[in.Name+"."+in.Type.String()]
}

const (
	f16  = number.F16
	f32  = number.F32
	f64  = number.F64
	bf16 = number.BF16
)

// quotientSteps is the guide's "2 ulp", which counts from the correctly rounded
// quotient: a GPU's can be 2.15 ULP from the exact one.
const quotientSteps = 2

// The guide's bounds that are not whole powers of two.
var (
	rsqrtBound    = math.Exp2(-22.9)
	sineBound     = math.Exp2(-20.5)
	farSineBound  = math.Exp2(-14.7)
	halfExp2Bound = math.Exp2(-9.9)
	halfTanhBound = math.Exp2(-10.987)
)

// envelopes is indexed by the opcode without .ftz, and without the x2 of a pair.
var envelopes = map[string]emu.Estimate{
	"sqrt.approx.f32": func(a, _ uint64) emu.Set { return emu.Relative(f32, emu.Value{Near: math.Sqrt(single(a))}, 0x1p-23) },
	"rsqrt.approx.f32": func(a, _ uint64) emu.Set {
		return emu.Relative(f32, emu.Value{Near: 1 / math.Sqrt(single(a))}, rsqrtBound)
	},
	// The PTX guide has no bound for this one. CUDA's guide has, for rsqrt, which is this instruction.
	"rsqrt.approx.f64": func(a, _ uint64) emu.Set { return emu.Steps(f64, emu.InverseRoot(f64.Float64(a)), 1) },
	"rcp.approx.f32":   func(a, _ uint64) emu.Set { return emu.ULPs(f32, emu.Value{Near: 1 / single(a)}, 1) },
	"div.full.f32": func(a, b uint64) emu.Set {
		return emu.Steps(f32, emu.Value{Near: single(a) / single(b)}, quotientSteps)
	},
	"div.approx.f32": fastQuotient,
	"lg2.approx.f32": logarithm,
	"sin.approx.f32": func(a, _ uint64) emu.Set { return sinusoid(single(a), math.Sin(single(a))) },
	"cos.approx.f32": func(a, _ uint64) emu.Set { return sinusoid(single(a), math.Cos(single(a))) },
	"ex2.approx.f32": func(a, _ uint64) emu.Set { return exactIf(f32.IsZero(a), emu.Steps(f32, emu.Exp2(single(a)), 2)) },
	"ex2.approx.f16": halfExp2,
	"tanh.approx.f32": func(a, _ uint64) emu.Set {
		x := single(a)
		return exactIf(math.IsInf(x, 0) || math.Abs(x) < 0x1p-126, emu.Relative(f32, emu.Value{Near: math.Tanh(x)}, 0x1p-11))
	},
	"tanh.approx.f16": narrowTanh(f16, halfTanhBound),
	"ex2.approx.bf16": func(a, _ uint64) emu.Set {
		return exactIf(bf16.IsZero(a), emu.Relative(bf16, emu.Exp2(bf16.Float64(a)), 0x1p-7))
	},
	"tanh.approx.bf16": narrowTanh(bf16, 0x1p-8),
}

func narrowTanh(t number.Type, bound float64) emu.Estimate {
	return func(a, _ uint64) emu.Set {
		x := t.Float64(a)
		return exactIf(x == 0 || !isFinite(x), emu.Absolute(t, emu.Value{Near: math.Tanh(x)}, bound))
	}
}

func single(a uint64) float64 { return float64(math.Float32frombits(uint32(a))) }

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// exactIf narrows s to its nearest result, for an operand in the guide's table of special values.
func exactIf(special bool, s emu.Set) emu.Set {
	if special {
		return emu.Only(s.Type, s.Near)
	}
	return s
}

// fastQuotient is x × (1/y), whose reciprocal is flushed.
func fastQuotient(a, b uint64) emu.Set {
	x, y := single(a), single(b)
	q := emu.Value{Near: x / y}
	switch size := math.Abs(y); {
	case size > 0x1p126:
		return emu.Only(f32, f32.Round(x*math.Copysign(0, y)))
	case size >= 0x1p-126 || q.Near == 0 || !isFinite(q.Near):
		return emu.Steps(f32, q, quotientSteps)
	case q.Near < 0:
		return emu.Anything(f32, q, math.Inf(-1), math.Copysign(0, -1))
	}
	return emu.Anything(f32, q, 0, math.Inf(1))
}

// halfExp2 also allows the power rounded toward zero, which is what a GPU returns.
// Among subnormals, that lies outside the guide's relative bound.
func halfExp2(a, _ uint64) emu.Set {
	power := emu.Exp2(f16.Float64(a))
	s := emu.Relative(f16, power, halfExp2Bound)
	if s.Near < f16.Inf() {
		s.Low = min(s.Low, fpu.Convert(f16, f64, fpu.Zero, math.Float64bits(power.Near)))
	}
	return exactIf(f16.IsZero(a), s)
}

func logarithm(a, _ uint64) emu.Set {
	x := single(a)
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

var upperWordEnvelopes = map[string]emu.Estimate{
	"rcp.approx":   upperWord(func(x float64) float64 { return 1 / x }),
	"rsqrt.approx": upperWord(func(x float64) float64 { return 1 / math.Sqrt(x) }),
}

// upperWord assumes that the upper word is within one step of the nearest, as the guide states no bound.
func upperWord(value func(float64) float64) emu.Estimate {
	const step, canonicalNaN = 1 << 32, 0x7fffffff_00000000
	return func(a, _ uint64) emu.Set {
		r := math.Float64bits(value(math.Float64frombits(a)))
		switch {
		case f64.IsNaN(r):
			return emu.Only(f64, canonicalNaN)
		case f64.IsZero(r) || f64.IsInf(r):
			return emu.Only(f64, r)
		}
		near := (r + step/2) &^ (step - 1)
		return emu.Set{Type: f64, Low: near - step, Near: near, High: near + step, Sparse: true}
	}
}
