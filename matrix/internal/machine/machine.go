// Package machine describes what a result depends on besides its toolchain:
// flagmatrix's own build, the environment and the devices.
package machine

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/depend"
	"github.com/flagmatrix/flagmatrix/internal/target"
)

// volatile matches the variables that change from one shell or job to the next
// and that no compiler or run time reads. Any other variable may matter, so the
// list names what to leave out, not what to keep.
var volatile = regexp.MustCompile(`^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|TERM.*|COLORTERM|NO_COLOR|DISPLAY|WINDOWID|STY|` +
	`TMUX.*|PS[1-4]|HIST.*|LS_COLORS|(SSH|XDG_SESSION|DBUS|GPG|VSCODE|KITTY|ITERM|SLURM|SRUN|GITHUB|RUNNER|CI|FLAGMATRIX)_.*)=`)

// deviceFiles describe the GPUs, their drivers and the OpenCL run times.
var deviceFiles = []string{
	"/proc/driver/nvidia/version", "/proc/driver/nvidia/gpus/*/information",
	"/sys/class/kfd/kfd/topology/nodes/*/name", "/sys/class/kfd/kfd/topology/nodes/*/gpu_id",
	"/sys/class/drm/renderD*/device/device", "/proc/sys/kernel/osrelease",
	"/etc/OpenCL/vendors/*", "/etc/ld.so.preload",
}

// deviceNodes say which GPUs this process may open.
var deviceNodes = []string{"/dev/nvidia*", "/dev/kfd", "/dev/dri/*"}

var cpuFields = regexp.MustCompile(`(?m)^(vendor_id|cpu family|model|model name|stepping|microcode|flags|Features|CPU \w+)\s*:.*$`)

// Fingerprint changes when anything on this machine does that could change a
// result, and that no toolchain or program names as its own.
func Fingerprint() (string, error) {
	self, err := selfHash()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	env := slices.Sorted(slices.Values(slices.DeleteFunc(os.Environ(), volatile.MatchString)))
	fmt.Fprintf(hash, "%s %q %q %s\n", self, env, cpu(), depend.Stamp("/etc/ld.so.cache"))
	for _, path := range glob(deviceFiles...) {
		text, _ := os.ReadFile(path) // unreadable is a state like any other
		fmt.Fprintf(hash, "%q %q\n", path, text)
	}
	fmt.Fprintf(hash, "%q\n", glob(deviceNodes...))
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

// HasGPU reports whether the driver of the target's vendor is here.
func HasGPU(name string) bool {
	switch target.KindOf(name) {
	case target.NVIDIA:
		return len(glob("/dev/nvidiactl")) > 0
	case target.AMD:
		return len(glob("/dev/kfd")) > 0
	case target.CPU, target.AnyGPU: // any vendor's will do
	}
	return len(glob(deviceNodes...)) > 0
}

func cpu() []string {
	text, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		host, _ := os.Hostname() // without cpuinfo, only the name tells machines apart
		return []string{runtime.GOOS, runtime.GOARCH, host}
	}
	return slices.Compact(slices.Sorted(slices.Values(cpuFields.FindAllString(string(text), -1))))
}

func glob(patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(pattern) // the patterns are well formed
		paths = append(paths, matches...)
	}
	return paths
}

var selfHash = sync.OnceValues(func() (string, error) {
	// The link names the running program even after its file is replaced.
	if sum, err := HashFile("/proc/self/exe"); err == nil {
		return sum, nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return HashFile(path)
})

// HashFile hashes a file's content.
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
