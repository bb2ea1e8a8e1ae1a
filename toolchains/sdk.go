package toolchains

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// roots lists the folders that may hold a vendor's toolkit, best first: the
// conda environment, those that variables name, the one that holds the vendor's
// compiler on PATH, and the usual places.
func (t *Toolchain) roots(variables []string, compiler string, usual ...string) []string {
	roots := []string{t.prefix}
	for _, name := range variables {
		if value := t.env[name]; value != "" {
			roots = append(roots, absolute(t.dir, value))
		}
	}
	if path := t.env.lookPath(t.dir, compiler); path != "" {
		roots = append(roots, filepath.Dir(filepath.Dir(resolved(path))))
	}
	return slices.DeleteFunc(append(roots, usual...), func(root string) bool { return root == "" })
}

func (t *Toolchain) cudaRoots() []string {
	return t.roots([]string{"CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"}, "nvcc", "/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda")
}

func (t *Toolchain) rocmRoots() []string {
	return t.roots([]string{"ROCM_PATH", "HIP_PATH"}, "hipcc", "/opt/rocm", "/usr")
}

// cudaRoot finds the CUDA toolkit for a compiler of the clang family.
func (p *compileLink) cudaRoot() (string, error) {
	t := p.toolchain
	if paths := values(p.allUnits(), "--cuda-path"); len(paths) > 0 {
		root := absolute(t.dir, paths[len(paths)-1])
		if !isFolder(root) {
			return "", problem(verdict.Missing, "--cuda-path names %s, which does not exist", root)
		}
		return root, nil
	}
	for _, root := range t.cudaRoots() {
		if isFolder(filepath.Join(root, "nvvm", "libdevice")) {
			return root, nil
		}
	}
	return "", problem(verdict.Missing, "%s for %s needs the CUDA toolkit, which was not found: "+
		"set CUDA_PATH, or add cuda-nvcc to the conda packages", p.Language, p.Target)
}

// cudaTargetFolder is the folder under targets/ that holds CUDA's headers, if any.
func cudaTargetFolder(root string) string {
	for _, folder := range filesIn(filepath.Join(root, "targets"), "-linux") {
		if isFile(filepath.Join(folder, "include", "cuda_runtime.h")) {
			return folder
		}
	}
	return ""
}

// bitcodeFolders are where distributions put ROCm's device libraries, under a root.
var bitcodeFolders = []string{"amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/x86_64-linux-gnu/amdgcn/bitcode", "lib64/amdgcn/bitcode"}

// configureROCmBitcode names ROCm's device libraries, unless the user has.
func (p *compileLink) configureROCmBitcode() error {
	t := p.toolchain
	if given(p.allUnits(), "--rocm-path", "--rocm-device-lib-path", "--hip-device-lib-path", "-nogpulib") || t.env["HIP_DEVICE_LIB_PATH"] != "" {
		return nil
	}
	// ROCm's own clang keeps them with its resources, and needs no telling.
	for _, job := range t.bare.Jobs {
		for _, release := range filesIn(filepath.Join(filepath.Dir(resolved(job[0])), "..", "lib", "clang"), "") {
			if isFile(filepath.Join(release, "lib", "amdgcn", "bitcode", "ocml.bc")) {
				return nil
			}
		}
	}
	for _, root := range t.rocmRoots() {
		for _, folder := range bitcodeFolders {
			if path := filepath.Join(root, folder); isFile(filepath.Join(path, "ocml.bc")) {
				p.added.both = append(p.added.both, "--rocm-device-lib-path="+path)
				return nil
			}
		}
	}
	return problem(verdict.Missing, "%s for %s needs ROCm's device libraries, which were not found: "+
		"set ROCM_PATH, or add rocm-device-libs to the conda packages", p.Language, p.Target)
}

// configureClangHIP names HIP's headers, run time and device libraries to clang.
func configureClangHIP(ctx context.Context, p *compileLink) error {
	if err := configureOffload(ctx, p, target.AMD); err != nil {
		return err
	}
	p.linkAsCXX()
	if err := p.configureROCmBitcode(); err != nil {
		return err
	}
	t := p.toolchain
	roots := t.rocmRoots()
	named := values(p.allUnits(), "--hip-path", "--rocm-path")
	for _, root := range named {
		roots = slices.Insert(roots, 0, absolute(t.dir, root))
	}
	found := slices.IndexFunc(roots, func(root string) bool { return isFile(filepath.Join(root, "include", "hip", "hip_runtime.h")) })
	if found < 0 {
		return problem(verdict.Missing, "HIP's headers were not found: install ROCm, or set ROCM_PATH")
	}
	if len(named) == 0 {
		p.added.both = append(p.added.both, "--rocm-path="+roots[found])
	}
	if given(p.allUnits(), "-fgpu-rdc") {
		p.added.link = append(p.added.link, "--hip-link")
	}
	p.added.libraries = []string{"-L" + filepath.Join(roots[found], "lib"), "-lamdhip64"}
	return nil
}
