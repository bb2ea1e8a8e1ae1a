package header

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// copyFolder holds a reproducer's headers.
const copyFolder = "headers/"

// Copy returns the set as a reproducer includes it, and its files by their paths there.
// It also takes the headers that flags find, with relative folders starting from dir.
// The copies lie side by side, and each #include of one is changed to say so.
func (s *Set) Copy(dir string, flags []string) (*Set, map[string]string, error) {
	if s == nil {
		return nil, nil, nil
	}
	wide, err := load(s.Paths, s.ownFolders(dir, flags))
	if err != nil {
		return nil, nil, err
	}
	if now, err := Load(s.Paths); err != nil || now.Digest != s.Digest {
		return nil, nil, errors.New("a header has changed since the run began")
	}
	names, taken := map[*file]string{}, map[string]int{}
	for _, f := range wide.all {
		name := plainName(f.path)
		lower := strings.ToLower(name) // some file systems take no notice of case
		if taken[lower]++; taken[lower] > 1 {
			name = fmt.Sprintf("%d~%s", taken[lower], name)
		}
		names[f] = name
	}
	files := map[string]string{}
	for _, f := range wide.all {
		lines, code := strings.Split(f.text, "\n"), strings.Split(f.code, "\n")
		for i, included := range f.includes {
			at := include.FindStringSubmatchIndex(code[i])
			lines[i] = lines[i][:at[2]] + `"` + names[included] + `"` + lines[i][at[3]:]
		}
		files[copyFolder+names[f]] = strings.Join(lines, "\n")
	}
	for i, f := range wide.given {
		wide.Paths[i] = copyFolder + names[f]
	}
	return wide, files, nil
}

var (
	folderOption = regexp.MustCompile(`^(?:-I|-iquote|--include-(?:path|directory)=?)(.*)$`)
	installed    = regexp.MustCompile(`^/(usr|opt)/[^/]+|^.*/flagmatrix/toolchains/[^/]+`)
)

// ownFolders are those that flags name, but for where a toolkit or a library is installed.
func (s *Set) ownFolders(dir string, flags []string) []string {
	var folders []string
	for i, flag := range flags {
		match := folderOption.FindStringSubmatch(flag)
		if match == nil {
			continue
		}
		folder := match[1]
		if folder == "" && i+1 < len(flags) {
			folder = flags[i+1]
		}
		if !filepath.IsAbs(folder) {
			folder, _ = filepath.Abs(filepath.Join(dir, folder)) // if there is no working folder, nothing was built
		}
		root := installed.FindString(folder)
		if root == "" || slices.ContainsFunc(s.Paths, func(path string) bool { return strings.HasPrefix(path, root+"/") }) {
			folders = append(folders, folder)
		}
	}
	return folders
}
