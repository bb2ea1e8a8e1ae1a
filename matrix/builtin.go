package matrix

import (
	"context"
	"errors"

	"github.com/flagmatrix/flagmatrix/toolchains"
)

// Builtin is a small matrix over the compilers on PATH.
func Builtin(ctx context.Context) (*Matrix, error) {
	found, err := toolchains.Discover(ctx)
	if err != nil {
		return nil, err
	}
	m := &Matrix{Probes: []string{"sqrt.f32", "div.f32", "mul.f32", "div_const.f32"}}
	for _, compiler := range found.Compilers {
		if !compiler.Foreign {
			m.Toolchains = append(m.Toolchains, Toolchain{Name: compiler.Name, Compiler: compiler.Path, Axes: []Axis{compiler.CommonFlags}})
		}
	}
	if len(m.Toolchains) == 0 {
		return nil, errors.New("no compiler was found on PATH: install one, such as gcc, or run a matrix file with --install")
	}
	return m, nil
}
