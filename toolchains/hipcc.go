package toolchains

import (
	"context"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

var hipccFamily = family{
	name:       hipcc,
	version:    matchVersion(`^HIP version: *([0-9][0-9.]*)`),
	languages:  []kernel.Language{kernel.HIP},
	dryRun:     "-###",
	plumb:      plumbHipcc,
	candidates: clangCandidates,
}

// plumbHipcc adds no paths: hipcc knows where its ROCm is.
func plumbHipcc(ctx context.Context, p *Plan) error {
	if banner := p.toolchain.banner; clangVersion(banner) == "" && strings.Contains(banner, "NVIDIA") {
		return problem(verdict.Unsupported, "this hipcc hands its work to nvcc: ask about nvcc itself")
	}
	return plumbOffload(ctx, p, amdGPU)
}
