package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/reports"
)

// site is a folder in which the real command runs, with a cache and a temporary
// folder of its own. Its compiler is the real one, but for a fault that the
// flag -DFAULT sets off. -Og compiles in less than half the time of -O2, and is
// enough for fast math to show.
type site struct {
	*testing.T
	dir string
}

func newSite(t *testing.T, fault string) site {
	t.Parallel()
	s := site{t, t.TempDir()}
	s.write("cc", fmt.Sprintf(`#!/bin/sh
case " $* " in *" -### "*) ;; *-DFAULT*) %s ;; esac
exec %s "$@"
`, fault, testenv.Program(t, "cc")))
	s.write("m.toml", `probes = ["div_const.f32", "sqrt.f64"]
inputs = "quick"
[toolchains.cc]
compiler = "./cc"
axes.flag = ["-O0", "-Og -ffast-math -DFAULT"]
`)
	s.must(os.Mkdir(s.path("tmp"), 0o777))
	return s
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) path(name string) string { return filepath.Join(s.dir, name) }
func (s site) write(name, text string) { s.must(os.WriteFile(s.path(name), []byte(text), 0o777)) }

func (s site) read(name string) string {
	text, _ := os.ReadFile(s.path(name)) // an absent file reads as empty
	return string(text)
}

type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (s site) start(argv ...string) *process {
	p := &process{Cmd: exec.Command(argv[0], argv[1:]...)}
	p.Dir, p.Stdout, p.Stderr = s.dir, &p.stdout, &p.stderr
	p.Env = append(os.Environ(), "FLAGMATRIX_CACHE="+s.path("cache"), "TMPDIR="+s.path("tmp"))
	s.must(p.Start())
	return p
}

func (s site) startRun(args ...string) *process {
	return s.start(append([]string{"flagmatrix", "run", "m.toml", "--format", "json"}, args...)...)
}

func (s site) finish(p *process, code int) *process {
	s.Helper()
	if _ = p.Wait(); p.ProcessState.ExitCode() != code {
		s.Fatalf("%v, want exit status %d\n%s%s", p.ProcessState, code, &p.stdout, &p.stderr)
	}
	return p
}

func (s site) run(args ...string) *process { return s.finish(s.startRun(args...), 0) }

func (s site) report(text string) *reports.Report {
	s.Helper()
	report, err := reports.Read(strings.NewReader(text))
	s.must(err)
	return report
}

func (s site) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("gave up waiting until ", what)
		}
	}
}

// checkNoStrays waits until no process works in the site.
func (s site) checkNoStrays() {
	s.Helper()
	s.eventually("every child has ended", func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		for _, link := range links {
			if dir, _ := os.Readlink(link); strings.HasPrefix(dir, s.dir) {
				return false
			}
		}
		return true
	})
}

// hang leaves a grandchild, which only the end of the whole group stops.
const hang = `sleep 600 & echo >> hung; wait`

func TestCompilerFaults(t *testing.T) {
	for name, c := range map[string]struct{ fault, message string }{
		"hangs":              {hang, "timed out"},
		"crashes":            {`kill -SEGV $$`, "segmentation fault"},
		"prints without end": {`exec yes`, "printed more than"},
		"writes nothing":     {`exit 0`, "no program"},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "crashes" {
				testenv.Slow(t)
			}
			s := newSite(t, "[ -e mended ] || { "+c.fault+"; }")
			results := s.report(s.run("--timeout", "10s").stdout.String()).Results
			if results[0].Verdict != "correct" || results[2].Status != "failed" || !strings.Contains(results[2].Message, c.message) {
				t.Errorf("got %s, then %s: %s", results[0].Verdict, results[2].Status, results[2].Message)
			}
			s.checkNoStrays()
			s.write("mended", "")
			if again := s.report(s.run().stdout.String()).Results[2]; again.Verdict != "misrounds" {
				t.Errorf("the failure was cached: %s", again.Message)
			}
		})
	}
}

func TestProbeFaults(t *testing.T) {
	for name, c := range map[string]struct{ code, message string }{
		"hangs":              {`({ for (;;) sleep(1); x; })`, "timed out"},
		"crashes":            {`(abort(), x)`, "abort"},
		"prints without end": {`({ for (;;) puts("................................"); x; })`, "printed"},
		"returns short data": {`(exit(0), x)`, "exit"},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "crashes" {
				testenv.Slow(t)
			}
			s := newSite(t, ":")
			p := s.finish(s.start("flagmatrix", "ask", "add.f32", "--expr", c.code, "--exact", "x", "--type", "f32", "--inputs", "quick",
				"--timeout", "10s", "--format", "json", "--", "cc", "-include", "stdio.h", "-include", "stdlib.h", "-include", "unistd.h"), 2)
			results := s.report(p.stdout.String()).Results
			if results[0].Verdict != "correct" || results[1].Status != "failed" || !strings.Contains(results[1].Message, c.message) {
				t.Errorf("got %s, then %s: %s", results[0].Verdict, results[1].Status, results[1].Message)
			}
			s.checkNoStrays()
		})
	}
}

func TestInterruptWritesAPartialReport(t *testing.T) {
	s := newSite(t, hang)
	p := s.startRun("--jobs", "1", "-o", "partial.json")
	s.eventually("the second cell hangs", func() bool { return s.read("hung") != "" })
	s.must(p.Process.Signal(os.Interrupt))
	s.finish(p, 130)
	s.checkNoStrays()
	if report := s.report(s.read("partial.json")); !report.Partial || len(report.Results) != 2 {
		t.Errorf("partial is %v, with %d results", report.Partial, len(report.Results))
	}
	if left, _ := os.ReadDir(s.path("tmp")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	for _, argv := range [][]string{{"flagmatrix", "diff", "partial.json", "partial.json"}, {"flagmatrix", "merge", "partial.json"}} {
		if p := s.finish(s.start(argv...), 2); !strings.Contains(p.stderr.String(), "partial") {
			t.Errorf("%s says %s", argv[1], &p.stderr)
		}
	}
}

func TestKillLeavesNoChild(t *testing.T) {
	s := newSite(t, hang)
	p := s.startRun()
	s.eventually("the compiler hangs", func() bool { return s.read("hung") != "" })
	s.must(p.Process.Kill())
	s.finish(p, -1)
	s.checkNoStrays()
}

func TestKilledRunsEndAsACleanOne(t *testing.T) {
	testenv.Slow(t)
	s := newSite(t, ":")
	began := time.Now()
	clean := s.run().stdout.String()
	length, random, cutShort := time.Since(began), rand.New(rand.NewPCG(6, 50)), 0
	for i := range 50 {
		s.must(os.RemoveAll(s.path("cache")))
		s.must(os.RemoveAll(s.path("r.json")))
		began = time.Now()
		p := s.startRun("-o", "r.json")
		timer := time.AfterFunc(time.Duration(random.Float64()*float64(length)), func() { _ = p.Process.Kill() })
		if p.Wait() != nil {
			cutShort++
		} else {
			length = time.Since(began) // the machine's load changes
		}
		timer.Stop()
		if written := s.read("r.json"); written != "" && written != clean {
			t.Fatalf("run %d left the report\n%s", i, written)
		}
		if again := s.run(); again.stdout.String() != clean || again.stderr.Len() > 0 {
			t.Fatalf("after run %d, the rerun gave\n%s%s", i, &again.stdout, &again.stderr)
		}
	}
	if cutShort < 10 {
		t.Errorf("only %d runs were killed before their end", cutShort)
	}
	s.checkNoStrays()
	if left, _ := filepath.Glob(s.path("tmp/flagmatrix-run-*/lock")); len(left) > 0 {
		t.Errorf("no later run removed %v", left)
	}
}

func TestTwoRunsShareACache(t *testing.T) {
	testenv.Slow(t)
	s := newSite(t, ":")
	clean := s.run("--no-cache").stdout.String()
	for _, p := range []*process{s.startRun(), s.startRun(), s.startRun()} {
		if s.finish(p, 0); p.stdout.String() != clean || p.stderr.Len() > 0 {
			t.Errorf("got\n%s%s", &p.stdout, &p.stderr)
		}
	}
}

func TestDamagedCache(t *testing.T) {
	s := newSite(t, ":")
	clean := s.run().stdout.String()
	for name, damage := range map[string]func(string) string{
		"emptied":   func(string) string { return "" },
		"cut short": func(text string) string { return text[:len(text)/2] },
		"altered":   func(text string) string { return strings.ReplaceAll(text, `"misrounds"`, `"correct"`) },
	} {
		s.must(filepath.WalkDir(s.path("cache"), func(path string, entry fs.DirEntry, err error) error {
			if name, _ := filepath.Rel(s.dir, path); err == nil && !entry.IsDir() {
				s.write(name, damage(s.read(name)))
			}
			return err
		}))
		if p := s.run(); p.stdout.String() != clean || !strings.Contains(p.stderr.String(), "damaged") {
			t.Errorf("%s: got\n%s%s", name, &p.stdout, &p.stderr)
		}
	}
}

// inSmallDisk runs the matrix with a small file system mounted on a folder of the
// site, in a mount namespace of its own. Root, too, cannot write past its limits.
func (s site) inSmallDisk(folder, options, before, args string, code int) *process {
	s.Helper()
	if exec.Command("unshare", "--map-root-user", "--mount", "true").Run() != nil {
		testenv.Absent(s, "mount namespaces")
	}
	s.must(os.MkdirAll(s.path(folder), 0o777))
	script := fmt.Sprintf("mount -t tmpfs -o %s none %s || exit 99; %s; flagmatrix run m.toml --format json %s; code=$?; ls -A %[2]s >listing; exit $code",
		options, folder, before, args)
	return s.finish(s.start("unshare", "--map-root-user", "--mount", "sh", "-c", script), code)
}

func TestUnwritableCache(t *testing.T) {
	testenv.Slow(t)
	s := newSite(t, ":")
	clean := s.run("--no-cache").stdout.String()
	for cause, p := range map[error]*process{
		syscall.EROFS:  s.inSmallDisk("cache", "ro", ":", "", 0),
		syscall.ENOSPC: s.inSmallDisk("cache", "size=4k", "echo >cache/filler", "", 0),
	} {
		if p.stdout.String() != clean || strings.Count(p.stderr.String(), cause.Error()) != 1 {
			t.Errorf("%v: got\n%s%s", cause, &p.stdout, &p.stderr)
		}
	}
}

func TestFullDiskUnderTheReport(t *testing.T) {
	s := newSite(t, ":")
	p := s.inSmallDisk("out", "size=8k", "echo old >out/r.json", "-o out/r.json; code=$?; cp out/r.json kept; (exit $code)", 2)
	if !strings.Contains(p.stderr.String(), "cannot write out/r.json: no space left") || s.read("kept") != "old\n" || s.read("listing") != "r.json\n" {
		t.Errorf("it says %s, and left %q in %q", &p.stderr, s.read("kept"), s.read("listing"))
	}
	if len(s.report(p.stdout.String()).Results) != 4 {
		t.Error("the results were lost with the file")
	}
}

// However little room there is to build in, a result is right or has failed.
func TestFullDiskUnderTheBuild(t *testing.T) {
	testenv.Slow(t)
	s := newSite(t, ":")
	clean, failures := s.run("--no-cache").stdout.String(), 0
	for _, kib := range []int{4, 16, 32, 48, 64, 96, 128} {
		s.must(os.RemoveAll(s.path("cache")))
		p := s.inSmallDisk("tmp", "size="+strconv.Itoa(kib)+"k", ":", "--jobs 1 || :", 0)
		for i, r := range s.report(p.stdout.String()).Results {
			if r.Status == "failed" && strings.Contains(strings.ToLower(r.Message), "no space left") {
				failures++
			} else if r.Verdict != s.report(clean).Results[i].Verdict {
				t.Errorf("in %d KiB: %s %s: %s", kib, r.Status, r.Verdict, r.Message)
			}
		}
		if again := s.run().stdout.String(); again != clean {
			t.Errorf("after a run in %d KiB:\n%s", kib, again)
		}
	}
	if failures == 0 {
		t.Error("the disk was never full")
	}
}
