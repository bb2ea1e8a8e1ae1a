package ptx

import (
	"context"
	"syscall"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/probes"
)

// BenchmarkChipSweep emulates and judges a fair sample of an exhaustive sweep. It
// reports processor time, which holds on a busy machine.
func BenchmarkChipSweep(b *testing.B) {
	inputs := uint64(1 << 27)
	if testing.Short() {
		inputs /= 16
	}
	spent := func() float64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return float64(usage.Utime.Nano() + usage.Stime.Nano())
	}
	for name, flags := range map[string]string{"plain": "-ptx", "fast": "-ptx --use_fast_math"} {
		b.Run(name, func(b *testing.B) {
			built := nvcc(b, testenv.NVCC, "*.f32", flags)
			for _, op := range []string{"exp", "exp2", "log", "log2", "sin", "cbrt", "rsqrt", "recip"} {
				b.Run(op, func(b *testing.B) {
					p, m := built.find(op + ".f32")
					runner, err := m.EmulateChip(p.Signature, sfu.Builtin())
					if err != nil {
						b.Fatal(err)
					}
					before := spent()
					for b.Loop() {
						ctx, stop := context.WithCancel(b.Context())
						_, err := probes.Judge(ctx, p, probes.Inputs{Size: "exhaustive"}, runner, probes.JudgeOptions{Progress: func(done, _ uint64) {
							if done >= inputs {
								stop()
							}
						}})
						if ctx.Err() == nil {
							b.Fatal(err)
						}
						stop()
					}
					b.ReportMetric((spent()-before)/float64(b.N)/float64(inputs), "cpu-ns/input")
				})
			}
		})
	}
}
