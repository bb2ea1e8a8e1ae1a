// Package language is the one home of what sets a kernel language apart. The
// rest of the program reads a language's row, in languages.go, and does not test
// its name. Only a compiler's family does, to say how it builds that language.
package language

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/words"
)

// Row describes one language.
type Row struct {
	Name    kernel.Language
	Aliases []string
	Targets []target.Kind

	// File is the name of the program's source, and Suffixes those of a user's
	// sources that mean this language.
	File     string
	Suffixes []string
	// X holds the arguments of a driver's -x that choose it, the usual one first.
	X []string
	// Libraries are those that a driver links unasked when it assumes this language.
	Libraries []string

	// Syntax is how its expressions and sources are written.
	Syntax Syntax
	// Operations respells those of the catalogue, by name, where C's way of writing one does not serve.
	// As there, $name is a function or a constant. An empty one cannot be spelt.
	Operations map[string]string
	// OtherSpellings has, by probe, what a user might write in its place for more precision. A note names it, and fix judges it.
	OtherSpellings map[string]string
	// Types names each number format.
	Types map[number.Type]string
	// Call names a function of operands of one type, or is empty if there is none.
	Call func(Function, number.Type) string
	// Whole is the format of a whole number of the type T, if it is not C's.
	Whole string
	// Intrinsics replace a type's operators and constants, where it has no reliable ones.
	Intrinsics map[number.Type]Intrinsics
	// CXX says that the language has C++'s library, and so overloads sqrt and the like.
	CXX bool
	// DoubleMaths says that sqrt(x) works in double for any x, as it does in C.
	DoubleMaths bool

	// Headers and Kernel are templates: the start of the source, and one kernel.
	Headers, Kernel string
	Harness         Harness
}

// Syntax is a family of languages whose expressions are read alike.
type Syntax string

// CSyntax is that of a row that names none. Each other one is beside its row.
const CSyntax Syntax = ""

// Harness is the C code that serves a program's kernels, named as its file is.
type Harness string

// The harnesses.
const (
	// Host calls plain functions.
	Host Harness = "cpu"
	// GPU launches through CUDA's run-time API, or HIP's copy of it.
	GPU Harness = "gpu"
	// SYCL submits to a queue.
	SYCL Harness = "sycl"
	// OpenCL has the device compile the kernels as the program starts.
	OpenCL Harness = "opencl"
)

// OnDevice reports whether the kernels are compiled by the device's run time.
// They are then a source of their own, and the user's flags are its options.
func (r *Row) OnDevice() bool { return r.Harness == OpenCL }

// A row that lacks a part would build a wrong program, so it stops this one.
func init() {
	for _, r := range rows {
		if r.Name == "" || len(r.Targets) == 0 || r.File == "" || len(r.Types) == 0 || r.Call == nil ||
			r.Headers == "" || r.Kernel == "" || r.Harness == "" {
			panic(fmt.Sprintf("the language %q needs targets, a file, types, calls, headers, a kernel and a harness", r.Name))
		}
	}
}

// All lists every language.
func All() []*Row { return rows }

func find(matches func(*Row) bool) *Row {
	if i := slices.IndexFunc(rows, matches); i >= 0 {
		return rows[i]
	}
	return nil
}

// Of returns the row of a name that Parse gave, or nil for any other.
func Of(name kernel.Language) *Row { return find(func(r *Row) bool { return r.Name == name }) }

// OfSuffix returns the language of a source file, or nil.
func OfSuffix(suffix string) *Row {
	return find(func(r *Row) bool { return slices.Contains(r.Suffixes, suffix) })
}

// OfX returns the language that an argument of -x chooses, or nil.
func OfX(argument string) *Row {
	return find(func(r *Row) bool { return slices.Contains(r.X, argument) })
}

// Names lists the languages of these harnesses or, given none, all of them.
func Names(harnesses ...Harness) []kernel.Language {
	var names []kernel.Language
	for _, r := range rows {
		if len(harnesses) == 0 || slices.Contains(harnesses, r.Harness) {
			names = append(names, r.Name)
		}
	}
	return names
}

// HostC lists C and the languages like it whose kernels are plain functions.
func HostC() []kernel.Language {
	return slices.DeleteFunc(Names(Host), func(name kernel.Language) bool { return Of(name).Syntax != CSyntax })
}

// Choices lists the names for a message: "c, c++ or cuda".
func Choices() string {
	var names []string
	for _, r := range rows {
		names = append(names, string(r.Name))
	}
	return words.Join(names, "or")
}

// Parse reads a language's name, in any case.
func Parse(name string) (kernel.Language, error) {
	lower := strings.ToLower(name)
	if r := find(func(r *Row) bool { return string(r.Name) == lower || slices.Contains(r.Aliases, lower) }); r != nil {
		return r.Name, nil
	}
	return "", fmt.Errorf("unknown language %q: use %s", name, Choices())
}
