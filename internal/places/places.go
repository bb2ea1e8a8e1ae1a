// Package places says where flagmatrix keeps its files.
package places

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// Complete is the file that marks a conda environment as wholly installed. It
// is written last, so an interrupted install never has it.
const Complete = ".flagmatrix-complete"

// Cache is the folder of cached results.
func Cache() (string, error) {
	if dir := os.Getenv("FLAGMATRIX_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (%w): set FLAGMATRIX_CACHE", err)
	}
	return filepath.Join(dir, "flagmatrix"), nil
}

// Toolchains is the folder of installed conda environments.
func Toolchains() (string, error) {
	if dir := os.Getenv("FLAGMATRIX_TOOLCHAINS"); dir != "" {
		return filepath.Abs(dir)
	}
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("no data folder (%w): set FLAGMATRIX_TOOLCHAINS", err)
		}
		data = filepath.Join(home, ".local", "share")
		if runtime.GOOS == "darwin" {
			data = filepath.Join(home, "Library", "Application Support")
		}
	}
	return filepath.Join(data, "flagmatrix", "toolchains"), nil
}

var awkward = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// Environment is the prefix of the conda environment with exactly these
// packages, in any order.
func Environment(specs []string) (string, error) {
	root, err := Toolchains()
	if err != nil {
		return "", err
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(specs)))
	label := awkward.ReplaceAllString(strings.Join(sorted, "-"), "-")
	sum := sha256.Sum256([]byte(strings.Join(sorted, "\n")))
	return filepath.Join(root, fmt.Sprintf("%.40s-%x", label, sum[:6])), nil
}
