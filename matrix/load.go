package matrix

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/conda"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/release"
	"github.com/flagmatrix/flagmatrix/internal/textfile"
	"github.com/flagmatrix/flagmatrix/matrix/internal/tomlfile"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// maxFileSize has room for 100,000 generated expressions.
const maxFileSize = 16 << 20

// Load reads a matrix file. Its error lists the mistakes, each with its line.
func Load(path string) (*Matrix, error) { return LoadWithCatalogue(path, 0) }

// LoadWithCatalogue is Load as if the file's key catalogue had this value. Zero leaves it as it is.
// Setting Matrix.Catalogue after Load is not the same: by then the globs of its selectors have become names.
func LoadWithCatalogue(path string, catalogue int) (*Matrix, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	return read(path, dir, file, catalogue)
}

func read(name, dir string, r io.Reader, catalogue int) (*Matrix, error) {
	text, err := textfile.Read(r, maxFileSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s: the file is empty; flagmatrix init writes a matrix to start from", name)
	}
	file, err := tomlfile.Parse(name, string(text))
	if err != nil {
		return nil, err
	}
	root := file.Root()
	root.Allow("title", "catalogue", "probes", "inputs", "distribution", "model", "profile", "toolchains", "expressions", "exclude", "expect")

	m := &Matrix{Title: root.String("title"), Probes: root.Strings("probes"), Inputs: root.Text("inputs"), Distribution: root.String("distribution")}
	if err := probes.CheckSize(m.Inputs); err != nil {
		root.Failf("inputs", "%v", err)
	}
	if err := checkDistribution(m.Distribution); err != nil {
		root.Failf("distribution", "%v", err)
	}
	m.Catalogue = cmp.Or(catalogue, readCatalogue(root))
	m.readModel(root, dir)
	own := m.readExpressions(root.Table("expressions"), dir)
	for _, pattern := range m.Probes {
		if _, err := own.choose(pattern); err != nil {
			root.FailItem("probes", pattern, err)
		}
	}
	m.readToolchains(root, dir)
	for _, t := range root.Tables("exclude") {
		t.Allow(selectorKeys...)
		if len(t.Keys()) == 0 {
			t.Failf("", "an [[exclude]] with no selector would leave out everything")
		}
		m.Excludes = append(m.Excludes, readSelector(t, own))
	}
	for _, t := range root.Tables("expect") {
		m.Expectations = append(m.Expectations, readExpectation(t, own))
	}
	if err := file.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

// checkDistribution asks a probe that takes any operands, and leaves its name out of the error.
func checkDistribution(text string) error {
	add, _ := probes.Select([]string{"add.f64"}, nil) // it is in every catalogue
	return errors.Unwrap(probes.Inputs{Distribution: text}.Check(add[0]))
}

func readCatalogue(root tomlfile.Table) int {
	if !root.Has("catalogue") {
		return 0
	}
	n, err := strconv.Atoi(root.Text("catalogue"))
	if err != nil || n < 1 || n > probes.LatestCatalogue {
		root.Failf("catalogue", "catalogue needs a whole number from 1 to %d", probes.LatestCatalogue)
		return 0
	}
	return n
}

func (m *Matrix) readToolchains(root tomlfile.Table, dir string) {
	all := root.Table("toolchains")
	if len(all.Keys()) == 0 {
		root.Failf("toolchains", "no toolchain: add a table such as [toolchains.gcc] with compiler = \"gcc\"")
	}
	cells, names := 0, map[string]bool{}
	add := func(t tomlfile.Table, name string) {
		toolchain := readToolchain(t, name, dir)
		if names[name] {
			t.Failf("versions", "the toolchain %s is defined twice", name)
		}
		names[name] = true
		if cells += toolchain.countCells(); cells > maxCells {
			t.Failf("axes", "%v", errTooManyCells)
		}
		m.Toolchains = append(m.Toolchains, toolchain)
	}
	for _, name := range all.Keys() {
		t := all.Table(name)
		if !t.Has("versions") {
			if _, isTable := all.Value(name).(map[string]any); isTable {
				checkNoVersion(t)
				add(t, name)
			}
			continue
		}
		for _, version := range readVersions(t) {
			if cells <= maxCells {
				add(t.Replacing(release.Placeholder, version), name+"@"+version)
			}
		}
	}
}

// maxVersions bounds the work of reading a toolchain again for each version.
const maxVersions = 100

// readVersions asks conda for those of a range. It refuses versions that would all be
// the same compiler under different names.
func readVersions(t tomlfile.Table) []string {
	versions, _, err := conda.Versions(context.Background(), t.Strings("versions"), t.Strings("conda"))
	switch {
	case err != nil:
		t.Failf("versions", "%v", err)
	case len(versions) == 0 || slices.Contains(versions, ""):
		t.Failf("versions", "versions needs at least one version, each in quotes and not empty")
	case len(versions) > maxVersions:
		t.Failf("versions", "a toolchain may have at most %d versions", maxVersions)
		return nil
	case len(versions) > 1 && keyWithVersion(t) == "":
		t.Failf("versions", "no string here has {version}, so every version would be the same compiler")
	}
	return versions
}

func checkNoVersion(t tomlfile.Table) {
	if key := keyWithVersion(t); key != "" {
		t.Failf(key, "{version} needs a versions key in this toolchain")
	}
}

func keyWithVersion(t tomlfile.Table) string {
	for _, key := range t.Keys() {
		if strings.Contains(fmt.Sprint(t.Value(key)), release.Placeholder) {
			return key
		}
	}
	return ""
}

func readToolchain(t tomlfile.Table, name, dir string) Toolchain {
	t.Allow("compiler", "language", "targets", "versions", "conda", "flags", "compile_flags", "link_flags",
		"axes", "baseline", "env", "platform", "launcher", "launcher_emulates")
	c := Toolchain{
		Name: name, Dir: dir, Compiler: t.String("compiler"), Language: t.String("language"),
		Targets: t.Strings("targets"), Conda: t.Strings("conda"), Platform: t.String("platform"),
		Flags: t.Words("flags"), CompileFlags: t.Words("compile_flags"), LinkFlags: t.Words("link_flags"),
		Env: readEnv(t.Table("env")), Launcher: t.Words("launcher"),
	}
	if t.Has("baseline") {
		c.Baseline = append([]string{}, t.Words("baseline")...)
	}
	named, err := c.language()
	if err != nil {
		t.Failf("language", "%v", err)
	}
	onDevice := named != "" && language.Of(named).OnDevice()
	if c.compiler() == "" && !onDevice && err == nil {
		t.Failf("compiler", "the toolchain %s needs a compiler: a name on PATH, or a path", name)
	}
	if c.Platform != "" && !onDevice && err == nil {
		t.Failf("platform", "platform picks an OpenCL platform, so it needs language = \"opencl\"")
	}
	for _, target := range c.Targets {
		if err := toolchains.CheckTarget(named, target); err != nil {
			t.FailItem("targets", target, err)
		}
	}
	if t.Has("launcher_emulates") {
		c.LauncherEmulates = new(t.Bool("launcher_emulates"))
		if len(c.Launcher) == 0 {
			t.Failf("launcher_emulates", "launcher_emulates needs a launcher")
		}
	}
	axes := t.Table("axes")
	for _, key := range axes.Keys() {
		axis := axes.WordLists(key)
		if len(axis) == 0 {
			axes.Failf(key, "the axis %s has no choices; \"\" is the choice of no flag", key)
		}
		c.Axes = append(c.Axes, axis)
	}
	return c
}

func readEnv(t tomlfile.Table) map[string]string {
	var env map[string]string
	for _, name := range t.Keys() {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			t.Failf(name, "%q cannot be the name of a variable", name)
		}
		if env == nil {
			env = map[string]string{}
		}
		env[name] = t.Text(name)
	}
	return env
}

func (m *Matrix) readExpressions(all tomlfile.Table, dir string) *ownProbes {
	own := &ownProbes{catalogue: m.Catalogue, byName: map[string][]probes.Probe{}}
	for _, name := range all.Keys() {
		t := all.Table(name)
		t.Allow("type", "code", "exact", "reference", "domain", "include")
		e := Expression{
			Name: name, Type: t.String("type"), Code: t.String("code"), Exact: t.String("exact"),
			Reference: t.String("reference"), Domain: readDomain(t), Include: readInclude(t, dir),
		}
		probe, err := e.probe()
		if err != nil {
			t.Failf(e.keyAtFault(), "%v", err)
			continue
		}
		m.Expressions = append(m.Expressions, e)
		own.add(name, probe)
	}
	return own
}

func (e Expression) probe() (probes.Probe, error) {
	probe, err := probes.Expression(probes.Definition(e))
	if err != nil {
		return probe, err
	}
	return probe, probes.Inputs{}.Check(probe)
}

// keyAtFault finds the key to point at, by adding the keys to a sound
// expression until it breaks.
func (e Expression) keyAtFault() string {
	text, textKey := e.Code, "code"
	if e.Exact != "" {
		text, textKey = e.Exact, "exact"
	}
	for _, step := range []struct {
		key   string
		trial Expression
	}{
		{"", Expression{Name: e.Name, Type: "f32", Code: "x"}},
		{"type", Expression{Name: e.Name, Type: e.Type, Code: "x"}},
		{"include", Expression{Name: e.Name, Type: e.Type, Code: "x", Include: e.Include}},
		{"reference", Expression{Name: e.Name, Type: e.Type, Code: "x", Reference: e.Reference}},
		{textKey, Expression{Name: e.Name, Type: e.Type, Code: text, Reference: e.Reference}},
		{"code", Expression{Name: e.Name, Type: e.Type, Code: e.Code, Exact: e.Exact, Reference: e.Reference}},
	} {
		if _, err := step.trial.probe(); err != nil {
			return step.key
		}
	}
	return "domain"
}

// readDomain turns { x = [1, 2] } into the form that --domain takes.
func readDomain(expression tomlfile.Table) string {
	if text, ok := expression.Value("domain").(string); ok {
		return text
	}
	t := expression.Table("domain")
	t.Allow(formula.FirstOperands(len(formula.OperandNames))...)
	var ranges []string
	for _, operand := range t.Keys() {
		ends, _ := t.Value(operand).([]any)
		if len(ends) != 2 {
			t.Failf(operand, "the range of %s needs its two ends, such as [1, 1e6]", operand)
			continue
		}
		ranges = append(ranges, operand+"="+numberText(ends[0])+":"+numberText(ends[1]))
	}
	return strings.Join(ranges, ",")
}

// numberText avoids exponents, so that 1e6 can also bound an integer.
func numberText(value any) string {
	if f, ok := value.(float64); ok {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}
