package matrix

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/reports"
)

func TestMain(m *testing.M) { os.Exit(testenv.WithOwnCache(m)) }

// onPath is a toolchain from PATH with one list of flags, or a skip.
func onPath(t *testing.T, compiler, flags string) Toolchain {
	t.Helper()
	testenv.Program(t, compiler)
	return Toolchain{Name: compiler, Compiler: compiler, Flags: strings.Fields(flags)}
}

// inConda is a toolchain from an installed environment, or a skip.
func inConda(t *testing.T, specs []string, compiler, flags string) Toolchain {
	t.Helper()
	testenv.Conda(t, specs)
	return Toolchain{Name: compiler, Compiler: compiler, Conda: specs, Flags: strings.Fields(flags)}
}

func axis(choices ...string) []Axis {
	var a Axis
	for _, choice := range choices {
		a = append(a, strings.Fields(choice))
	}
	return []Axis{a}
}

// run runs some probes, separated by spaces, on the quick inputs.
func run(t *testing.T, probes string, o Options, toolchains ...Toolchain) *reports.Report {
	t.Helper()
	return runMatrix(t, &Matrix{Probes: strings.Fields(probes), Inputs: "quick", Toolchains: toolchains}, o)
}

func runMatrix(t *testing.T, m *Matrix, o Options) *reports.Report {
	t.Helper()
	report, err := Run(t.Context(), m, o)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func loadReady(t *testing.T, name string) *Matrix {
	t.Helper()
	m, err := Load(filepath.Join("..", "configs", name))
	if err != nil {
		t.Fatal(err)
	}
	m.Inputs = "quick"
	return m
}

// find returns the one result with these flags and probe, and with where as its
// target or toolchain, unless that is empty.
func find(t *testing.T, report *reports.Report, where, flags, probe string) reports.Result {
	t.Helper()
	found := slices.DeleteFunc(slices.Clone(report.Results), func(r reports.Result) bool {
		return where != "" && r.Target != where && r.Toolchain != where || strings.Join(r.Flags, " ") != flags || r.Probe != probe
	})
	if len(found) != 1 {
		t.Fatalf("%d results are for %s %q %s", len(found), where, flags, probe)
	}
	return found[0]
}

// check fails unless each of the words in want is true of r: its status, verdict
// or basis, promise=P, got=BITS, want=BITS, or one of its instructions or driver
// items. A word that starts with ! must be false.
func check(t *testing.T, r reports.Result, want string) {
	t.Helper()
	facts := slices.Concat(r.Instructions, r.Driver,
		[]string{string(r.Status), string(r.Verdict), string(r.Basis), "promise=" + string(r.Promise)})
	if r.Measured != nil && r.Worst != nil {
		facts = append(facts, "got="+r.Worst.Got, "want="+r.Worst.Want, fmt.Sprint("special=", r.Special))
	}
	for word := range strings.FieldsSeq(want) {
		if fact, negated := strings.CutPrefix(word, "!"); slices.Contains(facts, fact) == negated {
			t.Errorf("%s on %s with %q, %s: %s does not hold of %v\n%s %q", r.Toolchain, r.Target, r.Flags, r.Probe, word, facts, r.Message, r.Notes)
		}
	}
}

func checkNote(t *testing.T, r reports.Result, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Notes, "\n"), part) {
		t.Errorf("%s with %q, %s: no note says %q: %q", r.Toolchain, r.Flags, r.Probe, part, r.Notes)
	}
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}
