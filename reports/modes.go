package reports

import (
	"cmp"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// modeShare is how one mode fared on the leading inputs.
type modeShare struct {
	verdict.Misses
	mode         verdict.Mode
	typicalWrong uint64
}

// modes gives first the mode that the leading figure comes from. Merged figures are those of no
// program, and whoever tries the other mode cannot reproduce them. It is false if the two read alike.
func (r *Result) modes() (lead, other modeShare, differ bool) {
	m := r.precision().Modes
	if m == nil {
		return lead, other, false
	}
	e, ordinary := r.lead()
	share := func(mode verdict.Mode, of verdict.ModeErrors) modeShare {
		if ordinary {
			return modeShare{of.Ordinary, mode, of.TypicalWrong}
		}
		return modeShare{of.All, mode, 0}
	}
	lead, other = share(verdict.InLoop, m.Loop), share(verdict.OneAtATime, m.Single)
	worst := cmp.Or(e.Worst, &Example{}).Only
	if !r.hasFigure(e) && e.Inputs > 1 {
		worst = ""
	}
	// Beyond the sample, only the loop ran.
	sweptWorse := m.Sampled && value(e.MaxULP) > other.MaxULP*(1+1e-6)
	if worst == other.mode || worst == "" && !sweptWorse && cmp.Or(cmp.Compare(other.typicalWrong, lead.typicalWrong), cmp.Compare(other.Wrong, lead.Wrong)) > 0 {
		lead, other = other, lead
	}
	return lead, other, lead.Wrong > 0 && r.shareWords(lead) != r.shareWords(other)
}

// shareWords writes "1.02 ULP, 2.1% wrong", or nothing if no result is wrong.
func (r *Result) shareWords(s modeShare) string {
	if s.Wrong+s.typicalWrong == 0 {
		return ""
	}
	e, ordinary := r.lead()
	figure, rate := "", thousands(s.Wrong)+" "+r.wrongWord()
	if r.hasFigure(e) && r.rewrites() == "" && s.MaxULP > 0 {
		figure = ulp(s.MaxULP) + " ULP"
	}
	if ordinary && s.typicalWrong == 0 {
		rate = "rarely " + r.wrongWord()
	} else if ordinary {
		rate = percent(s.typicalWrong, r.Precision.Typical.Inputs) + " " + r.wrongWord()
	}
	return joinPresent(", ", figure, rate)
}

// modeClause ends what is said of the leading inputs.
func (r *Result) modeClause() string {
	lead, other, differ := r.modes()
	if !differ {
		return ""
	}
	contrast := other.mode.Words()
	if r.Precision.Modes.Sampled {
		contrast += ", in a sample"
	}
	if words := r.shareWords(other); words != "" {
		return ", " + lead.mode.Words() + " (" + contrast + ": " + words + ")"
	}
	return ", " + lead.mode.Words() + " but not " + contrast
}

// typical is the typical sample, with the wrong results of the leading mode alone.
func (r *Result) typical() *verdict.Typical {
	t := r.precision().Typical
	if lead, _, differ := r.modes(); differ && t != nil {
		t = new(*t)
		t.Wrong = lead.typicalWrong
	}
	return t
}

// edgeWords is an edge's text, with the mode that it arises in.
func edgeWords(e verdict.Edge) string {
	switch {
	case e.Only == "":
		return e.Text
	case e.Partly:
		return e.Text + " (in part only " + e.Only.Words() + ")"
	}
	return e.Text + " (only " + e.Only.Words() + ")"
}
