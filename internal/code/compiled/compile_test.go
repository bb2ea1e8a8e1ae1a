// Package compiled tests the readers and emulators on what real compilers emit.
package compiled

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/testing/flowtest"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
)

const (
	exact, flushes, approximate = verdict.FlowExact, verdict.FlowFlushes, verdict.FlowApproximate
	differs, unknown            = verdict.FlowDiffers, verdict.FlowUnknown
)

// flows lists, for each flow, the probes that must have it, apart by spaces.
type flows map[verdict.Flow]string

// probes are all that w names.
func (w flows) probes(t *testing.T) []probes.Probe {
	t.Helper()
	var names []string
	for _, list := range w {
		names = append(names, strings.Fields(list)...)
	}
	slices.Sort(names)
	return selected(t, names...)
}

// check reads each probe that w names.
func (w flows) check(t *testing.T, module flowtest.Reader, c flow.Context) {
	t.Helper()
	for want, list := range w {
		for _, p := range selected(t, strings.Fields(list)...) {
			if r := flowtest.Read(t, module, p.Signature, c); r.Flow != want {
				t.Errorf("%s has flow %d (%s), want %d", p.Name, r.Flow, r.Reason, want)
			}
		}
	}
}

// selected picks probes of the catalogue.
func selected(t *testing.T, patterns ...string) []probes.Probe {
	t.Helper()
	list, err := probes.Select(patterns, nil)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// build runs a compiler, whose words are apart by spaces, on a source file of some
// name. It returns the path of the output.
func build(t *testing.T, command, name, source string, args ...string) string {
	t.Helper()
	input := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(input, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	argv := slices.Concat(strings.Fields(command), []string{input, "-o", input + ".out"}, args)
	argv[0] = testenv.Program(t, argv[0])
	out, err := proc.Run(t.Context(), proc.Command{Argv: argv})
	if err != nil || out.Exit != 0 {
		t.Fatalf("%v: %v\n%s", argv, err, out.Stderr)
	}
	return input + ".out"
}

// compile is build, but returns the content of the output.
func compile(t *testing.T, command, name, source string, args ...string) string {
	t.Helper()
	data, err := os.ReadFile(build(t, command, name, source, args...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// kernels is the source of some C, C++ or SYCL kernels, up to the harness that serves them.
func kernels(language kernel.Language, list []probes.Probe) string {
	source, _, _ := strings.Cut(probes.Source(language, list).Main, `#line 1 "harness-wire"`)
	return source
}
