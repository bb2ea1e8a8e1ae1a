package toolchains

import (
	"debug/elf"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
)

func isLibrary(word string) bool {
	return slices.Contains([]string{".a", ".so", ".dylib"}, filepath.Ext(word)) || strings.Contains(filepath.Base(word), ".so.")
}

func isObject(word string) bool {
	return slices.Contains([]string{".o", ".obj", ".lo", ".lib"}, filepath.Ext(word))
}

// compilerLibrary matches the libraries that live with a compiler, where no search here would find them.
var compilerLibrary = regexp.MustCompile(`^(m|mvec|c|dl|rt|pthread|gcc.*|(std)?c\+\+.*|g?omp|iomp5|atomic|quadmath|imf|svml|irc|intlc|sycl|amdhip64|cudart.*|cudadevrt)$`)

// hasLibrary reports whether -lname can be expected to link here. A project's
// own libraries may not have been built.
func (p *Pasted) hasLibrary(name string, units []Unit) bool {
	if compilerLibrary.MatchString(name) {
		return true
	}
	files := []string{"lib" + name + ".so", "lib" + name + ".a", "lib" + name + ".dylib"}
	if file, exact := strings.CutPrefix(name, ":"); exact {
		files = []string{file}
	}
	searched, _ := linkInputs(linkArguments(units, newEnvironment(p.Spec.Env)), p.Spec.Dir)
	for _, folder := range slices.Concat(searched, systemLibraries) {
		if slices.ContainsFunc(files, func(file string) bool { return isFile(folder + "/" + file) }) {
			return true
		}
	}
	return false
}

// changesArithmetic reports whether an object can be linked beside the probe, and
// would change its results: it defines a maths function or, like crtfastmath.o,
// is start-up code that needs nothing else. The probe stands in for all others.
func changesArithmetic(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	symbols, _ := file.Symbols() // an object without them defines nothing
	startUp := slices.ContainsFunc(file.Sections, func(s *elf.Section) bool { return s.Type == elf.SHT_INIT_ARRAY })
	maths := false
	for _, symbol := range symbols {
		_, known := flow.LibraryFunction(symbol.Name)
		switch {
		case elf.ST_BIND(symbol.Info) == elf.STB_LOCAL:
		case symbol.Section == elf.SHN_UNDEF:
			startUp = startUp && (symbol.Name == "_GLOBAL_OFFSET_TABLE_" || hasAnyPrefix(symbol.Name, "fe", "__stack_chk"))
		case symbol.Name == "main":
			return false
		default:
			maths = maths || known || strings.HasPrefix(symbol.Name, "__wrap_")
		}
	}
	return maths || startUp
}
