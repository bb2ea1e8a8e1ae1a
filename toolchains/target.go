package toolchains

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// The targets of a machine without such a GPU.
const (
	defaultNVIDIA = "sm_80"
	defaultAMD    = "gfx906"
)

var (
	// offloadOptions name a GPU to the clang family.
	offloadOptions = []string{"--offload-arch", "--cuda-gpu-arch", "--amdgpu-target"}
	// backendArch finds them inside the argument of -Xsycl-target-backend.
	backendArch = regexp.MustCompile(`--(?:offload-arch|cuda-gpu-arch)=(\S+)`)
)

// side is the side of the driver's jobs that make the plan's kernels.
func (p *compileLink) side() driver.Side {
	switch {
	case target.KindOf(p.Target) == target.NVIDIA:
		return driver.NVIDIA
	case target.KindOf(p.Target) == target.AMD:
		return driver.AMD
	case p.spirv:
		return driver.SPIRV
	}
	return driver.Host
}

// chooseAmong settles the target where the flags name some: it must be one of them.
func (p *compileLink) chooseAmong(ctx context.Context, named []string) error {
	index := func(arch string) int {
		return slices.IndexFunc(named, func(name string) bool { return target.Device(name) == target.Device(arch) })
	}
	if p.Target != "" {
		i := index(p.Target)
		if i < 0 {
			return fmt.Errorf("the target is %s, but the flags build for %s", p.Target, joinNames(distinct(named)))
		}
		p.processor = named[i]
		return nil
	}
	p.processor = named[0]
	if slices.ContainsFunc(named, func(name string) bool { return target.Device(name) != target.Device(named[0]) }) {
		for _, k := range []target.Kind{target.AMD, target.NVIDIA} {
			if i := index(p.toolchain.foundGPU(ctx, k)); i >= 0 {
				p.processor = named[i]
			}
		}
		p.note("the flags build for %s; this is the answer for %s (choose another with --target)", joinNames(distinct(named)), p.processor)
	}
	p.Target, _, _ = strings.Cut(p.processor, ":")
	return nil
}

// chooseGPU settles the target where the flags name none.
func (p *compileLink) chooseGPU(ctx context.Context, k target.Kind) {
	if p.Target == "" {
		if p.Target = p.toolchain.foundGPU(ctx, k); p.Target != "" {
			p.note("no target was given, so it is %s, the GPU of this machine", p.Target)
		} else {
			p.Target = map[target.Kind]string{target.NVIDIA: defaultNVIDIA, target.AMD: defaultAMD}[k]
			p.note("no target was given and no GPU was found, so the target is %s", p.Target)
		}
	}
	p.processor = p.Target
}

// foundGPU is the target of this machine's first GPU of a kind, or nothing.
func (t *Toolchain) foundGPU(ctx context.Context, k target.Kind) string {
	if k == target.AMD {
		return amdGPUIn("/sys/class/kfd/kfd/topology/nodes")
	}
	smi := t.env.lookPath(t.dir, "nvidia-smi")
	if smi == "" {
		return ""
	}
	out, err := t.askTool(ctx, smi, "--query-gpu=compute_cap", "--format=csv,noheader")
	arch := "sm_" + strings.ReplaceAll(firstLine(out.Stdout), ".", "")
	if err != nil || out.Exit != 0 || target.KindOf(arch) != target.NVIDIA {
		return ""
	}
	return arch
}

var gfxVersion = regexp.MustCompile(`(?m)^gfx_target_version ([1-9][0-9]{4,5})$`)

// amdGPUIn reads the kernel driver's list of nodes, where gfx90a is 90010.
func amdGPUIn(nodes string) string {
	for _, node := range namesIn(nodes) {
		properties, _ := os.ReadFile(filepath.Join(nodes, node, "properties")) // unreadable without access to the GPU
		if groups := gfxVersion.FindSubmatch(properties); groups != nil {
			version, _ := strconv.Atoi(string(groups[1]))
			return fmt.Sprintf("gfx%d%x%x", version/10000, version/100%100, version%100)
		}
	}
	return ""
}

// CheckTarget refuses a target that a language cannot have. With no language it
// refuses what is no target at all.
func CheckTarget(name kernel.Language, arch string) error {
	kinds := target.Kinds
	if row := language.Of(name); row != nil {
		kinds = row.Targets
	}
	lower := strings.ToLower(arch)
	kind := target.KindOf(lower)
	switch {
	case arch == "":
		return nil
	case kind == "" || hasAnyPrefix(lower, "compute_", "lto_"):
		return fmt.Errorf("unknown target %q: write cpu, gpu, or a GPU's architecture such as sm_80 or gfx906", arch)
	case !slices.Contains(kinds, kind):
		return fmt.Errorf("the language %s cannot have the target %s: it has %s", name, arch, joinNames(kinds))
	}
	return nil
}
