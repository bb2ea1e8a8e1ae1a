package toolchains

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// maxMessage is the most characters that one line of a message keeps.
const maxMessage = 240

var colour = regexp.MustCompile(`\x1b(\[[0-9;]*[A-Za-z]|\]8;;[^\a\x1b]*(\a|\x1b\\))`)

// plain takes the colours and the build folder out of what a compiler printed.
func plain(log, dir string) string {
	log = colour.ReplaceAllString(log, "")
	log = regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(dir, "?"))+`/(`+tempFolder+`/[^\s'":]*/)?`).ReplaceAllString(log, "")
	return strings.ToValidUTF8(log, "?")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

func shorten(line string) string {
	letters := []rune(strings.Join(strings.Fields(line), " "))
	if len(letters) > maxMessage {
		return string(letters[:maxMessage]) + "..."
	}
	return string(letters)
}

// transient matches the ways in which a driver reports that one of its tools, or
// the machine, broke down. These say nothing about the flags.
var transient = regexp.MustCompile(`(?i)internal compiler error|PLEASE (submit a|append the compiler)|Stack dump:|` +
	`signal terminated program|(due to|terminated with|killed by|died with) signal|command failed with exit code -[0-9]|` +
	`unable to execute command|cannot execute|Segmentation fault|Bus error|core dumped|(?-i:\b(Killed|Aborted|Terminated)\b)|` +
	`No space left on device|Disk quota exceeded|File size limit exceeded|File too large|Input/output error|Read-only file system|` +
	`Stale file handle|out of memory|memory exhausted|Cannot allocate memory|Memory allocation failure|bad_alloc|` +
	`Resource temporarily unavailable|Too many open files|error while loading shared libraries`)

// brokeDown returns the problem, if a program's failure is no refusal.
func brokeDown(program string, exit int, log string) error {
	if exit == 0 {
		return nil
	}
	name := filepath.Base(program)
	if groups := absentTool.FindStringSubmatch(log); groups != nil {
		return problem(verdict.Missing, "%s needs %s, which is not installed", name, cmp.Or(groups[1], groups[2], "one of its tools (-### lists them)"))
	}
	if cause := absentToolkit.FindString(log); cause != "" {
		return problem(verdict.Missing, "%s %s", name, shorten(cause))
	}
	if cause := breakdown(exit, log); cause != "" {
		return problem(verdict.Failed, "%s failed: %s", name, cause)
	}
	return nil
}

// absentTool matches a driver that cannot find one of its tools.
var absentTool = regexp.MustCompile(`Executable "([^"]+)" doesn't exist|cannot execute '([^']+)': \w+: No such file|posix_spawn failed: No such file`)

// absentToolkit matches clang finding no CUDA or ROCm that it can use.
var absentToolkit = regexp.MustCompile(`cannot find (ROCm device library|HIP runtime|CUDA installation|libdevice)[^;\n]*`)

// breakdown gives the cause if a compiler's failure is no refusal, and so may not recur.
func breakdown(exit int, log string) string {
	// flang aborts on a part of the language that it lacks, and would do so again.
	if exit == 0 || strings.Contains(log, "not yet implemented: ") {
		return ""
	}
	for line := range strings.Lines(log) {
		// Indented lines quote the source or a command.
		if line = strings.TrimRight(line, "\r\n"); !strings.HasPrefix(line, " ") && transient.MatchString(line) {
			return shorten(line)
		}
	}
	switch {
	case exit >= 126 && exit <= 192: // a shell could not start the compiler, or saw it die of a signal
		return strings.TrimSuffix(fmt.Sprintf("exit status %d: %s", exit, shorten(firstLine(log))), ": ")
	case strings.TrimSpace(log) == "":
		return fmt.Sprintf("exit status %d, and no message", exit)
	}
	return ""
}

// toolkitMismatch matches ptxas refusing PTX that is newer than itself.
var toolkitMismatch = regexp.MustCompile(`Unsupported \.version`)

var (
	complaint = regexp.MustCompile(`(?i)(^|[\s:])(error|fatal)( #[0-9]+(-D)?)?\s*:|undefined reference|undefined symbol|` +
		`cannot find|unrecognized (command.line )?option|unknown (option|argument)|multiple definition|sorry, unimplemented`)
	// aftermath matches errors that only report that an earlier one happened.
	aftermath = regexp.MustCompile(`command failed|ld returned|errors? generated|errors? detected|too many errors|` +
		`treated as errors|aborted due to errors|Semantic errors in|Could not (parse|scan) |'fmh_(data|kernels\.mod)'|lto-wrapper failed`)
	// placeAlone matches the line on which gfortran says where its next "at (1)" is.
	placeAlone = regexp.MustCompile(`^\S+:\d+:[\d-]+:$`)
	toolPath   = regexp.MustCompile(`^/\S*/`)
)

// summarise picks the one or two lines of a log that name the cause.
func summarise(log string) string {
	var causes, rest []string
	place := ""
	for line := range strings.Lines(log) {
		short := shorten(toolPath.ReplaceAllString(line, ""))
		if strings.Contains(short, " at (1)") && !strings.HasPrefix(line, " ") {
			short = shorten(place + short)
		}
		switch {
		case short == "":
		case placeAlone.MatchString(short):
			place = short + " "
		case strings.HasPrefix(line, " ") || aftermath.MatchString(line) || !complaint.MatchString(line) || warning.MatchString(line):
			if len(rest) == 0 || !aftermath.MatchString(line) {
				rest = []string{short}
			}
		case !slices.Contains(causes, short):
			causes = append(causes, short)
		}
		if len(causes) == 2 {
			break
		}
	}
	if len(causes) == 0 {
		causes = rest
	}
	return strings.Join(causes, "; ")
}

var (
	// undefined matches a symbol that GNU ld, gold or lld did not find.
	undefined = regexp.MustCompile("undefined (?:reference to [`'‘]([^'’\n]+)['’]|(?:hidden )?symbol: (\\S.*))")
	// converter matches the routines that a compiler calls to convert to or from bf16 and f16.
	converter = regexp.MustCompile(`^__(?:trunc[a-z]f([bh])f2|extend([bh])f[a-z]f2)$`)
)

// explainUndefined leads a linker's complaint with its cause, or is empty.
func explainUndefined(log string) string {
	groups := undefined.FindStringSubmatch(log)
	if groups == nil {
		return ""
	}
	symbol := groups[1] + groups[2]
	routine := converter.FindStringSubmatch(symbol)
	if routine == nil {
		return shorten(symbol) + " is declared, but no header or library of this build defines it: "
	}
	format, libgcc := "f16", 12
	if slices.Contains(routine[1:], "b") {
		format, libgcc = "bf16", 13
	}
	return fmt.Sprintf("the compiler calls %s to convert %s, and its run-time library lacks that: "+
		"link libgcc %d or later, or give clang --rtlib=compiler-rt: ", symbol, format, libgcc)
}

var (
	// warning matches one that has no place in the source, and captures its text.
	warning    = regexp.MustCompile(`^(?:[^\s:]+:? )?(?:command line )?(?:[Ww]arning|remark)(?: #[0-9]+)?\s*: (.*)`)
	aboutFlags = regexp.MustCompile("(^|[ '‘\"`(])--?[A-Za-z]|option|argument|deprecated|will be removed")
	// warningName is the switch that clang and gcc name at the end of a warning.
	warningName = regexp.MustCompile(`\s*\[-W[^\]]*\]$`)
	unused      = regexp.MustCompile(`unused|not used`)
)

func warningsIn(log string) []string {
	var list []string
	for line := range strings.Lines(log) {
		// fatbinary only ever speaks of options that the driver made up.
		if groups := warning.FindStringSubmatch(strings.TrimSpace(line)); groups != nil && !strings.HasPrefix(line, "fatbinary") {
			if text := warningName.ReplaceAllString(groups[1], ""); aboutFlags.MatchString(text) {
				list = append(list, shorten(text))
			}
		}
	}
	return list
}

// warnings picks the compiler's warnings about the user's flags.
func (b *compilation) warnings(ctx context.Context, compileLog, linkLog string) ([]string, error) {
	p := b.plan
	var list, doubtful []string
	for _, step := range []struct {
		log  string
		only []Unit
	}{{compileLog, p.compileOnly}, {linkLog, p.linkOnly}} {
		for _, text := range warningsIn(step.log) {
			switch {
			case strings.Contains(text, "save-temps") || strings.Contains(text, "keep-dir"):
			case !unused.MatchString(text) || mentions(text, step.only):
				list = append(list, text)
			case mentions(text, p.both):
				doubtful = append(doubtful, text)
			}
		}
	}
	// A flag that one step leaves unused may serve the other, so ask about both at once.
	if len(doubtful) > 0 {
		t := p.toolchain
		out, err := b.run(ctx, t.compilerEnv(b.layout.dir), t.dryRun(p.compileCommand(b.layout, p.both, b.layout.path(programFile))))
		if err != nil {
			return nil, err
		}
		whole := warningsIn(plain(out.Text(), b.layout.dir))
		list = append(list, slices.DeleteFunc(doubtful, func(text string) bool { return !slices.Contains(whole, text) })...)
	}
	return distinct(list), nil
}

func mentions(text string, units []Unit) bool {
	return slices.ContainsFunc(units, func(u Unit) bool { return strings.Contains(text, u.Words[0]) })
}
