package toolchains

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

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
