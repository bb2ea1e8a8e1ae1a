package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func sh(script string, args ...string) Command {
	return Command{Argv: append([]string{"/bin/sh", "-c", script, "sh"}, args...)}
}

func TestRunKeepsStreamsAndStatus(t *testing.T) {
	t.Parallel()
	c := sh(`echo "$1 $GREETING" > said; read -r line < said; echo "$line"; echo oops >&2; exit 3`, "$(not run)")
	c.Dir, c.Env = t.TempDir(), []string{"GREETING=hello"}
	out, err := Run(t.Context(), c)
	if err != nil || out.Stdout != "$(not run) hello\n" || out.Stderr != "oops\n" || out.Exit != 3 {
		t.Errorf("got %+v, %v", out, err)
	}
	if _, err := os.Stat(filepath.Join(c.Dir, "said")); err != nil {
		t.Errorf("it ran in another folder: %v", err)
	}
}

func TestNoExitStatusIsAnError(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]Command{
		"cannot start absent":         {Argv: []string{filepath.Join(t.TempDir(), "absent")}},
		"sh died: signal: killed":     sh("kill -s KILL $$"),
		"sh printed more than 32 MiB": sh("exec cat /dev/zero >&2"),
		"sh timed out after 50ms":     {Argv: sh("sleep 60").Argv, Timeout: 50 * time.Millisecond},
	} {
		out, err := Run(t.Context(), c)
		if err == nil || !strings.Contains(err.Error(), want) || len(out.Stderr) > maxOutput {
			t.Errorf("got %v and %d bytes, want %q", err, len(out.Stderr), want)
		}
	}
}

// withGrandchild leaves a process behind that holds the named pipe $1 open, so
// that the pipe's reader sees its end only when that process dies.
const withGrandchild = `exec 3> "$1"; sleep 60 > /dev/null 2>&1 & echo started >&3; `

// wantGroupEnds starts run with a named pipe, and calls stop once the grandchild is there.
func wantGroupEnds(t *testing.T, run func(pipe string), stop func()) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() {
		pipe, err := os.Open(path)
		if err == nil {
			_, err = bufio.NewReader(pipe).ReadString('\n')
			stop()
			_, _ = io.Copy(io.Discard, pipe)
			_ = pipe.Close()
		}
		ended <- err
	}()
	run(path)
	select {
	case err := <-ended:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(30 * time.Second):
		t.Error("the grandchild lives on")
	}
}

func TestGroupEndsWithItsLeader(t *testing.T) {
	t.Parallel()
	wantGroupEnds(t, func(pipe string) {
		if out, err := Run(t.Context(), sh(withGrandchild, pipe)); err != nil || out.Exit != 0 {
			t.Errorf("got %+v, %v", out, err)
		}
	}, func() {})
}

func TestGroupEndsOnATimeOut(t *testing.T) {
	t.Parallel()
	wantGroupEnds(t, func(pipe string) {
		c := sh(withGrandchild+"wait", pipe)
		c.Timeout = 3 * time.Second
		if _, err := Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), "timed out") {
			t.Errorf("got %v", err)
		}
	}, func() {})
}

// A child may start others, and this program be killed, before Start has returned.
func TestAChildsGroupIsKnownBeforeItStarts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a group that outlasts its children")
	}
	groups.release(groups.reserve())
	known := slices.Clone(groups.reserved)
	out, err := Run(t.Context(), sh(`read -r _ _ _ _ group _ < /proc/self/stat; printf %s "$group"`))
	if group, _ := strconv.Atoi(out.Stdout); err != nil || !slices.Contains(known, group) {
		t.Errorf("the child's group is %q, not one of %v: %v", out.Stdout, known, err)
	}
}

func TestAGroupThatTheChildMakesEndsToo(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("timeout"); err != nil {
		t.Skip(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	wantGroupEnds(t, func(pipe string) {
		c := Command{Argv: append([]string{"timeout", "60"}, sh(withGrandchild+"wait", pipe).Argv...)}
		if _, err := Run(ctx, c); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}, cancel)
}

func TestGroupEndsOnCancellation(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	wantGroupEnds(t, func(pipe string) {
		if _, err := Run(ctx, sh(withGrandchild+"wait", pipe)); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}, cancel)
}

// The test runs itself as the program to be killed.
func TestGroupEndsWhenThisProgramIsKilled(t *testing.T) {
	t.Parallel()
	if pipe := os.Getenv("PROC_TEST_PIPE"); pipe != "" {
		script := withGrandchild + "wait"
		if runtime.GOOS != "linux" { // there the watchdog must be told, which the end of the input follows
			script = "read -r line; " + script
		}
		cmd := exec.Command("/bin/sh", "-c", script, "sh", pipe)
		input, _ := cmd.StdinPipe()
		child, err := Start(t.Context(), cmd)
		if err != nil {
			t.Fatal(err)
		}
		t.Fatal(input.Close(), child.Wait())
	}
	ctx, kill := context.WithCancel(t.Context())
	wantGroupEnds(t, func(pipe string) {
		self := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
		self.Env = append(os.Environ(), "PROC_TEST_PIPE="+pipe)
		if out, err := self.CombinedOutput(); ctx.Err() == nil {
			t.Errorf("it ended by itself: %v\n%s", err, out)
		}
	}, kill)
}
