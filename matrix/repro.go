package matrix

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix/internal/cache"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_.+]+`)

// addReproducer writes a folder that shows a fault without flagmatrix, and says
// in a note where it is.
func (c *cellRun) addReproducer(result *reports.Result, p probes.Probe) {
	if c.Repro == "" || result.Status != verdict.OK || result.Verdict == verdict.Correct {
		return
	}
	script, err := c.writeReproducer(result, p)
	if err != nil {
		addNote(result, fmt.Sprintf("no reproducer was written: %v", err))
		return
	}
	note := "to reproduce it without flagmatrix: sh " + script
	if result.Misrounded+result.Special+result.Flushed == 0 {
		note += " (no input is known to be wrong, so it may pass on a given device)"
	}
	addNote(result, note)
}

func (c *cellRun) writeReproducer(result *reports.Result, p probes.Probe) (script string, err error) {
	if result.Measured == nil {
		return "", errors.New("nothing ran, so there is no input to show")
	}
	example := result.Worst
	if result.Misrounded+result.Special+result.Flushed == 0 && result.WorstOpen != nil {
		example = result.WorstOpen
	}
	if example == nil {
		return "", errors.New("no input has known bits to show")
	}
	flags := slices.Concat(result.Flags, result.CompileFlags, result.LinkFlags)
	options := probes.ReproOptions{Target: result.Target, Platform: result.Platform}
	if language.Of(c.plan.Language).OnDevice() {
		options.BuildOptions = flags
	}
	source, err := probes.Reproducer(c.plan.Language, p, *example, options)
	if err != nil {
		return "", err
	}
	label := unsafeInName.ReplaceAllString(strings.Join([]string{p.Name, result.Toolchain, result.Target}, "-"), "-")
	dir := filepath.Join(c.Repro, fmt.Sprintf("%.100s-%.8s", label, cache.KeyOf(c.described, p.Code, example.Inputs)))
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for name, text := range c.plan.Standalone(absolute, source, c.cell.toolchain.Launcher) {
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
