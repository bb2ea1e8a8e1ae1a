package triage

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/matrix"
)

func TestMain(m *testing.M) { os.Exit(testenv.WithOwnCache(m)) }

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// Blame needs one more build than the search, for the whole line, and one to see
// whether the rest of the line is innocent.
func TestFewTestsFindOneCulpritAndItsLevel(t *testing.T) {
	for level := range 60 {
		for culprit := range 60 {
			want, tested := slices.Compact([]int{min(level, culprit), max(level, culprit)}), map[string]bool{}
			got, _ := smallest(upTo(60), func(subset []int) (bool, error) {
				tested[fmt.Sprint(subset)] = true
				return slices.Contains(subset, level) && slices.Contains(subset, culprit), nil
			})
			if !slices.Equal(got, want) || len(tested)+2 > 25 {
				t.Fatalf("found %v for %v, in %d tests", got, want, len(tested))
			}
		}
	}
}

// Flags undo each other, so any subset may pass or not.
func TestAnswerPassesAndNeedsEveryMember(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	for range 500 {
		all := upTo(1 + random.IntN(9))
		table := map[string]bool{fmt.Sprint(all): true}
		passes := func(subset []int) (bool, error) {
			if _, ok := table[fmt.Sprint(subset)]; !ok {
				table[fmt.Sprint(subset)] = random.IntN(3) == 0
			}
			return table[fmt.Sprint(subset)], nil
		}
		got, _ := smallest(all, passes)
		if !table[fmt.Sprint(got)] || !slices.IsSorted(got) {
			t.Fatalf("%v was not seen to pass: %v", got, table)
		}
		for _, member := range got {
			if spared, _ := passes(without(got, member)); spared {
				t.Fatalf("%v can spare %d: %v", got, member, table)
			}
		}
	}
}

func TestSixtyFlagsTakeFewBuilds(t *testing.T) {
	testenv.Slow(t)
	dir := t.TempDir()
	wrapper := fmt.Sprintf("#!/bin/sh\ncase \" $* \" in *\" -### \"*) ;; *probe.c*) echo >> '%s/log' ;; esac\nexec %s \"$@\"\n",
		dir, testenv.Program(t, "gcc"))
	if err := os.WriteFile(filepath.Join(dir, "cc"), []byte(wrapper), 0o777); err != nil {
		t.Fatal(err)
	}
	argv := []string{filepath.Join(dir, "cc")}
	for i := range 58 {
		argv = append(argv, fmt.Sprintf("-DOPTION%d", i))
	}
	argv = slices.Insert(slices.Insert(argv, 41, "-freciprocal-math"), 17, "-Og")
	q, err := Paste(argv, matrix.Toolchain{})
	if err != nil {
		t.Fatal(err)
	}
	report, err := Blame(t.Context(), q, matrix.Options{Probes: []string{"div_const.f32"}, At: []string{"169"}})
	if err != nil {
		t.Fatal(err)
	}
	log, _ := os.ReadFile(filepath.Join(dir, "log"))
	if t.Logf("%d builds", len(log)); !slices.Contains(report.Answer, "-freciprocal-math") || len(report.Answer) > 2 || len(log) > 25 || len(log) == 0 {
		t.Errorf("blamed %q after %d builds", report.Answer, len(log))
	}
}
