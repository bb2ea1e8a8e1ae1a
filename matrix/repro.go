package matrix

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix/internal/cache"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.+]+`)

// addReproducer writes a folder that shows a fault without flagmatrix, and says
// in a note where it is.
func (c *cellRun) addReproducer(result *reports.Result, p probes.Probe) {
	if c.Repro == "" || result.Status != verdict.OK || result.Verdict == verdict.Correct || c.Budget != nil && meetsBudget(result, c.Budget) == nil {
		return
	}
	script, err := c.writeReproducer(result, p)
	if err != nil {
		addNote(result, fmt.Sprintf("no reproducer was written: %v", err))
		return
	}
	note := "to reproduce it without flagmatrix: sh " + shellwords.Quote([]string{script})
	if result.Misrounded+result.Special+result.Flushed == 0 && (result.Precision == nil || result.Precision.All.Wrong == 0) {
		known := "be wrong"
		if result.Baseline != nil {
			known = "differ"
		}
		note += " (no input is known to " + known + ", so it may pass on a given device)"
	}
	addNote(result, note)
}

func (c *cellRun) writeReproducer(result *reports.Result, p probes.Probe) (script string, err error) {
	if result.Measured == nil {
		return "", errors.New("nothing ran, so there is no input to show")
	}
	examples := examplesToShow(result, c.Budget)
	if len(examples) == 0 {
		return "", errors.New("no input has known bits to show")
	}
	row := language.Of(c.plan.Language)
	if p, err = p.ReadAs(row.Name, c.plan.Kinds); err != nil {
		return "", err
	}
	flags := slices.Concat(result.Flags, result.CompileFlags, result.LinkFlags)
	options := probes.ReproOptions{Target: result.Target, Platform: result.Platform, More: examples[1:], Baseline: result.Reference}
	// Options that hold a path come from run.sh, which keeps it portable.
	if row.OnDevice() && !strings.Contains(strings.Join(flags, ""), "/") {
		options.BuildOptions = flags
	}
	if c.judgesConstants() { // a kernel holds one input
		visible := c.visible(p)
		i := slices.IndexFunc(visible, func(k probes.Probe) bool { return slices.Equal(k.Operands(), examples[0].Inputs) })
		if i < 0 {
			return "", errors.New("none of the given inputs shows it")
		}
		p, options.More = visible[i], nil
	}
	var headers map[string]string
	if p.Include, headers, err = p.Include.Copy(c.cell.toolchain.Dir, flags); err != nil {
		return "", err
	}
	source, err := probes.Reproducer(c.plan.Language, p, examples[0], options)
	if err != nil {
		return "", err
	}
	label := unsafeInName.ReplaceAllString(strings.Join([]string{p.Name, result.Toolchain, result.Target}, "-"), "-")
	dir := filepath.Join(c.Repro, fmt.Sprintf("%.100s-%.8s", label, cache.KeyOf(c.described, p.Code, p.Symbol, headers, examples[0].Inputs)))
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	files := c.plan.Standalone(absolute, source, c.cell.toolchain.Launcher)
	if !row.OnDevice() && row.Syntax != language.FortranSyntax { // those sources hold them
		maps.Copy(files, headers)
	}
	for name, text := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o666)
		if strings.HasPrefix(text, "#!") {
			mode = 0o777
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, "run.sh"), nil
}

const mostExamples = 4

// examplesToShow follows the answer: an input that misses the budget, the worst ordinary one, and then each edge's.
func examplesToShow(result *reports.Result, budget *reports.Budget) []verdict.Example {
	var examples []verdict.Example
	add := func(candidates ...*verdict.Example) {
		for _, e := range candidates {
			if e != nil && e.Got != e.Want && e.WantLow == "" && !slices.ContainsFunc(examples, func(old verdict.Example) bool { return slices.Equal(old.Inputs, e.Inputs) }) {
				examples = append(examples, *e)
			}
		}
	}
	if p := result.Precision; p != nil {
		if budget != nil {
			add(overBudget(p, budget.Budget))
		}
		if p.Ordinary != nil && p.Ordinary.Wrong+p.Ordinary.Open > 0 {
			add(p.Ordinary.Worst)
		}
		for _, edge := range p.Edges {
			add(edge.Example)
		}
		if len(p.Edges) == 0 && p.All.Wrong+p.All.Open > 0 {
			add(p.All.Worst, p.All.WorstNonFinite)
		}
	}
	if len(examples) == 0 && result.Misrounded+result.Special+result.Flushed > 0 {
		add(result.Worst)
	} else if len(examples) == 0 {
		add(result.WorstOpen)
	}
	return examples[:min(len(examples), mostExamples)]
}

// overBudget is an input that misses a budget's limits, from the commonest region that has one.
func overBudget(p *verdict.Precision, b verdict.Budget) *verdict.Example {
	if i := slices.IndexFunc(p.Budgets, func(o verdict.Outcome) bool { return sameBudget(o.Budget, b) }); i >= 0 {
		return p.Budgets[i].Worst
	}
	over := func(figure, limit *float64) bool { return figure != nil && limit != nil && *figure > *limit }
	for _, region := range verdict.Regions {
		e := p.In(region)
		if e == nil || len(b.Regions) > 0 && !slices.Contains(b.Regions, region) {
			continue
		}
		m := &e.Maxima
		if b.AllowFlush && e.Unflushed != nil {
			m = e.Unflushed
		}
		switch {
		case e.WorstNonFinite != nil && (!b.AllowFlush || e.NonFinite > e.FlushedNonFinite):
			return e.WorstNonFinite
		case over(m.MaxULP, b.MaxULP):
			return m.Worst
		case over(m.MaxAbs, b.MaxAbs):
			return m.WorstAbs
		case over(m.MaxRel, b.MaxRel):
			return m.WorstRel
		}
	}
	return nil
}
