package audit

import (
	"encoding/json"
	"errors"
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
	if len(p.groups) != 3 || len(p.groups[1].sources) != 3333 || !slices.Equal(p.Matrix.Toolchains[1].CompileFlags, []string{"-O1"}) || len(p.foreign) != 1 {
		t.Errorf("%d groups, the second with %q; skipped %q", len(p.groups), p.Matrix.Toolchains[1].CompileFlags, p.foreign)
	}
}

func TestSplitCommand(t *testing.T) {
	for command, want := range map[string][]string{
		`cc -DM=(1|2) -DV=1;2 -DH=#$x* -DT=a<b> -O2`: {"cc", "-DM=(1|2)", "-DV=1;2", "-DH=#$x*", "-DT=a<b>", "-O2"},
		`"my cc" -DS=\"a\ b\" "-DT=\"\\\"" ""`:       {"my cc", `-DS="a b"`, `-DT="\"`, ""},
		`cc -DC='a' -DA=it's -O2 -DB=dogs'`:          {"cc", "-DC='a'", "-DA=it's", "-O2", "-DB=dogs'"},
		`cc -DA=' -O2 -DB='`:                         {"cc", "-DA='", "-O2", "-DB='"},
		`cc '-DS="a b"' -DT='a b' -Xcompiler='-O2'`:  {"cc", `-DS="a b"`, "-DT=a b", "-Xcompiler=-O2"},
		`cc '-DC='"'"'a'"'"'' '-DD='\''b'\''' -O2`:   {"cc", "-DC='a'", "-DD='b'", "-O2"},
	} {
		if got, err := splitCommand(command); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave %q, %v", command, got, err)
		}
	}
}

func TestCommandsShareAGroupOnlyIfTheyBuildAlike(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a/config.h": "", "b/config.h": "", "a/x.specs": "", "b/x.specs": "", "a/bin/as": "", "b/bin/as": "",
		"top/top.h": "#include <config.h>", "top/macro.h": "#include NAME", "own/math.h": "", "c/c.h": "", "d/d.h": "",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		one, other string
		groups     int
	}{
		{"cc -Ia -include config.h", "cc -Ib -include config.h", 2},
		{"cc -Ia -Ib -includeconfig.h", "cc -Ib -Ia -includeconfig.h", 2},
		{"cc -Ia -Wp,-include,config.h", "cc -Ib -Wp,-include,config.h", 2},
		{"cc -Ia -Xclang -include -Xclang config.h", "cc -Ib -Xclang -include -Xclang config.h", 2},
		{"nvcc -I c,a --pre-include=config.h", "nvcc -I c,b --pre-include=config.h", 2},
		{"cc -Ia -include top/top.h", "cc -Ib -include top/top.h", 2},
		{"cc -Ic -include top/macro.h", "cc -Id -include top/macro.h", 2},
		{"cc -isystem own", "cc -isystem c", 2},
		{"cd a && cc -include config.h", "cd b && cc -include config.h", 2},
		{"cd a && cc -specs=x.specs", "cd b && cc -specs=x.specs", 2},
		{"cd a && cc -Bbin", "cd b && cc -Bbin", 2},
		{"cd a && CPATH=. cc", "cd b && CPATH=. cc", 2},
		{"env -i cc", "cc", 2},
		{"nvcc a.c", "nvcc a.cu", 2},
		{"hipcc a.cpp", "hipcc a.c++", 2},
		{"c++ a.cpp", "c++ a.cc", 1},
		{"cc -Ia -Ic -include config.h", "cc -Id -Ia -include config.h", 1},
		{"cd a && cc -I. -frandom-seed=a.o", "cd b && cc -I. -frandom-seed=b.o", 1},
	} {
		text, _ := json.Marshal([]entry{{Directory: dir, Command: c.one + " -c"}, {Directory: dir, Command: c.other + " -c"}}) // plain data
		if err := os.WriteFile(filepath.Join(dir, "compile_commands.json"), text, 0o666); err != nil {
			t.Fatal(err)
		}
		p, err := Read(dir, matrix.Toolchain{})
		if err != nil {
			t.Fatal(err)
		}
		if len(p.groups) != c.groups || p.Unread() != nil {
			t.Errorf("%q and %q are %d groups, want %d: %v", c.one, c.other, len(p.groups), c.groups, p.Unread())
		}
	}
}
