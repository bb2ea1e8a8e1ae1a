package isa

import (
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Envelope is the model of all that AMD's guides allow.
func Envelope(in emu.Instruction) emu.Estimate {
	return envelopes[emu.Instruction{Name: in.Name, Type: in.Type}]
}

var envelopes = map[emu.Instruction]emu.Estimate{}

// approximate defines an approximate instruction, with its envelope.
func approximate(name string, t Type, envelope emu.Estimate) *Op {
	envelopes[emu.Instruction{Name: name, Type: t.Float()}] = envelope
	op := float(name, t, 1, nil)
	op.Approximate = true
	return op
}

// estimates lists the approximate instructions that have a bound. For the
// operand in example, the guides give the result, which is exact.
var estimates = []struct {
	name    string
	value   func(float64) emu.Value
	types   []Type
	example float64
}{
	{"rcp", emu.Reciprocal, floatTypes, -2},
	{"rcp_iflag", emu.Reciprocal, []Type{F32}, -2},
	{"sqrt", emu.Root, floatTypes, 4},
	{"rsq", emu.InverseRoot, floatTypes, 4},
	{"exp", emu.Exp2, []Type{F16, F32}, 0},
	{"log", emu.Log2, []Type{F16, F32}, 1},
}

// estimateBounds are the guides', in ULP.
var estimateBounds = map[Type]float64{F16: 0.51, F32: 1, F64: 1 << 29}

func defineEstimates() {
	for _, e := range estimates {
		for _, t := range e.types {
			f, bound := t.Float(), estimateBounds[t]
			op := approximate(e.name, t, func(a, _ uint64) emu.Set {
				x := f.Float64(a)
				if x == e.example && t != F64 {
					return emu.Only(f, f.Round(e.value(x).Near))
				}
				return emu.ULPs(f, e.value(x), bound)
			})
			if t == F32 {
				op.Denormals = AlwaysFlush
			}
		}
	}
	for _, t := range []Type{F16, F32} {
		approximate("sin", t, circular(t.Float(), math.Sin, 0, 0.25))
		approximate("cos", t, circular(t.Float(), math.Cos, 0))
	}
	define(Op{Name: "trig_preop", Result: F64, Sources: []Type{F64, B32}, Eval: trigPreop}, "v_trig_preop_f64")
}

// circular is the sine or cosine of a number of turns. The guides give a few
// examples, and no bound.
func circular(f number.Type, function func(float64) float64, examples ...float64) emu.Estimate {
	return func(a, _ uint64) emu.Set {
		turns := f.Float64(a)
		value := function(2 * math.Pi * math.Mod(turns, 1))
		if math.IsNaN(value) || slices.Contains(examples, turns) {
			return emu.Only(f, f.Round(value))
		}
		return emu.Anything(f, emu.Value{Near: value}, -1, 1)
	}
}

// tableBits is how much of 2/π the hardware holds.
const tableBits = 1201

// twoOverPi is the fraction of 2/π, most significant word first, with zeros after
// tableBits for as far as v_trig_preop_f64 can reach.
var twoOverPi = sync.OnceValue(func() []uint64 {
	const precision, words = tableBits + 64, 48
	// arccot is the arc tangent of 1/n, times 2^precision.
	arccot := func(n int64) *big.Int {
		sum, power := new(big.Int), new(big.Int).Lsh(big.NewInt(1), precision)
		power.Quo(power, big.NewInt(n))
		for k := int64(1); power.Sign() != 0; k += 2 {
			sum.Add(sum, new(big.Int).Quo(power, big.NewInt(k)))
			power.Quo(power, big.NewInt(-n*n))
		}
		return sum
	}
	quarterPi := new(big.Int).Lsh(arccot(5), 2)
	quarterPi.Sub(quarterPi, arccot(239))
	fraction := new(big.Int).Lsh(big.NewInt(1), precision+tableBits-1)
	fraction.Quo(fraction, quarterPi).Lsh(fraction, 64*words-tableBits)
	table := make([]uint64, words)
	for i := range 64 * words {
		table[i/64] = table[i/64]<<1 | uint64(fraction.Bit(64*words-1-i))
	}
	return table
})

// trigPreop is one of the 53-bit segments of 2/π that reduce the argument a.
func trigPreop(_ fpu.Mode, a, segment, _ uint64) uint64 {
	exponent := int(number.F64.Abs(a) >> 52)
	shift := int(segment&31)*53 + max(exponent-1077, 0)
	table := twoOverPi()
	digits := (table[shift/64]<<(shift%64) | table[shift/64+1]>>(64-shift%64)) >> 11
	scale := -53 - shift
	if exponent >= 1968 {
		scale += 128
	}
	return fpu.Ldexp(number.F64, fpu.Zero, math.Float64bits(float64(digits)), scale)
}
