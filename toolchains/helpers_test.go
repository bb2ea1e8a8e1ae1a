package toolchains

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
)

// emptyProgram builds faster than a harness, where no kernel is needed.
var emptyProgram = kernel.Source{Main: "int main(void) { return 0; }\n"}

func find(t testing.TB, spec Spec) *Toolchain {
	t.Helper()
	if len(spec.Conda) > 0 {
		testenv.Conda(t, spec.Conda)
	} else if !strings.Contains(spec.Compiler, "/") {
		testenv.Program(t, spec.Compiler)
	}
	toolchain, err := Find(t.Context(), spec, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return toolchain
}

var (
	icpxSpec = Spec{Compiler: "icpx", Conda: testenv.ICPX}
	nvccSpec = Spec{Compiler: "nvcc", Conda: testenv.NVCC}
)

func flags(text string) Request { return Request{Flags: strings.Fields(text)} }

func plan(t testing.TB, toolchain *Toolchain, request Request) *Plan {
	t.Helper()
	p, err := toolchain.Plan(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func probe(t *testing.T, name string) probes.Probe {
	t.Helper()
	selected, err := probes.Select([]string{name}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return selected[0]
}

// build compiles the named probes or, with none, an empty program.
func build(t *testing.T, p *Plan, names ...string) *Build {
	t.Helper()
	source := emptyProgram
	if len(names) > 0 {
		var list []probes.Probe
		for _, name := range names {
			list = append(list, probe(t, name))
		}
		source = probes.Source(p.Language, list)
	}
	b, err := p.Build(t.Context(), t.TempDir(), source)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func read(t *testing.T, b *Build, name string) *verdict.Reading {
	t.Helper()
	reading, err := b.Read(t.Context(), probe(t, name).Signature)
	if err != nil {
		t.Fatal(err)
	}
	return reading
}

func wantInstruction(t *testing.T, b *Build, name, instruction string) {
	t.Helper()
	if got := read(t, b, name).Instructions; !slices.Contains(got, instruction) {
		t.Errorf("%s has the instructions %q, want %s among them", name, got, instruction)
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

func script(t *testing.T, path, body string) string {
	t.Helper()
	return write(t, path, "#!/bin/sh\n"+body+"\n")
}

func wantProblem(t *testing.T, err error, status verdict.Status, part string) {
	t.Helper()
	var got *verdict.Problem
	if !errors.As(err, &got) || got.Status != status || !strings.Contains(got.Message, part) {
		t.Errorf("got %#v, want a problem of status %s that mentions %q", err, status, part)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one that mentions %q", err, part)
	}
}

func wantWords(t *testing.T, what string, got []string, want string) {
	t.Helper()
	if strings.Join(got, " ") != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}
