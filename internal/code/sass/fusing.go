package sass

import (
	"fmt"
	"slices"
	"strings"
)

var multiplyAdds = []string{"HFMA2", "FFMA", "DFMA"}

// multiplyAdd is the mnemonic of an instruction that both multiplies and adds.
// ptxas also uses these for a move, a sum or a product, with an operand of 0 or 1.
func (l line) multiplyAdd() string {
	mnemonic := l.mnemonic()
	isZero := func(operand string) bool { return strings.HasPrefix(strings.TrimPrefix(operand, "-"), "RZ") }
	if !slices.Contains(multiplyAdds, mnemonic) || len(l.operands) < 4 || slices.ContainsFunc(l.operands, isZero) ||
		l.operands[2] == "1" || l.operands[2] == "-1" {
		return ""
	}
	return mnemonic
}

// Fusing returns a note if ptxas has fused a mul and an add that are apart in the
// PTX, and else the empty string. It needs the same kernel twice: as built, and
// from the same PTX and ptxas options with --fmad=false. The multiply-adds of an
// fma, or of the expansion of div.rn or sqrt.rn, are in both, and so cancel.
//
// The second assembly is only worth its time if ptx.Module.MayFuse says so.
func Fusing(built, unfused *Kernel) string {
	var extra []string
	for _, mnemonic := range multiplyAdds {
		if n := built.fused[mnemonic] - unfused.fused[mnemonic]; n > 0 {
			extra = append(extra, fmt.Sprintf("%d more %s", n, mnemonic))
		}
	}
	if extra == nil {
		return ""
	}
	return "ptxas fuses a mul and an add that the PTX shows apart: the SASS has " + strings.Join(extra, " and ") + " than with --fmad=false."
}
