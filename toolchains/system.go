package toolchains

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// environment is a set of variables. Its methods return changed copies.
type environment map[string]string

func newEnvironment(extra map[string]string) environment {
	env := environment{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	maps.Copy(env, extra)
	return env
}

// everyVariable stands in Spec.Unset for env -i.
const everyVariable = "*"

func (s Spec) probeVariables() environment {
	env := newEnvironment(nil)
	for _, name := range s.Unset {
		delete(env, name)
	}
	maps.Copy(env, s.Env)
	return env
}

func (s Spec) compilerVariables() environment {
	if !slices.Contains(s.Unset, everyVariable) {
		return s.probeVariables()
	}
	env := environment{"PATH": "/bin:/usr/bin"} // where execvp looks if there is no PATH
	maps.Copy(env, s.Env)
	return env
}

// with sets variables, given as name, value, name, value.
func (e environment) with(pairs ...string) environment {
	changed := maps.Clone(e)
	for pair := range slices.Chunk(pairs, 2) {
		changed[pair[0]] = pair[1]
	}
	return changed
}

// prepend puts folders at the front of a search path.
func (e environment) prepend(name string, folders ...string) environment {
	if len(folders) == 0 {
		return e
	}
	return e.with(name, strings.Join(slices.Concat(folders, filepath.SplitList(e[name])), ":"))
}

func (e environment) list() []string {
	list := make([]string, 0, len(e))
	for name, value := range e {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}

// lookPath finds a program on this environment's PATH, or returns nothing.
func (e environment) lookPath(dir, name string) string {
	for _, folder := range filepath.SplitList(e["PATH"]) {
		if path := filepath.Join(absolute(dir, folder), name); isProgram(path) {
			return path
		}
	}
	return ""
}

// absolute leaves ".." in place, since it may follow a symbolic link.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(dir, "/") + "/" + strings.TrimPrefix(path, "./")
}

// resolved follows symbolic links, where it can.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// startsWith reports whether a plain file has this magic number.
func startsWith(path, magic string) bool {
	if !isFile(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read
	start := make([]byte, len(magic))
	_, err = file.ReadAt(start, 0)
	return err == nil && string(start) == magic
}

// namesIn lists a folder in order. One that cannot be read is empty.
func namesIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// filesIn lists the paths in a folder whose names end in suffix.
func filesIn(dir, suffix string) []string {
	var paths []string
	for _, name := range namesIn(dir) {
		if strings.HasSuffix(name, suffix) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// distinct drops repeats, and keeps the order.
func distinct(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
