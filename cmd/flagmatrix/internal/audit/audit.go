// Package audit says which liberties the files of a project get. It groups the commands of a
// compilation database, with the links and pragmas that bear on them, and probes each group.
package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/triage"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// defaultProbes show each of the liberties that a compiler may take.
var defaultProbes = []string{
	"sqrt.f32", "div.f32", "mul.f32", "div_const.f32", "mul_add.f32", "reassoc.f32", "isnan.f32", "div_const.f64",
}

// Project is a compilation database, as a matrix with a toolchain for each
// distinct compiler and list of flags.
type Project struct {
	Path    string
	Matrix  matrix.Matrix
	given   matrix.Toolchain
	sources []*source
	groups  []*group       // one for each of Matrix.Toolchains
	byKey   map[string]int // indexes both
	disk    disk
	// foreign are the files in other languages, and uncompiled those whose program is no compiler.
	foreign, uncompiled []string
	// unread has an error for each entry that gets no answer.
	unread []error
	// linkFault is the first reason why a link was not read.
	linkFault error
}

// source is one entry: a file and its command.
type source struct {
	file, path, object string
	// name is the shortest end of path that no other file has.
	name string
	// group is its index among the groups that the commands alone make.
	group int
	// command has all its flags. It is nil if the file is not here.
	command *matrix.Toolchain
	// needsLink is set for code of a CPU that its command does not link.
	needsLink bool

	link    *link
	pragmas []pragma
	beyond  []pragma // those that no probe can be built under
	unread  error    // why the pragmas are not known
}

// group is the files that are built alike.
type group struct {
	sources []*source
	caveats []string
	pragma  *pragma
	// pragmaShows is set once it is found to be the cause of a liberty.
	pragmaShows bool
	results     []*reports.Result
}

func (g *group) files() (files []string) {
	for _, s := range g.sources {
		files = append(files, s.file)
	}
	return files
}

func (g *group) names() (names []string) {
	for _, s := range g.sources {
		names = append(names, s.name)
	}
	return names
}

func (p *Project) nameSources() {
	ends := func(path string) (ends []string) {
		for i := len(path) - 1; i >= 0; i-- {
			if path[i] == '/' {
				ends = append(ends, path[i+1:])
			}
		}
		return append(ends, path)
	}
	owner, shared := map[string]string{}, map[string]bool{}
	for _, s := range p.sources {
		for _, end := range ends(s.path) {
			owner[end] = cmp.Or(owner[end], s.path)
			shared[end] = shared[end] || owner[end] != s.path
		}
	}
	for _, s := range p.sources {
		own := slices.DeleteFunc(ends(s.path), func(end string) bool { return shared[end] })
		s.name = append(own, s.path)[0]
	}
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
	p := &Project{
		Path: path, given: given, Matrix: matrix.Matrix{Probes: defaultProbes}, byKey: map[string]int{},
		disk: disk{listings: map[string]*listing{}, headers: map[string]header{}},
	}
	for i, raw := range entries {
		var e entry
		if err := p.add(&e, raw); err != nil {
			p.unread = append(p.unread, fmt.Errorf("%s: entry %d (%s): %w", path, i+1, cmp.Or(e.File, "no file"), err))
		}
	}
	if len(p.groups) == 0 {
		return nil, cmp.Or(p.Unread(), fmt.Errorf("%s has no command that compiles C, C++, CUDA, HIP, SYCL or Fortran", path))
	}
	p.nameGroups()
	p.nameSources()
	return p, nil
}

// maxShown is how many bad entries are worth showing at once.
const maxShown = 10

// Unread names the entries that could not be read, if there are any.
func (p *Project) Unread() error {
	if len(p.unread) <= maxShown {
		return errors.Join(p.unread...)
	}
	return errors.Join(append(p.unread[:maxShown:maxShown], fmt.Errorf("and %d more entries", len(p.unread)-maxShown))...)
}

// noCompiler matches the programs that a build runs on a source beside its
// compiler, and those that a compiler runs itself, which Bear records too.
var noCompiler = regexp.MustCompile(`^(cc1.*|collect2|cicc|ptxas|cudafe\+\+|fatbinary|(.*-)?(ar|as|ld|ranlib|strip|objcopy|windres)|ld\..*|` +
	`clang-(tidy|format|scan-deps)(-\d+)?|cppcheck|cpplint|include-what-you-use|moc|uic|rcc|protoc|flex|bison|m4|` +
	`cmake|python[\d.]*|perl|cp|mv|ln|rm|cat|sed|touch|mkdir|echo|true|:)$`)

// compilesNothing is false for a script that is handed a compiler's command.
func compilesNothing(argv []string) bool {
	name := filepath.Base(argv[0])
	if strings.HasPrefix(name, "python") || name == "perl" || name == "cmake" {
		return !slices.Contains(argv[min(2, len(argv)):], "-c") && noCompiler.MatchString(name)
	}
	return slices.Contains(argv, "-cc1") || slices.Contains(argv, "-cc1as") ||
		noCompiler.MatchString(name) && !slices.Contains(argv, "&&") && !slices.Contains(argv, ";")
}

// inOtherLanguage goes by the entry's file, since only a C compiler's flags can be read.
func (e *entry) inOtherLanguage() bool {
	suffix := filepath.Ext(e.File)
	return suffix != "" && language.OfSuffix(suffix) == nil && !slices.ContainsFunc(e.Arguments, func(word string) bool {
		return strings.HasPrefix(word, "-x") || word == "--x" || language.OfSuffix(filepath.Ext(word)) != nil && word[0] != '-'
	})
}

func (p *Project) add(e *entry, raw json.RawMessage) error {
	switch err := e.decode(raw); {
	case err != nil:
		return err
	case e.inOtherLanguage():
		p.foreign = append(p.foreign, e.File)
		return nil
	case compilesNothing(e.Arguments):
		p.uncompiled = append(p.uncompiled, cmp.Or(e.File, e.Arguments[0]))
		return nil
	}
	if !filepath.IsAbs(e.Directory) {
		e.Directory = filepath.Join(filepath.Dir(p.Path), e.Directory)
	}
	pasted, err := toolchains.ParseCommand(e.Arguments, e.Directory)
	if errors.Is(err, toolchains.ErrOtherLanguage) {
		p.foreign = append(p.foreign, e.File)
		return nil
	} else if err != nil {
		return err
	}
	t := triage.ToolchainOf(pasted, p.given)
	if strings.Contains(t.Compiler, "/") && !filepath.IsAbs(t.Compiler) {
		t.Compiler = filepath.Join(t.Dir, t.Compiler)
	}
	s := &source{file: cmp.Or(e.File, strings.Join(pasted.Sources, " ")), unread: errAbsent}
	if s.path = within(pasted.Spec.Dir, s.file); p.disk.has(s.path) {
		s.command = new(t)
	}
	if i := slices.Index(pasted.Dropped, "-o") + 1; i > 0 && i < len(pasted.Dropped) {
		s.object = within(pasted.Spec.Dir, pasted.Dropped[i])
	}
	row := language.Of(pasted.Language)
	s.needsLink = len(t.Flags) == 0 && (row == nil || row.Harness == language.Host) && !slices.Contains(t.CompileFlags, "-fsycl")
	t.Flags, t.CompileFlags = p.disk.withoutIdleFlags(t.Flags, t.Dir), p.disk.withoutIdleFlags(t.CompileFlags, t.Dir)
	s.group, p.sources = p.join(s, t, pasted.Caveats, nil), append(p.sources, s)
	return nil
}

var errAbsent = errors.New("not on this machine, or not generated yet")

// join puts a source in the group of a toolchain, and returns its index.
func (p *Project) join(s *source, t matrix.Toolchain, caveats []string, under *pragma) int {
	key := fmt.Sprintf("%s %q %t", p.key(t), caveats, under != nil && under.whole)
	i, ok := p.byKey[key]
	if !ok {
		i, p.byKey[key] = len(p.groups), len(p.groups)
		p.Matrix.Toolchains, p.groups = append(p.Matrix.Toolchains, t), append(p.groups, &group{caveats: caveats, pragma: under})
	}
	p.groups[i].sources = append(p.groups[i].sources, s)
	return i
}

// regroup sets apart the files whose link or pragmas may change their arithmetic. A file
// is in a group for each pragma, and in one without unless a pragma holds for all of it.
func (p *Project) regroup() {
	toolchains, groups := p.Matrix.Toolchains, p.groups
	p.Matrix.Toolchains, p.groups, p.byKey = nil, nil, map[string]int{}
	for _, s := range p.sources {
		t, caveats := toolchains[s.group], groups[s.group].caveats
		t.Name = filepath.Base(t.Compiler)
		if s.unread == nil {
			caveats = slices.DeleteFunc(slices.Clone(caveats), func(caveat string) bool { return strings.Contains(caveat, "pragma") })
		}
		if s.needsLink && s.link != nil && s.link.matters {
			t.LinkFlags = s.link.toolchain.LinkFlags
		}
		if !slices.ContainsFunc(s.pragmas, func(g pragma) bool { return g.whole }) {
			p.join(s, t, caveats, nil)
		}
		for _, g := range s.pragmas {
			under := t
			under.CompileFlags = append(slices.Clone(t.CompileFlags), g.flag())
			p.join(s, under, caveats, &g)
		}
	}
	p.nameGroups()
}

// key is equal for commands that build a probe alike.
func (p *Project) key(t matrix.Toolchain) string {
	// Every driver takes these three for one language. On any other suffix, they differ.
	suffixes := strings.NewReplacer(".cc", ".cpp", ".cxx", ".cpp").Replace(strings.Join(t.Suffixes, " "))
	words := slices.Concat(t.Flags, t.CompileFlags, t.LinkFlags, slices.Sorted(maps.Values(t.Env)))
	return fmt.Sprintf("%q %q %q %q %s %q",
		t.Compiler, t.Language, suffixes, t.Unset,
		buildLabel("", t.Env, t.Flags, t.CompileFlags, t.LinkFlags, t.Leading), p.disk.relativeFiles(words, t.Dir))
}

// nameGroups numbers the groups whose results would look alike, such as those of
// two compilers with one base name.
func (p *Project) nameGroups() {
	counts := map[string]int{}
	for i := range p.Matrix.Toolchains {
		t := &p.Matrix.Toolchains[i]
		label := labelOf(t)
		if counts[label]++; counts[label] > 1 {
			t.Name = fmt.Sprintf("%s (%d)", t.Name, counts[label])
		}
	}
}

func labelOf(t *matrix.Toolchain) string {
	return buildLabel(t.Name, t.Env, t.Flags, t.CompileFlags, t.LinkFlags)
}

func buildLabel(name string, env map[string]string, flags ...[]string) string {
	return fmt.Sprintf("%q %q %q", name, env, flags)
}

// Run answers for each group of files. If an entry could not be read, the report
// of the others comes with that error.
func (p *Project) Run(ctx context.Context, o matrix.Options) (*reports.Report, error) {
	first := p.Matrix
	first.Toolchains = first.Toolchains[:1]
	if _, err := matrix.Cells(ctx, &first, matrix.Options{Probes: o.Probes, At: o.At, Domain: o.Domain, Local: o.Local}); err != nil {
		return nil, err // a mistyped probe, before the long work
	}
	if err := cmp.Or(p.readLinks(ctx, o), p.readPragmas(ctx, o)); err != nil {
		return nil, err
	}
	p.regroup()
	report, err := matrix.Run(ctx, &p.Matrix, o)
	if report == nil {
		return nil, err
	}
	groups, files := map[string]*group{}, map[*group][]string{}
	for i, g := range p.groups {
		groups[labelOf(&p.Matrix.Toolchains[i])], files[g] = g, g.files()
	}
	for i := range report.Results {
		r := &report.Results[i]
		g := groups[buildLabel(r.Toolchain, r.Env, r.Flags, r.CompileFlags, r.LinkFlags)]
		r.Files, r.Notes, r.Caveats = files[g], slices.Concat(r.Notes, g.caveats), slices.Concat(r.Caveats, g.caveats)
		if !slices.ContainsFunc(g.sources, func(s *source) bool { return s.link == nil }) {
			isGuess := func(note string) bool { return strings.HasPrefix(note, verdict.NoteOnlyCompiles) }
			r.Notes, r.Caveats = slices.DeleteFunc(r.Notes, isGuess), slices.DeleteFunc(r.Caveats, isGuess)
		}
		g.results = append(g.results, r)
	}
	if err == nil && (report.Shard == nil || report.Shard.Count == 1) {
		err = p.explain(ctx, o, report)
	}
	report.Notes = append(report.Notes, p.notes(len(p.sources))...)
	return report, cmp.Or(err, p.Unread())
}

func (p *Project) notes(total int) []string {
	notes := []string{fmt.Sprintf("Commands: %d. Distinct ones, less include paths, sources, outputs and -Werror: %d.", total, len(p.groups))}
	if len(p.foreign) > 0 {
		notes = append(notes, fmt.Sprintf("Files in other languages, left out: %d, such as %s.", len(p.foreign), p.foreign[0]))
	}
	if len(p.uncompiled) > 0 {
		notes = append(notes, fmt.Sprintf("Entries whose program is no compiler, left out: %d, such as %s.", len(p.uncompiled), p.uncompiled[0]))
	}
	if len(p.unread) > 0 {
		notes = append(notes, fmt.Sprintf("Entries that could not be read, and have no answer: %d, such as %v.", len(p.unread), p.unread[0]))
	}
	return notes
}
