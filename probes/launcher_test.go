package probes

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// mockLauncher writes a shell script that stands in for a launcher.
func mockLauncher(t *testing.T, name, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestQemuRunsAnotherArchitecture(t *testing.T) {
	qemu := testenv.Program(t, "qemu-aarch64")
	program := mustBuild(t, kernel.C, Source(kernel.C, Catalogue()), "aarch64-linux-gnu-gcc", "-O1", "-static")
	device := mustConnect(t, program, DeviceOptions{Launcher: []string{qemu}})
	checkKnownResults(t, device, kernel.C, Catalogue())
	checkDivision(t, device)
	if !strings.Contains(device.Name, "aarch64") || len(device.Libraries) != 0 {
		t.Errorf("got %+v", device)
	}
	if runtime.GOARCH != "arm64" {
		_, err := Connect(context.Background(), program, DeviceOptions{})
		if wantErrorText(t, err, "the program is for aarch64"); !errors.As(err, new(*NoDeviceError)) {
			t.Errorf("got %T, want no device", err)
		}
	}
}

func TestLaunchers(t *testing.T) {
	marked := codeProbe("marked", `getenv("PROBE_MARK") && !strcmp(getenv("PROBE_MARK"), "it's $HOME") ? 1.0f : 0.0f`)
	chosen := append(selectProbes(t, "div.f32", "sqrt.f32"), marked)
	program := mustBuild(t, kernel.C, Source(kernel.C, chosen), "cc", "-include", "string.h")
	program.Env = append(program.Env, "PROBE_MARK=it's $HOME")
	connect := func(launcher ...string) error {
		device, err := Connect(context.Background(), program, DeviceOptions{Launcher: launcher})
		if err == nil {
			defer device.Close()
			_, err = runOnce(t, device, chosen[0], kernel.Loop, 0, 0)
		}
		return err
	}

	// Each stands for a machine that has its own /tmp and none of our variables.
	for name, body := range map[string]string{
		"ssh":  `shift; echo Welcome; printf 'no newline \177F'; echo noise >&2; cd /; exec env -i PATH="$PATH" TMPDIR="$REMOTE" sh -c "$*"`,
		"srun": `shift; [ "$1" = sh ] || { echo "execve(): $1: No such file" >&2; exit 2; }; exec env -i PATH="$PATH" TMPDIR="$REMOTE" "$@"`,
	} {
		t.Run("staged by "+name, func(t *testing.T) {
			remote := t.TempDir()
			device := mustConnect(t, program, DeviceOptions{Launcher: []string{mockLauncher(t, name, "REMOTE='"+remote+"'; "+body), "node"}})
			checkDivision(t, device)
			if got, err := runOnce(t, device, marked, kernel.Loop, 0); got != 0x3f800000 || err != nil {
				t.Errorf("the program's variables did not arrive: %#x, %v", got, err)
			}
			if left, err := os.ReadDir(remote); len(left) != 0 || err != nil {
				t.Errorf("staging left %v, %v", left, err)
			}
		})
	}
	t.Run("ssh to a command that is no shell", func(t *testing.T) {
		if err := connect(mockLauncher(t, "ssh", `[ "$1" != sh ] && exec sh -c "$*"`)); err != nil {
			t.Error(err)
		}
	})
	t.Run("a failed emulator is not bypassed", func(t *testing.T) {
		program := program
		program.Path = filepath.Join(filepath.Dir(program.Dir), "plain")
		if err := os.Link(filepath.Join(program.Dir, "probe"), program.Path); err != nil {
			t.Fatal(err)
		}
		launcher := mockLauncher(t, "emulator", `[ "$1" = sh ] && exec sh; echo "unsupported program" >&2; exit 1`)
		_, err := Connect(context.Background(), program, DeviceOptions{Launcher: []string{launcher}})
		wantErrorText(t, err, "under emulator exited with status 1 without an answer: unsupported program")
	})
	t.Run("missing", func(t *testing.T) {
		var problem *verdict.Problem
		if err := connect("flagmatrix-no-such-launcher"); !errors.As(err, &problem) || problem.Status != verdict.Missing {
			t.Errorf("got %v, want missing", err)
		}
	})
	t.Run("short data", func(t *testing.T) {
		wantErrorText(t, connect(mockLauncher(t, "cut", `"$@" </dev/null | head -c 18`)), "returned short data")
	})
	t.Run("damaged data", func(t *testing.T) {
		wantErrorText(t, connect(mockLauncher(t, "mangle", `"$@" </dev/null | LC_ALL=C tr '\027' '\020'`)), "damaged reply")
	})
	t.Run("a range travels as a range", func(t *testing.T) {
		dir := t.TempDir()
		device := mustConnect(t, program, DeviceOptions{Launcher: []string{
			mockLauncher(t, "count", `tee '`+dir+`/sent' | "$@" | tee '`+dir+`/received'`),
		}})
		p := chosen[1]
		worker := openWorker(t, device, p)
		for i := range kernel.Plane {
			worker.Block().Set(p.Type, 0, i, 0x40000000+uint64(i))
		}
		if _, err := worker.Run(context.Background(), kernel.Plane, kernel.Loop); err != nil {
			t.Fatal(err)
		}
		device.Close()
		for name, most := range map[string]int64{"sent": 200, "received": 5000 + 3*kernel.Plane/2} {
			if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() > most {
				t.Errorf("%s: %v, %v; want at most %d bytes", name, info, err, most)
			}
		}
	})
}
