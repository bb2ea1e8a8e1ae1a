// Package conda installs, lists and removes the conda-forge environments that hold toolchains.
package conda

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/flagmatrix/flagmatrix/internal/places"
	"github.com/flagmatrix/flagmatrix/internal/proc"
)

// heartbeat is how often a long install says that it is still at work.
const heartbeat = 10 * time.Second

// ErrNoInstaller means that nothing on PATH can create an environment.
var ErrNoInstaller = errors.New("none of micromamba, mamba and conda is on PATH")

// Environment is one wholly installed environment.
type Environment struct {
	Prefix string
	Specs  []string
}

// Check refuses a package that an installer would read as an option, a file or
// another channel.
func Check(specs []string) error {
	for _, spec := range specs {
		name := strings.TrimPrefix(spec, "conda-forge::")
		if strings.TrimSpace(name) == "" || name[0] == '-' || strings.ContainsAny(name, "/:\n") || strings.Contains(name, "channel") {
			return fmt.Errorf("%q is not a conda-forge package: write NAME or NAME=VERSION", spec)
		}
	}
	return nil
}

// Complete reports whether the environment at prefix is wholly installed.
func Complete(prefix string) bool {
	_, err := os.Stat(filepath.Join(prefix, places.Complete))
	return err == nil
}

// Installed lists the complete environments.
func Installed() []Environment {
	root, err := places.Toolchains()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(root) // no folder, no environments
	var found []Environment
	for _, entry := range entries {
		prefix := filepath.Join(root, entry.Name())
		if marker, err := os.ReadFile(filepath.Join(prefix, places.Complete)); err == nil {
			found = append(found, Environment{prefix, strings.Split(strings.TrimSpace(string(marker)), "\n")})
		}
	}
	return found
}

// Install creates the environment at prefix, unless it is complete already.
//
// An environment holds its own path, so it cannot be made elsewhere and moved.
// Instead the marker is written last, and what lacks it is removed before the
// next try.
func Install(ctx context.Context, prefix string, specs []string, progress io.Writer) error {
	if progress == nil {
		progress = io.Discard
	}
	installer, err := findInstaller()
	if err != nil {
		return err
	}
	root := filepath.Dir(prefix)
	if err := os.MkdirAll(root, 0o777); err != nil {
		return err
	}
	unlock, err := lockAll(ctx, root, progress)
	if err != nil {
		return err
	}
	defer unlock()
	if Complete(prefix) {
		return nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	if err := create(ctx, installer, prefix, specs, progress); err != nil {
		return errors.Join(err, os.RemoveAll(prefix))
	}
	return renameio.WriteFile(filepath.Join(prefix, places.Complete), []byte(strings.Join(specs, "\n")+"\n"), 0o666)
}

// lockAll takes the one lock of all environments, which share a package cache.
func lockAll(ctx context.Context, root string, progress io.Writer) (unlock func(), err error) {
	lock := flock.New(filepath.Join(root, "install.lock"))
	free, err := lock.TryLock()
	if err == nil && !free {
		fmt.Fprintln(progress, "waiting for another install to end")
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	return func() { _ = lock.Close() }, err
}

// installerCommand keeps an installer to conda-forge.
func installerCommand(installer string, command, specs []string, timeout time.Duration) proc.Command {
	return proc.Command{
		Argv: slices.Concat([]string{installer}, command, []string{"-c", "conda-forge", "--override-channels"}, specs),
		Env:  append(os.Environ(), "CONDA_OVERRIDE_CUDA="+driverFor(specs)), Timeout: timeout,
	}
}

func failure(installer string, out proc.Output) error {
	return fmt.Errorf("%s exited with status %d: %s", filepath.Base(installer), out.Exit, cause(out))
}

func findInstaller() (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNoInstaller
}

func create(ctx context.Context, installer, prefix string, specs []string, progress io.Writer) error {
	name := filepath.Base(installer)
	fmt.Fprintf(progress, "installing %s with %s in %s\n", strings.Join(specs, " "), name, prefix)
	var out proc.Output
	ended := make(chan error)
	go func() {
		var err error
		out, err = proc.Run(ctx, installerCommand(installer, []string{"create", "-y", "-p", prefix}, specs, 0))
		ended <- err
	}()
	began := time.Now()
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			fmt.Fprintf(progress, "still installing after %s: %d packages in place\n", time.Since(began).Round(time.Second), packages(prefix))
		case err := <-ended:
			if err != nil {
				return err
			}
			if out.Exit != 0 {
				return failure(installer, out)
			}
			fmt.Fprintf(progress, "installed %d packages in %s\n", packages(prefix), time.Since(began).Round(time.Second))
			return nil
		}
	}
}

// cudaBuild matches a spec that asks for a package's CUDA build, as jaxlib=0.10.2=cuda129* does. CuPy has no other.
var cudaBuild = regexp.MustCompile(`[= ]['"*]*cuda|^cupy`)

// driverFor is the version of CUDA's driver that the solver is told of. CUDA's packages
// refuse one that is older than they are, though only a run on the GPU needs it. So there
// is none, unless a CUDA build is asked for, which insists on one: then it is new enough for all.
func driverFor(specs []string) string {
	if slices.ContainsFunc(specs, cudaBuild.MatchString) {
		return "99"
	}
	return ""
}

func packages(prefix string) int {
	records, _ := fs.Glob(os.DirFS(prefix), "conda-meta/*.json") // it fails only on a bad pattern
	return len(records)
}

var complaint = regexp.MustCompile(`(?m)^((error|critical)\b|\w+Error:)`)

// cause is a few lines of a failed installer's output, as one. They give the cause first, and advice after it.
func cause(out proc.Output) string {
	log := out.Stdout + "\n" + out.Stderr
	var answer struct {
		Message string                            // conda's
		Log     []struct{ Level, Message string } `json:"log_history"` // mamba's
	}
	if json.Unmarshal([]byte(out.Stdout), &answer) == nil {
		log = out.Stderr
		for _, entry := range answer.Log {
			log += "\n" + entry.Level + " " + entry.Message
		}
		log = cmp.Or(answer.Message, log)
	}
	const most = 3
	from := complaint.FindStringIndex(log)
	if from != nil {
		log = log[from[0]:]
	}
	lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	if from == nil && answer.Message == "" {
		lines = lines[max(0, len(lines)-most):]
	}
	lines = lines[:min(most, len(lines))]
	return strings.TrimSuffix(strings.Join(strings.Fields(strings.Join(lines, " ")), " "), " Current channels:")
}
