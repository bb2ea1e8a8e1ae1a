package toolchains

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/code"
	"github.com/flagmatrix/flagmatrix/internal/depend"
	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/python"
)

func (p *pythonPlan) build(ctx context.Context, dir string, source kernel.Source) (*Build, error) {
	t := p.toolchain
	// The program is a script, so that it starts as a compiled one does, also behind a launcher.
	program, start := filepath.Join(dir, programFile), "#!/bin/sh\nexec "+shellwords.Quote(p.command(dir, "serve"))+" \"$@\"\n"
	if err := errors.Join(os.MkdirAll(filepath.Join(dir, tempFolder), 0o777),
		os.WriteFile(filepath.Join(dir, p.row().File), []byte(source.Main), 0o666), os.WriteFile(program, []byte(start), 0o777)); err != nil {
		return nil, unwritable(err)
	}
	began := time.Now()
	var built python.Built
	if err := t.runScript(ctx, p.pkg, dir, p.words("build"), &built); err != nil {
		return nil, err
	}
	traceModules(depend.TraceOf(ctx), built)
	if built.Failure != nil {
		return nil, p.failure(built.Failure, dir)
	}
	env := t.pythonEnv(t.runEnv)
	if t.prefix != "" {
		env = env.prepend("PATH", filepath.Join(t.prefix, "bin"))
	}
	b := &Build{
		Program:  &kernel.Program{Path: program, Dir: t.dir, Env: env.list(), Language: p.Language, Target: target.Device(p.Target)},
		Commands: p.commands(), Driver: built.Options, Notes: built.Notes, CompilerTime: time.Since(began),
	}
	if target.KindOf(p.Target) == target.NVIDIA {
		b.assembly = t.newAssembler(dir, p.Target, "")
	}
	for _, k := range built.Kernels { // they share their options
		if len(k.Ptxas) > 0 {
			b.assembly = t.newAssembler(dir, p.Target, k.Ptxas[0])
			b.assembly.job = k.Ptxas
		}
	}
	var adopted keep.Memo[string, foreignKernel]
	b.code = emitted{forGPU: target.IsArchitecture(p.Target), adopt: func(sig kernel.Signature) (module, kernel.Signature, error) {
		k, err := adopted.Get(sig.Symbol, func() (foreignKernel, error) { return p.adopt(sig, built.Kernels[sig.Symbol], dir) })
		return k.module, k.signature, err
	}}
	return b, nil
}

// traceModules records the files that were loaded, and the places where another would have been found first.
func traceModules(trace *depend.Trace, built python.Built) {
	if trace == nil {
		return
	}
	search := depend.Search{Folders: built.Path}
	for _, name := range built.Modules {
		search.Names = append(search.Names, name+".py", name+"/__init__.py")
	}
	slices.Sort(built.Files)
	trace.Add(search, depend.Search{Names: built.Files})
	trace.Incomplete = trace.Incomplete || built.Failure != nil
}

func (p *pythonPlan) failure(f *python.Failure, dir string) error {
	message := shorten(plain(f.Message, dir))
	switch f.Kind {
	case "refused":
		return &BuildError{Log: f.Message, Summary: message, Commands: p.commands()}
	case "missing":
		return problem(verdict.Missing, "%s", message)
	}
	return problem(verdict.Failed, "%s failed: %s", p.Language, message)
}

// foreignKernel is a probe's kernel as the package laid it out.
type foreignKernel struct {
	module    module
	signature kernel.Signature
}

func (p *pythonPlan) adopt(sig kernel.Signature, k python.Kernel, dir string) (foreignKernel, error) {
	found := foreignKernel{signature: sig}
	switch {
	case k.Failure != nil:
		return found, &kernel.NotBuiltError{Cause: p.failure(k.Failure, dir)}
	case k.Path == "":
		return found, errors.New(k.Absent)
	}
	text, err := os.ReadFile(k.Path)
	if err != nil {
		return found, problem(verdict.Failed, "%v", err)
	}
	m, err := code.Parse(string(text))
	if err != nil {
		return found, fmt.Errorf("cannot read the code of %s: %w", p.Language, err)
	}
	m.NoFusing = len(k.Ptxas) > 0 && keepsApart(k.Ptxas)
	entry, err := m.Find(k.Entry)
	if err != nil {
		return found, err
	}
	// A package may add parameters for its own use.
	args := slices.Concat(k.Args, slices.Repeat([]string{"_"}, max(0, len(entry.Parameters)-len(k.Args))))
	found.module = module{Module: m, path: k.Path, notes: k.Notes}
	found.signature, err = m.Adopt(sig, k.Entry, args)
	return found, err
}
