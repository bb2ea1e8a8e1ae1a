package driver

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// floating matches the options that bear on floating point. It only selects
// what is shown: no verdict rests on it.
var floating = regexp.MustCompile(`^-.*(math|fp-|fp32|fp16|float|prec[-_]|precision|denorm|ftz|daz|fmad|recip|reassoc|` +
	`approx|signed-zeros|-nans|-infs|complex-range|cx-|veclib|vector-library|mad-enable|rounded|imf-|protect-parens)|^-Ofast$`)

// unrelated matches options that are about something else, whatever their text holds.
var unrelated = regexp.MustCompile(`^-([DUILWl]|spirv-ext|-?(cicc-cmdline|compile-opts|link-opts)|fintel-lib|mno-avx|mno-amx|mavx|mamx|dependent)|/`)

// library matches the objects and libraries that a link may be given.
var library = regexp.MustCompile(`\.(o|a|bc|so(\.[0-9]+)*)$`)

// Options lists the floating-point options among args.
func Options(args []string) []string {
	var options []string
	for _, arg := range args {
		if floating.MatchString(arg) && !unrelated.MatchString(arg) {
			options = append(options, arg)
		}
	}
	return options
}

// RunTimeOptions are the options that a SYCL program hands to the compiler of
// its run time.
func (j Job) RunTimeOptions() []string {
	if j.Tool() != "clang-offload-wrapper" {
		return nil
	}
	return strings.Fields(j.Value("-compile-opts"))
}

// Passed lists, each once, the floating-point options of the jobs and the base
// names of the objects and libraries that they take. own tells the build's own
// files, which are left out.
func Passed(jobs []Job, own func(path string) bool) []string {
	passed := []string{}
	add := func(item string) {
		if !slices.Contains(passed, item) {
			passed = append(passed, item)
		}
	}
	for _, job := range jobs {
		for _, option := range Options(job[1:]) {
			add(option)
		}
		for _, option := range Options(job.RunTimeOptions()) {
			add("compile-opts=" + option)
		}
		for i, arg := range job[1:] {
			switch before := job[i]; {
			case before == "-plugin" || before == "-dynamic-linker" || before == "-o" || before == "-main-file-name" || before == "-dumpbase":
			case strings.HasPrefix(arg, "-l") && job.Links():
				add(arg)
			case !strings.HasPrefix(arg, "-") && library.MatchString(arg) && !own(arg):
				add(filepath.Base(arg))
			}
		}
	}
	return passed
}
