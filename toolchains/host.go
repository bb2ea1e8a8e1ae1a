package toolchains

import (
	"context"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// plumbHost is the plumbing of C and C++, in every family that has them.
func plumbHost(_ context.Context, p *Plan) error {
	t := p.toolchain
	p.Target = string(cpu)
	p.plumbing.steps = hostSteps
	p.plumbing.compile = []string{"-x", string(p.Language)}
	if given(p.compileUnits(), "-masm") {
		p.plumbing.both = []string{"-masm=att"}
	}
	// Intel's driver puts its own maths library before the system's, unasked.
	if t.Family != intel {
		p.plumbing.libraries = []string{"-lm"}
	}
	if p.Language == kernel.CXX {
		p.linkAsCXX()
	}
	return nil
}

// linkAsCXX adds the C++ library where the compiler was called as a C driver.
func (p *Plan) linkAsCXX() {
	switch t := p.toolchain; {
	case t.drivesCXX():
	case t.Family == gcc:
		p.plumbing.libraries = slices.Insert(p.plumbing.libraries, 0, "-lstdc++")
	default:
		p.plumbing.link = append(p.plumbing.link, "--driver-mode=g++")
	}
}

// hostSteps compiles to assembly and links that, so the listing is the very code that runs.
func hostSteps(p *Plan, l layout) recipe {
	if l.deferred {
		return linkedHostSteps(p, l)
	}
	listing := l.path(codeFolder, "probe.s")
	r := recipe{
		compile: p.compileCommand(l, p.compileUnits(), listing, append(dependsMode(l), "-S")...),
		link:    p.linkCommand(listing, l.path(programFile)),
		object:  listing,
	}
	if l.direct {
		r = objectSteps(p, l)
		r.twin = p.compileCommand(l, without(p.compileUnits(), "-gsplit-dwarf"), listing, "-S")
	}
	r.listings = func() []string { return []string{listing} }
	return r
}

// linkedHostSteps builds under link-time optimisation.
func linkedHostSteps(p *Plan, l layout) recipe {
	r := objectSteps(p, l)
	if p.toolchain.Family == gcc {
		r.link = p.linkCommand(r.object, l.path(programFile), "-save-temps=obj")
		r.listings = func() []string {
			return append(filesIn(l.dir, ".s"), filesIn(l.path(tempFolder), ".s")...) // the latter before gcc 11
		}
		return r
	}
	// lld, and LLVM's plug-in for the other linkers, both take this spelling.
	r.twin = p.linkCommand(r.object, l.path(codeFolder, "linked"), "-Wl,-plugin-opt=emit-asm")
	r.listings = func() []string { return append(filesIn(l.path(codeFolder), ""), filesIn(l.dir, ".s")...) }
	return r
}

// objectSteps compiles to an object and links it.
func objectSteps(p *Plan, l layout, mode ...string) recipe {
	object := l.path(objectFile)
	return recipe{
		compile:  p.compileCommand(l, p.compileUnits(), object, slices.Concat(dependsMode(l), mode, []string{"-c"})...),
		link:     p.linkCommand(object, l.path(programFile)),
		object:   object,
		listings: func() []string { return nil },
	}
}
