package reports

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

func messagesOf(kind string, results ...Result) []string {
	var messages []string
	for _, f := range Findings(results) {
		if f.Kind == kind {
			messages = append(messages, f.Message)
		}
	}
	return messages
}

func TestAFlagThatIsNotEnoughAlone(t *testing.T) {
	wantAll(t, strings.Join(messagesOf("needs-another-flag", syclResults()...), " "),
		"-fno-fast-math alone leaves sqrt.f32 and std_sqrt.f32 approximate under icpx on sm_80 and gfx906; together with -fsycl-fp32-prec-sqrt, the verdict is \"correct\".")
}

func TestFindings(t *testing.T) {
	const correct, misrounds, flushes = verdict.Correct, verdict.Misrounds, verdict.Flushes
	cc := func(flags string, v Verdict, code string) Result { return made("cc", "cpu", flags, "div.f32", v, code) }
	with := func(r Result, change func(*Result)) Result {
		change(&r)
		return r
	}
	at := func(version string, v Verdict) Result { return made("cc@"+version, "cpu", "", "div.f32", v, "a") }
	base, noDigest := cc("-O2", correct, "a"), func(r *Result) { r.Code = nil }
	for _, c := range []struct {
		name, kind string
		results    []Result
		want       []string
	}{
		{"an idle flag", "no-effect", []Result{base, cc("-O2 -Xclang -g", correct, "a")},
			[]string{"-Xclang -g changed nothing for div.f32 under cc on cpu: the code and the results are the same without it."}},
		{"other code", "no-effect", []Result{base, cc("-O2 -g", correct, "b")}, nil},
		{"no code to compare", "no-effect", []Result{with(base, noDigest), with(cc("-O2 -g", correct, "a"), noDigest)}, nil},
		{"other SASS", "no-effect", []Result{base, with(cc("-O2 -g", correct, "a"), func(r *Result) { r.SASS = &Listing{Digest: "b"} })}, nil},
		{"other figures", "no-effect", []Result{base, cc("-O2 -g", flushes, "a")}, nil},
		{"another environment", "no-effect", []Result{base, with(cc("-O2 -g", correct, "a"), func(r *Result) { r.Env = map[string]string{"A": "1"} })}, nil},
		{"another order", "no-effect", []Result{cc("-a -b", correct, "a"), cc("-b -a -g", correct, "a")}, nil},
		{"a rejected flag", "no-effect", []Result{base, notOK("cc", "cpu", "-O2 -g", "div.f32", verdict.Rejected, "no")}, nil},
		{"two flags that need each other", "needs-another-flag",
			[]Result{base, cc("-O2 -a", correct, "a"), cc("-O2 -b", correct, "a"), cc("-O2 -a -b", misrounds, "b")}, []string{
				"-a alone leaves div.f32 correct under cc on cpu, added to -O2; together with -b, the verdict is \"misrounds\".",
				"-b alone leaves div.f32 correct under cc on cpu, added to -O2; together with -a, the verdict is \"misrounds\"."}},
		{"idle only alone", "no-effect",
			[]Result{base, cc("-O2 -a", correct, "a"), cc("-O2 -b", correct, "a"), cc("-O2 -a -b", misrounds, "b")},
			[]string{"-a and -b changed nothing for div.f32 under cc on cpu, when added to -O2: the code and the results are the same without each."}},
		{"a flag that works anywhere", "needs-another-flag",
			[]Result{base, cc("-O2 -a", misrounds, "b"), cc("-O2 -b", correct, "a"), cc("-O2 -a -b", misrounds, "b")}, nil},
		{"no cure", "verdict-unchanged", []Result{cc("", misrounds, "a"), cc("-a -b", misrounds, "b")},
			[]string{"-a -b changes the code of div.f32 under cc on cpu, but leaves it not correctly rounded."}},
		{"spellings", "spellings-differ",
			[]Result{made("cc", "cpu", "", "rsqrt.f64", correct, "a"), made("cc", "cpu", "", "inv_sqrt.f64", misrounds, "a"), made("cc", "cpu", "", "inv_sqrt.f32", flushes, "a")},
			[]string{"Two spellings differ: rsqrt.f64 is correct but inv_sqrt.f64 misrounds, under cc on cpu."}},
		{"an unknown spelling", "spellings-differ",
			[]Result{made("cc", "cpu", "", "sqrt.f32", correct, "a"), made("cc", "cpu", "", "std_sqrt.f32", verdict.Unknown, "a")}, nil},
		{"a warning", "flag-warning", []Result{base, with(cc("-old", correct, "a"), func(r *Result) { r.Warnings = []string{"-old is deprecated"} })},
			[]string{"The compiler warns, under cc on cpu with -old: -old is deprecated"}},
		{"versions, in their order", "changed-in-version",
			[]Result{at("10.1", flushes), at("9.2", correct), at("11", flushes), at("9.1", correct), at("13", correct),
				notOK("cc@12", "cpu", "", "div.f32", verdict.Missing, "no")},
			[]string{`The answer changes between cc@9.2 and cc@10.1, from "correct" to "flushes", and so becomes less precise: div.f32 under cc@10.1 on cpu.`,
				`The answer changes between cc@11 and cc@13, from "flushes" to "correct", and so becomes more precise: div.f32 under cc@13 on cpu.`}},
		{"another count of special inputs", "changed-in-version",
			[]Result{with(at("1", misrounds), func(r *Result) { r.Special = 300 }), with(at("2", misrounds), func(r *Result) { r.Special = 310 })}, nil},
		{"a flag that a version lacks", "changed-in-version", []Result{notOK("cc@1", "cpu", "", "div.f32", verdict.Rejected, "no"), at("2", correct)},
			[]string{`The answer changes between cc@1 and cc@2, from "rejected" to "correct": div.f32 under cc@2 on cpu.`}},
	} {
		if got := messagesOf(c.kind, c.results...); !slices.Equal(got, c.want) {
			t.Errorf("%s:\ngot  %q\nwant %q", c.name, got, c.want)
		}
	}
}

// A finding speaks of every combination of its lists, so a block must hold
// nothing but the results that it was made from.
func TestBlocksAreExact(t *testing.T) {
	r := large(6, 5)
	l := arrange(r.Results)
	for _, v := range verdict.Verdicts {
		var chosen []int
		for i := range r.Results {
			if r.Results[i].Verdict == v && i%7 != 0 {
				chosen = append(chosen, i)
			}
		}
		var covered []int
		for _, b := range l.blocks(chosen, true) {
			for i, result := range r.Results {
				if slices.Contains(b.lists[byTarget], result.Target) && slices.Contains(b.lists[byProbe], result.Probe) &&
					(b.lists[byFlags][0] == everyFlagSet || slices.Contains(b.lists[byFlags], result.flagLabel())) {
					covered = append(covered, i)
				}
			}
		}
		if slices.Sort(covered); len(chosen) == 0 || !slices.Equal(covered, chosen) {
			t.Errorf("%s: got %v, want %v", v, covered, chosen)
		}
	}
}

func TestFindingsAreFew(t *testing.T) {
	if n := len(large(256, 10).Findings); n == 0 || n > 25 {
		t.Errorf("%d findings", n)
	}
}

func BenchmarkFindings(b *testing.B) {
	for _, flagSets := range []int{500, 5000} {
		results := large(flagSets, 10).Results
		b.Run(fmt.Sprint(len(results)), func(b *testing.B) {
			for b.Loop() {
				Findings(results)
			}
		})
	}
}
