package toolchains

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const maxLibrary = 2 << 30

// libraryCall is the front end of a function in a shared library. A plain C program loads and
// calls it, so whatever it does costs only that process.
type libraryCall struct {
	unchangeable
	host   *compileLink
	path   string
	digest []byte
	caller caller
}

func planLibraryFile(ctx context.Context, plan *Plan, f *givenFile) (frontEnd, error) {
	functions, err := exportedFunctions(f, f.start)
	if err != nil {
		return nil, err
	}
	if err := plan.fixTarget(f, string(target.CPU)); err != nil {
		return nil, err
	}
	file, t := plan.File, plan.toolchain
	if file.Kernel, err = chooseFunction(functions, file.Kernel, f.sig); err != nil {
		return nil, err
	}
	if len(file.Args) == 0 {
		if err := checkNamedType(functions, file.Kernel, f.sig); err != nil {
			return nil, err
		}
		file.Args, file.Assumed = formula.FirstOperands(f.sig.Arity), f.sig.Arity > 1
	}
	p := &libraryCall{path: f.Name()}
	if p.caller, err = newCaller(f.sig, file.Args); err != nil {
		return nil, err
	}
	p.caller.Path, p.caller.Name = language.CString(p.path), language.CString(file.Kernel)
	digest := sha256.New()
	if _, err := io.Copy(digest, f); err != nil {
		return nil, err
	}
	p.digest = digest.Sum(nil)

	if t.Path, err = t.locate(""); err != nil {
		return nil, fmt.Errorf("calling it takes a C compiler, and %w", err)
	}
	p.host = plainHost(t)
	p.host.added.libraries = []string{"-ldl"}
	return p, t.identify(ctx)
}

// chooseFunction never guesses among several, since a symbol does not show its types.
func chooseFunction(functions []string, name string, sig kernel.Signature) (string, error) {
	switch {
	case slices.Contains(functions, name):
		return name, nil
	case len(functions) == 0:
		return "", errors.New(`it exports no function: give one C linkage and default visibility`)
	case len(functions) == 1 && name == "":
		return functions[0], nil
	}
	// The likeliest go first: those that have the name asked for, or else the probe's, and of these the shortest.
	stem := name
	if name == "" {
		stem = strings.TrimSuffix(strings.TrimPrefix(sig.Symbol, "fm_"), "_"+sig.Type.String())
	}
	rank := func(function string) int {
		if strings.Contains(function, stem) {
			return len(function)
		}
		return 1 << 20
	}
	likely := slices.SortedStableFunc(slices.Values(functions), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	const most = 12
	if len(likely) > most {
		likely = append(likely[:most], fmt.Sprintf("%d more", len(likely)-most))
	}
	if name == "" {
		return "", fmt.Errorf("choose one of %d functions with --kernel: %s", len(functions), joinNames(likely))
	}
	return "", fmt.Errorf("it exports no function %q%s", name, cmp.Or(suggest.Hint(name, functions), ", only "+joinNames(likely)))
}

// checkNamedType goes by C's pairs of names, such as fmax and fmaxf. Called with the wrong type, such a
// function may still be right for plain operands, and would then be blamed for the rest.
func checkNamedType(functions []string, name string, sig kernel.Signature) error {
	var sibling, named string
	switch stem := name[:max(len(name)-1, 0)]; {
	case slices.Contains(functions, name+"f"):
		sibling, named = name+"f", number.F64.String()
	case name == stem+"f" && slices.Contains(functions, stem):
		sibling, named = stem, number.F32.String()
	case name == stem+"l" && slices.Contains(functions, stem+"f"):
		sibling, named = stem+"f", "long double"
	}
	if sibling == "" || named == sig.Type.String() {
		return nil
	}
	return fmt.Errorf("it exports both %s and %s, so by C's naming %s takes %s, and the probe's operands are %s. If it does take %s, give --args %s",
		name, sibling, name, named, sig.Type, sig.Type, strings.Join(formula.FirstOperands(sig.Arity), ","))
}

//go:embed file_library.c.tmpl
var callerText string

var callerTemplate = template.Must(template.New("caller").Parse(callerText))

// caller is what that template sees. Its strings are C.
type caller struct {
	Harness, Path, Name, Libm string
	T, Types, Arguments       string
	// Arrays is set if the function fills an array, and Length if it is told how long that is.
	Arrays, Length bool
	// Operands and Result are offsets in a block. Out is the one of the Planes arrays that gets the result.
	Operands            []int
	Result, Out, Planes int
}

var scalarTypes = map[number.Type]string{
	number.F16: "_Float16", number.BF16: "__bf16", number.F32: "float", number.F64: "double", number.I32: "int32_t", number.I64: "int64_t",
}

// newCaller reads the words of --args. With neither out nor n, the function takes and returns values.
func newCaller(sig kernel.Signature, args []string) (caller, error) {
	operands := formula.FirstOperands(sig.Arity)
	c := caller{
		T: scalarTypes[sig.Type], Length: slices.Contains(args, "n"), Libm: language.CString("libm.so.6"),
		Result: kernel.Offset(kernel.ResultPlane), Planes: sig.Arity + 2,
	}
	if runtime.GOOS == "darwin" {
		c.Libm = language.CString("libm.dylib")
	}
	if c.Arrays = c.Length || slices.Contains(args, "out"); c.Arrays {
		c.T = fmt.Sprintf("uint%d_t", sig.Type.Bits()) // only bytes are moved, so cc need not know the type
	}
	if slices.Contains(args, "out") { // or else it works in place, on x
		c.Out = sig.Arity
	}
	for i, name := range operands {
		if !slices.Contains(args, name) {
			return c, fmt.Errorf("--args has no %s", name)
		}
		c.Operands = append(c.Operands, kernel.Offset(i))
	}
	types, arguments := make([]string, len(args)), make([]string, len(args))
	for i, word := range args {
		switch operand := slices.Index(append(operands, "out"), word); {
		case word == "out" && slices.Index(args, word) < i:
			return c, errors.New("--args has out twice, and only one result can be judged: call the others _")
		case operand >= 0 && c.Arrays:
			types[i], arguments[i] = "T *", fmt.Sprintf("fm_arrays[%d]", operand)
		case operand >= 0:
			types[i], arguments[i] = "T", fmt.Sprintf("element[%d]", c.Operands[operand])
		case word == "n":
			types[i], arguments[i] = "size_t", "n"
		case word == "_" && c.Arrays:
			types[i], arguments[i] = "void *", fmt.Sprintf("fm_arrays[%d]", c.Planes-1)
		case word == "_":
			types[i], arguments[i] = "void *", "(double[8]){0}" // as for frexp's exponent
		default:
			var ok bool
			if types[i], arguments[i], ok = cConstant(sig.Type, word); !ok {
				return c, fmt.Errorf("--args cannot have %q: use %s, out, n, _ or a number", word, strings.Join(operands, ", "))
			}
		}
	}
	c.Types, c.Arguments = strings.Join(types, ", "), strings.Join(arguments, ", ")
	return c, nil
}

// cConstant takes a whole number for an integer, and any other for the probe's type of float.
func cConstant(t number.Type, word string) (typeName, value string, ok bool) {
	if whole, err := strconv.ParseInt(word, 10, 64); err == nil {
		return "int64_t", fmt.Sprintf("(int64_t)%#xull", uint64(whole)), true
	}
	if !t.IsFloat() {
		t = number.F64
	}
	bits, err := number.Parse(t, word)
	return scalarTypes[t], fmt.Sprintf("((union { uint%d_t bits; %s value; }){%#xull}).value", t.Bits(), scalarTypes[t], bits), err == nil
}

func (p *libraryCall) commands() []string { return p.host.commands() }

func (p *libraryCall) identify(ctx context.Context, id *identity) error {
	id.addFacts(p.digest)
	id.addTool(p.path, p.host.toolchain.runEnv)
	return p.host.identify(ctx, id)
}

func (p *libraryCall) build(ctx context.Context, dir string, source kernel.Source) (*Build, error) {
	c := p.caller
	c.Harness = source.Main
	var text strings.Builder
	if err := callerTemplate.Execute(&text, c); err != nil {
		return nil, err
	}
	built, err := p.host.build(ctx, dir, kernel.Source{Main: text.String()})
	if refused := (*BuildError)(nil); errors.As(err, &refused) {
		return nil, problem(verdict.Missing, "cc cannot build the program that calls the library: %s", refused.Summary)
	} else if err != nil {
		return nil, err
	}
	// What the host's driver did has no bearing on the library.
	b := &Build{Program: built.Program, Commands: built.Commands, CompilerTime: built.CompilerTime}
	b.code.absent = errors.New("a library is only called")
	return b, p.observeLoading(ctx, b)
}

// observeLoading finds out whether the library loads, and what that does to its process.
func (p *libraryCall) observeLoading(ctx context.Context, b *Build) error {
	out, err := proc.Run(ctx, proc.Command{
		Argv: []string{b.Program.Path, "--load"}, Dir: b.Program.Dir, Env: b.Program.Env, Timeout: p.host.toolchain.timeout,
	})
	_, said, loaded := strings.Cut(out.Stdout, "\nloaded:")
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return problem(verdict.Failed, "the library does not load: %v", err)
	case !loaded:
		return problem(verdict.Failed, "the library does not load: %s", cmp.Or(firstLine(out.Stderr), fmt.Sprintf("it exits with status %d", out.Exit)))
	}
	said, _, _ = strings.Cut(said, "\n")
	if strings.Contains(said, "flushes") {
		b.claim.flushAll("the library's start-up code")
		b.caveat("loading the library turns on flush-to-zero for the whole process")
	}
	if strings.Contains(said, "directs") {
		b.caveat("loading the library changes the rounding mode of the whole process")
	}
	if strings.Contains(said, "libm") {
		b.Notes = append(b.Notes, "the library uses functions that it does not link, so this machine's maths library was loaded first")
	}
	return nil
}
