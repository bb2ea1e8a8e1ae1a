package matrix

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

func TestAPromiseForHalvesRestsOnEveryInput(t *testing.T) {
	t.Parallel()
	report := run(t, "recip.f16 rsqrt.f16 sqrt.f16", Options{Emulate: true, At: []string{"4"}}, inConda(t, testenv.NVCC, "nvcc", ""))
	check(t, find(t, report, "", "", "recip.f16"), "correct promise=correct rcp.approx.ftz.f32")
	check(t, find(t, report, "", "", "rsqrt.f16"), "correct promise=correct rsqrt.approx.ftz.f32")
	// The root of 4 is right, but at other inputs sqrt.approx may land on a tie of f16.
	check(t, find(t, report, "", "", "sqrt.f16"), "correct promise=approximate sqrt.approx.ftz.f32")
}
