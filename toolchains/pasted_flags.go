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
		-fatbin --fatbin -cuda --cuda -optix-ir --optix-ir -ltoir --ltoir --genco --precompile -r -lib --lib -dlink --device-link`)
	// outputs holds the options that say what is written, and where.
	outputs = wordSet(`-o --output-file --output -odir --output-directory
		-run --run -emit-llvm --cuda-device-only --cuda-host-only --offload-device-only --offload-host-only -fsycl-device-only
		-fsycl-device-obj -fsycl-link -save-offload-code -fsycl-dump-device-code -save-temps --save-temps -keep --keep -keep-dir --keep-dir
		-dumpdir -dumpbase -dumpbase-ext --serialize-diagnostics -ftime-trace -qopt-report-file -foptimization-record-file
		-### -v --verbose --version -dryrun --dryrun -Werror --Werror -Werror-implicit-function-declaration
		-M -MM -MD -MMD -MP -MG -MF -MT -MQ -MJ --generate-dependencies --generate-nonsystem-dependencies
		--generate-dependencies-with-compile --generate-nonsystem-dependencies-with-compile --dependency-output
		--dependency-target-name --generate-dependency-targets -fdeps-file -fdeps-format -fdeps-target -fmodule-mapper
		-fmodule-output -include-pch`)
	// forwardedOutput matches such options on their way to the preprocessor.
	forwardedOutput = regexp.MustCompile(`^-Wp,-M|^-Xclang -emit-pch`)
	// notOutput matches the options that start with -o but name no output.
	notOutput = regexp.MustCompile(`^-o(pt|bj|penmp|ffload|rder|verride)`)
)

// sort keeps the flags, and drops the command's own inputs and outputs.
func (p *Pasted) sort(units []Unit) {
	links := !slices.ContainsFunc(units, func(u Unit) bool { name, _ := u.option(); return stops[name] })
	folder := p.Spec.Dir
	if outputs := values(units, "-o", "--output-file"); len(outputs) > 0 && filepath.Dir(outputs[0]) != "." {
		folder = absolute(p.Spec.Dir, filepath.Dir(outputs[0]))
		units = withOrigin(units, folder)
	}
	if runPath := p.Spec.Env["LD_RUN_PATH"]; runPath != "" {
		p.Spec.Env["LD_RUN_PATH"] = origin.ReplaceAllLiteralString(runPath, folder)
	}
	var kept, absent []string
	var linker linkerFilter
	inputs, leading := 0, 0
	for i, unit := range units {
		name, value := unit.option()
		word := unit.Words[0]
		input := word == "-" || !strings.HasPrefix(word, "-")
		switch path := absolute(p.Spec.Dir, word); {
		case isForLinker(unit):
			rest, dropped := linker.split(unit)
			kept, p.Dropped = append(kept, rest...), append(p.Dropped, dropped...)
			continue
		case input && linker.inArgument:
			linker.inArgument = false
		case input && (isLibrary(word) && isFile(path) || isObject(word) && links && changesArithmetic(path)):
			kept = append(kept, word)
			continue
		case input && isLibrary(word), name == "-l" && !p.hasLibrary(value, units):
			absent = append(absent, unit.Words...)
		case input && !strings.HasPrefix(word, "@"):
			if !isObject(word) {
				p.Sources = append(p.Sources, word)
			}
			if inputs++; inputs == 1 {
				leading = len(kept)
			}
		case name == "-dc" || name == "--device-c":
			kept = append(kept, "-rdc=true")
		case name == "-Xcompiler" || name == "--compiler-options":
			kept = append(kept, p.sortForHost(unit, value)...)
			continue
		case name == "-include-pch":
			p.caveat("the precompiled header %s was left out", value)
		case name == "-Xclang" && value == "-include-pch":
			// CMake also forces the header's text, and then nothing is lost.
			if !slices.Contains(flatten(units), "-include") {
				p.caveat("the precompiled header %s was left out", unit.Words[len(unit.Words)-1])
			}
		case name == "--cuda-host-only" || name == "--offload-host-only":
			p.caveat("the command builds only the host's half, and this is the answer for the device's")
		case input || stops[name] || outputs[name] || forwardedOutput.MatchString(strings.Join(unit.Words, " ")):
		case strings.HasPrefix(word, "-o") && !notOutput.MatchString(word):
		case name == "-x" && len(p.Sources) > 0 && !slices.ContainsFunc(units[i:], isSource): // it applies to later sources only
		default:
			kept = append(kept, unit.Words...)
			continue
		}
		p.Dropped = append(p.Dropped, unit.Words...)
	}
	if len(p.Dropped) > 0 {
		p.Notes = append(p.Notes, "dropped from the command: "+shellwords.Quote(p.Dropped))
	}
	if !links {
		p.CompileFlags = kept
		p.Notes = append(p.Notes, "the command does not link, so its flags go to the compile only; the real link may add flushing")
		return
	}
	p.Flags = kept
	if orderMatters(kept[:leading], kept) {
		p.Leading = slices.Clone(kept[:leading])
	}
	// A library may replace a maths function, or make the process flush.
	if len(absent) > 0 {
		p.caveat("the probe is linked without %s, which could not be found here", shorten(shellwords.Quote(absent)))
	}
	if slices.ContainsFunc(p.Dropped, func(word string) bool { return isObject(word) && isBitcode(absolute(p.Spec.Dir, word)) }) {
		p.caveat("the probe is linked without the objects of LLVM bitcode, which may define a maths function")
	}
	if inputs > 0 && len(p.Sources) == 0 {
		p.caveat("the command only links, so the probe is compiled with its flags, which its objects may not have had")
	}
}

func isSource(u Unit) bool {
	word := u.Words[0]
	return word == "-" || !hasAnyPrefix(word, "-", "@") && !isLibrary(word) && !isObject(word)
}

// orderMatters reports whether a library stands before a command's first input, where
// a linker may ignore it, and a library of the user's may gain or lose by that.
func orderMatters(leading, all []string) bool {
	libraries := func(flags []string) []string {
		args := linkArguments(Units(flags), nil)
		return slices.Concat(values(Units(args), "-l"), slices.DeleteFunc(args, func(arg string) bool { return !isLibrary(arg) }))
	}
	return len(libraries(leading)) > 0 && slices.ContainsFunc(libraries(all), func(name string) bool { return !compilerLibrary.MatchString(name) })
}

// sortForHost drops -Werror from what nvcc forwards to its host compiler.
func (p *Pasted) sortForHost(unit Unit, list string) []string {
	if !strings.Contains(list, "-Werror") {
		return unit.Words
	}
	var kept []string
	for _, option := range hostOptions(list) {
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

// chooseLanguage reads the language from the flags, else from the sources. A
// ".c" says nothing: g++ compiles it as C++. A plan asks the driver itself.
func (p *Pasted) chooseLanguage() error {
	if p.Language = flaggedLanguage(Units(slices.Concat(p.Flags, p.CompileFlags))); p.Language != "" {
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
