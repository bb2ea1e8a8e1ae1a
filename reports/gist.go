package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

// isAnswer reports whether a report answers one question, as for ask, blame and fix. An
// audit has a summary too, but a view of its own.
func (r *Report) isAnswer() bool { return r.Summary != "" && !r.isAudit() }

// gist is the few facts about one build that follow an answer.
type gist struct {
	heading string
	facts   facts
}

func (l *layout) gists() []gist {
	var gists []gist
	told := map[string]bool{}
	// untold leaves out what the summary or an earlier build has said.
	untold := func(lines ...string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
			was := told[line] || strings.Contains(l.report.Summary, line)
			told[line] = true
			return was
		})
	}
	for _, g := range l.grids {
		for _, w := range g.rows {
			var f facts
			var messages, warnings, notes []string
			var notedBy groups[string, string]
			for _, i := range w.results {
				r := l.answer(i)
				label := shorten(plain.OneLine(r.Probe), widestLabel-len("..."))
				switch {
				case len(l.results) == 1:
					f = l.gistOfOne(i)
				case len(l.results) == len(w.results) && r.worstLine() != "":
					f.add(label, literal, joinPresent("; ", r.worstLine(), strings.Join(l.cost(i), " ")))
				default:
					figure, rate, _ := r.PrecisionWords()
					f.add(label, prose, joinPresent("; ", joinPresent(", ", figure, rate, r.budgetWords(), r.mark()), strings.Join(l.cost(i), " ")))
				}
				messages, warnings = append(messages, strings.TrimSpace(r.Message)), append(warnings, r.Warnings...)
				from := len(notes)
				notes = append(notes, cmp.Or(r.Layers, &Layers{}).Disagreement)
				notes = append(notes, slices.DeleteFunc(slices.Clone(r.Notes), r.tellsElsewhere)...)
				for _, note := range notes[from:] {
					notedBy.add(note, r.Probe)
				}
			}
			for n, note := range notes {
				if probes := notedBy.values[note]; note != "" && len(probes) < len(w.results) && !strings.Contains(l.report.Summary, note) {
					notes[n] = joinSome(probes, "and", 4) + ": " + note
				}
			}
			f.add("message", literal, untold(messages...)...)
			f.add("device", prose, untold(l.deviceOf(w))...)
			f.add("warnings", literal, untold(warnings...)...)
			f.add("notes", prose, untold(notes...)...)
			gists = append(gists, gist{w.title(), f})
		}
	}
	return gists
}

func (l *layout) gistOfOne(i int) facts {
	r := l.answer(i)
	var f facts
	if r.Status != verdict.OK {
		return nil
	}
	against := labelled("judged against ", r.Reference)
	if !r.stepwise() && (r.Own || !r.discrete()) {
		against = labelled("judged against the exact ", r.Reference)
	}
	if r.Baseline != nil {
		against = "compared with " + r.Reference
	}
	label := "computes"
	if r.Expression == "" {
		label = "results"
	}
	f.add(label, literal, joinPresent(", ", r.ownCode(r.Expression), against, strings.TrimSpace(r.on())))
	if !strings.Contains(l.report.Summary, r.worstLine()) {
		f.add("worst", literal, r.worstLine())
	}
	if r.figures().Inputs > 1 {
		var examples []string
		for _, edge := range r.precision().Edges {
			if edge.Example != nil && edge.Example != r.worst() && len(examples) < 2 {
				examples = append(examples, r.gives(edge.Example))
			}
		}
		f.add("edge cases", literal, slices.DeleteFunc(examples, func(s string) bool { return s == r.worstLine() })...)
	}
	f.add("code", literal, strings.Join(firstFew(r.Instructions, 8, func(rest int) string { return "and " + thousands(rest) + " more" }), " "))
	f.add("cost", prose, strings.Join(l.cost(i), " "))
	return f
}

// worstLine shows the worst input, if its result is or may be wrong.
func (r *Result) worstLine() string {
	worst := r.worst()
	if r.Status != verdict.OK || r.Verdict == verdict.Correct || worst == nil || r.looksRight(worst) {
		return ""
	}
	return r.gives(worst)
}

func (l *layout) deviceOf(w *row) string {
	for _, i := range w.results {
		if r := &l.results[i]; r.Device != "" {
			return r.Device
		} else if slices.Contains(r.Notes, verdict.NoteEmulated+verdict.NoGPU) {
			return verdict.NoGPU
		}
	}
	return ""
}

// tellsElsewhere reports whether a note is a finding too, or one for the evidence alone.
func (r *Result) tellsElsewhere(note string) bool {
	return r.Layers != nil && note == r.Layers.Disagreement ||
		slices.ContainsFunc(verdict.DetailNotes, func(start string) bool { return strings.HasPrefix(note, start) })
}
