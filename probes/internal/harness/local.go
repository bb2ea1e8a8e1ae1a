package harness

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// startLocal starts program on descriptors of its own, since run times print to
// the standard ones.
func startLocal(ctx context.Context, program kernel.Program, memory *os.File, timeout time.Duration) (*process, error) {
	input, requests, err := blockingPipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(input)
	replies, output, err := blockingPipe()
	if err != nil {
		closeAll(requests)
		return nil, err
	}
	p := &process{name: verdict.ProbeProgram, timeout: timeout, requests: requests, replies: replies}
	p.cmd = exec.Command(program.Path, "--shared")
	p.cmd.Dir, p.cmd.Env, p.cmd.ExtraFiles = program.Dir, program.Env, []*os.File{input, output, memory}
	p.cmd.Stdout = &p.output
	if err := p.start(ctx, untilExit{p, language.Of(program.Language).Harness == language.Host}); err != nil {
		closeAll(output)
		return nil, err
	}
	// Closing a file does not wake a blocking read, and the pipe has no end while
	// a descendant that left the process group holds it. A byte wakes the read.
	go func() {
		<-p.exited
		_, _ = output.Write([]byte{0}) // fails only if nobody reads any more
		closeAll(output)
	}()
	return p, nil
}

// untilExit reads a local process's replies, which end when it exits.
type untilExit struct {
	*process
	onHost bool // the kernel needs the processor that its caller would give up
}

func (u untilExit) Read(b []byte) (int, error) {
	if u.onHost {
		awaitBriefly(u.replies)
	}
	n, err := u.replies.Read(b)
	if u.hasExited() {
		return 0, io.EOF
	}
	return n, err
}

// blockingPipe returns a pipe that Go's poller does not watch, which spares each
// reply a second wake-up.
func blockingPipe() (reader, writer *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return nil, nil, fmt.Errorf("cannot make a pipe for the probe program: %w", err)
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "pipe"), os.NewFile(uintptr(ends[1]), "pipe"), nil
}
