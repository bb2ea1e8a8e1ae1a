package reports_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

func TestPageOfARealRun(t *testing.T) {
	prefix := testenv.Conda(t, testenv.NVCC)
	t.Setenv("FLAGMATRIX_CACHE", t.TempDir())
	m := &matrix.Matrix{Probes: []string{"recip.f32", "div.f32"}, Inputs: "quick", Toolchains: []matrix.Toolchain{
		{Name: "nvcc", Compiler: "nvcc", Conda: testenv.NVCC, Targets: []string{"sm_80"}, Flags: []string{"--use_fast_math"}},
		{Name: "gcc", Compiler: testenv.Program(t, "gcc"), Flags: []string{"-O3", "-ffast-math"}},
		{Name: "refused", Compiler: "gcc", Flags: []string{"-fbogus"}},
	}}
	all := &reports.Report{Schema: reports.Schema}
	for _, m.Model = range []string{"auto", "off"} {
		r, err := matrix.Run(t.Context(), m, matrix.Options{Emulate: true})
		if err != nil {
			t.Fatal(err)
		}
		all.Results, m.Toolchains = append(all.Results, r.Results...), m.Toolchains[:1]
	}
	panels := reports.CheckPage(t, all)
	for i, wants := range map[int][]string{
		0: {"Largest error on the model of the GPU, by |x|", "> +[0-9a-f]{4} +MUFU.RCP"},
		3: {"Largest error, by |x| and |y|", "wrong NaN or infinity"},
		4: {"has no verdict"},
		6: {"Bound on the error, by |x|", "may give"},
	} {
		for _, want := range wants {
			if !regexp.MustCompile(strings.ReplaceAll(want, "|", `\|`)).MatchString(panels[i]) {
				t.Errorf("panel %d has no %q:\n%s", i, want, panels[i])
			}
		}
	}
	home, _ := os.UserHomeDir()
	if text := strings.Join(panels, "\n"); strings.Contains(text, prefix) || strings.Contains(text, home+"/") {
		t.Errorf("the page names %s or %s", prefix, home)
	}
}
