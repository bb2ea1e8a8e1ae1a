package toolchains

import (
	"regexp"
	"slices"
	"strings"
)

// linkerOutput matches the linker's options that name a file to write, or what the user's file exports.
var linkerOutput = regexp.MustCompile(
	`^--?(h|o|output|soname|Map|dependency-file|version-script|retain-symbols-file|out-implib|install_name|exported_symbols_list)(=|$)`)

// linkerFilter drops those options from what a driver forwards. One -Wl may hold
// others beside them, and libtool gives their argument a -Wl of its own.
type linkerFilter struct{ inArgument bool }

func isForLinker(u Unit) bool {
	return u.Words[0] == "-Xlinker" || strings.HasPrefix(u.Words[0], "-Wl,")
}

// split parts a unit that isForLinker into two, either of which may be empty.
func (f *linkerFilter) split(unit Unit) (kept, dropped []string) {
	for _, arg := range linkArguments([]Unit{unit}, nil) {
		output := !f.inArgument && linkerOutput.MatchString(arg)
		if output || f.inArgument || strings.TrimLeft(arg, "-") == "fatal-warnings" {
			dropped = append(dropped, arg)
		} else {
			kept = append(kept, arg)
		}
		f.inArgument = output && !strings.Contains(arg, "=")
	}
	switch {
	case len(dropped) == 0:
		return unit.Words, nil
	case len(kept) == 0:
		return nil, unit.Words
	}
	return forLinker(kept), forLinker(dropped)
}

func forLinker(args []string) []string {
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, ",") }) {
		return []string{"-Wl," + strings.Join(args, ",")}
	}
	var words []string
	for _, arg := range args {
		words = append(words, "-Xlinker", arg)
	}
	return words
}
