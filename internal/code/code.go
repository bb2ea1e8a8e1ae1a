// Package code reads and emulates emitted code, whoever made it. Parse tells the
// format from the text itself, so it needs no build.
package code

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/code/amdgpu"
	"github.com/flagmatrix/flagmatrix/internal/code/arm64"
	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/llvm"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx"
	"github.com/flagmatrix/flagmatrix/internal/code/spirv"
	"github.com/flagmatrix/flagmatrix/internal/code/x86"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Format is one kind of emitted code, named as reports name it.
type Format string

// The formats.
const (
	PTX     Format = "ptx"
	AMDGPU  Format = "amdgpu"
	SPIRV   Format = "spirv"
	LLVM    Format = "llvm"
	X86     Format = "x86-64"
	AArch64 Format = "aarch64"
)

// formats is tried in order: the assemblers of CPUs have the weakest marks.
var formats = []struct {
	name   Format
	binary bool
	// mark matches all code of the format. Its group, if any, is the target.
	mark   *regexp.Regexp
	decode func(*Module) (reader, error)
}{
	{SPIRV, true, regexp.MustCompile(`^\x03\x02\x23\x07`), func(m *Module) (reader, error) { return spirv.Parse([]byte(m.Text)) }},
	{PTX, false, regexp.MustCompile(`(?m)^[ \t]*\.target[ \t]+(sm_[0-9]+)`), decodePTX},
	{AMDGPU, false, regexp.MustCompile(`(?m)^[ \t]*\.amdgcn_target\s+"[^"]*-(gfx[^":]+)`), fromText(amdgpu.Parse)},
	{LLVM, false, regexp.MustCompile(`(?m)^define .*@`), fromText(llvm.Parse)},
	{X86, false, regexp.MustCompile(`%(?:r[abcd]x|r[sd]i|r[sbi]p|[xyz]mm[0-9])|\.intel_syntax`), fromText(x86.Parse)},
	{AArch64, false, regexp.MustCompile(`\t(?:ldr|str|ldp|stp|mov)\s+[xwhsdq][0-9]+,`), fromText(arm64.Parse)},
}

// reader is a decoded module of any format.
type reader interface {
	Read(kernel.Signature, flow.Context) (verdict.Reading, error)
}

// emulator is a decoded module of a GPU's code.
type emulator interface {
	Emulate(kernel.Signature) (kernel.Runner, error)
}

func fromText[R reader](parse func(string) (R, error)) func(*Module) (reader, error) {
	return func(m *Module) (reader, error) { return parse(m.Text) }
}

func decodePTX(m *Module) (reader, error) {
	decoded, err := ptx.Parse(m.Text)
	if err != nil {
		return nil, err
	}
	decoded.NoFusing = m.NoFusing
	return decoded, nil
}

// Module is one file of emitted code. It is safe for concurrent use.
type Module struct {
	Format Format
	// Target is the GPU that the code names, if it names one.
	Target string
	Text   string
	// NoFusing says that PTX goes to a ptxas that is given --fmad=false. Set it before any call.
	NoFusing bool

	decode func() (reader, error)
}

// ErrUnknownFormat is Parse's error.
var ErrUnknownFormat = errors.New("it is not PTX, SPIR-V, LLVM IR, or assembly for AMDGPU, x86-64 or AArch64")

// Parse identifies emitted code. A caller that knows which formats it can be names
// them, since one file may bundle a host's code with a device's. A compiler leaves
// many files and few are asked about, so the instructions are decoded on first
// use, which reports their faults.
func Parse(text string, among ...Format) (*Module, error) {
	printable := strings.TrimRight(text, "\x00") // a C string's zero may be saved with it
	isText := !strings.Contains(printable, "\x00")
	for _, f := range formats {
		if len(among) > 0 && !slices.Contains(among, f.name) || !f.binary && !isText {
			continue
		}
		m := &Module{Format: f.name, Text: text}
		if !f.binary {
			m.Text = printable
		}
		if groups := f.mark.FindStringSubmatch(m.Text); groups != nil {
			m.Target = strings.Join(groups[1:], "")
			m.decode = sync.OnceValues(func() (reader, error) { return f.decode(m) })
			return m, nil
		}
	}
	return nil, ErrUnknownFormat
}

// Defines reports whether the text seems to hold a kernel. It decodes nothing.
func (m *Module) Defines(sig kernel.Signature) bool {
	names := []string{sig.Symbol, "_" + sig.Symbol, "_ZTS" + strconv.Itoa(len(sig.Symbol)) + sig.Symbol}
	return slices.ContainsFunc(names, func(name string) bool {
		// A label, one that link-time optimisation has renamed, an entry of PTX, or one of SPIR-V.
		marks := []string{"\n" + name + ":", "\n" + name + ".", ".entry " + name + "(", name + "\x00"}
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(m.Text, mark) })
	})
}

// Read follows a kernel's code to its stored result.
func (m *Module) Read(sig kernel.Signature, context flow.Context) (verdict.Reading, error) {
	decoded, err := m.decode()
	if err != nil {
		return verdict.Reading{}, err
	}
	return decoded.Read(sig, context)
}

// ErrNotEmulated is the answer for a format that has no emulator.
var ErrNotEmulated = &kernel.NotEmulatedError{Reason: "only PTX and AMDGPU code can be emulated"}

// Emulate returns a Runner that executes a kernel in software. The error is a
// *kernel.NotEmulatedError.
func (m *Module) Emulate(sig kernel.Signature) (kernel.Runner, error) {
	decoded, err := m.decode()
	if err != nil {
		return nil, &kernel.NotEmulatedError{Reason: err.Error()}
	}
	if e, ok := decoded.(emulator); ok {
		return e.Emulate(sig)
	}
	return nil, ErrNotEmulated
}

// PTX returns the decoded module, for the questions that only PTX has.
func (m *Module) PTX() (*ptx.Module, error) {
	decoded, err := m.decode()
	if module, ok := decoded.(*ptx.Module); ok || err != nil {
		return module, err
	}
	return nil, fmt.Errorf("the code is %s, not PTX", m.Format)
}
