package toolchains

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

var gccDriver = regexp.MustCompile(`(?m)^COLLECT_GCC=(.+)$`)

// Wraps reports whether the toolchain's program only starts a compiler, as mpicc or a
// script does, and so may add flags of its own. The compiler is empty if it is not known.
func (t *Toolchain) Wraps(ctx context.Context) (compiler string, ok bool) {
	script := startsWith(t.Path, "#!")
	switch name := t.family.frontDriver; {
	case name == "":
		compiler = t.driverPath(ctx)
	case !script || filepath.Base(t.Path) == name:
		return "", false
	default:
		compiler, _ = t.locate(name)
	}
	if compiler == "" || resolved(compiler) == resolved(t.Path) {
		return "", script
	}
	return compiler, true
}

// driverPath is where the driver itself says that it is.
func (t *Toolchain) driverPath(ctx context.Context) string {
	out, err := t.ask(ctx, t.family.dryRun, "-c", "-x", "c", os.DevNull)
	if err != nil {
		return ""
	}
	var name string
	view := driver.Parse(out.Text())
	if gcc := gccDriver.FindStringSubmatch(out.Text()); gcc != nil {
		name = gcc[1]
	} else if folder := view.Variables["_HERE_"]; folder != "" {
		name = filepath.Join(folder, "nvcc")
	} else if len(view.Jobs) > 0 && view.Jobs[0].Has("-cc1") {
		name = view.Jobs[0][0]
	} else {
		return ""
	}
	path, _ := t.locate(name)
	return path
}
