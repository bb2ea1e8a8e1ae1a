package driver

import "regexp"

// fatbinary's argument for one image, in the spellings of older and of newer releases.
var (
	imageByProfile = regexp.MustCompile(`^--image=profile=((?:sm|compute)_\w+),`)
	imageByKind    = regexp.MustCompile(`^--image[23]=kind=(elf|ptx|nvvm),sm=(\w+),`)
)

// Images names the code for NVIDIA's GPUs that the jobs embed in the program:
// sm_80 for machine code, and compute_80 for PTX.
func (v View) Images() []string {
	var images, unlinked []string
	linked := false
	for _, job := range v.Jobs {
		if job.Tool() != "fatbinary" {
			continue
		}
		for _, arg := range job {
			if groups := imageByProfile.FindStringSubmatch(arg); groups != nil {
				images = append(images, groups[1])
			}
			switch groups := imageByKind.FindStringSubmatch(arg); {
			case groups == nil:
			case groups[1] == "ptx":
				images = append(images, "compute_"+groups[2])
			case groups[1] == "elf":
				images, linked = append(images, "sm_"+groups[2]), true
			default:
				unlinked = append(unlinked, "sm_"+groups[2])
			}
		}
	}
	if !linked { // IR for link-time optimisation stands for what a later link makes of it
		images = append(images, unlinked...)
	}
	return images
}
