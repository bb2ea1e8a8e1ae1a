package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// launcher starts a harness through another program, such as srun, ssh or qemu.
//
// There are two ways. The direct one appends the program's path, and needs the
// file to be visible where it runs. The staged one appends sh, and sends a
// script and then the program through standard input, so no word of it is ever
// split by a remote shell.
type launcher struct {
	argv    []string
	program kernel.Program
	timeout time.Duration
	// way is the one that has worked, for restarts.
	way func(context.Context) (*process, error)
}

// sendMarker is how the staging script asks for the program. A shell reads
// ahead, so nothing may be sent until it has the whole script.
const sendMarker = "flagmatrix: send the program\n"

// noShellError is a staged start that never got as far as the program.
type noShellError struct{ error }

func (e noShellError) Unwrap() error { return e.error }

func (l *launcher) start(ctx context.Context) (*process, error) {
	if l.way != nil {
		return l.way(ctx)
	}
	// ssh carries neither files nor variables, so staging goes first there.
	// Others, such as an emulator, must be given the program itself if they can.
	first, second := l.direct, l.staged
	if l.viaSSH() {
		first, second = second, first
	}
	p, err := first(ctx)
	if err == nil {
		l.way = first
		return p, nil
	}
	if !errors.As(err, new(*exitError)) || l.viaSSH() && !errors.As(err, new(noShellError)) {
		return nil, err
	}
	p, secondErr := second(ctx)
	switch {
	case secondErr == nil:
		l.way = second
		return p, nil
	case errors.As(secondErr, new(noShellError)) && ctx.Err() == nil:
		return nil, err
	}
	return nil, secondErr
}

func (l *launcher) viaSSH() bool {
	return slices.ContainsFunc(l.argv, func(word string) bool { return filepath.Base(word) == "ssh" })
}

func (l *launcher) direct(ctx context.Context) (*process, error) {
	path := l.program.Path
	if l.viaSSH() {
		path = shellwords.Quote([]string{path}) // ssh joins its words for a remote shell
	}
	p, err := l.spawn(ctx, l.program.Env, path, "--stream")
	if err != nil {
		return nil, err
	}
	return p, p.awaitStart(ctx)
}

func (l *launcher) staged(ctx context.Context) (*process, error) {
	image, err := os.ReadFile(l.program.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot stage the probe program: %w", err)
	}
	env := l.program.Env
	if l.viaSSH() {
		env = nil // a toolchain's LD_LIBRARY_PATH can break ssh itself
	}
	p, err := l.spawn(ctx, env, "sh")
	if err != nil {
		return nil, err
	}
	err = p.guarded(ctx, func() error {
		if _, err := p.requests.WriteString(l.script(len(image))); err != nil {
			return err
		}
		if err := p.frames.skipTo(sendMarker); err != nil {
			return err
		}
		_, err := p.frames.in.Discard(len(sendMarker))
		return err
	})
	if err != nil {
		return nil, noShellError{err}
	}
	err = p.guarded(ctx, func() error {
		_, err := p.requests.Write(image)
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, p.awaitStart(ctx)
}

// script receives size bytes into a temporary file and runs it. The program
// removes its file as it starts, and the trap does if it never starts.
func (l *launcher) script(size int) string {
	guard := ""
	if path := l.program.Path; !l.viaSSH() && shellwords.Quote([]string{path}) == path {
		// The direct start failed on a file that it could see. A copy started by
		// sh might then run, but outside the emulator that was asked for.
		guard = "[ ! -e " + path + " ] || exit 1;"
	}
	return fmt.Sprintf(`{ %s
f=$(mktemp "${TMPDIR:-/tmp}/flagmatrix.XXXXXX") || exit 1
trap 'rm -f "$f"' EXIT; trap 'exit 1' HUP INT TERM PIPE
printf '%%s %%s\n' %s
head -c %d >"$f" && [ $(wc -c <"$f") -eq %[3]d ] && chmod 700 "$f" || exit 1
%s "$f" --staged
exit
}
`, guard, shellwords.Quote(strings.SplitN(strings.TrimSpace(sendMarker), " ", 2)), size, shellwords.Quote(append([]string{"env"}, l.ownVariables()...)))
}

// ownVariables are those that the toolchain or the matrix adds to our own
// environment, less the two that only make sense on this machine.
func (l *launcher) ownVariables() []string {
	inherited := os.Environ()
	return slices.DeleteFunc(slices.Clone(l.program.Env), func(entry string) bool {
		return slices.Contains(inherited, entry) || strings.HasPrefix(entry, "PATH=") || strings.HasPrefix(entry, "TMPDIR=")
	})
}

func (l *launcher) spawn(ctx context.Context, env []string, words ...string) (*process, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(stdin)
	replies, stdout, err := os.Pipe()
	if err != nil {
		closeAll(requests)
		return nil, err
	}
	defer closeAll(stdout)

	p := &process{
		name:     verdict.ProbeProgram + " under " + filepath.Base(l.argv[0]),
		launched: true, timeout: l.timeout, requests: requests, replies: replies,
	}
	p.cmd = exec.Command(l.argv[0], slices.Concat(l.argv[1:], words)...)
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdin, p.cmd.Stdout = l.program.Dir, env, stdin, stdout
	err = p.start(ctx, replies)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return nil, &verdict.Problem{Status: verdict.Missing, Message: fmt.Sprintf("the launcher %s is not installed", l.argv[0])}
	}
	return p, err
}
