package toolchains

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"hash"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/depend"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// random matches what a driver makes up afresh each time it runs.
var random = regexp.MustCompile(shownFolder + `/` + tempFolder + `/[^\s,"]*|(probe|wrapper)[\w.-]*-[0-9a-f]{6}\b|tmpxft_[0-9a-f_]*|` +
	`^-(cuid|fsycl-unique-prefix|fdebug-compilation-dir|fcoverage-compilation-dir)=.*`)

// Identity is the toolchain's share of a cache key. It compiles nothing.
func (p *Plan) Identity(ctx context.Context) (string, error) {
	dir, err := scratch()
	if err != nil {
		return "", err
	}
	defer discard(dir)
	id := &identity{toolchain: p.toolchain, scratch: dir, facts: sha256.New(), paths: map[string]bool{}}
	id.addFacts(p.toolchain.banner, p.toolchain.dir, p.toolchain.ownEnv, p.toolchain.unset, p.Language, p.Target, p.Commands())
	id.addTool(p.toolchain.Path, p.toolchain.env)
	if err := p.frontEnd.identify(ctx, id); err != nil {
		return "", err
	}
	id.addFacts(depend.Stamp(slices.Sorted(maps.Keys(id.paths))...))
	return fmt.Sprintf("%x", id.facts.Sum(nil)), nil
}

// identify asks the driver what it would run, which shows the real compiler behind
// a wrapper and every flag that a wrapper, a configuration file or a variable
// adds. To that it adds each file that the answer names, and the shared libraries
// of each tool.
func (p *compileLink) identify(ctx context.Context, id *identity) error {
	t, dir := p.toolchain, id.scratch
	l := p.layout(dir)
	r := p.recipe(l)
	if err := p.prepare(l, ""); err != nil {
		return err
	}
	if err := os.WriteFile(r.object, nil, 0o666); err != nil {
		return unwritable(err)
	}
	for _, argv := range [][]string{r.compile, r.link} {
		env := t.compilerEnv(dir)
		out, err := t.run(ctx, env, t.dryRun(argv))
		if err != nil {
			return err
		}
		if err := brokeDown(t.Path, out.Exit, plain(out.Text(), dir)); err != nil {
			return err
		}
		if out.Exit != 0 {
			id.addFacts(strconv.Itoa(out.Exit), summarise(plain(out.Text(), dir)))
		}
		view, err := p.withHostJobs(ctx, dir, driver.Parse(out.Text()))
		if err != nil {
			return err
		}
		id.addView(view, env)
	}
	if p.spirv {
		id.addPlatforms()
	}
	if p.side() == driver.NVIDIA {
		id.addFacts(p.disassembler()) // it decides whether there is SASS to read
	}
	return nil
}

// identity gathers the facts and the files that a build depends on.
type identity struct {
	toolchain *Toolchain
	scratch   string // a folder to ask questions in, whose files are left out
	facts     hash.Hash
	paths     map[string]bool
}

func (s *identity) addFacts(facts ...any) { fmt.Fprintf(s.facts, "%q\n", facts) }

func (s *identity) add(path string) {
	if !strings.HasPrefix(path, s.scratch) {
		s.paths[absolute(s.toolchain.dir, path)] = true
	}
}

func (s *identity) addView(view driver.View, env environment) {
	if path := view.Variables["PATH"]; path != "" {
		env = env.with("PATH", path)
	}
	for _, file := range view.Configurations {
		s.add(file)
	}
	if folder := view.Variables["NVVMIR_LIBRARY_DIR"]; folder != "" {
		for _, file := range filesIn(folder, ".bc") {
			s.add(file)
		}
	}
	for _, job := range view.Jobs {
		for _, word := range job {
			s.addFacts(random.ReplaceAllString(strings.ReplaceAll(word, s.scratch, shownFolder), ""))
		}
		s.addTool(job[0], env)
		if job.Tool() == "collect2" {
			s.addTool(linkerOf(job), env)
		}
		s.addArguments(job[1:])
	}
}

// addArguments adds whatever among a job's arguments may be a file or a library.
func (s *identity) addArguments(args []string) {
	args = s.toolchain.toolArguments(args)
	for _, path := range depend.Paths(args) {
		s.add(path)
	}
	var folders, libraries []string
	for _, arg := range args {
		if folder, ok := strings.CutPrefix(arg, "-L"); ok {
			folders = append(folders, folder)
		} else if name, ok := strings.CutPrefix(arg, "-l:"); ok {
			libraries = append(libraries, name)
		} else if name, ok := strings.CutPrefix(arg, "-l"); ok {
			libraries = append(libraries, "lib"+name+".so", "lib"+name+".a")
		}
	}
	for _, library := range distinct(libraries) {
		for _, folder := range distinct(folders) {
			if path := absolute(s.toolchain.dir, folder) + "/" + library; isFile(path) {
				s.add(path)
				break
			}
		}
	}
}

// addTool adds a program or a library, and the shared libraries that it loads.
func (s *identity) addTool(name string, env environment) {
	t := s.toolchain
	path := absolute(t.dir, name)
	if !strings.Contains(name, "/") {
		if path = env.lookPath(t.dir, name); path == "" {
			return
		}
	}
	if s.paths[path] {
		return
	}
	s.add(path)
	libraries, _ := t.needs.Get(path, func() ([]string, error) { return t.sharedLibraries(path), nil })
	for _, library := range libraries {
		s.addTool(library, env)
	}
}

// addPlatforms adds OpenCL's platforms, whose compilers work at run time.
func (s *identity) addPlatforms() {
	t := s.toolchain
	for _, library := range append(platformLibraries(t.vendorsFolder()), filepath.SplitList(t.runEnv["OCL_ICD_FILENAMES"])...) {
		if path := t.runEnv.findLibrary(t.dir, library, nil); path != "" {
			s.addTool(path, t.env)
		}
	}
}

// sharedLibraries finds the libraries that a file needs, much as the loader would.
func (t *Toolchain) sharedLibraries(path string) []string {
	needed, folders := dynamicSection(path)
	for i, folder := range folders {
		folders[i] = origin.ReplaceAllLiteralString(folder, filepath.Dir(resolved(path)))
	}
	var found []string
	for _, name := range needed {
		if library := t.env.findLibrary(t.dir, name, folders); library != "" {
			found = append(found, resolved(library))
		}
	}
	return found
}

var systemLibraries = []string{
	"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib", "/lib64", "/lib", "/usr/local/lib",
}

// findLibrary looks where the loader of a process with these variables would.
func (e environment) findLibrary(dir, name string, folders []string) string {
	if filepath.IsAbs(name) {
		return name
	}
	for _, folder := range slices.Concat(filepath.SplitList(e["LD_LIBRARY_PATH"]), folders, systemLibraries) {
		if path := absolute(dir, folder) + "/" + name; isFile(path) {
			return path
		}
	}
	return ""
}

// dynamicSection reads what an ELF file needs and where it says to look. Any
// other file needs nothing.
func dynamicSection(path string) (needed, folders []string) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, nil
	}
	defer func() { _ = file.Close() }()
	needed, _ = file.DynString(elf.DT_NEEDED)
	for _, tag := range []elf.DynTag{elf.DT_RPATH, elf.DT_RUNPATH} {
		lists, _ := file.DynString(tag)
		folders = append(folders, filepath.SplitList(strings.Join(lists, ":"))...)
	}
	return needed, folders
}
