package depend

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	libraryFolderOption = regexp.MustCompile(`^(?:-L|--library-path=?|--?rpath(?:-link)?=?|-R)(.*)$`)
	libraryOption       = regexp.MustCompile(`^(?:--library(?:=|$)|-l)(.*)$`)
	scriptOption        = regexp.MustCompile(`^(?:-d?T|--?(?:default-|version-)?script=?)(.*)$`)

	scriptComment = regexp.MustCompile(`(?s)/\*.*?\*/`)
	scriptFolder  = regexp.MustCompile(`SEARCH_DIR\s*\(\s*"?=?([^")]+)`)
	scriptInputs  = regexp.MustCompile(`\b(?:INPUT|GROUP|STARTUP)\s*\(((?:[^()]|\([^()]*\))*)\)|\bINCLUDE\s+("[^"]*"|\S+)`)
	scriptWord    = regexp.MustCompile(`"[^"]*"|[^\s(),;"]+`)
)

// Link searches for what a linker with these arguments reads: objects and
// libraries, what scripts and thin archives name in turn, and the libraries that
// shared ones need. Response files must have been expanded.
func Link(dir string, args []string) Search {
	w := newWalk(dir)
	w.addFolders(underRoots(args, slices.Concat(values(args, libraryFolderOption), systemFolders()))...)
	addLibraries := func(words []string) {
		for _, name := range values(words, libraryOption) {
			if exact, ok := strings.CutPrefix(name, ":"); ok {
				w.addNames(exact)
			} else {
				w.addNames("lib"+name+".so", "lib"+name+".a", "lib"+name+".dylib", "lib"+name+".tbd")
			}
		}
	}
	addLibraries(args)
	w.addNames(values(args, scriptOption)...)
	for _, path := range slices.Concat(Paths(args), values(args, scriptOption)) {
		w.addFile(path)
	}
	return w.finish(func(f file) {
		switch magic := string(head(f.real, 8)); magic {
		case "!<arch>\n":
		case "!<thin>\n":
			for _, member := range thinMembers(string(head(f.real, min(f.size, maxText)))[len(magic):]) {
				w.addNames(absolute(f.folder(), member), absolute(filepath.Dir(f.real), member))
			}
		default:
			w.addNames(dynamics.of(f, readDynamic).needed...)
			script := scriptComment.ReplaceAllString(f.text(), " ")
			for _, match := range scriptFolder.FindAllStringSubmatch(script, -1) {
				w.addFolders(match[1])
			}
			var words []string
			for _, match := range scriptInputs.FindAllStringSubmatch(script, -1) {
				words = append(words, scriptWord.FindAllString(match[1]+match[2], -1)...)
			}
			addLibraries(words)
			for _, word := range words {
				word = strings.TrimPrefix(strings.Trim(word, `"`), "=")
				w.addNames(word, absolute(dir, word), absolute(f.folder(), word))
				for _, root := range values(args, prefixOption) {
					w.addFile(root + "/" + word)
				}
			}
		}
	})
}

// outputOption matches the options whose value is a file that the tool writes.
var outputOption = regexp.MustCompile(`^(-o|-MF|--?Map|--?dependency-file|--out-implib|-f\w+-compilation-dir)(=|$)`)

// Paths picks whatever among a tool's arguments may be a file that it reads.
func Paths(args []string) []string {
	var paths []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if match := outputOption.FindStringSubmatch(arg); match != nil {
			if match[2] == "" {
				i++
			}
			continue
		}
		parts := strings.FieldsFunc(arg, func(r rune) bool { return r == '=' || r == ',' })
		if len(parts) > 1 {
			parts = append(parts, arg)
		}
		for _, part := range parts {
			if !strings.HasPrefix(part, "-") {
				paths = append(paths, strings.TrimPrefix(part, "@"))
			}
		}
	}
	return paths
}

// thinMembers reads the paths in a thin archive, after its magic. They are all in
// the table of long names, which only the tables of symbols may precede.
func thinMembers(archive string) []string {
	const header, sizeAt, sizeEnd = 60, 48, 58
	for len(archive) >= header {
		size, err := strconv.Atoi(strings.TrimSpace(archive[sizeAt:sizeEnd]))
		if err != nil || size < 0 || size > len(archive)-header {
			break
		}
		if strings.HasPrefix(archive, "// ") {
			return strings.Split(archive[header:header+size], "/\n")
		}
		archive = archive[min(header+size+size%2, len(archive)):]
	}
	return nil
}
