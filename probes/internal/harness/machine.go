package harness

import (
	"cmp"
	"debug/elf"
	"debug/macho"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// nativeELF lists the machines whose code this one's CPU runs itself.
var nativeELF = map[string][]elf.Machine{
	"amd64": {elf.EM_X86_64, elf.EM_386}, "arm64": {elf.EM_AARCH64},
	"ppc64le": {elf.EM_PPC64}, "riscv64": {elf.EM_RISCV}, "s390x": {elf.EM_S390},
}

var nativeMachO = map[string]macho.Cpu{"amd64": macho.CpuAmd64, "arm64": macho.CpuArm64}

// checkMachine refuses a program for another architecture. Trying it is not
// enough: binfmt_misc or Rosetta would emulate it without a word.
func checkMachine(path string) error {
	foreign := ""
	if file, err := elf.Open(path); err == nil {
		if !slices.Contains(nativeELF[runtime.GOARCH], file.Machine) {
			foreign = strings.TrimPrefix(file.Machine.String(), "EM_")
		}
		_ = file.Close() // only read
	} else if file, err := macho.Open(path); err == nil {
		if file.Cpu != nativeMachO[runtime.GOARCH] {
			foreign = strings.TrimPrefix(file.Cpu.String(), "Cpu")
		}
		_ = file.Close()
	}
	if foreign == "" {
		return nil
	}
	return &NoDeviceError{Reason: fmt.Sprintf("the program is for %s and this machine is %s; a launcher such as qemu or ssh can run it",
		strings.ToLower(foreign), runtime.GOARCH)}
}

// deviceName is the name that the run time gave, or the CPU's model.
func deviceName(facts map[string]string) string {
	if name := oneLine(facts["name"]); name != "" {
		return name
	}
	cpu := map[string]string{}
	for line := range strings.Lines(facts["cpuinfo"]) {
		if key, value, ok := strings.Cut(line, ":"); ok {
			cpu[oneLine(key)] = cmp.Or(cpu[oneLine(key)], oneLine(value))
		}
	}
	// qemu-user shows the host's cpuinfo, so only the program's own machine's lines count.
	switch machine := facts["machine"]; {
	case (machine == "x86_64" || machine == "i686") && cpu["vendor_id"] != "":
		if model := cpu["model name"]; model != "" && model != "unknown" {
			return model
		}
		return fmt.Sprintf("%s family %s model %s", cpu["vendor_id"], cpu["cpu family"], cpu["model"])
	case machine == "aarch64" && cpu["CPU part"] != "":
		return fmt.Sprintf("aarch64 CPU (implementer %s, part %s)", cpu["CPU implementer"], cpu["CPU part"])
	default:
		return strings.TrimSpace(machine + " CPU")
	}
}

// loadedLibraries lists the shared objects of a local harness, which must be running.
func loadedLibraries(p *process) ([]string, error) {
	paths, err := mappedCode(p.cmd.Process.Pid)
	if err != nil {
		return nil, fmt.Errorf("cannot list the probe program's libraries: %w", err)
	}
	self, err := os.Stat(p.cmd.Path)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		// PoCL loads each kernel that it has compiled, as SYMBOL.so.
		return err != nil || !info.Mode().IsRegular() || os.SameFile(info, self) || strings.HasPrefix(filepath.Base(path), "fm_")
	}), nil
}
