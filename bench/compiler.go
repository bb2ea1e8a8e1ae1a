package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A compiler is timed by a link to this program, which stands in for it. Files
// beside the link name the real compiler and collect the times.
const (
	realSuffix  = ".real"
	timesSuffix = ".times"
)

// timed is the path of such a link.
type timed string

// timeCompiler stands in for the compiler of that name on flagmatrix's PATH for it.
func (b *bench) timeCompiler(name string) timed {
	link := must(os.MkdirTemp(b.dir, "compiler-")) + "/" + name
	check(os.Link(b.ownCopy(), link))
	check(os.WriteFile(link+realSuffix, []byte(name), 0o666))
	return timed(link)
}

// ownCopy is this program on the same file system as the links.
func (b *bench) ownCopy() string {
	path := b.path("bench")
	if _, err := os.Stat(path); err != nil {
		check(os.WriteFile(path, must(os.ReadFile(must(os.Executable()))), 0o777))
	}
	return path
}

// take returns the builds' time since the last call, and the number of them.
func (t timed) take() (total usage, calls int) {
	path := string(t) + timesSuffix
	lines, _ := os.ReadFile(path) // absent if there was no build
	for line := range strings.Lines(string(lines)) {
		var u usage
		must(fmt.Sscan(line, &u.seconds, &u.cpuSeconds))
		total.seconds, total.cpuSeconds, calls = total.seconds+u.seconds, total.cpuSeconds+u.cpuSeconds, calls+1
	}
	check(os.RemoveAll(path))
	return total, calls
}

// standIn runs the real compiler. What flagmatrix only asks of it is not timed,
// and so counts against flagmatrix.
func standIn(real string) int {
	cmd := exec.Command(real, os.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	began := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		check(err)
	}
	if slices.Contains(os.Args, "-o") && !slices.Contains(os.Args, "-###") && !slices.Contains(os.Args, "--dryrun") {
		times := must(os.OpenFile(os.Args[0]+timesSuffix, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666))
		must(fmt.Fprintln(times, time.Since(began).Seconds(), cpuSeconds(cmd.ProcessState)))
		check(times.Close())
	}
	return cmd.ProcessState.ExitCode()
}
