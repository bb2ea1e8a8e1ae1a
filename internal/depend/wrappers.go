package depend

import (
	"path/filepath"
	"regexp"
	"strings"
)

var (
	commentLine = regexp.MustCompile(`(?m)^\s*#($|[^!].*)`)
	commandWord = regexp.MustCompile(`[\w./+-]+`)
	sourcing    = regexp.MustCompile(`(?m)(?:^|[;&|]|then|else)\s*(?:\.|source)\s+([^;&|\n]+)`)
)

// Programs searches the folders of path for programs, and for those that the
// scripts among them may call or source. The other files that a script names are
// left out, since one of them may be its log.
func Programs(dir string, path []string, programs ...string) Search {
	w := newWalk(dir)
	w.addFolders(path...)
	for _, program := range programs {
		if strings.Contains(program, "/") {
			program = absolute(dir, program)
		}
		w.addNames(program)
	}
	var snapshot Snapshot
	sourced := map[string]bool{}
	return w.finish(func(f file) {
		if !sourced[f.path] && string(head(f.real, 2)) != "#!" {
			return
		}
		for word, isSourced := range scripts.of(f, scriptWords) {
			// What comes before a slash may be a variable, as in "$here/cc".
			places := []string{absolute(dir, word), f.folder() + "/" + word, filepath.Dir(f.real) + "/" + word}
			if _, rest, ok := strings.Cut(word, "/"); ok {
				places = append(places, f.folder()+"/"+rest, filepath.Dir(f.real)+"/"+rest)
			} else if !isSourced {
				places = places[1:]
				w.addNames(word)
			}
			for _, place := range places {
				if called := snapshot.find(place); isSourced || called.isRegular && called.isExecutable && called.isProgram() {
					w.addNames(place)
					sourced[place] = sourced[place] || isSourced
				}
			}
		}
	})
}

// isProgram tells a program from a log on a file system where all is executable.
func (f file) isProgram() bool {
	start := string(head(f.real, 256))
	return strings.HasPrefix(start, "#!") || strings.Contains(start, "\x00")
}

var scripts parsed[map[string]bool]

// scriptWords has a script's words, and is true for those that it sources.
func scriptWords(f file) map[string]bool {
	text, words := commentLine.ReplaceAllString(f.text(), ""), map[string]bool{}
	for _, word := range commandWord.FindAllString(text, -1) {
		words[word] = false
	}
	for _, match := range sourcing.FindAllStringSubmatch(text, -1) {
		for _, word := range commandWord.FindAllString(match[1], -1) {
			words[word] = true
		}
	}
	return words
}
