package toolchains

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// Pasted is a command from a build log, as a toolchain and its flags.
type Pasted struct {
	Spec Spec
	// A command that does not link has CompileFlags, and any other has Flags.
	Flags, CompileFlags []string
	// Language is empty where it is the compiler's own default.
	Language kernel.Language
	// Dropped holds the words that were left out, Sources among them.
	Dropped, Sources []string
	Notes            []string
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
	return pasted, pasted.chooseLanguage(units)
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
				p.Notes = append(p.Notes, "only the first command is used, not "+shorten(shellwords.Quote(rest)))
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

var (
	// stops holds the options that end a build before the link.
	stops = wordSet(`-c --compile -S -E --preprocess -fsyntax-only -dc --device-c -dw --device-w -ptx --ptx -cubin --cubin
		-fatbin --fatbin -cuda --cuda -optix-ir --optix-ir -ltoir --ltoir --genco --precompile`)
	// outputs holds the options that say what is written, and where.
	outputs = wordSet(`-o --output-file --output -odir --output-directory -shared --shared -dynamiclib -r -lib --lib -dlink --device-link
		-run --run -emit-llvm --cuda-device-only --cuda-host-only --offload-device-only --offload-host-only -fsycl-device-only
		-fsycl-device-obj -fsycl-link -save-offload-code -fsycl-dump-device-code -save-temps --save-temps -keep --keep -keep-dir --keep-dir
		-dumpdir -dumpbase -dumpbase-ext --serialize-diagnostics -ftime-trace -qopt-report-file -foptimization-record-file
		-### -v --verbose --version -dryrun --dryrun -Werror --Werror -Werror-implicit-function-declaration
		-M -MM -MD -MMD -MP -MG -MF -MT -MQ -MJ --generate-dependencies --generate-nonsystem-dependencies
		--generate-dependencies-with-compile --generate-nonsystem-dependencies-with-compile --dependency-output
		--dependency-target-name --generate-dependency-targets -fdeps-file -fdeps-format -fdeps-target -fmodule-mapper
		-fmodule-output -include-pch`)
	// forwardedOutput matches such options on their way to the preprocessor or the linker.
	forwardedOutput = regexp.MustCompile(`^-Wp,-M|^-Xclang -(include|emit)-pch|` +
		`^(-Wl,|-Xlinker )-?-(soname|Map|dependency-file|version-script|out-implib|fatal-warnings)\b`)
	// notOutput matches the options that start with -o but name no output.
	notOutput = regexp.MustCompile(`^-o(pt|bj|penmp|ffload|rder|verride)`)
	// compilerLibrary matches the libraries that live with a compiler, where no search here would find them.
	compilerLibrary = regexp.MustCompile(`^(m|mvec|c|dl|rt|pthread|gcc.*|(std)?c\+\+.*|g?omp|iomp5|atomic|quadmath|imf|svml|irc|intlc|sycl|amdhip64|cudart.*|cudadevrt)$`)
)

// sort keeps the flags, and drops the command's own inputs and outputs.
func (p *Pasted) sort(units []Unit) {
	var kept []string
	links := true
	for _, unit := range units {
		name, value := unit.option()
		word := unit.Words[0]
		links = links && !stops[name]
		switch {
		case !strings.HasPrefix(word, "-") && isLibrary(word) && isFile(absolute(p.Spec.Dir, word)):
			kept = append(kept, word)
			continue
		case word == "-" || !strings.HasPrefix(word, "-"):
			if !isLibrary(word) && !isObject(word) && !strings.HasPrefix(word, "@") {
				p.Sources = append(p.Sources, word)
			}
		case name == "-dc" || name == "--device-c":
			kept = append(kept, "-rdc=true")
		case name == "-Xcompiler" || name == "--compiler-options":
			kept = append(kept, p.sortForHost(unit, value)...)
			continue
		case stops[name] || outputs[name] || forwardedOutput.MatchString(strings.Join(unit.Words, " ")):
		case strings.HasPrefix(word, "-o") && !notOutput.MatchString(word):
		case name == "-l" && !p.hasLibrary(value, units):
		default:
			kept = append(kept, unit.Words...)
			continue
		}
		p.Dropped = append(p.Dropped, unit.Words...)
	}
	if len(p.Dropped) > 0 {
		p.Notes = append(p.Notes, "dropped from the command: "+shellwords.Quote(p.Dropped))
	}
	if links {
		p.Flags = kept
		return
	}
	p.CompileFlags = kept
	p.Notes = append(p.Notes, "the command does not link, so its flags go to the compile only; the real link may add flushing")
}

// sortForHost drops -Werror from what nvcc forwards to its host compiler.
func (p *Pasted) sortForHost(unit Unit, list string) []string {
	if !strings.Contains(list, "-Werror") {
		return unit.Words
	}
	var kept []string
	for option := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		if strings.HasPrefix(option, "-Werror") {
			p.Dropped = append(p.Dropped, option)
		} else {
			kept = append(kept, option)
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return []string{"-Xcompiler=" + strings.Join(kept, ",")}
}

func isLibrary(word string) bool {
	return slices.Contains([]string{".a", ".so", ".dylib"}, filepath.Ext(word)) || strings.Contains(filepath.Base(word), ".so.")
}

func isObject(word string) bool {
	return slices.Contains([]string{".o", ".obj", ".lo", ".lib"}, filepath.Ext(word))
}

// hasLibrary reports whether -lname can be expected to link here. A project's
// own libraries may not have been built, and no kernel needs them.
func (p *Pasted) hasLibrary(name string, units []Unit) bool {
	if compilerLibrary.MatchString(name) {
		return true
	}
	files := []string{"lib" + name + ".so", "lib" + name + ".a", "lib" + name + ".dylib"}
	if file, exact := strings.CutPrefix(name, ":"); exact {
		files = []string{file}
	}
	searched := filepath.SplitList(newEnvironment(p.Spec.Env)["LIBRARY_PATH"])
	for _, folder := range slices.Concat(values(units, "-L"), searched, systemLibraries) {
		if slices.ContainsFunc(files, func(file string) bool { return isFile(absolute(p.Spec.Dir, folder) + "/" + file) }) {
			return true
		}
	}
	return false
}

// chooseLanguage reads the language from the flags, else from the sources. A
// ".c" says nothing: g++ compiles it as C++.
func (p *Pasted) chooseLanguage(units []Unit) error {
	if p.Language = flaggedLanguage(units); p.Language != "" {
		return nil
	}
	known := false
	for _, source := range p.Sources {
		row := language.OfSuffix(filepath.Ext(source))
		known = known || row != nil || !isInput(source)
		// A GPU's source outranks the host's sources beside it.
		if row != nil && row.Name != kernel.C && (p.Language == "" || row.Harness != language.Host) {
			p.Language = row.Name
		}
	}
	if len(p.Sources) > 0 && !known {
		return fmt.Errorf("%s is %w", p.Sources[0], ErrOtherLanguage)
	}
	return nil
}
