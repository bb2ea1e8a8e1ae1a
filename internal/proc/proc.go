// Package proc is the one boundary around outside programs. A child gets its
// own process group, which ends with it: on a time-out, on cancellation, and
// when this program is killed.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// maxOutput is the most that a child may print on each stream before it is stopped.
const maxOutput = 32 << 20

// Command is a program to run. Its arguments never pass through a shell.
type Command struct {
	Argv    []string
	Dir     string
	Env     []string      // nil inherits this process's
	Timeout time.Duration // zero is no limit
}

// Output is what a command that exited by itself left behind.
type Output struct {
	Stdout, Stderr string
	Exit           int
	Elapsed        time.Duration
}

// Text is both streams, for compilers that print to either.
func (o Output) Text() string { return o.Stdout + o.Stderr }

// Run runs c to its end. An exit status other than zero is no error. An error
// means that there is no exit status: the program could not start, timed out,
// printed without end or died of a signal, or ctx ended, in which case the error
// is ctx's. Such failures may be transient, so they must not be cached.
func Run(ctx context.Context, c Command) (Output, error) {
	name := filepath.Base(c.Argv[0])
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if c.Timeout > 0 {
		timer := time.AfterFunc(c.Timeout, func() { stop(fmt.Errorf("%s timed out after %s", name, c.Timeout)) })
		defer timer.Stop()
	}
	flood := func() { stop(fmt.Errorf("%s printed more than %d MiB and was stopped", name, maxOutput>>20)) }
	stdout, stderr := &boundedBuffer{full: flood}, &boundedBuffer{full: flood}

	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, stdout, stderr
	began := time.Now()
	child, err := Start(running, cmd)
	if err != nil {
		return Output{}, err
	}
	err = child.Wait()
	out := Output{Stdout: stdout.text.String(), Stderr: stderr.text.String(), Elapsed: time.Since(began)}

	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return out, ctx.Err()
	case running.Err() != nil:
		return out, context.Cause(running)
	case errors.As(err, &exit) && exit.Exited():
		out.Exit = exit.ExitCode()
	case err != nil:
		return out, fmt.Errorf("%s died: %w", name, err)
	}
	return out, nil
}

// Child is a started program and its process group.
type Child struct {
	cmd   *exec.Cmd
	group int // reserved for it, or zero if it leads its own
	done  func() bool
}

// Start starts cmd in a process group of its own, which is killed when ctx
// ends. The caller must call Wait.
func Start(ctx context.Context, cmd *exec.Cmd) (*Child, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	group := groups.reserve()
	cmd.SysProcAttr = childAttributes()
	cmd.SysProcAttr.Pgid = group
	// A grandchild that holds the pipes open must not keep Wait waiting.
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		groups.release(group)
		return nil, fmt.Errorf("cannot start %s: %w", filepath.Base(cmd.Path), err)
	}
	child := &Child{cmd: cmd, group: group}
	groups.add(child)
	child.done = context.AfterFunc(ctx, child.Kill)
	return child, nil
}

// Kill ends the whole process group.
func (c *Child) Kill() { groups.kill(c) }

// Wait waits for the program, then ends whatever it left in its group.
func (c *Child) Wait() error {
	err := c.cmd.Wait()
	c.done()
	c.Kill()
	groups.remove(c)
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

type boundedBuffer struct {
	text bytes.Buffer
	full func()
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxOutput {
		b.full()
		return len(p), nil
	}
	return b.text.Write(p)
}
