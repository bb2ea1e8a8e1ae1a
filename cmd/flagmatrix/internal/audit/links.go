package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/triage"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// A link may add start-up code that makes the whole process flush, so it bears on every
// file that the process holds. A compilation database has no links, but a build tree has.

// link is a command that makes a program, a shared library or an archive.
type link struct {
	output string
	inputs []string
	// toolchain has only LinkFlags. It is nil for an archive.
	toolchain *matrix.Toolchain
	// flushes says what a probe shows, and matters whether a link with no flags shows otherwise.
	flushes, matters bool
}

// script is a line of shell, and the folder that it runs in.
type script struct{ dir, line string }

// buildScripts lists the commands of a tree for Ninja, or those that CMake keeps for make's links.
func buildScripts(ctx context.Context, root string, timeout time.Duration) (scripts []script, err error) {
	if _, err := os.Stat(filepath.Join(root, "build.ninja")); err == nil {
		return ninjaScripts(ctx, root, timeout)
	}
	if _, err := os.Stat(filepath.Join(root, "CMakeCache.txt")); err != nil {
		return nil, nil //nolint:nilerr // it is no build tree
	}
	err = filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		folder, _, found := strings.Cut(path[len(root):], "/CMakeFiles/")
		if err != nil || !found || filepath.Base(path) != "link.txt" {
			return err
		}
		text, err := os.ReadFile(path)
		for line := range strings.Lines(string(text)) {
			scripts = append(scripts, script{root + folder, line})
		}
		return err
	})
	return scripts, err
}

var makeProgram = regexp.MustCompile(`(?m)^CMAKE_MAKE_PROGRAM:\w+=(.+)`)

func ninjaScripts(ctx context.Context, root string, timeout time.Duration) (scripts []script, err error) {
	ninja := "ninja"
	cache, _ := os.ReadFile(filepath.Join(root, "CMakeCache.txt")) // Meson has none
	if found := makeProgram.FindSubmatch(cache); found != nil {
		ninja = string(found[1])
	}
	out, err := proc.Run(ctx, proc.Command{Argv: []string{ninja, "-t", "compdb", "-x"}, Dir: root, Timeout: timeout})
	if err != nil || out.Exit != 0 {
		return nil, cmp.Or(err, fmt.Errorf("ninja -t compdb: %s", strings.TrimSpace(out.Stderr)))
	}
	var edges []entry
	err = json.Unmarshal([]byte(out.Stdout), &edges)
	for _, e := range edges {
		scripts = append(scripts, script{root, e.Command})
	}
	return scripts, err
}

var (
	linkerInput = regexp.MustCompile(`^[^-].*\.(o|obj|a|so(\.\d+)*)$`)
	archiver    = regexp.MustCompile(`(^|[-/])ar(-\d+)?$`)
	// forLinker matches what names files of the project, which may not be built yet.
	forLinker = regexp.MustCompile(`^(-[lLT]|-Wl,|-Xlinker|-LINKER|[^-].*\.(a|so(\.\d+)*)$)`)
)

// parseLinks leaves out the commands that are no links.
func parseLinks(s script, given matrix.Toolchain) (links []*link, err error) {
	for command := range strings.SplitSeq(s.line, " && ") {
		argv, err := shellwords.Split(command)
		if err != nil || len(argv) < 3 || slices.Contains(argv, "-c") {
			continue // a custom command may be any shell
		}
		if archiver.MatchString(argv[0]) {
			argv[0] = "cc" // for the reading of response files
			if pasted, err := toolchains.ParseCommand(slices.Concat(argv[:1], argv[2:]), s.dir); err == nil {
				links = append(links, &link{output: within(s.dir, argv[2]), inputs: inputsOf(pasted, s.dir)})
			}
			continue
		}
		output := slices.Index(argv, "-o") + 1
		if output == 0 || output == len(argv) || compilesNothing(argv) ||
			!slices.ContainsFunc(argv, func(word string) bool { return linkerInput.MatchString(word) || strings.HasPrefix(word, "@") }) {
			continue
		}
		pasted, err := toolchains.ParseCommand(argv, s.dir)
		if err != nil {
			return links, fmt.Errorf("the link of %s: %w", argv[output], err)
		}
		t := triage.ToolchainOf(pasted, given)
		for _, unit := range toolchains.Units(t.Flags) {
			if !forLinker.MatchString(unit.Words[0]) {
				t.LinkFlags = append(t.LinkFlags, unit.Words...)
			}
		}
		t.Flags, t.CompileFlags, t.Leading, t.Suffixes = nil, nil, nil, nil
		links = append(links, &link{output: within(s.dir, argv[output]), inputs: inputsOf(pasted, s.dir), toolchain: &t})
	}
	return links, nil
}

func inputsOf(pasted toolchains.Pasted, dir string) (inputs []string) {
	for _, word := range slices.Concat(pasted.Dropped, pasted.Flags) {
		if linkerInput.MatchString(word) {
			inputs = append(inputs, within(dir, word))
		}
	}
	return inputs
}

// readLinks gives each source the link that decides whether it flushes.
func (p *Project) readLinks(ctx context.Context, o matrix.Options) error {
	root, err := filepath.Abs(filepath.Dir(p.Path))
	if err != nil {
		return err
	}
	// People link the database into their source folder.
	if path, err := filepath.EvalSymlinks(p.Path); err == nil && path != filepath.Clean(p.Path) {
		root, _ = filepath.Abs(filepath.Dir(path)) // it has just succeeded
	}
	scripts, err := buildScripts(ctx, root, cmp.Or(o.Timeout, matrix.DefaultTimeout))
	p.linkFault = err
	makes := map[string]*link{}
	var links []*link
	for _, s := range scripts {
		found, err := parseLinks(s, p.given)
		p.linkFault = cmp.Or(p.linkFault, err)
		for _, l := range found {
			if earlier := makes[l.output]; earlier != nil { // a long archive is made in parts
				l.inputs = append(l.inputs, earlier.inputs...)
			}
			if makes[l.output] = l; l.toolchain != nil {
				links = append(links, l)
			}
		}
	}
	if links, err = p.probeLinks(ctx, o, links); err != nil {
		return err
	}
	deciding := map[string]*link{}
	for _, l := range links {
		held, decider := holds(l, makes), l
		if i := slices.IndexFunc(held, func(path string) bool { return makes[path] != nil && makes[path].flushes }); i >= 0 {
			decider = makes[held[i]]
		}
		for _, path := range held {
			if deciding[path] == nil || decider.flushes && !deciding[path].flushes {
				deciding[path] = decider
			}
		}
	}
	for _, s := range p.sources {
		s.link = deciding[s.object]
	}
	return nil
}

// holds lists all that is in a process with a link's output, and that first.
func holds(l *link, makes map[string]*link) []string {
	held, seen := []string{l.output}, map[string]bool{l.output: true}
	for i := 0; i < len(held); i++ {
		for _, input := range cmp.Or(makes[held[i]], &link{}).inputs {
			if !seen[input] {
				seen[input], held = true, append(held, input)
			}
		}
	}
	return held
}

// probeLinks links a probe as each link does, and returns those for which that gave an answer.
func (p *Project) probeLinks(ctx context.Context, o matrix.Options, links []*link) (answered []*link, err error) {
	type answer struct {
		flushes bool
		fault   error
	}
	answers := map[string]answer{}
	ask := func(t matrix.Toolchain) answer {
		key := p.key(t)
		if _, known := answers[key]; !known && err == nil {
			var a answer
			result, failed := triage.Sample(ctx, matrix.Matrix{Probes: []string{"mul.f32"}}, t, o)
			if err = failed; result.Status != verdict.OK {
				a.fault = fmt.Errorf("linking a probe with %s: %s", shellwords.Quote(append([]string{t.Name}, t.LinkFlags...)), result.Message)
			}
			a.flushes = triage.Takes(result, verdict.FlushesToZero)
			answers[key] = a
		}
		return answers[key]
	}
	for _, l := range links {
		plain := *l.toolchain
		plain.LinkFlags = nil
		own := ask(*l.toolchain)
		if p.linkFault = cmp.Or(p.linkFault, own.fault); own.fault == nil {
			l.flushes, l.matters = own.flushes, own.flushes != ask(plain).flushes
			answered = append(answered, l)
		}
	}
	return answered, err
}
