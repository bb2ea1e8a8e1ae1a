package words

import (
	"cmp"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

var libertyVerbs = map[verdict.Liberty]string{
	verdict.Approximates:   "approximates",
	verdict.FlushesToZero:  verdict.FlushesSubnormals,
	verdict.Fuses:          "fuses",
	verdict.Reassociates:   "reassociates",
	verdict.UsesReciprocal: "uses a reciprocal",
	verdict.AssumesFinite:  "assumes finite values",
	verdict.Widens:         "widens",
}

// Liberties says in verbs what a build was seen to do, but for those left out.
func Liberties(liberties []verdict.Liberty, but ...verdict.Liberty) []string {
	var verbs []string
	for _, liberty := range liberties {
		if !slices.Contains(but, liberty) {
			verbs = append(verbs, cmp.Or(libertyVerbs[liberty], string(liberty)))
		}
	}
	return verbs
}
