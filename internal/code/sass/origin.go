package sass

import (
	"slices"
	"strings"
)

// Origin is what ptxas has made of one line of PTX, in all the copies that it has made of it.
type Origin struct {
	Sums, Fused int
	// Addends has, for each multiply-add, the line whose product it adds, or 0 if that is not known.
	Addends []int
	// Special lists the MUFU opcodes.
	Special []string
}

// Origins sorts a kernel's arithmetic by its line of PTX, which nvdisasm -gp prints.
// What has none, such as a subroutine of ptxas's own, is at line 0.
func (k *Kernel) Origins() map[int]Origin {
	origins := map[int]Origin{}
	for i, l := range k.lines {
		o := origins[l.source]
		switch {
		case l.mnemonic() == "MUFU":
			o.Special = append(o.Special, l.opcode)
		case l.isSum():
			o.Sums++
		case l.isFused():
			o.Fused++
			o.Addends = append(o.Addends, productIn(l.operands[len(l.operands)-1], k.lines[:i]))
		}
		origins[l.source] = o
	}
	return origins
}

// isSum reports whether l adds two values, neither of which it multiplies first.
func (l line) isSum() bool {
	if slices.Contains([]string{"HADD2", "FADD", "DADD"}, l.mnemonic()) {
		return true
	}
	if !slices.Contains(multiplyAdds, l.mnemonic()) || len(l.operands) < 4 {
		return false
	}
	return !slices.ContainsFunc(l.operands[2:len(l.operands)-1], func(factor string) bool { return factor != "1" && factor != "-1" })
}

// isFused reports whether l adds to a product. With an addend of -0 it only multiplies, and with a factor of -0 it only moves.
func (l line) isFused() bool {
	isMinusZero := func(operand string) bool { return strings.HasPrefix(operand, "-RZ") }
	return slices.Contains(multiplyAdds, l.mnemonic()) && len(l.operands) >= 4 && !l.isSum() && !slices.ContainsFunc(l.operands, isMinusZero)
}

// productIn is the line of the multiplication that has last written an operand, or else 0.
// It looks back no further than the start of the block.
func productIn(operand string, before []line) int {
	name, _, _ := strings.Cut(strings.Trim(operand, "-|"), ".")
	for _, l := range slices.Backward(before) {
		if l.label != "" || l.mnemonic() == "CALL" {
			break
		}
		for word := range min(l.words(), 4*len(l.operands)) {
			if registerAfter(l.operands[0], word) != name {
				continue
			}
			if word == 0 && l.guard == "" && slices.Contains([]string{"HMUL2", "FMUL", "DMUL"}, l.mnemonic()) {
				return l.source
			}
			return 0
		}
	}
	return 0
}

// Scales reports whether some product has a power of two folded into it.
func (k *Kernel) Scales() bool {
	isScale := func(modifier string) bool {
		return slices.Contains([]string{"M2", "M4", "M8", "D2", "D4", "D8"}, modifier)
	}
	return slices.ContainsFunc(k.lines, func(l line) bool { return slices.ContainsFunc(strings.Split(l.opcode, "."), isScale) })
}

// Same reports whether two kernels are the same instructions, and whole.
func (k *Kernel) Same(other *Kernel) bool {
	// Labels are numbered through a whole file, so they change with its other kernels.
	code := func(k *Kernel) (texts []string) {
		for _, l := range k.lines {
			if l.label == "" {
				texts = append(texts, localLabel.ReplaceAllString(l.text, ""))
			}
		}
		return texts
	}
	return !k.Incomplete && !other.Incomplete && slices.Equal(code(k), code(other))
}
