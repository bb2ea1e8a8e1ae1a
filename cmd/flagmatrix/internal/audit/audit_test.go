package audit

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/matrix"
)

func TestTenThousandEntriesAreAFewGroups(t *testing.T) {
	dir := t.TempDir()
	var entries []map[string]any
	for i := range 10_000 {
		file := fmt.Sprintf("src/%d.c", i)
		line := fmt.Sprintf("ccache /usr/bin/cc -Im%d -isystem s%[1]d -O%d -MD -MT %[1]d.o -MF %[1]d.d -o %[1]d.o -c %[3]s", i, i%3, file)
		e := map[string]any{"directory": filepath.Join(dir, fmt.Sprint(i%50)), "file": file, "command": line}
		if i%2 == 0 {
			e["arguments"], e["command"] = strings.Fields(line), nil
		}
		entries = append(entries, e)
	}
	entries = append(entries, map[string]any{"directory": dir, "file": "start.S", "command": "cc -c start.S"})
	text, _ := json.Marshal(entries) // plain data
	if err := os.WriteFile(filepath.Join(dir, "compile_commands.json"), text, 0o666); err != nil {
		t.Fatal(err)
	}
	p, err := Read(dir, matrix.Toolchain{})
	if err != nil {
		t.Fatal(err)
	}
	if len(p.files) != 3 || len(p.files[1]) != 3333 || !slices.Equal(p.Matrix.Toolchains[1].CompileFlags, []string{"-O1"}) || len(p.skipped) != 1 {
		t.Errorf("%d groups, the second with %q; skipped %q", len(p.files), p.Matrix.Toolchains[1].CompileFlags, p.skipped)
	}
}
