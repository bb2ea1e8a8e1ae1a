package toolchains

import (
	"context"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

var hipccFamily = family{
	name:        "hipcc",
	version:     matchVersion(`^HIP version: *([0-9][0-9.]*)`),
	languages:   []kernel.Language{kernel.HIP},
	adopts:      []kernel.Language{kernel.CXX, kernel.CUDA},
	configure:   configureHipcc,
	candidates:  clangCandidates,
	commonFlags: [][]string{{}, {"-ffast-math"}},
	dialect:     clangDialect,
}

// configureHipcc adds no paths: hipcc knows where its ROCm is.
func configureHipcc(ctx context.Context, p *compileLink) error {
	if banner := p.toolchain.banner; clangVersion(banner) == "" && strings.Contains(banner, "NVIDIA") {
		return problem(verdict.Unsupported, "this hipcc hands its work to nvcc: ask about nvcc itself")
	}
	return configureOffload(ctx, p, target.AMD)
}
