package expr

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

// A stepwise reference claims to be C's arithmetic, so a C compiler must agree.
func TestStepwiseIsWhatCComputes(t *testing.T) {
	texts := []string{
		"x*0.1+y", "x*0.1f+y", "x*(float)0.1-y/3", "1/2*x+7/2*y", "1/sqrt(x)", "1/sqrtf(x)", "x*16777217", "x*-0", "x*-0.0",
		"(int)(x*100)/3*y", "-(long long)(x*1e9)/7+y", "fma(x,y,-1)", "fmaf(x,y,0.1)", "floor(-x/y)*fabs(y)", "x*M_PI/180", "x+017+0x1.8p-3f",
		"x < 1 || x > 2 && y < 0.1", "x < 2 == y < 0.2", "1 < x < 1", "!x + !(x > y) * y", "-!(x < 3)", "x > 3 ? y < 0.1 ? 1 : 0.1 : x > 1 ? 2 : y",
		"x + 1 > 2 * y ? x : y + 1", "y == 0.3", "y == 0.3f", "x - 1 ? x * 0.1 : y", "(x >= 2) / 2 + (x <= 3) / 2.0", "x != 1 && y || 0",
	}
	const inputs = 50
	var program strings.Builder
	program.WriteString("#include <math.h>\n#include <stdio.h>\nint main(void) {\n")
	for _, text := range texts {
		fmt.Fprintf(&program, "for (int i = 1; i <= %d; i++) { volatile float x = i / 7.0, y = 3.0 / i; printf(\"%%a\\n\", (float)(%s)); }\n", inputs, text)
	}
	program.WriteString("}\n")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.c"), []byte(program.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	var out proc.Output
	for _, argv := range [][]string{{testenv.Program(t, "cc"), "-ffp-contract=off", "main.c", "-o", "main", "-lm"}, {filepath.Join(dir, "main")}} {
		var err error
		if out, err = proc.Run(t.Context(), proc.Command{Argv: argv, Dir: dir}); err != nil || out.Exit != 0 {
			t.Fatal(err, out.Text())
		}
	}
	results, f32 := strings.Fields(out.Stdout), number.F32
	for row, text := range texts {
		ref, err := Parse(text, Options{Type: f32, Stepwise: true, PlainC: true})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for i, e := 1, exact.New(ref); i <= inputs; i++ {
			want, err := strconv.ParseFloat(results[row*inputs+i-1], 32)
			if got := e.Eval(formula.Operands{f32.Round(float64(i) / 7), f32.Round(3 / float64(i))}).Bits; err != nil || got != f32.Round(want) {
				t.Fatalf("%s at input %d: got %x, and C gives %x (%v)", text, i, f32.Float64(got), want, err)
			}
		}
	}
}
