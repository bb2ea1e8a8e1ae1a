package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/flagmatrix/flagmatrix/reports"
)

// usage is what a program and its descendants took.
type usage struct {
	seconds, cpuSeconds float64
	peakMB              float64
	output              string
}

func cpuSeconds(p *os.ProcessState) float64 { return (p.UserTime() + p.SystemTime()).Seconds() }

func (b *bench) execute(argv ...string) usage {
	var stdout bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = &stdout, os.Stderr
	cmd.Env = append(os.Environ(), "FLAGMATRIX_CACHE="+b.path("cache"))
	began := time.Now()
	check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for peak, ticks := 0.0, time.Tick(50*time.Millisecond); ; {
		select {
		case <-ticks:
			peak = max(peak, residentMB(strconv.Itoa(cmd.Process.Pid)))
		case err := <-ended:
			// For ask, 1 only says that a probe is not correctly rounded.
			if err != nil && (argv[1] != "ask" || cmd.ProcessState.ExitCode() != 1) {
				log.Fatalf("%s: %v\n%s", strings.Join(argv, " "), err, &stdout)
			}
			return usage{time.Since(began).Seconds(), cpuSeconds(cmd.ProcessState), peak, stdout.String()}
		}
	}
}

// residentMB adds up a process and its descendants, so shared pages count for each.
func residentMB(pid string) float64 {
	var size, pages int
	statm, _ := os.ReadFile("/proc/" + pid + "/statm") // it may have ended
	_, _ = fmt.Sscan(string(statm), &size, &pages)
	total := float64(pages*os.Getpagesize()) / 1e6
	for _, list := range must(filepath.Glob("/proc/" + pid + "/task/*/children")) {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			// Between vfork and exec a child has no memory of its own, and reports its parent's.
			if commandLine(child) != commandLine(pid) {
				total += residentMB(child)
			}
		}
	}
	return total
}

func commandLine(pid string) string {
	line, _ := os.ReadFile("/proc/" + pid + "/cmdline") // it may have ended
	return string(line)
}

// flagmatrix runs a command with the cache as it stands.
func (b *bench) flagmatrix(command string, args ...string) (usage, []reports.Result) {
	return b.command(b.path("flagmatrix"), command, args...)
}

func (b *bench) command(program, command string, args ...string) (usage, []reports.Result) {
	u := b.execute(append([]string{program, command, "--format", "json", "--install"}, args...)...)
	results := must(reports.Read(strings.NewReader(u.output))).Results
	for _, r := range results {
		if r.Status != "ok" && r.Status != "unsupported" {
			log.Fatalf("%s is %s: %s", r.Probe, r.Status, r.Message)
		}
	}
	return u, results
}

func (b *bench) cold(command string, args ...string) (usage, []reports.Result) {
	check(os.RemoveAll(b.path("cache")))
	return b.flagmatrix(command, args...)
}
