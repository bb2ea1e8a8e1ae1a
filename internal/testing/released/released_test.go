// Package released holds today's code to what each release wrote and accepted.
// A release has a folder in testdata. docs/architecture.md describes its files.
package released

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/matrix"
)

var record = flag.String("record", "", "write this checkout's reports and samples to testdata/`RELEASE`")

func TestMain(m *testing.M) { os.Exit(testenv.WithOwnCache(m)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	check(t, err)
	return data
}

func lines(t *testing.T, dir, name string) []string {
	all := strings.Split(strings.TrimSpace(string(read(t, dir, name))), "\n")
	return slices.DeleteFunc(all, func(line string) bool { return strings.HasPrefix(line, "#") })
}

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return paths
}

func forEachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	t.Parallel()
	for _, runs := range glob(t, "testdata/*/runs.txt") {
		t.Run(filepath.Base(filepath.Dir(runs)), func(t *testing.T) { test(t, filepath.Dir(runs)) })
	}
}

func recording(dir string) bool { return filepath.Base(dir) == *record }

// build puts the command in the tests' own cache folder, which is removed after them.
var build = sync.OnceValues(func() (string, error) {
	// go test reuses an old result unless a package or file that the test opened has changed.
	if err := filepath.WalkDir("../../../cmd", func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
		return "", err
	}
	binary := filepath.Join(os.Getenv("FLAGMATRIX_CACHE"), "flagmatrix")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "../../../cmd/flagmatrix")
	cmd.Stderr = os.Stderr
	return binary, cmd.Run()
})

// flagmatrix runs today's command in dir. It returns the output and the exit status.
func flagmatrix(t *testing.T, dir string, args ...string) ([]byte, int) {
	t.Helper()
	binary, err := build()
	check(t, err)
	var stderr bytes.Buffer
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if !errors.As(err, new(*exec.ExitError)) {
		check(t, err)
	}
	if stderr.Len() > 0 {
		t.Log(&stderr)
	}
	return stdout, cmd.ProcessState.ExitCode()
}

func TestCommandsAndOptionsParse(t *testing.T) {
	forEachRelease(t, func(t *testing.T, dir string) {
		for _, line := range lines(t, dir, "options.txt") {
			command, options, _ := strings.Cut(line, ":")
			// --help stops after the parsing. Alone, it tries a command that has no options.
			for _, option := range append(strings.Fields(options), "--help") {
				help, status := flagmatrix(t, dir, append(strings.Fields(command)[1:], option, "--help")...)
				if status != 0 || !bytes.Contains(help, []byte("Usage:\n  "+command)) {
					t.Errorf("%s %s does not parse", command, option)
				}
			}
		}
	})
}

func TestMatricesUseEveryKeyAndLoad(t *testing.T) {
	forEachRelease(t, func(t *testing.T, dir string) {
		unused := strings.Fields(string(read(t, dir, "keys.txt")))
		for _, file := range glob(t, dir+"/*.toml") {
			_, err := matrix.Load(file)
			check(t, err)
			meta, err := toml.DecodeFile(file, new(any))
			check(t, err)
			for _, key := range meta.Keys() {
				unused = slices.DeleteFunc(unused, func(pattern string) bool {
					// A table such as axes counts as used if one of its members is.
					itself, _ := path.Match(pattern, key.String())
					member, _ := path.Match(pattern+".*", key.String())
					return itself || member
				})
			}
		}
		if len(unused) > 0 {
			t.Errorf("no matrix uses %v", unused)
		}
	})
}
