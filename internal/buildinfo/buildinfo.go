// Package buildinfo knows flagmatrix's own version.
package buildinfo

import (
	"runtime/debug"
	"slices"
)

const module = "github.com/flagmatrix/flagmatrix"

// release is set by the release build, with the linker's -X.
var release string

// Version is the release's name, else the module version that Go recorded.
func Version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range slices.Concat([]*debug.Module{&info.Main}, info.Deps) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
