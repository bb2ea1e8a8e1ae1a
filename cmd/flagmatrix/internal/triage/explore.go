package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/sift"
	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/menu"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// ExploredProbes are those that Explore tries unless it is given others. Between them they show every liberty.
var ExploredProbes = []string{"mul.f32", "div.f32", "div.f64", "sqrt.f32", "inv_sqrt.f32", "div_const.f32", "mul_add.f32", "reassoc.f32", "isnan.f32", "exp.f32"}

// exploration is a search for the options that change a line's results.
type exploration struct {
	// Question is the line, moved to a folder of its own.
	*Question
	*roster
	chosen Wanted
	// options are those of one build, and progress is the user's.
	options  matrix.Options
	progress func(done float64, total int)
	start    trial

	// mu guards the rest, and the roster's entries, while builds run.
	mu sync.Mutex
	// fates has what became of each flag that was built, and joint the flags that change a result only together.
	fates map[string]fate
	joint []string
	// builtWith has the builds with a flag that was found, and with flags that may act together.
	builtWith map[string]trial
	builds    int
	// unasked is how many options are not yet among the entries.
	unasked int
}

// fate is what trying an option has shown.
type fate uint8

const (
	untried fate = iota
	quiet
	changing
	rejected
	failed
	otherCPU
	notRun
)

// Explore finds the wanted options that change a result when they are appended.
// If ctx ends, it returns those found so far, together with ctx's error.
func Explore(ctx context.Context, q *Question, o matrix.Options, wanted Wanted) (*reports.Report, error) {
	ctx, release := keep.With(ctx)
	defer release()
	q.Matrix.Inputs = cmp.Or(q.Matrix.Inputs, "quick")
	if _, err := onlyCell(ctx, q, o); err != nil {
		return nil, err
	}
	line, err := q.run(ctx, o, q.Matrix.Inputs, q.flags())
	if err != nil {
		return nil, err
	}
	e := &exploration{chosen: wanted, options: o, progress: o.Progress, start: trial{line}, fates: map[string]fate{}, builtWith: map[string]trial{}}
	e.options.NoCache, e.options.RunTimeOnly, e.options.AllOrNone, e.options.Jobs, e.options.Progress = true, true, true, 1, nil
	// A probe that the line cannot build would spoil every build.
	e.options.Probes = nil
	for _, r := range line.Results {
		if r.Status == verdict.OK {
			e.options.Probes = append(e.options.Probes, r.Probe)
		}
	}
	if len(e.options.Probes) == 0 {
		line.Summary = sentences(line)
		return line, nil
	}
	moved, cleanUp, err := q.inScratch()
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	e.Question = moved
	if err := e.begin(ctx); err != nil {
		return nil, err
	}
	o.Timeout = e.options.Timeout // an option may hang the driver too
	e.show("asking the compiler for its options", 0, 1)
	if e.roster, err = moved.roster(ctx, o, line.Results[0], wanted); err != nil {
		return nil, err
	}
	if err = e.search(ctx); err != nil && (ctx.Err() == nil || e.tally().tried() == 0) {
		return nil, err
	}
	if len(e.entries) == 0 {
		return nil, errNoOption
	}
	return e.report(q, line, err != nil), err
}

var errNoOption = errors.New("there is no option to try: the compiler lists none that matches")

// ListOptions gives the flags that Explore would try. It compiles nothing.
func ListOptions(ctx context.Context, q *Question, o matrix.Options, wanted Wanted) ([]string, error) {
	cell, err := onlyCell(ctx, q, o)
	if err != nil {
		return nil, err
	} else if cell.Message != "" {
		return nil, errors.New(cell.Message)
	}
	moved, cleanUp, err := q.inScratch()
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	name, _ := language.Parse(q.Matrix.Toolchains[0].Language) // if none is given, the plan chooses
	r, err := moved.roster(ctx, o, reports.Result{Language: string(name), Target: cell.Target}, wanted)
	if err != nil {
		return nil, err
	}
	entries, err := r.ask(ctx, slices.Concat(r.tiers()), func(int) {})
	if err == nil && len(entries) == 0 {
		err = errNoOption
	}
	flags := make([]string, len(entries))
	for i, e := range entries {
		flags[i] = e.Flag
	}
	return flags, err
}

func onlyCell(ctx context.Context, q *Question, o matrix.Options) (matrix.Cell, error) {
	cells, err := matrix.Cells(ctx, &q.Matrix, o)
	if err != nil {
		return matrix.Cell{}, err
	} else if len(cells) != 1 {
		return matrix.Cell{}, errors.New("explore takes one target")
	}
	return cells[0], nil
}

// roster asks the compiler for its options, in the language and for the target of a result.
func (q *Question) roster(ctx context.Context, o matrix.Options, of reports.Result, wanted Wanted) (*roster, error) {
	toolchain, err := q.find(ctx, o)
	if err != nil {
		return nil, err
	}
	plan, err := q.plan(ctx, toolchain, of)
	if err != nil {
		return nil, err
	}
	listed, err := plan.Menu(ctx, func(o menu.Option) bool { return o.Likely() || wanted.names(o.Flag) })
	if err != nil {
		return nil, err
	}
	return newRoster(ctx, listed, wanted.has, cmp.Or(o.Jobs, runtime.GOMAXPROCS(0)))
}

// shortestTimeout is enough for a busy machine. An option that hangs the compiler costs this much for each build that holds it.
const shortestTimeout = 30 * time.Second

// begin builds the line in its new folder, which also shows that its results repeat.
func (e *exploration) begin(ctx context.Context) error {
	began := time.Now()
	again, err := e.build(ctx, nil)
	if err != nil {
		return err
	}
	e.start.Report = new(*e.start.Report)
	e.start.Results = slices.DeleteFunc(slices.Clone(e.start.Results), func(r reports.Result) bool { return r.Status != verdict.OK })
	if message := complaint(again); message != "" {
		return fmt.Errorf("options are tried in a scratch folder, where the line does not build; make its paths absolute: %s", message)
	}
	if outcomeOf(again) != outcomeOf(e.start) {
		return errors.New("the line gave other results when it was built again in a scratch folder, so no change could be laid to an option")
	}
	if e.options.Timeout == matrix.DefaultTimeout {
		e.options.Timeout = max(shortestTimeout, 20*time.Since(began))
	}
	return nil
}

func (e *exploration) search(ctx context.Context) error {
	likely, others := e.tiers()
	e.unasked = len(e.Options)
	if err := e.try(ctx, likely); err != nil {
		return err
	}
	if err := e.findJoint(ctx); err != nil {
		return err
	}
	return e.try(ctx, others)
}

// try asks the driver about options, and builds those that it leaves open.
func (e *exploration) try(ctx context.Context, options []menu.Option) error {
	entries, err := e.ask(ctx, options, func(done int) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.show(fmt.Sprintf("asking the driver about %d of %d options", done, len(options)), done, len(options))
	})
	if err != nil {
		return err
	}
	e.entries, e.unasked = append(e.entries, entries...), e.unasked-len(options)
	var open []menu.Option
	for _, entry := range entries {
		if entry.twin == entry.Flag {
			open = append(open, entry.Option)
		}
	}
	findings, err := sift.Run(open, e.jobs, e.against(ctx, nil, e.start, e.settle))
	for _, group := range findings.Joint {
		if err == nil {
			err = e.shrink(ctx, flagsOf(group))
		}
	}
	return err
}

// against tries a group after the flags before, whose own build is base. It tells note, which it calls under the lock.
func (e *exploration) against(ctx context.Context, before []string, base trial, note func([]menu.Option, trial)) sift.Try {
	return func(group []menu.Option) (sift.Outcome, error) {
		t, err := e.build(ctx, slices.Concat(before, flagsOf(group)))
		if err != nil {
			return sift.Outcome{}, err
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		note(group, t)
		so, all := e.tally(), len(e.entries)+e.unasked
		e.show(fmt.Sprintf("%d of %d options, %d found", so.tried(), all, so[changing]+len(e.joint)), so.tried(), all)
		return sift.Outcome{Quiet: outcomeOf(t) == outcomeOf(base), Complaint: complaint(t)}, nil
	}
}

// settle records what a build has shown.
func (e *exploration) settle(group []menu.Option, t trial) {
	if outcomeOf(t) == outcomeOf(e.start) {
		for _, o := range group {
			e.fates[o.Flag] = quiet
		}
		return
	}
	switch flag := group[0].Flag; {
	case len(group) > 1:
	case t.departsFrom(e.start):
		e.fates[flag], e.builtWith[flag] = changing, t
	case strings.Contains(complaint(t), "SIGILL"):
		e.fates[flag] = otherCPU
	case t.ok():
		e.fates[flag] = notRun
	case t.every(func(r reports.Result) bool { return r.Status != verdict.Failed }):
		e.fates[flag] = rejected
	default:
		e.fates[flag] = failed
	}
}

func (e *exploration) fateOf(o entry) fate {
	switch {
	case o.refused:
		return rejected
	case o.inert:
		return quiet
	}
	return e.fates[o.twin]
}

// tally counts options by their fate.
type tally [notRun + 1]int

func (e *exploration) tally() (t tally) {
	for _, o := range e.entries {
		t[e.fateOf(o)]++
	}
	return t
}

func (t tally) tried() (n int) {
	for _, count := range t[untried+1:] {
		n += count
	}
	return n
}

// found lists the flags that were built alone and changed a result.
func (e *exploration) found() (flags []string) {
	for _, o := range e.entries {
		if e.fates[o.Flag] == changing {
			flags = append(flags, o.Flag)
		}
	}
	return flags
}

// build builds the line with flags appended.
func (e *exploration) build(ctx context.Context, flags []string) (trial, error) {
	words, err := shellwords.Split(strings.Join(flags, " "))
	if err != nil {
		return trial{}, err
	}
	report, err := e.run(ctx, e.options, e.Matrix.Inputs, slices.Concat(e.flags(), words))
	e.mu.Lock()
	defer e.mu.Unlock()
	e.builds++
	return trial{report}, err
}

// show moves the progress bar.
func (e *exploration) show(step string, done, total int) {
	if watcher, watched := e.options.Log.(Watcher); watched {
		watcher.Doing(step)
	}
	if e.progress != nil {
		e.progress(float64(done), total)
	}
}

func flagsOf(options []menu.Option) []string {
	flags := make([]string, len(options))
	for i, o := range options {
		flags[i] = o.Flag
	}
	return flags
}

// complaint is why some result of a build is absent.
func complaint(t trial) string {
	for _, r := range t.Results {
		if r.Status != verdict.OK {
			return cmp.Or(r.Message, string(r.Status))
		}
	}
	return ""
}

// departsFrom reports whether a build answered for all that base did, and differs in some
// result that can be compared: one that was run in both, or in neither.
func (t trial) departsFrom(base trial) (departs bool) {
	for i, r := range t.Results {
		before := base.Results[i]
		if r.Status != verdict.OK || r.Target != before.Target {
			return false
		}
		departs = departs || (r.Precision == nil) == (before.Precision == nil) && differs(before, r)
	}
	return departs
}

// differs leaves out figures that differ only in how they are known, as when the GPU model does not cover code made at the link.
func differs(before, r reports.Result) bool {
	if resultOf(r) == resultOf(before) {
		return false
	}
	change, comparable := r.ChangeSince(&before)
	return change != "" || !comparable
}

// outcomeOf is equal for builds whose results are.
func outcomeOf(t trial) string {
	var text strings.Builder
	for _, r := range t.Results {
		text.WriteString(resultOf(r))
	}
	return text.String()
}

// resultOf holds the figures alone: other code with the same results is no change. Where nothing ran, the verdict stands in.
func resultOf(r reports.Result) string {
	if r.Precision != nil {
		return verdict.Figures(r.Precision)
	}
	return fmt.Sprintln(r.Status, r.Verdict)
}
