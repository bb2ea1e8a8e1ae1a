package toolchains

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/target"
)

// variables reads settings that have spaces between them.
func variables(text string) map[string]string {
	env := map[string]string{}
	for setting := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	return env
}

func wantGPUs(t *testing.T, env string, got visibleGPUs, want string) {
	t.Helper()
	targets, remark, _ := strings.Cut(want, "; ")
	if strings.Join(got.targets, " ") != targets || !strings.Contains(got.remark, remark) || remark == "" && got.remark != "" {
		t.Errorf("with %q the GPUs are %+v, want %s", env, got, want)
	}
}

func TestVisibleNVIDIAGPUs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	script(t, dir+"/nvidia-smi", `case $1 in
*compute_cap) printf '8.6\n9.0\n12.0\n' ;;
*uuid) printf 'GPU-ab12-0\nGPU-ab34-1\nGPU-cd56-2\n' ;;
-L) printf 'GPU 0: A (UUID: GPU-ab12-0)\nGPU 1: B (UUID: GPU-ab34-1)\n  MIG 1g.10gb  Device  0: (UUID: MIG-ef78-3)\nGPU 2: C (UUID: GPU-cd56-2)\n' ;;
esac`)
	const bus, visible = "CUDA_DEVICE_ORDER=PCI_BUS_ID ", "CUDA_VISIBLE_DEVICES="
	for env, want := range map[string]string{
		bus:                            "sm_86 sm_90 sm_120",
		bus + visible + "2,1":          "sm_120 sm_90",
		bus + visible + "0,2,-1,1":     "sm_86 sm_120",
		visible + "1":                  "sm_90; CUDA_DEVICE_ORDER",
		visible:                        "; CUDA_VISIBLE_DEVICES hides",
		visible + "3":                  "; CUDA_VISIBLE_DEVICES hides",
		visible + "NoDevFiles":         "; CUDA_VISIBLE_DEVICES hides",
		visible + "GPU-cd,GPU-ab3":     "sm_120 sm_90",
		visible + "GPU-ab":             "; CUDA_VISIBLE_DEVICES hides",
		visible + "MIG-ef78-3":         "sm_90",
		visible + "MIG-GPU-ab34-1/1/0": "sm_90",
	} {
		toolchain := &Toolchain{dir: dir, runEnv: variables(env)}
		toolchain.runEnv["PATH"] = dir
		wantGPUs(t, env, toolchain.foundGPUs(t.Context(), target.NVIDIA), want)
	}
}

func TestVisibleAMDGPUs(t *testing.T) {
	t.Parallel()
	nodes := t.TempDir()
	write(t, filepath.Join(nodes, "0", "properties"), "cpu_cores_count 8\ngfx_target_version 0\n")
	wantGPUs(t, "only a CPU", amdGPUs(nodes, variables("HSA_OVERRIDE_GFX_VERSION=10.3.0")), "")
	for node, properties := range map[string]string{"2": "90010\nunique_id 255", "9": "100301", "10": "90402"} {
		write(t, filepath.Join(nodes, node, "properties"), "simd_count 4\ngfx_target_version "+properties+"\n")
	}
	for env, want := range map[string]string{
		"":                         "gfx90a gfx1031 gfx942",
		"ROCR_VISIBLE_DEVICES=2,0": "gfx942 gfx90a",
		"ROCR_VISIBLE_DEVICES=":    "; ROCR_VISIBLE_DEVICES hides",
		"HIP_VISIBLE_DEVICES=-1":   "; HIP_VISIBLE_DEVICES hides",
		"CUDA_VISIBLE_DEVICES=1":   "gfx1031",
		"ROCR_VISIBLE_DEVICES=GPU-00000000000000ff":             "gfx90a",
		"ROCR_VISIBLE_DEVICES=1,2 HIP_VISIBLE_DEVICES=1":        "gfx942",
		"HIP_VISIBLE_DEVICES=0 CUDA_VISIBLE_DEVICES=1":          "gfx90a",
		"HIP_VISIBLE_DEVICES=1 HSA_OVERRIDE_GFX_VERSION=10.3.0": "gfx1030; HSA_OVERRIDE_GFX_VERSION",
		"HSA_OVERRIDE_GFX_VERSION_9=9.0.12":                     "gfx90a gfx90c gfx942; HSA_OVERRIDE_GFX_VERSION",
	} {
		wantGPUs(t, env, amdGPUs(nodes, variables(env)), want)
	}
}
