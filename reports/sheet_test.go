package reports

import (
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Each result must be found again from the folded table alone.
func TestFoldingLosesNoResult(t *testing.T) {
	for _, r := range []*Report{large(3, 58), large(20, 20), large(1, 4), sample()} {
		l, found := r.arrange(), 0
		for _, g := range l.grids {
			s := l.sheet(g)
			for _, same := range s.rows {
				for _, c := range slices.Concat(s.columns, s.steady) {
					for _, probe := range c.probes {
						for _, y := range same {
							result := &l.results[g.rows[y].byProbe[probe]]
							if figure, _, _ := result.PrecisionWords(); !strings.HasPrefix(c.cells[same[0]].text, figure) {
								t.Errorf("%s is shown as %q", result.name(), c.cells[same[0]].text)
							}
							found++
						}
					}
				}
			}
		}
		if found != len(r.Results) {
			t.Errorf("%d cells for %d results", found, len(r.Results))
		}
	}
}

func TestWhatDoesNotDifferIsSaidOnce(t *testing.T) {
	r := &Report{}
	for _, flags := range []string{"-O1", "-O2", "-O3", "-Ofast"} {
		for _, probe := range []string{"add.f32", "sub.f32", "div.f32", "recip.f32"} {
			result := made("cc", "cpu", flags, probe, verdict.Correct, "op")
			if flags == "-Ofast" && (probe == "div.f32" || probe == "recip.f32") {
				result = made("cc", "cpu", flags, probe, verdict.Misrounds, "op")
				precise(&result, verdict.FromDevice, 2.5, 40, "zero where |y| > 2^126")
			}
			result.Device = "Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz"
			r.Results = append(r.Results, result)
		}
	}
	wantAll(t, render(t, r, Text), "flags div.f32, recip.f32 ---", "-O1 correct -Ofast 2.5 ULP, 40% wrong [a] probe with every flag set",
		"add.f32, sub.f32 correct The same as -O1: -O2; -O3 [a] zero where |y| > 2^126")
	wantAll(t, render(t, r, Markdown), "| flags | `div.f32`, `recip.f32` |", "| `add.f32`, `sub.f32` | correct |",
		"- The same as `-O1`: `-O2`; `-O3`", "device: `Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz`")
}

func TestOnlyMachineCodeHasACostRatio(t *testing.T) {
	for format, ratio := range map[string]bool{"sass": true, "ptx": false} {
		r := of(made("nvcc", "sm_90", "", "sqrt.f32", verdict.Correct, "a"), made("nvcc", "sm_90", "-f", "sqrt.f32", verdict.Approximate, "b"))
		r.Results[0].Cost, r.Results[1].Cost = &Cost{Instructions: 40, CountedIn: format}, &Cost{Instructions: 10, CountedIn: format}
		for _, out := range []string{render(t, r, Text), render(t, r, Markdown), render(t, r, HTML)} {
			if strings.Contains(out, "0.25x") != ratio || !strings.Contains(out, "10 "+format+" instructions") {
				t.Errorf("%s: a ratio is wanted: %v\n%s", format, ratio, shorten(out, 3000))
			}
		}
	}
}
