// Package probes is what flagmatrix asks: the catalogue of operations, their
// kernels and harnesses, the inputs, and the judging of results against an exact
// reference. It serves package matrix, and is not meant for other programs.
package probes

import (
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/header"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Probe is one operation in one type.
type Probe struct {
	Name string // such as sqrt.f32
	kernel.Signature
	// Exact is the reference as text, such as 1/sqrt(x).
	Exact string
	// Code is the user's own expression. It is empty for a probe of the catalogue.
	Code string
	// Domain limits the operands of the user's own expression, as --domain would.
	Domain string
	// Caveat, if not empty, says why the reference may not be what the user meant.
	Caveat string `json:",omitempty"`
	// AgainstBuild is set if the reference is a second build of Exact. Reference is then empty.
	AgainstBuild bool `json:",omitempty"`
	// Include is the user's headers that Code needs, or nil.
	Include *header.Set `json:",omitempty"`

	constants *formula.Operands // see Inputs.Visible
	// syntax is the one that Code was read in, and exactSyntax that of Exact.
	syntax, exactSyntax language.Syntax
	kinds               language.Kinds
	plainC              bool // the reference's sqrt(x) works in double
	// stated is set if the user gave Exact, though it may be the same text as Code.
	stated   bool
	narrower number.Type // see harness.Kernel
}
