package toolchains

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/depend"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// trace tells the cache what a build depended on, beyond its plan's identity.
// outcome is the build's error.
func (b *compilation) trace(ctx context.Context, source string, outcome error) {
	trace, t := depend.TraceOf(ctx), b.plan.toolchain
	var refused *BuildError
	if trace == nil || outcome != nil && !errors.As(outcome, &refused) {
		return
	}
	if r := b.plan.recipe(b.layout); refused != nil && isFile(r.object) {
		_, err := b.view(ctx, r.link)
		trace.Incomplete = err != nil
	}
	env := t.compilerEnv(b.layout.dir)
	compile := depend.Compile{Dir: t.dir, Source: source, Read: b.headers()}
	for _, name := range []string{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"} {
		compile.Folders = append(compile.Folders, filepath.SplitList(env[name])...)
	}
	var link []string
	tools, path := []string{t.Path}, filepath.SplitList(env["PATH"])
	for _, view := range b.views {
		path = slices.Concat(path, filepath.SplitList(view.Variables["PATH"]), filepath.SplitList(view.Variables["COMPILER_PATH"]))
		for _, job := range view.Jobs {
			args := t.toolArguments(job[1:])
			for i, arg := range args {
				if strings.HasPrefix(arg, b.layout.dir+"/") { // not worth reading
					args[i] = os.DevNull
				}
			}
			tools = append(append(tools, job[0]), calledBy(job, view.Triple)...)
			if job.CompilesFortran() {
				traceFortran(trace, t.dir, job, source)
				continue
			} else if !preprocesses(job) {
				link = append(link, args...)
				continue
			}
			folders, err := b.builtInFolders(ctx, job, view)
			trace.Incomplete = trace.Incomplete || err != nil
			compile.Args, compile.Folders = append(compile.Args, args...), append(compile.Folders, folders...)
		}
	}
	headers, _ := depend.Headers(compile)
	trace.Add(headers, depend.Link(t.dir, link), depend.Programs(t.dir, path, tools...), depend.Load(t.dir, env.list()))

	gone := slices.ContainsFunc(compile.Read, func(path string) bool {
		return !isFile(path) && !strings.Contains(source, `"`+filepath.Base(path)+`"`) // nvcc lists the names in #line too
	})
	trace.Incomplete = trace.Incomplete || gone || refused != nil && !b.explains(refused)
}

// preprocesses reports whether a job reads headers. nvcc's are the host compiler's driver.
func preprocesses(job driver.Job) bool {
	return job.Has("-cc1") || strings.HasPrefix(job.Tool(), "cc1") || job.Has("-M") ||
		(job.Has("-E") || job.Has("-c")) && job.Value("-x") != "" && !job.Links()
}

// calledBy names the programs that gcc's link starts, which its driver does not list.
func calledBy(job driver.Job, triple string) []string {
	if job.Tool() != "collect2" {
		return nil
	}
	return []string{"real-ld", "collect-ld", linkerOf(job), triple + "-" + linkerOf(job), "lto1", "as"}
}

func linkerOf(collect2 driver.Job) string {
	return strings.TrimSuffix("ld."+collect2.Value("-fuse-ld"), ".")
}

// movesHeaders matches the options that bear on gcc's folders of headers.
var movesHeaders = regexp.MustCompile(`^(-[IB]|-i(system|quote|dirafter|prefix|withprefix|sysroot|multi)|--?(sysroot|specs|prefix)|-m(32|64|x32|abi)|-nostdinc)`)

// builtInFolders asks gcc for its folders of headers, with those that do not exist
// yet. clang's are among its job's arguments, and a host driver is asked for its own job.
func (b *compilation) builtInFolders(ctx context.Context, job driver.Job, view driver.View) ([]string, error) {
	t := b.plan.toolchain
	if job.Has("-cc1") || b.plan.added.viaHostDriver && strings.HasPrefix(job.Tool(), "cc1") {
		return nil, nil
	}
	argv, language := []string{t.Path}, "c++"
	if job.Tool() == "cc1" {
		language = "c"
	}
	if strings.HasPrefix(job.Tool(), "cc1") {
		for _, unit := range b.plan.compileUnits() {
			if movesHeaders.MatchString(unit.Words[0]) {
				argv = append(argv, unit.Words...)
			}
		}
	} else if argv[0] = job[0]; !strings.Contains(job[0], "/") {
		argv[0] = environment(view.Variables).lookPath(t.dir, job[0])
	}
	out, err := t.askTool(ctx, append(argv, "-x", language, "-E", "-v", os.DevNull)...)
	var folders []string
	listing := false
	for line := range strings.Lines(out.Stderr) {
		if _, quoted, ok := strings.Cut(line, ` directory "`); ok && strings.HasPrefix(line, "ignoring ") {
			folders = append(folders, strings.TrimSuffix(quoted, "\"\n"))
		} else if !strings.HasPrefix(line, " ") {
			listing = strings.HasSuffix(line, "search starts here:\n")
		} else if listing {
			folders = append(folders, strings.TrimSpace(line))
		}
	}
	return folders, err
}

var (
	// outsideCause marks a refusal that installing something would end, perhaps in a
	// place that nothing names.
	outsideCause = regexp.MustCompile(`(?i)no such file|not found|cannot find|cannot open|could not open|unable to find|permission denied|licen[sc]e`)
	sourceLine   = regexp.MustCompile(`(?m)^\S[^:\n]*(:\d+|\(\d+\)):`)
	// toolError is how compilers and linkers object to options. A wrapper's own words do not match.
	toolError = regexp.MustCompile(`(?m)^(cc1\w*|f951|\S*(?:fortran|flang)\S*|collect2|ptxas|nvlink|\S*(cc|\+\+|clang|icp?x)[\d.-]*)(: (fatal )?error| +(fatal|error))|` +
		`^error: (unknown|invalid|unsupported)`)
)

// explains reports whether the cause of a refusal lies in what is traced: either
// the compiler listed all that it read, or it objected before it read anything.
func (b *compilation) explains(refused *BuildError) bool {
	switch {
	case outsideCause.MatchString(refused.Log):
		return false
	case sourceLine.MatchString(refused.Log):
		return isFile(b.layout.path(dependsFile))
	}
	return toolError.MatchString(refused.Log)
}

// headers reads the compile's dependency file.
func (b *compilation) headers() []string {
	text, err := os.ReadFile(b.layout.path(dependsFile))
	if err != nil {
		return nil
	}
	var headers []string
	for rule := range strings.Lines(strings.NewReplacer("\\\n", " ", `\ `, "\x00", `\#`, "#", `\:`, ":", "$$", "$").Replace(string(text))) {
		_, needs, _ := strings.Cut(rule, ": ")
		for word := range strings.FieldsSeq(needs) {
			if path := absolute(b.plan.toolchain.dir, strings.ReplaceAll(word, "\x00", " ")); !strings.HasPrefix(path, b.layout.dir+"/") {
				headers = append(headers, path)
			}
		}
	}
	return distinct(headers)
}

// toolArguments spells out what a job hands on by -Wl, and its kin, and follows
// each response file by its words.
func (t *Toolchain) toolArguments(args []string) []string {
	var words []string
	read := map[string]bool{}
	var add func([]string)
	add = func(args []string) {
		for _, arg := range args {
			if hasAnyPrefix(arg, "-Wl,", "-Wa,", "-Wp,") {
				add(strings.Split(arg, ",")[1:])
				continue
			}
			words = append(words, arg)
			if file, ok := strings.CutPrefix(arg, "@"); ok && !read[file] {
				read[file] = true
				text, _ := readResponse(absolute(t.dir, file)) // the tool will say what is wrong with it
				add(driver.Words(text))
			}
		}
	}
	add(args)
	return words
}

// trace adds the headers that the device's compiler may read. It lists none itself.
func (p *openCL) trace(ctx context.Context, source string) {
	trace, t := depend.TraceOf(ctx), p.toolchain
	if trace == nil {
		return
	}
	args := slices.Clone(p.options)
	for _, name := range openCLVariables {
		args = append(args, driver.Words(t.runEnv[name])...)
	}
	folders := slices.Concat([]string{"."}, filepath.SplitList(t.runEnv["CPATH"]), filepath.SplitList(t.runEnv["C_INCLUDE_PATH"]))
	headers, computed := depend.Headers(depend.Compile{Dir: t.dir, Source: source, Args: args, Folders: folders})
	trace.Add(headers)
	trace.Incomplete = trace.Incomplete || computed
}
