package isa

import (
	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// The guides' pseudo-code for the division helpers does not divide as printed. This
// file follows what AMD's emulator does, and marks where that departs from them.

// divider holds a type's constants for the helpers.
type divider struct {
	number.Type
	scale int // the power of two by which operands are scaled
	large int // the gap between exponents from which a quotient may overflow
	small int // and from which it may underflow
	tiny  int // the largest biased exponent of a numerator whose residual underflows
}

func defineDivision() {
	for t, d := range map[Type]divider{F32: {number.F32, 64, 96, 96, 24}, F64: {number.F64, 128, 768, 768, 53}} {
		scale := float("div_scale", t, 3, d.scaled)
		scale.Flag = d.rescales
		if t == F32 {
			// As the guides print it, the residual loses a bit in one binade of
			// numerators, and a few hard quotients misround.
			printed := d
			printed.tiny, printed.small = 23, 127
			scale.Rule, scale.Printed, scale.PrintedFlag = scaleRule, printed.scaled, printed.rescales
		}
		fmas := float("div_fmas", t, 3, d.fused)
		fmas.Denormals, fmas.IfVCC = KeepInputs, d.unscaled
		if t == F64 { // the binary32 sequence reaches a tie with no residual
			fmas.Rule, fmas.Printed = fmasRule, d.unscaledAtTie
		}
		scale.RoundsFirst, fmas.RoundsFirst = true, true
	}
	for _, t := range floatTypes {
		float("div_fixup", t, 3, divider{Type: t.Float()}.fixUp).RoundsFirst = true
	}
}

func (d divider) exponent(a uint64) int {
	if d.Type == number.F64 {
		return int(a >> 52 & 0x7ff)
	}
	return int(a >> 23 & 0xff)
}

// scales returns the powers of two that v_div_scale applies to each operand.
func (d divider) scales(denominator, numerator uint64) (below, above int) {
	top, bottom, bias := d.exponent(numerator), d.exponent(denominator), d.MaxExp()
	gap := top - bottom
	// From here up, an estimate of the reciprocal may be subnormal.
	huge := bottom >= 2*bias-1
	underflows := gap <= -d.small // the guides wait until the quotient is subnormal
	switch {
	case gap >= d.large:
		return d.scale, 0
	case bottom == 0:
		return d.scale, d.scale
	case huge && underflows:
		return -d.scale, 0 // the guides scale up, which overflows
	case huge:
		return -d.scale, -d.scale
	case underflows:
		return 0, d.scale
	case top <= d.tiny:
		return d.scale, d.scale
	}
	return 0, 0
}

// rescales is the flag that tells v_div_fmas that the quotient is scaled.
func (d divider) rescales(_ fpu.Mode, _, denominator, numerator uint64) uint64 {
	below, above := d.scales(denominator, numerator)
	return emu.Bit(below != above)
}

func (d divider) scaled(m fpu.Mode, a, denominator, numerator uint64) uint64 {
	if d.IsZero(denominator) || d.IsZero(numerator) {
		return d.NaN()
	}
	scale, above := d.scales(denominator, numerator)
	if a != denominator {
		scale = above
	}
	if scale == 0 {
		return a
	}
	return fpu.Ldexp(d.Type, m, a, scale)
}

func (d divider) fused(m fpu.Mode, a, b, c uint64) uint64 { return fpu.FMA(d.Type, m, a, b, c) }

// rescale is the power of two that undoes the scaling of a quotient.
func (d divider) rescale(quotient uint64) int {
	if d.exponent(quotient) <= d.MaxExp() {
		return -d.scale // the guides always scale up
	}
	return d.scale // the guides give half of this
}

func (d divider) unscaled(m fpu.Mode, a, b, c uint64) uint64 {
	return fpu.ScaledFMA(d.Type, m, a, b, c, d.rescale(c))
}

// unscaledAtTie rounds the sum before it scales it, if that loses next to nothing.
// It differs from unscaled for a quotient that is a tie between two subnormals.
// There the sum's very last bits decide, and they hold the reciprocal's error.
func (d divider) unscaledAtTie(m fpu.Mode, a, b, c uint64) uint64 {
	sum := d.fused(m, a, b, c)
	magnifiedLoss := fpu.ScaledFMA(d.Type, m, a, b, fpu.Sub(d.Type, m, c, sum), 2*d.Precision()-4)
	if d.Abs(magnifiedLoss) > d.Abs(sum) {
		return d.unscaled(m, a, b, c)
	}
	return fpu.Ldexp(d.Type, m, sum, d.rescale(c))
}

func (d divider) fixUp(m fpu.Mode, quotient, denominator, numerator uint64) uint64 {
	const beyondRange = 1 << 12
	sign := (denominator ^ numerator) & d.Sign()
	switch {
	case d.IsNaN(numerator):
		return numerator | d.NaN()
	case d.IsNaN(denominator):
		return denominator | d.NaN()
	case d.IsZero(denominator) && d.IsZero(numerator), d.IsInf(denominator) && d.IsInf(numerator):
		return d.Sign() | d.NaN()
	case d.IsZero(denominator) || d.IsInf(numerator):
		return sign | d.Inf()
	case d.IsInf(denominator) || d.IsZero(numerator):
		return sign
	case d.Type == number.F16:
	case d.exponent(numerator)-d.exponent(denominator) < d.MinExp()-d.Precision():
		return fpu.Ldexp(d.Type, m, sign|fpu.One(d.Type), -beyondRange)
	case d.Abs(quotient) >= d.Inf(): // the guides test the denominator, which is finite here
		return fpu.Ldexp(d.Type, m, sign|fpu.One(d.Type), beyondRange)
	}
	return sign | d.Abs(quotient)
}
