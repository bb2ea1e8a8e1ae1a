package target

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A program holds one image of its device code for each name that it was built
// for: machine code such as sm_80, gfx90a:xnack+ or gfx11-generic, or PTX such as
// compute_80. This file has the vendors' rules for which of them a GPU loads.

// Loaded is the image that a GPU would run, or nothing if it can run none.
// Of images that fit equally well it is the first.
func Loaded(gpu string, images []string) string {
	best, bestFit := "", 0
	for _, image := range images {
		if f := fit(gpu, image); f > bestFit {
			best, bestFit = image, f
		}
	}
	return best
}

// Sharing lists the GPUs, other than the one that it is named for, that would
// run an image of machine code in preference to all the others.
func Sharing(image string, images []string) []string {
	gpus := slices.Clone(genericMembers[Device(image)])
	if number, _ := capability(image); number > 0 && !IsPTX(image) {
		for later := number + 1; later/10 == number/10; later++ {
			gpus = append(gpus, fmt.Sprint("sm_", later))
		}
	}
	return slices.DeleteFunc(gpus, func(gpu string) bool { return Loaded(gpu+Features(image), images) != image })
}

// IsPTX reports whether an image is left for the GPU's driver to compile.
func IsPTX(image string) bool { return strings.HasPrefix(image, "compute_") }

// Features is the end of an AMD target's name, such as :sramecc+:xnack-.
func Features(name string) string {
	if i := strings.Index(name, ":"); i >= 0 {
		return name[i:]
	}
	return ""
}

// fit is zero if a GPU cannot run an image, and greatest for the one that it prefers.
func fit(gpu, image string) int {
	switch kind := KindOf(gpu); {
	case kind != KindOf(image):
		return 0
	case kind == NVIDIA:
		return nvidiaFit(gpu, image)
	case kind == AMD:
		return amdFit(gpu, image)
	}
	return 1
}

// tegra holds the compute capabilities that share no machine code with their major version.
var tegra = map[int]bool{32: true, 53: true, 62: true, 72: true, 87: true, 101: true}

func nvidiaFit(gpu, image string) int {
	has, _ := capability(gpu)
	needs, variant := capability(image)
	family := has == needs || has/10 == needs/10 && has > needs && !tegra[has] && !tegra[needs]
	// The nearest capability wins, and then the variant that is the most specific.
	closeness := 3*needs + slices.Index([]string{"", "f", "a"}, variant)
	const machineCode = 10000
	switch {
	case variant == "a" && has != needs, variant == "f" && !family, has < needs:
		return 0
	case IsPTX(image):
		return closeness
	case family:
		return machineCode + closeness
	}
	return 0
}

// capability splits sm_90a into 90 and a.
func capability(name string) (number int, variant string) {
	groups := nvidiaName.FindStringSubmatch(name)
	if groups == nil {
		return 0, ""
	}
	number, _ = strconv.Atoi(groups[1]) // they are digits
	return number, groups[2]
}

// genericMembers lists the processors that run the code of each of LLVM's generic targets.
var genericMembers = map[string][]string{
	"gfx9-generic":    {"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"},
	"gfx9-4-generic":  {"gfx940", "gfx941", "gfx942", "gfx950"},
	"gfx10-1-generic": {"gfx1010", "gfx1011", "gfx1012", "gfx1013"},
	"gfx10-3-generic": {"gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"},
	"gfx11-generic":   {"gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"},
	"gfx12-generic":   {"gfx1200", "gfx1201"},
}

// amdFit takes a feature that either name leaves out to be on or off, as the other needs.
func amdFit(gpu, image string) int {
	for _, feature := range strings.Split(image, ":")[1:] {
		if strings.Contains(gpu, ":"+strings.TrimRight(feature, "+-")) && !strings.Contains(gpu, ":"+feature) {
			return 0
		}
	}
	switch {
	case Device(gpu) == Device(image):
		return 2
	case slices.Contains(genericMembers[Device(image)], Device(gpu)):
		return 1
	}
	return 0
}
