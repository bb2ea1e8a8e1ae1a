package matrix

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/mpfr"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

// judgeRows judges a table under a comment, so that row i is on line i+2.
func judgeRows(t *testing.T, probe string, typ number.Type, rows [][]uint64, o Options) *reports.Report {
	t.Helper()
	var text strings.Builder
	text.WriteString("# operands, then the result\n")
	for _, row := range rows {
		for _, bits := range row {
			text.WriteString(typ.Format(bits) + "\t")
		}
		text.WriteString("\n")
	}
	path := writeFile(t, filepath.Join(t.TempDir(), "rows.tsv"), text.String())
	report, err := JudgeTable(t.Context(), &Matrix{Probes: []string{probe}}, o, Table{Path: path})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTableOfMPFRIsCorrectUntilOneResultMoves(t *testing.T) {
	oracle, random := mpfr.New(t), rand.New(rand.NewPCG(1, 2))
	selected, err := probes.SelectFrom(probes.LatestCatalogue, []string{"sqrt.f16", "div.bf16", "exp.f32", "fma.f32", "pow.f64", "tanh.f64"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range selected {
		points := make([]formula.Operands, 200)
		for i := range points {
			for operand := range p.Arity {
				points[i][operand] = p.Type.Round(0.25 + 4*random.Float64())
			}
		}
		var rows [][]uint64
		for i, want := range oracle.Round(t, p.Reference.Root, mpfr.Nearest, points) {
			rows = append(rows, append(slices.Clone(points[i][:p.Arity]), want.Bits))
		}
		right := judgeRows(t, p.Name, p.Type, rows, Options{})
		r := right.Results[0]
		if r.Verdict != reports.VerdictCorrect || r.Basis != reports.BasisGiven || r.Promise != reports.VerdictUnknown ||
			r.Inputs != 200 || r.Precision.Source != "given" || r.Precision.Typical != nil {
			t.Errorf("%s: %+v", p.Name, r)
		}
		if got, want := right.Sentence(r), "Yes: "+p.Name+" is correctly rounded on the 200 rows of rows.tsv, going only by the results given there."; got != want {
			t.Errorf("got %q, want %q", got, want)
		}

		moved := random.IntN(len(rows))
		rows[moved][p.Arity]++
		wrong := judgeRows(t, p.Name, p.Type, rows, Options{})
		if r = wrong.Results[0]; r.Verdict != reports.VerdictMisrounds || r.Misrounded != 1 || int(r.Worst.Line) != moved+2 ||
			!strings.Contains(wrong.Sentence(r), fmt.Sprintf("(line %d)", moved+2)) {
			t.Errorf("%s, moved on line %d: %s", p.Name, moved+2, wrong.Sentence(r))
		}
		if r.Table.Operands != right.Results[0].Table.Operands {
			t.Errorf("%s: a result changed the digest of the operands", p.Name)
		}
	}
}

func TestTableShowsFlushingOnlyIfMostSubnormalsAreLost(t *testing.T) {
	const one, least = 0x3f800000, 1
	lost, kept := []uint64{least, one, 0}, []uint64{5, one, 5}
	for want, rows := range map[reports.Verdict][][]uint64{
		reports.VerdictFlushes:   {{one, one, one}, lost, {5, one, 0}},
		reports.VerdictMisrounds: {lost, kept, kept},
	} {
		if r := judgeRows(t, "mul.f32", number.F32, rows, Options{}).Results[0]; r.Verdict != want {
			t.Errorf("%x is %s, want %s", rows, r.Verdict, want)
		}
	}
}

func TestTableShowsALiberty(t *testing.T) {
	var rows [][]uint64
	for i := range 300 {
		x, y := 1+float64(i)/7, 3+float64(i)/11
		rows = append(rows, []uint64{math.Float64bits(x), math.Float64bits(y), math.Float64bits(x * (1 / y))})
	}
	if got := judgeRows(t, "div.f64", number.F64, rows, Options{}).Results[0].Precision.Liberties; len(got) != 1 || got[0] != "uses-reciprocal" {
		t.Errorf("the liberties are %v", got)
	}
}

func TestTableSaysWhichRowsAreLeftOut(t *testing.T) {
	const two, four, nan = 0x40000000, 0x40800000, 0x7fc00000
	rows := [][]uint64{{four, two}, {0, nan}, {0x41100000, 0}}
	report := judgeRows(t, "sqrt.f32", number.F32, rows, Options{Domain: "x=0:5", Regions: []reports.Region{"ordinary"}})
	checkNote(t, report.Results[0], "left out: 1 row outside the domain and 1 row of another region than ordinary")
	if got := report.Sentence(report.Results[0]); !strings.HasPrefix(got, "Yes") || !strings.Contains(got, "the 1 row judged of the 3 in rows.tsv") {
		t.Error(got)
	}
}

func TestTableOfAnotherFunctionSaysSoFirst(t *testing.T) {
	swapped := [][]uint64{{0x40000000, 0x40800000}, {0x40400000, 0x41100000}, {0x40800000, 0x41800000}}
	report := judgeRows(t, "sqrt.f32", number.F32, swapped, Options{})
	if got := report.Sentence(report.Results[0]); !strings.HasPrefix(got, "No: rows.tsv seems to hold another function than sqrt(x)") || strings.Contains(got, "ULP") {
		t.Error(got)
	}
	crude := [][]uint64{{0x40800000, 0x40020000}, {0x41100000, 0x40430000}, {0x41800000, 0x40820000}} // 1.6% off
	if r := judgeRows(t, "sqrt.f32", number.F32, crude, Options{}).Results[0]; len(r.Caveats)+len(r.Precision.Budgets) > 0 {
		t.Errorf("an approximation has the caveats %q and the budgets %v", r.Caveats, r.Precision.Budgets)
	}
}
