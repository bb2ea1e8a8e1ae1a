package toolchains

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// Pasted is a command from a build log, as a toolchain and its flags.
type Pasted struct {
	Spec Spec
	// A command that does not link has CompileFlags, and any other has Flags.
	Flags, CompileFlags []string
	// Leading is for Request.Leading.
	Leading []string
	// Language is empty where it is the compiler's own default.
	Language kernel.Language
	// Dropped holds the words that were left out, Sources among them.
	Dropped, Sources []string
	Notes            []string
	// Caveats are those of Notes that say which part of the command cannot be honoured.
	Caveats []string
}

// caveat is a note that the answer's first sentence must hold. It follows "but".
func (p *Pasted) caveat(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	p.Notes, p.Caveats = append(p.Notes, text), append(p.Caveats, text)
}

// ErrOtherLanguage marks a command whose sources are assembly, Fortran or the like.
var ErrOtherLanguage = errors.New("not C, C++, CUDA, HIP or SYCL")

// ParseCommand reads a command as its words, or as one word that holds the whole
// line. Relative paths start from dir. It runs nothing.
func ParseCommand(argv []string, dir string) (Pasted, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Pasted{}, err
	}
	if len(argv) == 1 && strings.ContainsAny(argv[0], " \t\n") && !isProgram(absolute(dir, argv[0])) {
		if argv, err = splitLine(argv[0]); err != nil {
			return Pasted{}, err
		}
	}
	pasted := Pasted{Spec: Spec{Dir: dir}}
	flags, err := pasted.findCompiler(argv)
	if err != nil {
		return Pasted{}, err
	}
	if flags, err = expandResponses(flags, pasted.Spec.Dir); err != nil {
		return Pasted{}, err
	}
	units := Units(flags)
	for _, unit := range units {
		if err := checkTyped(unit); err != nil {
			return Pasted{}, err
		}
	}
	pasted.sort(units)
	return pasted, pasted.chooseLanguage()
}

// checkTyped refuses what would reach the compiler as something other than was meant.
func checkTyped(unit Unit) error {
	if err := unit.checkWhole(); err != nil {
		return err
	}
	for i, word := range unit.Words {
		// A macro's value may be any text.
		if unit.is("-D") && (i > 0 || strings.Contains(word, "=")) {
			word, _, _ = strings.Cut(word, "=")
		}
		if isInput(word) && word[0] < 0x80 && word[0] != '-' {
			continue
		}
		if err := shellwords.CheckPlain(word); err != nil {
			return err
		}
		if hasAnyPrefix(word, "$", "`") && !hasAnyPrefix(word, "$ORIGIN", "${ORIGIN}") {
			return fmt.Errorf("the command holds %s, which only a shell can expand: paste the words that it stands for", word)
		}
	}
	return nil
}

var (
	assignment = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*=`)
	// logPrefix matches the words that a prompt or a build tool puts before a command.
	logPrefix = regexp.MustCompile(`^(\$|\+|%|>|\[[0-9]+/[0-9]+\]|libtool:|compile:|link:)$`)
	// wrappers start a compiler and change nothing that it makes.
	wrappers = wordSet(`ccache sccache distcc icecc buildcache env time nice exec command`)
	// chores are the commands that stand beside a compiler's in a build rule.
	chores = wordSet(`: true mkdir rm echo`)
)

// findCompiler fills in the Spec from the start of the command, and returns the rest.
func (p *Pasted) findCompiler(argv []string) ([]string, error) {
	for len(argv) > 0 {
		end := slices.IndexFunc(argv, func(word string) bool { return word == "&&" || word == ";" })
		if end < 0 {
			end = len(argv)
		}
		words, rest := p.skipWrappers(argv[:end]), argv[min(end+1, len(argv)):]
		switch {
		case len(words) == 0 || chores[words[0]]:
		case words[0] == "cd" && len(words) == 2:
			p.Spec.Dir = filepath.Clean(absolute(p.Spec.Dir, words[1]))
		case words[0] == "" || words[0][0] == '-':
			return nil, fmt.Errorf("the command starts with %q: put the compiler first", words[0])
		default:
			if err := checkTyped(Unit{Words: words[:1]}); err != nil {
				return nil, err
			}
			if len(rest) > 0 && rest[0] != ":" {
				p.caveat("only the first command is used, not %s", shorten(shellwords.Quote(rest)))
			}
			p.Spec.Compiler = words[0]
			return words[1:], nil
		}
		argv = rest
	}
	return nil, errors.New("the command names no compiler")
}

// skipWrappers passes over what stands before the program, and keeps the variables among it.
func (p *Pasted) skipWrappers(words []string) []string {
	for len(words) > 0 {
		switch word := words[0]; {
		case assignment.MatchString(word):
			if p.Spec.Env == nil {
				p.Spec.Env = map[string]string{}
			}
			name, value, _ := strings.Cut(word, "=")
			p.Spec.Env[name] = value
		case logPrefix.MatchString(word):
		case wrappers[filepath.Base(word)] && len(words) > 1 && !strings.HasPrefix(words[1], "-"):
		case filepath.Base(word) == "cmake" && len(words) > 3 && words[1] == "-E" && words[2] == "env":
			words = words[2:]
		default:
			return words
		}
		words = words[1:]
	}
	return nil
}
