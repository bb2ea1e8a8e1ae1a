// Package mpfr lets tests ask GNU MPFR for correctly rounded results. It shares
// no arithmetic with the code that it checks: a small C program does the work.
package mpfr

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

//go:embed helper/oracle.c
var source []byte

// Rounding is a rounding mode of IEEE 754.
type Rounding uint8

// The rounding modes.
const (
	Nearest Rounding = iota
	Zero
	Up
	Down
)

// Result is MPFR's answer for one input.
type Result struct {
	// Bits is the rounded result, with overflow and subnormals.
	Bits uint64
	// Error is a finite float result less the last operation's real value, over
	// the spacing of Binade: that of the real value, or the type's lowest.
	Error  float64
	Binade int
	// Fits is false for an integer result that is NaN or out of range.
	Fits bool
}

// Oracle is the compiled helper. Parallel tests may share it.
type Oracle struct{ path string }

// New compiles the helper, which lasts as long as tb. The test is skipped if
// there is no C compiler or no MPFR.
func New(tb testing.TB) *Oracle {
	tb.Helper()
	cc, dir := testenv.Program(tb, "cc"), tb.TempDir()
	compile := func(name string, text []byte) proc.Output {
		if err := os.WriteFile(filepath.Join(dir, name+".c"), text, 0o644); err != nil {
			tb.Fatal(err)
		}
		out, err := proc.Run(tb.Context(), proc.Command{Dir: dir, Argv: []string{cc, name + ".c", "-o", name, "-lmpfr", "-lgmp", "-lm"}})
		if err != nil {
			tb.Fatal(err)
		}
		return out
	}
	if out := compile("oracle", source); out.Exit != 0 {
		if compile("empty", []byte("#include <mpfr.h>\nint main(void) { return 0; }\n")).Exit != 0 {
			testenv.Absent(tb, "MPFR's headers and library")
		}
		tb.Fatalf("cannot compile the MPFR helper:\n%s", out.Text())
	}
	return &Oracle{path: filepath.Join(dir, "oracle")}
}

// Round evaluates root on bit patterns, and rounds each operation to its type in
// the given mode. That holds for a last Convert to an integer too: Zero is C's cast.
func (o *Oracle) Round(tb testing.TB, root *formula.Node, mode Rounding, inputs []formula.Operands) []Result {
	tb.Helper()
	return o.run(tb, root, mode, 0, inputs)
}

// RoundOnce is like Round, but keeps precision bits of all results but the last.
// It is right unless the formula cancels that many.
func (o *Oracle) RoundOnce(tb testing.TB, root *formula.Node, mode Rounding, precision int, inputs []formula.Operands) []Result {
	tb.Helper()
	return o.run(tb, root, mode, precision, inputs)
}

func (o *Oracle) run(tb testing.TB, root *formula.Node, mode Rounding, precision int, inputs []formula.Operands) []Result {
	tb.Helper()
	const answerSize = 24
	order := binary.NativeEndian
	data := make([]byte, 0, len(inputs)*len(formula.OperandNames)*8)
	for _, in := range inputs {
		for _, bits := range in {
			data = order.AppendUint64(data, bits)
		}
	}
	// Files go at once, since a long test would otherwise fill the disk.
	dir := tb.TempDir()
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.WriteFile(filepath.Join(dir, "in"), data, 0o644); err != nil {
		tb.Fatal(err)
	}
	argv := postfix([]string{o.path, "in", "out", strconv.Itoa(int(mode)), strconv.Itoa(precision)}, root)
	if out, err := proc.Run(tb.Context(), proc.Command{Dir: dir, Argv: argv}); err != nil || out.Exit != 0 {
		tb.Fatalf("the MPFR helper failed: %v %s", err, out.Text())
	}
	data, err := os.ReadFile(filepath.Join(dir, "out"))
	if err != nil || len(data) != answerSize*len(inputs) {
		tb.Fatalf("the MPFR helper wrote %d bytes for %d inputs: %v", len(data), len(inputs), err)
	}
	results := make([]Result, len(inputs))
	for i := range results {
		answer := data[i*answerSize:]
		results[i] = Result{
			Bits:   order.Uint64(answer),
			Error:  math.Float64frombits(order.Uint64(answer[8:])),
			Binade: int(int32(order.Uint32(answer[16:]))),
			Fits:   order.Uint32(answer[20:]) != 0,
		}
	}
	return results
}

func postfix(words []string, n *formula.Node) []string {
	for _, arg := range n.Args {
		words = postfix(words, arg)
	}
	argument := strconv.Itoa(n.Index)
	if n.Op == formula.Literal {
		argument = n.Value.RatString()
	}
	return append(words, fmt.Sprintf("%s:%s:%s", n.Op, n.Type, argument))
}
