package reports

import (
	"cmp"
	"strconv"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
)

// Budget is the error that a question allows, in place of correct rounding.
type Budget struct {
	verdict.Budget
	// Spec names a standard whose limits apply too.
	Spec string `json:"spec,omitempty"`
}

// String writes what is allowed, as in "within 4 ULP or an absolute error of 1e-06, flushing allowed".
// It is empty for a nil budget.
func (b *Budget) String() string {
	if b == nil {
		return ""
	}
	allowed := labelled("within ", joinPresent(" and ", limitsText(b.MaxULP, b.MaxAbs, b.MaxRel), labelled("the spec ", b.Spec)))
	switch {
	case allowed == "":
		allowed = "correctly rounded but for flushing"
	case b.AllowFlush:
		allowed += ", flushing allowed"
	}
	return allowed + onRegions(b.Regions)
}

func (a answer) budgetFigure() string {
	return words.BudgetFigure(cmp.Or(a.asked.Budget, &Budget{}).Budget, a.Precision, a.Baseline != nil)
}

func limitsText(maxULP, maxAbs, maxRel *float64) string {
	var limits []string
	add := func(before string, limit *float64, after string) {
		if limit != nil {
			limits = append(limits, before+strconv.FormatFloat(*limit, 'g', -1, 64)+after)
		}
	}
	add("", maxULP, " ULP")
	add("an absolute error of ", maxAbs, "")
	add("a relative error of ", maxRel, "")
	return join(limits, "or")
}

func onRegions(regions []Region) string {
	if len(regions) == 0 {
		return ""
	}
	return " on " + join(regions, "and") + " inputs"
}

// BudgetAnswer says whether one result is within the report's Budget.
type BudgetAnswer struct {
	Met bool `json:"met"`
	// Unsettled is set where it is not shown to be met, nor to be missed.
	Unsettled bool `json:"unsettled,omitempty"`
	// Reason is a clause that says why it is not met.
	Reason string `json:"reason,omitempty"`
}
