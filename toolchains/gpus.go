package toolchains

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/target"
)

// kfdNodes is where AMD's kernel driver lists its processors.
const kfdNodes = "/sys/class/kfd/kfd/topology/nodes"

// visibleGPUs are this machine's GPUs of one vendor, as a program would see them.
type visibleGPUs struct {
	targets []string
	// remark says what a variable made of them, if that may surprise.
	remark string
}

// gpu is one of the machine's GPUs. ids are its UUID, and those of its partitions.
type gpu struct {
	target string
	ids    []string
}

func (t *Toolchain) foundGPUs(ctx context.Context, k target.Kind) visibleGPUs {
	if k == target.AMD {
		return amdGPUs(kfdNodes, t.runEnv)
	}
	smi := t.runEnv.lookPath(t.dir, "nvidia-smi")
	return nvidiaGPUs(t.runEnv, func(args ...string) []string {
		if smi == "" {
			return nil
		}
		argv := append([]string{smi}, args...)
		out, err := t.answers.Get(shellwords.Quote(argv), func() (proc.Output, error) { return t.run(ctx, t.runEnv, argv) })
		if err != nil || out.Exit != 0 {
			return nil
		}
		return strings.Split(strings.TrimSpace(out.Stdout), "\n")
	})
}

// nvidiaGPUs asks nvidia-smi, which lists every GPU in the order of the bus, whatever CUDA's variables say.
func nvidiaGPUs(env environment, smi func(args ...string) (lines []string)) visibleGPUs {
	const variable = "CUDA_VISIBLE_DEVICES"
	query := func(field string) []string { return smi("--query-gpu="+field, "--format=csv,noheader") }
	var all []gpu
	for _, capability := range query("compute_cap") {
		all = append(all, gpu{target: "sm_" + strings.ReplaceAll(strings.TrimSpace(capability), ".", "")})
	}
	byID := strings.Contains(env[variable], "GPU-") || strings.Contains(env[variable], "MIG-")
	if byID {
		for i, id := range query("uuid") {
			if i < len(all) {
				all[i].ids = []string{strings.TrimSpace(id)}
			}
		}
	}
	if strings.Contains(env[variable], "MIG-") {
		// Partitions show only in this listing, each on a line below its GPU's.
		i := -1
		for _, line := range smi("-L") {
			if strings.HasPrefix(line, "GPU ") {
				i++
			} else if _, id, ok := strings.Cut(line, "(UUID: "); ok && i >= 0 && i < len(all) {
				all[i].ids = append(all[i].ids, strings.TrimRight(id, ") \r"))
			}
		}
	}
	found := visible(all, env, variable)
	unlike := slices.ContainsFunc(all, func(g gpu) bool { return g.target != all[0].target })
	if unlike && !byID && len(found.targets) > 0 && env["CUDA_DEVICE_ORDER"] != "PCI_BUS_ID" {
		found.remark = "by nvidia-smi's numbering; CUDA's may differ unless CUDA_DEVICE_ORDER is PCI_BUS_ID"
	}
	return found
}

// amdGPUs reads the kernel driver's list of nodes, where gfx90a is 90010.
func amdGPUs(nodes string, env environment) visibleGPUs {
	var all []gpu
	overridden := false
	names := namesIn(nodes)
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) }) // 10 follows 9
	for _, node := range names {
		text, _ := os.ReadFile(filepath.Join(nodes, node, "properties")) // unreadable without access to the GPU
		properties := map[string]uint64{}
		for line := range strings.Lines(string(text)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			properties[name], _ = strconv.ParseUint(value, 10, 64)
		}
		version := properties["gfx_target_version"]
		if version == 0 {
			continue
		}
		var major, minor, stepping uint64
		override := cmp.Or(env["HSA_OVERRIDE_GFX_VERSION_"+node], env["HSA_OVERRIDE_GFX_VERSION"])
		if _, err := fmt.Sscanf(override, "%d.%d.%d", &major, &minor, &stepping); err == nil {
			overridden = true
		} else {
			major, minor, stepping = version/10000, version/100%100, version%100
		}
		all = append(all, gpu{fmt.Sprintf("gfx%d%x%x", major, minor, stepping), []string{fmt.Sprintf("GPU-%016x", properties["unique_id"])}})
	}
	// HIP chooses among those that ROCr shows it, and reads CUDA's variable in want of its own.
	hip := "HIP_VISIBLE_DEVICES"
	if _, set := env[hip]; !set {
		hip = "CUDA_VISIBLE_DEVICES"
	}
	found := visible(all, env, "ROCR_VISIBLE_DEVICES", hip)
	if overridden && len(found.targets) > 0 {
		found.remark = "as HSA_OVERRIDE_GFX_VERSION presents it"
	}
	return found
}

// visible applies each variable that is set, in turn.
func visible(gpus []gpu, env environment, variables ...string) (found visibleGPUs) {
	for _, variable := range variables {
		if list, set := env[variable]; set && len(gpus) > 0 {
			if gpus = listed(gpus, list); len(gpus) == 0 {
				found.remark = variable + " hides them all"
			}
		}
	}
	for _, g := range gpus {
		if target.IsArchitecture(g.target) {
			found.targets = append(found.targets, g.target)
		}
	}
	return found
}

// listed reads a list of indices and of UUIDs, which may be cut short. It ends at
// the first that names no GPU, or more than one.
func listed(all []gpu, list string) (gpus []gpu) {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.ToLower(strings.TrimSpace(entry))
		if rest, ok := strings.CutPrefix(entry, "mig-gpu-"); ok { // a partition, by its GPU's UUID
			entry, _, _ = strings.Cut("gpu-"+rest, "/")
		}
		var named []gpu
		for i, g := range all {
			hasID := func(id string) bool { return len(entry) > len("GPU-") && strings.HasPrefix(strings.ToLower(id), entry) }
			if entry == strconv.Itoa(i) || slices.ContainsFunc(g.ids, hasID) {
				named = append(named, g)
			}
		}
		if len(named) != 1 {
			break
		}
		gpus = append(gpus, named[0])
	}
	return gpus
}
