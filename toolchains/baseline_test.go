package toolchains

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBaselines(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "rsp"), []byte("-Iinc -ffast-math"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		line  string
		given []string
		want  []string
	}{
		{"-Ofast -g -Wall -mrecip", nil, []string{""}},
		{"-std=c99 -I inc -DA=1 -ffast-math -include a.h -UB -isystem sys", nil, []string{"-std=c99 -I inc -DA=1 -include a.h -UB -isystem sys"}},
		{"-arch=sm_90 --use_fast_math -Xcompiler -O3", nil, []string{"-arch=sm_90"}},
		{"@rsp", nil, []string{"-Iinc"}},
		{"-O2 -march=haswell -ffp-contract=fast -L. -lmine", nil, []string{"", "-O2 -march=haswell -L. -lmine"}},
		{"-m32 -O2 -Iinc -lmine", []string{"-O1"}, []string{"-m32 -O1", "-m32 -Iinc -O1", "-m32 -Iinc -lmine -O1"}},
		{"-m32", []string{"-m64"}, []string{"-m64", "-m32 -m64"}},
		{"-O2 -DA", []string{}, []string{"", "-DA"}},
	} {
		var got []string
		for _, r := range (Request{Flags: strings.Fields(c.line)}).Baselines(c.given, dir) {
			got = append(got, strings.Join(r.Flags, " "))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s, given %q: got %q, want %q", c.line, c.given, got, c.want)
		}
	}
}
