package released

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/reports"
)

// mayDiffer are the fields that are prose or depend on the machine. A rerun must
// still have them, with any value.
var mayDiffer = []string{
	"flagmatrix", "device", "ns_per_element", "commands",
	"summary", "notes", "message", "reasons", "driver_reason", "code_reason", "disagreement",
}

func parse(t *testing.T, text []byte) (document map[string]any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	check(t, decoder.Decode(&document))
	return document
}

// compare fails for each value of released that today lacks or has changed. Today may have more fields.
func compare(t *testing.T, where string, released, today any, free []string) {
	t.Helper()
	switch released := released.(type) {
	case map[string]any:
		fields, _ := today.(map[string]any)
		for name, value := range released {
			if _, ok := fields[name]; !ok {
				t.Errorf("%s.%s is gone", where, name)
			} else if !slices.Contains(free, name) {
				compare(t, where+"."+name, value, fields[name], free)
			}
		}
	case []any:
		items, ok := today.([]any)
		if !ok || len(items) != len(released) {
			t.Errorf("%s is %v, and was %v", where, today, released)
			return
		}
		for i := range released {
			compare(t, fmt.Sprintf("%s[%d]", where, i), released[i], items[i], free)
		}
	default:
		if today != released {
			t.Errorf("%s is %#v, and was %#v", where, today, released)
		}
	}
}

func TestReportsOpenWhole(t *testing.T) {
	forEachRelease(t, func(t *testing.T, dir string) {
		for _, file := range glob(t, dir+"/*.json") {
			name := filepath.Base(file)
			if name == "diff.json" || name == "compile_commands.json" {
				continue // no report
			}
			released := parse(t, read(t, dir, name))
			for _, format := range reports.Formats() {
				text, status := flagmatrix(t, dir, "report", name, "--format", string(format))
				if status != 0 || len(text) == 0 {
					t.Errorf("%s as %s: exit status %d, with %d bytes", name, format, status, len(text))
				} else if format == reports.JSON {
					compare(t, name, released, parse(t, text), nil)
				}
			}
			if _, status := flagmatrix(t, dir, "diff", name, name); status != 0 && released["shard"] == nil {
				t.Errorf("diff of %s with itself: exit status %d", name, status)
			}
		}
	})
}

func TestRunsGiveTheReleasedFields(t *testing.T) {
	forEachRelease(t, func(t *testing.T, dir string) {
		for _, line := range lines(t, dir, "runs.txt") {
			words := strings.Fields(line)
			t.Run(words[0], func(t *testing.T) {
				if !recording(dir) { // merge and diff read what the lines above them record
					t.Parallel()
				}
				rerun(t, dir, words[0], words[1], words[2:])
			})
		}
	})
}

func rerun(t *testing.T, dir, name, wantStatus string, args []string) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		testenv.Absent(t, "gcc for x86-64 Linux")
	}
	testenv.Program(t, "gcc")
	if slices.Contains(args, "gpu.toml") {
		testenv.Conda(t, testenv.NVCC)
	}
	text, status := flagmatrix(t, dir, slices.Insert(args, 1, "--format", "json")...)
	if recording(dir) {
		check(t, os.WriteFile(filepath.Join(dir, name), text, 0o666))
	}
	released, today := parse(t, read(t, dir, name)), parse(t, text)
	was, _ := released["results"].([]any)
	is, _ := today["results"].([]any)
	for i := range min(len(was), len(is)) {
		result := was[i].(map[string]any)
		// Another release of a compiler may rightly give other code.
		if result["version"] != is[i].(map[string]any)["version"] {
			testenv.Absent(t, fmt.Sprint(result["toolchain"], " ", result["version"]))
		}
		if result["language"] == "opencl" {
			delete(result, "code") // the platform builds it for this machine's CPU
		}
	}
	if strconv.Itoa(status) != wantStatus {
		t.Errorf("exit status %d, and was %s", status, wantStatus)
	}
	if args[0] == "fix" {
		delete(released, "matrix") // it identifies the search's last batch of builds, which no search need repeat
	}
	compare(t, name, released, today, mayDiffer)
}
