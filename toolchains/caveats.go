package toolchains

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Caveats says where the build of a kernel with this code is not the user's, in
// clauses that follow "but". They do not repeat the plan's.
func (b *Build) Caveats(code string) []string {
	caveats := slices.Clone(b.caveats)
	for _, name := range calledIn(code) {
		if b.hidden[name] {
			caveats = append(caveats, fmt.Sprintf("the probe declares %s, which <math.h> does not under these flags", name))
		}
	}
	return caveats
}

func (b *Build) caveat(format string, args ...any) {
	b.caveats = append(b.caveats, fmt.Sprintf(format, args...))
}

func (b *Build) doubt(format string, args ...any) {
	b.Doubts = append(b.Doubts, fmt.Sprintf(format, args...))
}

var call = regexp.MustCompile(`(\w+)\s*\(`)

func calledIn(code string) []string {
	var names []string
	for _, groups := range call.FindAllStringSubmatch(code, -1) {
		names = append(names, groups[1])
	}
	return distinct(names)
}

// narrowsHeaders matches what a compiler is told that may make the C library hide declarations.
var narrowsHeaders = regexp.MustCompile(`^--?(ansi|std=(c[0-9]|iso))|_(POSIX|POSIX_C|XOPEN|ISOC[0-9X]+)_SOURCE`)

// findHiddenFunctions learns which functions <math.h> declares only because the
// harness asks for POSIX. The user's code would call those undeclared, as if they gave an int.
func (b *compilation) findHiddenFunctions(ctx context.Context) error {
	p := b.plan
	if p.row().CXX || p.added.fortran || !slices.ContainsFunc(slices.Concat(b.jobs...), narrowsHeaders.MatchString) {
		return nil
	}
	l := layout{dir: b.layout.path(tempFolder)}
	b.hidden = map[string]bool{}
	for _, start := range []string{"#ifndef _DEFAULT_SOURCE\n#define _DEFAULT_SOURCE 1\n#endif\n", ""} {
		if err := os.WriteFile(l.path(p.row().File), []byte(start+"#include <math.h>\n"), 0o666); err != nil {
			return unwritable(err)
		}
		// With -dD the text also has the macros, such as isnan.
		mode := slices.Concat([]string{"-E"}, p.toolchain.family.forHost("-dD"))
		out, err := b.run(ctx, p.toolchain.compilerEnv(b.layout.dir), p.compileCommand(l, p.compileUnits(), "-", mode...))
		if err != nil {
			return err
		}
		for _, name := range calledIn(out.Stdout) {
			b.hidden[name] = start != ""
		}
	}
	return nil
}

// noteUnseenLink warns where a command only compiles, and the usual link, with
// the same flags, would make the program flush.
func (b *compilation) noteUnseenLink(ctx context.Context, object string) error {
	p := b.plan
	if len(p.compileOnly) == 0 || len(p.both)+len(p.linkOnly) > 0 || b.claim.context.FlushF32 {
		return nil
	}
	whole := *p
	whole.userFlags = userFlags{both: p.compileOnly}
	view, err := b.view(ctx, whole.linkCommand(object, b.layout.path(programFile)))
	if slices.ContainsFunc(slices.Concat(view.Jobs...), isFastMathObject) {
		b.doubt(verdict.NoteOnlyCompiles+", and a link with its flags would add %s, which flushes subnormals", fastMathObject)
	}
	return err
}

const fastMathObject = "crtfastmath.o"

func isFastMathObject(path string) bool { return filepath.Base(path) == fastMathObject }

// absentInput matches a refusal for want of a file, and captures its name.
var absentInput = regexp.MustCompile(strings.Join([]string{
	`fatal error: (\S+): No such file`, `error: '([^']+)' file not found`, `cannot open source file "([^"]+)"`,
	`error: no include path in which to search for (\S+)`,
	`(?:cannot find|cannot open|unable to find library) ['‘]?(-l[^\s:]+|[^\s:'’]+\.(?:o|a|so[.0-9]*)\b|ld\b)`,
	`(\S+): error loading plugin`, `invalid linker name in argument '-fuse-ld=([^']+)'`,
	`unrecogni[sz]ed (emulation mode: \S+)`,
}, "|"))

// absentFile names the header, library or tool whose absence a log complains of, if any.
func absentFile(log string) string {
	if groups := absentInput.FindStringSubmatch(log); groups != nil {
		name := strings.Replace(strings.Join(groups[1:], ""), "emulation mode:", "a linker for", 1)
		if filepath.IsAbs(name) {
			return filepath.Base(name)
		}
		return name
	}
	return ""
}
