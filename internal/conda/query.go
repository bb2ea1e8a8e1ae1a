package conda

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/places"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/release"
	"github.com/flagmatrix/flagmatrix/internal/words"
)

// queryTimeout leaves room to fetch the channel's index.
const queryTimeout = 5 * time.Minute

// record is a package as the installers describe it.
type record struct {
	Name, Version string
	Size          int64
}

// query reads what an installer's command says about conda-forge.
func query(ctx context.Context, specs []string, answer any, command ...string) error {
	installer, err := findInstaller()
	if err != nil {
		return err
	}
	if err := Check(specs); err != nil {
		return err
	}
	out, err := proc.Run(ctx, installerCommand(installer, append(command, "--json"), specs, queryTimeout))
	if err != nil {
		return err
	}
	if out.Exit != 0 {
		return failure(installer, out)
	}
	return json.Unmarshal([]byte(out.Stdout), answer)
}

// releasesOf lists a package's versions, once for each build.
func releasesOf(ctx context.Context, name string) ([]string, error) {
	var answer map[string]json.RawMessage
	if err := query(ctx, []string{name}, &answer, "search"); err != nil {
		return nil, fmt.Errorf("cannot list the versions of %s: %w", name, err)
	}
	var found struct{ Pkgs []record }
	err := json.Unmarshal(answer["result"], &found)
	if list, ofConda := answer[name]; ofConda { // conda's own form; the other is mamba's
		err = json.Unmarshal(list, &found.Pkgs)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the installer's list of the versions of %s: %w", name, err)
	}
	var versions []string
	for _, p := range found.Pkgs {
		versions = append(versions, p.Version)
	}
	if len(versions) == 0 {
		return nil, fmt.Errorf("conda-forge has no package %s", name)
	}
	return versions, nil
}

var versionedSpec = regexp.MustCompile(`^(?:conda-forge::)?([\w.-]+)(?: *= *| +)` + regexp.QuoteMeta(release.Placeholder))

// Shelf has the releases of each package whose version is the placeholder.
type Shelf [][]string

// Versions expands the ranges of a list. It asks conda-forge only if there is one.
func Versions(ctx context.Context, list, specs []string) (versions []string, shelf Shelf, err error) {
	for _, item := range list {
		if err := release.Misspelt(item); err != nil {
			return nil, nil, err
		}
		r, isRange := release.ParseRange(item)
		if !isRange {
			versions = append(versions, item)
			continue
		}
		if err := r.Check(); err != nil {
			return nil, nil, err
		}
		if shelf == nil {
			if shelf, err = shelfOf(ctx, specs); err != nil {
				return nil, nil, fmt.Errorf("the range %s: %w", r, err)
			}
		}
		found := shelf.In(r)
		if len(found) == 0 {
			all := shelf[0]
			return nil, nil, fmt.Errorf("conda-forge has no version in the range %s: its releases run from %s to %s, and each package with %s needs the version",
				r, slices.MinFunc(all, release.Compare), slices.MaxFunc(all, release.Compare), release.Placeholder)
		}
		versions = append(versions, found...)
	}
	return versions, shelf, nil
}

func shelfOf(ctx context.Context, specs []string) (shelf Shelf, err error) {
	for _, spec := range specs {
		if match := versionedSpec.FindStringSubmatch(spec); match != nil {
			releases, err := releasesOf(ctx, strings.ToLower(match[1]))
			if err != nil {
				return nil, err
			}
			shelf = append(shelf, releases)
		}
	}
	if shelf == nil {
		return nil, fmt.Errorf("it needs a conda package to take its versions from, such as gcc_impl_linux-64=%s; without one, list the versions", release.Placeholder)
	}
	return shelf, nil
}

// In gives the versions of a range that every package has.
func (s Shelf) In(r release.Range) (versions []string) {
	for i, releases := range s {
		if own := r.Of(releases); i == 0 {
			versions = own
		} else {
			versions = slices.DeleteFunc(versions, func(v string) bool { return !slices.Contains(own, v) })
		}
	}
	return versions
}

// unpacking is how many times larger an environment is than its archives. Those of gfortran, nvcc and icpx are 4.8 to 5.3.
const unpacking = 5

// Price tells the download and the disk that n environments like this one take.
func Price(ctx context.Context, specs []string, n int) string {
	bytes, err := archives(ctx, specs)
	if err != nil {
		return "Their size is not known: " + err.Error()
	}
	bytes *= int64(n)
	return fmt.Sprintf("Going by %s, that is about %s to download, less what is cached, and %s of disk.", strings.Join(specs, " "), words.Bytes(bytes), words.Bytes(unpacking*bytes))
}

// Absent reports whether packages name an environment that is yet to be installed.
func Absent(specs []string) bool {
	prefix, err := places.Environment(specs)
	return len(specs) > 0 && err == nil && !Complete(prefix)
}

// archives gives the bytes of an environment's packages.
func archives(ctx context.Context, specs []string) (int64, error) {
	prefix, err := places.Environment(specs)
	if err != nil {
		return 0, err
	}
	var plan struct {
		Actions struct{ Fetch, Link []record }
	}
	// An installer refuses, or clears, a prefix that a broken install has left, so it is given one that never exists.
	if err := query(ctx, specs, &plan, "create", "--dry-run", "-y", "-p", filepath.Join(os.TempDir(), filepath.Base(prefix), "dry-run")); err != nil {
		return 0, err
	}
	total := func(packages []record) (bytes int64) {
		for _, p := range packages {
			bytes += p.Size
		}
		return bytes
	}
	return max(total(plan.Actions.Fetch), total(plan.Actions.Link)), nil // conda gives sizes only for what it must fetch
}
