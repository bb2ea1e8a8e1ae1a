package triage

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/bisect"
	"github.com/flagmatrix/flagmatrix/internal/conda"
	"github.com/flagmatrix/flagmatrix/internal/release"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// History is a search for the versions at which a line's results change.
type History struct {
	// line is the question with the placeholder in it. Its matrix has the settings of every version.
	line     *Question
	name     string
	versions []*version // oldest first
	shelf    conda.Shelf
	notes    []string
	// tried has the versions that were built, in that order.
	tried []*version
}

// version is the line for one version. Its report is nil until it is tried.
type version struct {
	*Question
	label  string
	report *reports.Report
}

// placeholderInName also takes the dash of clang-{version}.
var placeholderInName = regexp.MustCompile(`[-_.]?` + regexp.QuoteMeta(release.Placeholder))

// NewHistory reads a command line for each version of a list, which may hold ranges. line is what Paste makes of argv and given.
func NewHistory(ctx context.Context, line *Question, argv []string, given matrix.Toolchain, list []string, local bool) (*History, error) {
	switch inLine := release.Mentioned(slices.Concat(argv, given.Launcher)); {
	case len(list) == 0 || slices.Contains(list, ""):
		return nil, errors.New("history needs --versions: a list such as 14,19,22, or with --conda a range such as 9..15")
	case !inLine && !release.Mentioned(given.Conda):
		return nil, errors.New("nothing has {version}, so every version would be the same compiler: " +
			"put it in the command, as in clang-{version}, or in a package, as in --conda 'gcc_impl_linux-64={version}'")
	case !inLine && local:
		return nil, errors.New("--local cannot be used here: without its conda environment, every version would be the compiler on PATH")
	}
	labels, shelf, err := conda.Versions(ctx, list, given.Conda)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(labels, func(label string) bool { return !release.Numbered(label) }) {
		slices.SortStableFunc(labels, release.Compare)
	}
	h := &History{line: line, shelf: shelf, name: placeholderInName.ReplaceAllString(line.Matrix.Toolchains[0].Name, "")}
	if h.name == "" {
		h.name = "compiler"
	}
	for i, label := range labels {
		if slices.Index(labels, label) < i {
			continue
		}
		own := given
		own.Conda, own.Launcher = release.Fill(given.Conda, label), release.Fill(given.Launcher, label)
		q, err := Paste(release.Fill(argv, label), own)
		if err != nil {
			return nil, err
		}
		h.versions = append(h.versions, &version{Question: q, label: label})
	}
	if len(h.versions) < 2 {
		return nil, fmt.Errorf("history needs two versions or more, as in 14,19 or 9..15, and --versions %s gives only %q", strings.Join(list, ","), labels[0])
	}
	h.noteAbsentEnds(list, labels)
	return h, nil
}

func (h *History) noteAbsentEnds(list, labels []string) {
	for _, item := range list {
		if r, isRange := release.ParseRange(item); isRange {
			for _, end := range []string{r.From, r.To} {
				if !slices.ContainsFunc(labels, func(label string) bool { return release.Within(label, end) }) {
					h.notes = append(h.notes, fmt.Sprintf("conda-forge has no version %s, so the range %s stops short of it.", end, r))
				}
			}
		}
	}
}

// settle gives each version the line's settings, which the options change after NewHistory.
func (h *History) settle() {
	for _, v := range h.versions {
		t := v.Matrix.Toolchains[0]
		t.Baseline = h.line.Matrix.Toolchains[0].Baseline
		v.Matrix = h.line.Matrix
		v.Matrix.Toolchains = []matrix.Toolchain{t}
	}
}

// Toolchains has one for each version, for a dry run.
func (h *History) Toolchains() (all []matrix.Toolchain) {
	for _, v := range h.versions {
		t := v.Matrix.Toolchains[0]
		t.Name = h.name + "@" + v.label
		all = append(all, t)
	}
	return all
}

// uninstalled reports whether a version needs an environment that is not there.
func (v *version) uninstalled(o matrix.Options) bool {
	return !o.Local && conda.Absent(v.Matrix.Toolchains[0].Conda)
}

// Forecast tells what the search may install, and at what cost. It is empty if every version is there.
func (h *History) Forecast(ctx context.Context, o matrix.Options, every bool) string {
	absent := slices.DeleteFunc(slices.Clone(h.versions), func(v *version) bool { return !v.uninstalled(o) })
	if len(absent) == 0 {
		return ""
	}
	n, task := len(absent), "Trying them all takes"
	if !every {
		n, task = min(n, 2+bits.Len(uint(len(h.versions)-2))), "Finding one change takes up to"
	}
	price := conda.Price(ctx, absent[len(absent)-1].Matrix.Toolchains[0].Conda, n)
	return fmt.Sprintf("not installed: %s. %s %s. %s", labelsOf(absent), task, words.Count(n, "install"), price)
}

// Search tries every version, or as few as find each change between the oldest and the newest.
// If ctx ends, it returns what it has found so far, together with ctx's error.
func (h *History) Search(ctx context.Context, o matrix.Options, every bool) (*reports.Report, error) {
	h.settle()
	o.RunTimeOnly = true
	// A mistake in the probes or the options must show before anything is installed.
	if cells, err := matrix.Cells(ctx, &h.versions[0].Matrix, o); err != nil {
		return nil, err
	} else if len(cells) != 1 {
		return nil, errors.New("history takes one target")
	}
	if forecast := h.Forecast(ctx, o, every); forecast != "" {
		fmt.Fprintln(o.Log, "flagmatrix:", forecast)
	}
	for v := h.next(o, every); v != nil; v = h.next(o, every) {
		if watcher, watched := o.Log.(Watcher); watched {
			watcher.Doing(h.name + " " + v.label)
		}
		report, err := v.run(ctx, o, v.Matrix.Inputs, v.flags())
		if err != nil {
			if ctx.Err() == nil || len(h.tried) == 0 {
				return nil, err
			}
			return h.report(o, true), err
		}
		if ctx.Err() != nil && len(h.tried) > 0 { // an install that was cut short is no fact about its version
			return h.report(o, true), ctx.Err()
		}
		v.report, h.tried = report, append(h.tried, v)
	}
	return h.report(o, false), nil
}

// mostFruitless is how many environments a probe may cost before it has any answer.
// By then the fault is likely the line's, and the rest of the range would be installed in vain.
const mostFruitless = 3

func (h *History) next(o matrix.Options, every bool) *version {
	if len(h.tried) == 0 || every && len(h.tried) < len(h.versions) {
		return h.versions[len(h.tried)]
	}
	installed := 0
	for _, v := range h.tried {
		if len(v.Matrix.Toolchains[0].Conda) > 0 && !o.Local && !v.uninstalled(o) {
			installed++
		}
	}
	for probe := range h.tried[0].report.Results {
		states := h.states(probe)
		if installed >= mostFruitless && !slices.Contains(states, bisect.Answered) {
			continue
		}
		differ := func(older, newer int) bool {
			return change(h.versions[older].result(probe), h.versions[newer].result(probe)) != ""
		}
		if i, ok := bisect.Next(states, differ); ok {
			return h.versions[i]
		}
	}
	return nil
}

func (v *version) result(probe int) *reports.Result { return &v.report.Results[probe] }

func (h *History) states(probe int) []bisect.State {
	states := make([]bisect.State, len(h.versions))
	for i, v := range h.versions {
		switch {
		case v.report == nil:
			states[i] = bisect.Untried
		case whyNoAnswer(v.result(probe)) == "":
			states[i] = bisect.Answered
		default:
			states[i] = bisect.Unanswered
		}
	}
	return states
}

// whyNoAnswer is empty for a result that says what its version does. A refusal does, and a crash does not.
func whyNoAnswer(r *reports.Result) string {
	_, answers := r.ChangeSince(r)
	switch {
	case r.Budget != nil && r.Budget.Unsettled:
		return "the budget is not settled"
	case answers:
		return ""
	case r.Status == verdict.OK:
		return "the verdict is unknown"
	}
	return refusal(r)
}

// refusal is the status of a result that is not ok, and the start of its message.
func refusal(r *reports.Result) string {
	first, _, _ := strings.Cut(r.Message, "\n")
	return string(r.Status) + ": " + strings.TrimSuffix(first, ".")
}

// change is empty if two answers are the same. With a budget, all that counts is whether it is met.
func change(older, newer *reports.Result) string {
	text, _ := newer.ChangeSince(older)
	if older.Budget != nil && newer.Budget != nil && older.Budget.Met == newer.Budget.Met {
		return ""
	}
	return text
}

func labelsOf(versions []*version) string {
	labels := make([]string, len(versions))
	for i, v := range versions {
		labels[i] = v.label
	}
	return words.Join(labels, "and")
}
