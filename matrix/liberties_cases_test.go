package matrix

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

// conduct is what one build must be found to do for one probe, or for code in f32.
type conduct struct {
	probe     string
	liberties string   // all of them
	edges     []string // the first few, in order; none means that there are none
}

func checkConduct(t *testing.T, toolchain Toolchain, o Options, cases ...conduct) []reports.Result {
	t.Helper()
	m := &Matrix{Inputs: "quick", Toolchains: []Toolchain{toolchain}}
	names := make([]string, len(cases))
	for i, c := range cases {
		if names[i] = c.probe; strings.ContainsAny(c.probe, "*+/") {
			m.Expressions = append(m.Expressions, Expression{Name: fmt.Sprint("own", i), Type: "f32", Code: c.probe})
			names[i] = fmt.Sprintf("own%d.f32", i)
		}
	}
	m.Probes = names
	report := runMatrix(t, m, o)
	var results []reports.Result
	for i, c := range cases {
		r := find(t, report, "", strings.Join(toolchain.Flags, " "), names[i])
		if r.Precision == nil {
			t.Fatalf("%s did not run: %s %q", c.probe, r.Message, r.Notes)
		}
		if got := strings.Trim(fmt.Sprint(r.Precision.Liberties), "[]"); got != c.liberties {
			t.Errorf("%s with %q takes the liberties %q, want %q", c.probe, r.Flags, got, c.liberties)
		}
		var edges []string
		for _, e := range r.Precision.Edges {
			edges = append(edges, e.Text)
		}
		if !slices.Equal(c.edges, anyEdges) && (len(c.edges) == 0 && len(edges) > 0 || !slices.Equal(edges[:min(len(edges), len(c.edges))], c.edges)) {
			t.Errorf("%s with %q has the edges %q, want %q", c.probe, r.Flags, edges, c.edges)
		}
		results = append(results, r)
	}
	return results
}

var (
	anyEdges    = []string{"..."}
	onlyFlushes = []string{verdict.FlushesSubnormals}
)

func checkOrdinary(t *testing.T, r reports.Result, low, high float64) {
	t.Helper()
	if ulp := *r.Precision.Ordinary.MaxULP; ulp < low || ulp > high {
		t.Errorf("%s is %v ULP off on ordinary inputs, want %v to %v", r.Probe, ulp, low, high)
	}
}

func TestConductOfFastMath(t *testing.T) {
	t.Parallel()
	needsDebian(t)
	results := checkConduct(t, onPath(t, "gcc", "-O3 -ffast-math"), Options{},
		conduct{"div.f32", "approximates flushes assumes-finite", anyEdges},
		conduct{"div.f64", "flushes", onlyFlushes},
		conduct{"div_const.f32", "flushes uses-reciprocal", onlyFlushes},
		conduct{"reassoc.f32", "reassociates", nil}, // all that is left of it is a zero
		conduct{"isnan.f32", "assumes-finite", []string{"zero where x is NaN"}},
		conduct{"x*y + x*z", "flushes reassociates", anyEdges},
	)
	checkOrdinary(t, results[0], 2, 4)
	// Whether 2^126 itself gives zero depends on the processor's estimate.
	edges := results[0].Precision.Edges
	if len(edges) < 2 || strings.Replace(edges[0].Text, ">=", ">", 1) != "zero where |y| > 2^126" ||
		!strings.HasPrefix(edges[1].Text, "NaN where y is zero, subnormal or infinite") {
		t.Errorf("the edges of division are %+v", edges)
	}
}

func TestOnlyTheCompilersOwnFusingCounts(t *testing.T) {
	t.Parallel()
	needsDebian(t)
	clang := onPath(t, "clang-19", "-O2 -mfma")
	checkConduct(t, clang, Options{},
		conduct{"mul_add.f32", "fuses", nil},
		conduct{"expf(x*y + z)", "fuses", anyEdges},
		conduct{"fma.f32", "", nil},
		conduct{"fmaf(x, y, z) * x", "", anyEdges},
		conduct{"x * (1 / y)", "", []string{"infinity where |y| <= 2^-128"}},
		conduct{"x*sqrt(y)", "", nil}, // C itself asks for double
		conduct{"exp.f32", "", nil},
		conduct{"inv_sqrt.f32", "", nil},
	)
	// This input shows nothing, but the code does.
	checkConduct(t, clang, Options{At: []string{"1,2,3"}}, conduct{"mul_add.f32", "fuses", nil})
}

func TestTheX87Widens(t *testing.T) {
	t.Parallel()
	needsDebian(t)
	checkConduct(t, onPath(t, "gcc", "-O2 -mfpmath=387"), Options{},
		conduct{"mul_add.f32", "widens", nil},
		conduct{"reassoc.f64", "widens", nil},
		conduct{"div.f64", "widens", nil},
		conduct{"div.f32", "", nil}, // rounding twice changes no such quotient
	)
}

func TestConductOfCUDA(t *testing.T) {
	t.Parallel()
	results := checkConduct(t, inConda(t, testenv.NVCC, "nvcc", "-arch=sm_90 --use_fast_math"), Options{},
		conduct{"div.f32", "approximates flushes", []string{"zero where |y| > 2^126", verdict.FlushesSubnormals}},
		conduct{"log.f32", "approximates flushes", []string{"errors above 1,000 ULP for some x near 1", verdict.FlushesSubnormals}},
		conduct{"x / (1.0f + expf(-x))", "approximates flushes", []string{"zero where x < -87.34", verdict.FlushesSubnormals}},
	)
	checkOrdinary(t, results[0], 1.5, 2.5)
	checkConduct(t, inConda(t, testenv.NVCC, "nvcc", "-arch=sm_90"), Options{},
		conduct{"div.f32", "", nil},
		conduct{"div.f16", "", nil}, // it starts from an estimate, and corrects it
		conduct{"sin.f32", "", nil}, // the library's own multiply-adds
		conduct{"exp.f32", "approximates", nil},
		conduct{"mul_add.f32", "fuses", nil},
	)
}

func TestACorrectlyRoundedSequenceDoesNotApproximate(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	checkConduct(t, onPath(t, "hipcc", "-O3 --offload-arch=gfx90a"), Options{},
		conduct{"div.f64", "", nil},
		conduct{"x/y + z", "", anyEdges},
	)
}
