package matrix

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/matrix/internal/cache"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

// runnerFor runs one of the baseline's kernels in the way that run does the line's.
func (b *baseline) runnerFor(ctx context.Context, run execution, k probes.Probe) (kernel.Runner, error) {
	runner, model, err := b.runnerLike(ctx, b.program, run, k)
	if err == nil && model != nil && run.model != nil {
		run.model.Gaps = distinct(slices.Concat(run.model.Gaps, model.Gaps), func(gap string) string { return gap })
	}
	if limit := (*kernel.NotEmulatedError)(nil); errors.As(err, &limit) {
		err = &kernel.NotEmulatedError{Reason: "in the baseline, " + limit.Reason}
	}
	return runner, err
}

// reference is what the judge needs of the probe's baseline, if it has one, for a pass with run.
func (m *measurement) reference(ctx context.Context, run execution) (*kernel.Baseline, error) {
	b := m.baseline
	if b == nil {
		return nil, nil
	}
	reference := &kernel.Baseline{OtherCode: m.probe.Exact != m.probe.Code}
	for i, k := range m.probe.BaselineKernels(m.plan.Language) {
		runner, err := b.runnerFor(ctx, run, k)
		if err != nil {
			return nil, err
		}
		// A sweep has too many blocks to keep, and the machine behind a launcher may change.
		if m.inputs.Size != "exhaustive" && len(b.cell.toolchain.Launcher) == 0 {
			runner = b.shared.replaying(ctx, runner, k.Signature, fmt.Sprint(k.Symbol, run.onDevice, run.onModel, m.model.checksum()))
		}
		if i == 0 {
			reference.Runner, reference.Type = runner, k.Type
		} else {
			reference.Rest = runner
		}
	}
	reference.SameInstructions = !run.onDevice && m.sameInstructions(ctx)
	return reference, nil
}

// sameInstructions reports whether a GPU would get the same code from both builds.
func (m *measurement) sameInstructions(ctx context.Context) bool {
	if m.probe.Exact != m.probe.Code || m.judgesConstants() || !target.IsArchitecture(m.plan.Target) {
		return false
	}
	digest := func(p *program) cache.Key {
		code, err := p.Read(ctx, m.probe.Signature)
		if err != nil {
			return ""
		}
		if sass, err := p.SASS(ctx, m.probe.Signature); err == nil && !sass.Incomplete {
			return cache.KeyOf(relabelled(code.Listing), relabelled(sass.Listing))
		}
		return cache.KeyOf(relabelled(code.Listing), p.Driver)
	}
	own := digest(m.p)
	return own != "" && own == digest(m.baseline.program)
}

// label matches the names that a compiler numbers through a whole program.
var label = regexp.MustCompile(`(\$L__|\.L|BB|__internal_|__local_depot|callseq )\w*\d+`)

// relabelled numbers a listing's labels afresh, so that other kernels leave no trace in it.
func relabelled(lines []verdict.Line) (texts []string) {
	numbers := map[string]int{}
	for _, line := range lines {
		texts = append(texts, label.ReplaceAllStringFunc(line.Text, func(name string) string {
			if numbers[name] == 0 {
				numbers[name] = len(numbers) + 1
			}
			return fmt.Sprint("L", numbers[name])
		}))
	}
	return texts
}

// sentinels are probes whose results show the liberties that a build takes with a type.
func sentinels(t number.Type) []probes.Probe {
	if !t.IsFloat() {
		return nil
	}
	if t != number.F64 {
		t = number.F32 // narrower types are computed in it
	}
	var names []string
	for _, operation := range []string{"div", "div_const", "mul_add", "reassoc", "isnan"} {
		names = append(names, operation+"."+t.String())
	}
	selected, _ := probes.Select(names, nil) // they are in every catalogue
	return selected
}

// sighting is what the sentinels of one type show.
type sighting struct {
	liberties []verdict.Liberty
	untested  bool // some could not be run
}

// sentinelInputs are enough to show a liberty.
const sentinelInputs = "4096"

// sight keeps what the sentinels show, unless a device may yet run those that it did not.
func (b *baseline) sight(ctx context.Context, run execution, t number.Type) (seen sighting) {
	kept, err := keep.Get(ctx, fmt.Sprint(b.shared.key, t, run.onDevice), func() (*sighting, error) {
		if seen = b.watch(ctx, run, t); seen.untested && run.onDevice {
			return nil, errors.New("some sentinels did not run")
		}
		return &seen, nil
	})
	if err != nil {
		return seen
	}
	return *kept
}

// watch runs the sentinels, since the user's code has no formula to show what was done to it.
func (b *baseline) watch(ctx context.Context, run execution, t number.Type) (c sighting) {
	run.onModel = false
	var all []verdict.Liberty
	for _, p := range sentinels(t) {
		e := verdict.Evidence{Driver: b.Claim(p.Signature), RanOn: run.basis}
		e.Code, _ = b.Read(ctx, p.Signature) // a run shows most liberties without it
		runner, err := b.runnerFor(ctx, run, p)
		if err == nil {
			e.Run, err = probes.Judge(ctx, p, probes.Inputs{Size: sentinelInputs}, kernel.Witnessed{Runner: runner}, probes.JudgeOptions{Jobs: 1})
		}
		all, c.untested = append(all, verdict.Decide(e).Liberties...), c.untested || err != nil
	}
	c.liberties = slices.DeleteFunc(slices.Clone(verdict.Liberties), func(l verdict.Liberty) bool { return !slices.Contains(all, l) })
	return c
}

// onlyAdds matches the instructions of sums, signs, comparisons and conversions, in any instruction set.
var onlyAdds = regexp.MustCompile(`(?i)^(v_|v|op)?(pk_)?f?(add|sub|neg|abs|min|max|cmp|setp|u?comi|cvt|convert)`)

// classifies matches those of C's tests that no formula has.
var classifies = regexp.MustCompile(`^!?(\w*::|__builtin_)?(isinf|isfinite|isnormal|signbit)\([^()]*\)$`)

// baselineMultiplies reports whether the baseline may have anything to fuse. written is the code as a formula, or nil.
func (m *measurement) baselineMultiplies(ctx context.Context, written *formula.Node) bool {
	if written != nil && m.probe.Exact == m.probe.Code {
		return written.Has(func(n *formula.Node) bool { return n.Op == formula.Mul })
	}
	code, err := m.baseline.Read(ctx, m.probe.BaselineKernels(m.plan.Language)[0].Signature)
	return err != nil || len(code.Instructions) == 0 || slices.ContainsFunc(code.Instructions, func(name string) bool { return !onlyAdds.MatchString(name) })
}

// command identifies how a cell is built.
func (c *cell) command() cache.Key {
	t := c.toolchain
	return cache.KeyOf(c.allFlags(), t.Compiler, t.Env, t.Unset)
}

// addBaseline names the baseline in a result, and owns up to what would make agreement with it mean little.
func (m *measurement) addBaseline(ctx context.Context, run execution, e verdict.Evidence, result *reports.Result) {
	b := m.baseline
	if b == nil {
		return
	}
	result.Baseline = &reports.Baseline{Flags: b.cell.allFlags(), Commands: b.Commands}
	if m.probe.Exact != m.probe.Code {
		result.Baseline.Code = m.probe.Exact
	}
	result.Reference = result.Baseline.String()
	if result.Measured == nil {
		return
	}
	result.Discrete = e.Run.Conduct.Written != nil && e.Run.Conduct.Written.Jumps() || classifies.MatchString(m.probe.Code)
	seen := b.sight(ctx, run, m.probe.Type)
	result.Baseline.Liberties = seen.liberties
	var caveats []string
	// Most compilers fuse by default. That is no fast math, and weakens only a claim of the same bits.
	switch clause := "the baseline itself " + words.Join(words.Liberties(seen.liberties), "and"); {
	case len(seen.liberties) == 0:
	case !slices.Equal(seen.liberties, []verdict.Liberty{verdict.Fuses}):
		caveats = append(caveats, clause)
	case !m.baselineMultiplies(ctx, e.Run.Conduct.Written):
	case result.Verdict == verdict.Correct:
		caveats = append(caveats, clause)
	default:
		addNote(result, clause)
	}
	if seen.untested {
		caveats = append(caveats, "some tests of the baseline's own liberties could not be run")
		m.p.transient = m.p.transient || run.onDevice
	}
	switch {
	case result.Baseline.Code == "" && !m.judgesConstants() && m.cell.command() == b.cell.command():
		caveats = append(caveats, "the baseline has the same flags, so this compares a build with itself")
	case !run.onDevice && result.Verdict == verdict.Correct && m.sameInstructions(ctx):
		addNote(result, "both builds have the same instructions, so they agree whatever the hardware makes of those")
	}
	for _, caveat := range b.Caveats(m.probe.Exact) {
		if !slices.Contains(result.Caveats, caveat) {
			caveats = append(caveats, "in the baseline, "+caveat)
		}
	}
	result.Notes, result.Caveats = slices.Concat(result.Notes, caveats), slices.Concat(result.Caveats, caveats)
}
