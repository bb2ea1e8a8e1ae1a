// Package audit groups the commands of a compilation database, and answers for each group.
package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/triage"
	"github.com/flagmatrix/flagmatrix/internal/textfile"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

const maxDatabase = 1 << 30

// defaultProbes show each of the liberties that a compiler may take.
var defaultProbes = []string{
	"sqrt.f32", "div.f32", "mul.f32", "div_const.f32", "mul_add.f32", "reassoc.f32", "isnan.f32", "div_const.f64",
}

// entry is one element of a compilation database.
type entry struct {
	Directory, File, Command string
	Arguments                []string
}

// Project is a compilation database, as a matrix with a toolchain for each
// distinct compiler and list of flags.
type Project struct {
	Path   string
	Matrix matrix.Matrix
	groups map[string]int // indexes Matrix.Toolchains
	files  [][]string     // of each toolchain
	// skipped are the files in other languages.
	skipped []string
}

// Read reads compile_commands.json, or a folder that holds it. given holds
// the keys that were set by options.
func Read(path string, given matrix.Toolchain) (*Project, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "compile_commands.json")
	}
	entries, err := readEntries(path)
	if err != nil {
		return nil, err
	}
	p := &Project{Path: path, Matrix: matrix.Matrix{Probes: defaultProbes}, groups: map[string]int{}}
	for i, e := range entries {
		if err := p.add(e, given); err != nil {
			return nil, fmt.Errorf("%s: entry %d (%s): %w", path, i+1, cmp.Or(e.File, "no file"), err)
		}
	}
	if len(p.files) == 0 {
		return nil, fmt.Errorf("%s has no command that compiles C, C++, CUDA, HIP or SYCL", path)
	}
	p.nameGroups()
	return p, nil
}

func readEntries(path string) ([]entry, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := textfile.Read(file, maxDatabase)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var entries []entry
	err = json.Unmarshal(text, &entries)
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		return nil, fmt.Errorf("%s:%d: not JSON: %w", path, textfile.Line(text, int(syntax.Offset)), err)
	}
	if shape := (*json.UnmarshalTypeError)(nil); errors.As(err, &shape) {
		return nil, fmt.Errorf("%s:%d: not a compilation database, which is a list of entries with a directory, a file "+
			"and a command or arguments: %s has the wrong type (%s)",
			path, textfile.Line(text, int(shape.Offset)), cmp.Or(shape.Field, "this"), shape.Value)
	}
	return entries, err
}

func (p *Project) add(e entry, given matrix.Toolchain) error {
	argv := e.Arguments
	if len(argv) == 0 {
		if strings.TrimSpace(e.Command) == "" {
			return errors.New("it has neither a command nor arguments")
		}
		argv = []string{e.Command}
	}
	// Bear also records the compiler's own sub-commands.
	if slices.Contains(argv, "-cc1") || slices.Contains(argv, "-cc1as") {
		return nil
	}
	if !filepath.IsAbs(e.Directory) {
		e.Directory = filepath.Join(filepath.Dir(p.Path), e.Directory)
	}
	pasted, err := toolchains.ParseCommand(argv, e.Directory)
	if errors.Is(err, toolchains.ErrOtherLanguage) {
		p.skipped = append(p.skipped, e.File)
		return nil
	} else if err != nil {
		return err
	}
	t := triage.ToolchainOf(pasted, given)
	t.Flags, t.CompileFlags = nil, withoutIncludes(slices.Concat(t.Flags, t.CompileFlags))
	if strings.Contains(t.Compiler, "/") && !filepath.IsAbs(t.Compiler) {
		t.Compiler = filepath.Join(t.Dir, t.Compiler)
	}
	key := fmt.Sprintf("%q %q %q %q", t.Compiler, t.Language, t.Env, t.CompileFlags)
	if namesFiles(t.CompileFlags, t.Dir) {
		key += t.Dir
	} else if info, err := os.Stat(t.Dir); err != nil || !info.IsDir() {
		t.Dir = "" // the database may come from another machine
	}
	group, ok := p.groups[key]
	if !ok {
		// A header named by -include is looked for on the include paths, so they must stay.
		if forcesHeader(t.CompileFlags) {
			t.CompileFlags = slices.Concat(pasted.Flags, pasted.CompileFlags)
		}
		group, p.groups[key] = len(p.files), len(p.files)
		p.Matrix.Toolchains, p.files = append(p.Matrix.Toolchains, t), append(p.files, nil)
	}
	p.files[group] = append(p.files[group], cmp.Or(e.File, strings.Join(pasted.Sources, " ")))
	return nil
}

func withoutIncludes(flags []string) []string {
	var kept []string
	for _, unit := range toolchains.Units(flags) {
		if !unit.Include {
			kept = append(kept, unit.Words...)
		}
	}
	return kept
}

func forcesHeader(flags []string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool {
		return slices.Contains([]string{"-include", "--include", "-imacros", "--pre-include"}, flag)
	})
}

// namesFiles reports whether flags name a file relative to dir, so that the same
// words may mean something else in another folder.
func namesFiles(flags []string, dir string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool {
		if option, value, ok := strings.Cut(flag, "="); ok && strings.HasSuffix(option, "specs") {
			flag = value
		}
		if strings.HasPrefix(flag, "-") || filepath.IsAbs(flag) {
			return false
		}
		info, err := os.Stat(filepath.Join(dir, flag))
		return err == nil && info.Mode().IsRegular()
	})
}

// nameGroups numbers the groups whose results would look alike, such as those of
// two compilers with one base name.
func (p *Project) nameGroups() {
	counts := map[string]int{}
	for i := range p.Matrix.Toolchains {
		t := &p.Matrix.Toolchains[i]
		label := groupLabel(t.Name, t.Env, t.CompileFlags)
		if counts[label]++; counts[label] > 1 {
			t.Name = fmt.Sprintf("%s (%d)", t.Name, counts[label])
		}
	}
}

func groupLabel(name string, env map[string]string, flags []string) string {
	return fmt.Sprintf("%q %q %q", name, env, flags)
}

// Run answers for each group of files.
func (p *Project) Run(ctx context.Context, o matrix.Options) (*reports.Report, error) {
	report, err := matrix.Run(ctx, &p.Matrix, o)
	if report == nil {
		return nil, err
	}
	files, total := map[string][]string{}, 0
	for i, t := range p.Matrix.Toolchains {
		files[groupLabel(t.Name, t.Env, t.CompileFlags)] = p.files[i]
		total += len(p.files[i])
	}
	const linkNote = "these are compile commands only; the project's link may add flushing"
	for i := range report.Results {
		r := &report.Results[i]
		r.Files = files[groupLabel(r.Toolchain, r.Env, r.CompileFlags)]
		r.Notes = append(slices.Clip(r.Notes), linkNote)
	}
	report.Notes = append(report.Notes, fmt.Sprintf(
		"Commands: %d. Distinct ones, less include paths, sources, outputs and -Werror: %d.", total, len(p.files)))
	if len(p.skipped) > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("Files in other languages, left out: %d, such as %s.", len(p.skipped), p.skipped[0]))
	}
	return report, err
}
