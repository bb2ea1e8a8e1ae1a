package ptx

import (
	"hash/crc32"
	"math"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
)

// decodeApproximate accepts the instructions that the envelope knows.
func decodeApproximate(d *decoder) function {
	d.kind, d.variant = approximateKind, d.takeOne("approx", "full")
	d.takeFormat()
	d.require(Envelope(d.modelled()) != nil)
	return d.compute(d.typ, 1+int(emu.Bit(d.Name == "div")), nil)
}

// modelled is an approximate instruction as a model sees it, before any operand is found constant.
func (in *instruction) modelled() emu.Instruction {
	return emu.Instruction{Name: in.Name + "." + in.variant, Type: in.typ.Number, Flush: in.flush}
}

// onUpperWord reports whether in reads and writes only the upper 32 bits of a binary64.
func onUpperWord(in emu.Instruction) bool { return in.Type == f64 && in.Flush }

// approximate lets each trial pick among the results that the model gives.
func (t *translator) approximate(in *instruction, dst register, sources []register) operation {
	asked := t.facts.asked(in)
	f, estimate := in.format(in.typ), t.estimate(in)
	choice, mask := choiceOf(asked.Name+"."+asked.Type.String()), uint64(math.MaxUint64)>>(64-f.scalar.Bits())
	if onUpperWord(asked) {
		choice, mask = choiceOf(in.Opcode), mask<<32
	}
	pick := func(batch *emu.Batch, lane emu.Lane, a, b uint64) uint64 {
		a, b = f.input(a&mask), f.input(b&mask)
		s := estimate(a, b)
		if s.Low == s.High && !s.Sparse {
			return f.output(s.Near)
		}
		// Subnormals between the ends stay members, so the pick is flushed as well.
		s.Low, s.Near, s.High = f.input(s.Low), f.input(s.Near), f.input(s.High)
		return f.output(batch.Pick(lane, emu.NewKey(choice, a, b), s))
	}
	first, second, packed := sources[0], append(sources, t.constant(0))[1], f.packed()
	each := func(m *machine, lanes []emu.Lane) {
		d, a, b := &m.registers[dst], &m.registers[first], &m.registers[second]
		for _, lane := range lanes {
			result := pick(m.batch, lane, a[lane], b[lane])
			if packed {
				result |= pick(m.batch, lane, a[lane]>>16, b[lane]>>16) << 16
			}
			d[lane] = result
		}
	}
	if t.unit == nil || !t.program.vectors || t.facts.mayFold(in) || t.module.ptxas.Model(t.unit)(asked) == nil {
		return each
	}
	return vectorised(chipVector(t.unit, in, t.module.ptxas.sees(asked)), each, dst, sources)
}

// choiceOf tells the choices of one operation from those of another.
func choiceOf(name string) uint64 { return uint64(crc32.ChecksumIEEE([]byte(name))) }
