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
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// The targets of a machine without such a GPU.
const (
	defaultNVIDIA = "sm_80"
	defaultAMD    = "gfx906"
)

// kind is a class of targets, named as messages name it.
type kind string

const (
	cpu       kind = "cpu"
	anyGPU    kind = "gpu" // whichever the run time offers
	nvidiaGPU kind = "sm_NN"
	amdGPU    kind = "gfxNNN"
)

var (
	nvidiaName = regexp.MustCompile(`^(?:sm|compute|lto)_([0-9]{2,3})[af]?$`)
	amdName    = regexp.MustCompile(`^(gfx[0-9]{1,2}[0-9a-f]{2}|gfx[0-9-]+generic)(:[a-z]+[+-])*$`)

	// offloadOptions name a GPU to the clang family.
	offloadOptions = []string{"--offload-arch", "--cuda-gpu-arch", "--amdgpu-target"}
	// backendArch finds them inside the argument of -Xsycl-target-backend.
	backendArch = regexp.MustCompile(`--(?:offload-arch|cuda-gpu-arch)=(\S+)`)
)

func kindOf(target string) kind {
	switch {
	case nvidiaName.MatchString(target):
		return nvidiaGPU
	case amdName.MatchString(target):
		return amdGPU
	case target == string(cpu) || target == string(anyGPU):
		return kind(target)
	}
	return ""
}

// device is a target without its variant: sm_90 for sm_90a and for compute_90,
// gfx90a for gfx90a:xnack+.
func device(target string) string {
	if groups := nvidiaName.FindStringSubmatch(target); groups != nil {
		return "sm_" + groups[1]
	}
	name, _, _ := strings.Cut(target, ":")
	return name
}

// side is the side of the driver's jobs that make the plan's kernels.
func (p *Plan) side() driver.Side {
	switch {
	case kindOf(p.Target) == nvidiaGPU:
		return driver.NVIDIA
	case kindOf(p.Target) == amdGPU:
		return driver.AMD
	case p.isSPIRV():
		return driver.SPIRV
	}
	return driver.Host
}

// chooseAmong settles the target where the flags name some: it must be one of them.
func (p *Plan) chooseAmong(ctx context.Context, named []string) error {
	index := func(target string) int {
		return slices.IndexFunc(named, func(name string) bool { return device(name) == device(target) })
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
	if slices.ContainsFunc(named, func(name string) bool { return device(name) != device(named[0]) }) {
		for _, k := range []kind{amdGPU, nvidiaGPU} {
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
func (p *Plan) chooseGPU(ctx context.Context, k kind) {
	if p.Target == "" {
		if p.Target = p.toolchain.foundGPU(ctx, k); p.Target != "" {
			p.note("no target was given, so it is %s, the GPU of this machine", p.Target)
		} else {
			p.Target = map[kind]string{nvidiaGPU: defaultNVIDIA, amdGPU: defaultAMD}[k]
			p.note("no target was given and no GPU was found, so the target is %s", p.Target)
		}
	}
	p.processor = p.Target
}

// foundGPU is the target of this machine's first GPU of a kind, or nothing.
func (t *Toolchain) foundGPU(ctx context.Context, k kind) string {
	if k == amdGPU {
		return amdGPUIn("/sys/class/kfd/kfd/topology/nodes")
	}
	smi := t.env.lookPath(t.dir, "nvidia-smi")
	if smi == "" {
		return ""
	}
	out, err := t.askTool(ctx, smi, "--query-gpu=compute_cap", "--format=csv,noheader")
	target := "sm_" + strings.ReplaceAll(firstLine(out.Stdout), ".", "")
	if err != nil || out.Exit != 0 || kindOf(target) != nvidiaGPU {
		return ""
	}
	return target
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
func CheckTarget(language kernel.Language, target string) error {
	kinds := []kind{cpu, anyGPU, nvidiaGPU, amdGPU}
	switch language {
	case kernel.C, kernel.CXX:
		kinds = []kind{cpu}
	case kernel.OpenCL:
		kinds = []kind{cpu, anyGPU}
	case kernel.CUDA:
		kinds = []kind{nvidiaGPU}
	case kernel.HIP:
		kinds = []kind{amdGPU}
	}
	name := strings.ToLower(target)
	switch k := kindOf(name); {
	case target == "":
		return nil
	case k == "" || hasAnyPrefix(name, "compute_", "lto_"):
		return fmt.Errorf("unknown target %q: write cpu, gpu, or a GPU's architecture such as sm_80 or gfx906", target)
	case !slices.Contains(kinds, k):
		return fmt.Errorf("the language %s cannot have the target %s: it has %s", language, target, joinNames(kinds))
	}
	return nil
}
