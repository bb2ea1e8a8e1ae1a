package exact_test

import (
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/mpfr"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// sample is the inputs that p is judged on, with their hard cases.
func sample(tb testing.TB, p probes.Probe, n int) []formula.Operands {
	tb.Helper()
	set, err := inputs.New(p.Signature, inputs.Request{Size: strconv.Itoa(n), Seed: *seed})
	if err != nil {
		tb.Fatal(err)
	}
	var all []formula.Operands
	var batch inputs.Batch
	for stream, block := set.Stream(), kernel.NewBlock(); stream.Next(block, &batch); {
		for i := range batch.Len {
			all = append(all, formula.Operands{block.Get(p.Type, 0, i), block.Get(p.Type, 1, i), block.Get(p.Type, 2, i)})
		}
	}
	return all
}

func TestCatalogueAgreesWithMPFR(t *testing.T) {
	oracle := mpfr.New(t)
	for _, p := range probes.All() {
		if !p.Type.IsFloat() || p.Reference.Stepwise {
			continue
		}
		t.Run(p.Name, func(t *testing.T) {
			e, inputs := exact.New(p.Reference), sample(t, p, 2**seeded)
			for i, want := range oracle.RoundOnce(t, p.Reference.Root, mpfr.Nearest, 512, inputs) {
				if v := e.Eval(inputs[i]); v.State != exact.Outside || !function.Of(p.Reference.Root.Op).IgnoresNaN {
					agree(t, p.Type, inputs[i], v, want, 0x1p-22)
				}
			}
		})
	}
}

func slowShare(e *exact.Evaluator, inputs []formula.Operands) float64 {
	slow := 0
	for _, in := range inputs {
		if _, ok := e.Quick(in); !ok {
			slow++
		}
	}
	return float64(slow) / float64(len(inputs))
}

// fastProbes leaves out the probes of functions that have no estimate.
func fastProbes() []probes.Probe {
	return slices.DeleteFunc(probes.All(), func(p probes.Probe) bool {
		root := p.Reference.Root
		return root.IsCall() && function.Of(root.Op).Estimate == nil && function.Of(root.Op).Equals == nil
	})
}

func TestSlowPathIsRare(t *testing.T) {
	for _, p := range fastProbes() {
		if share := slowShare(exact.New(p.Reference), sample(t, p, 1<<14)); share > 0.02 {
			t.Errorf("%s: %.1f%% of the inputs take the slow path", p.Name, 100*share)
		}
	}
}

func TestActivationsTakeTheFastPath(t *testing.T) {
	for _, code := range []string{"log1pf(expf(x))", "0.5f*x*(1.0f + erff(x*0.70710678f))", "fmaxf(x, 0)"} {
		p, err := probes.Expression(probes.Definition{Type: "f32", Code: code})
		if err != nil {
			t.Fatal(err)
		}
		if share := slowShare(exact.New(p.Reference), sample(t, p, 1<<14)); share > 0.03 {
			t.Errorf("%s: %.1f%% of the inputs take the slow path", code, 100*share)
		}
	}
}

func TestFastPathDoesNotAllocate(t *testing.T) {
	for _, p := range fastProbes() {
		e, in := exact.New(p.Reference), formula.Operands{7, 3, 2}
		if p.Type.IsFloat() {
			in = formula.Operands{p.Type.Round(1.3), p.Type.Round(0.7), p.Type.Round(2.1)}
		}
		if n := testing.AllocsPerRun(10, func() { e.Eval(in).ULP(0) }); n != 0 {
			t.Errorf("%s allocates %v times", p.Name, n)
		}
	}
}

func processorTime(b *testing.B) int64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// BenchmarkEval gives the processor time for one of the inputs that a probe is judged on.
func BenchmarkEval(b *testing.B) {
	all := probes.All()
	for name, code := range map[string]string{
		"sigmoid": "1/(1+exp(-x))", "softplus": "log(1+exp(x))", "gaussian": "exp(-x*x/2)", "hypot": "sqrt(x*x+y*y)",
		"log1p_exp": "log1p(exp(x))", "gelu": "x*(1+erf(x/sqrt(2)))/2", "relu": "fmax(x,0)", "square": "sqrt(x)*sqrt(x)",
	} {
		p, err := probes.Expression(probes.Definition{Name: "own_" + name, Type: "f32", Code: code})
		if err != nil {
			b.Fatal(err)
		}
		all = append(all, p)
	}
	for _, p := range all {
		b.Run(p.Name, func(b *testing.B) {
			e, inputs := exact.New(p.Reference), sample(b, p, 1<<17)
			share := slowShare(e, inputs)
			runtime.GC()
			began := processorTime(b)
			for b.Loop() {
				for _, in := range inputs {
					e.Eval(in)
				}
			}
			b.ReportMetric(float64(processorTime(b)-began)/float64(b.N*len(inputs)), "ns/input")
			b.ReportMetric(100*share, "%slow")
			b.ReportMetric(0, "ns/op")
		})
	}
}
