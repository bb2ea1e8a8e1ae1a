package judge

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/expr"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

const (
	f16 = number.F16
	f32 = number.F32
	f64 = number.F64
)

type function func(inputs.Point) uint64

// goKernel is a kernel written in Go, so that a test can give it any fault.
type goKernel struct {
	kernel.Signature
	loop   func() function // makes one for each worker; nil stores nothing
	single function        // nil if there is no such mode
	open   func(inputs.Point) (kernel.Outcome, bool)
	err    error

	opened, closed atomic.Int32
}

func (k *goKernel) Modes() []kernel.Mode {
	if k.single != nil {
		return []kernel.Mode{kernel.Loop, kernel.Single}
	}
	return []kernel.Mode{kernel.Loop}
}

func (k *goKernel) Open(context.Context) (kernel.Worker, error) {
	k.opened.Add(1)
	w := &goWorker{kernel: k, block: kernel.NewBlock()}
	if k.loop != nil {
		w.loop = k.loop()
	}
	return w, nil
}

type goWorker struct {
	kernel *goKernel
	block  kernel.Block
	loop   function
}

func (w *goWorker) Block() kernel.Block { return w.block }

func (w *goWorker) Close() error {
	w.kernel.closed.Add(1)
	return nil
}

func (w *goWorker) Run(_ context.Context, n int, mode kernel.Mode) (open []kernel.Outcome, err error) {
	k, f := w.kernel, w.loop
	if mode == kernel.Single {
		f = k.single
	}
	for i := 0; i < n && f != nil; i++ {
		var in inputs.Point
		for operand := range k.Arity {
			in[operand] = w.block.Get(k.Type, operand, i)
		}
		w.block.Set(k.Type, kernel.ResultPlane, i, f(in))
		if k.open == nil {
			continue
		}
		if o, ok := k.open(in); ok {
			o.Index = i
			open = append(open, o)
		}
	}
	return open, k.err
}

func parse(tb testing.TB, t number.Type, code string, stepwise bool) kernel.Signature {
	tb.Helper()
	reference, err := expr.Parse(code, expr.Options{Type: t, Stepwise: stepwise})
	if err != nil {
		tb.Fatal(err)
	}
	return kernel.Signature{Type: t, Arity: max(1, expr.Arity(code)), Reference: reference}
}

func newKernel(sig kernel.Signature, f function) *goKernel {
	return &goKernel{Signature: sig, loop: func() function { return f }}
}

// faulty is the reference, with each result passed through fault.
func faulty(sig kernel.Signature, fault func(in inputs.Point, right uint64) uint64) *goKernel {
	return &goKernel{Signature: sig, loop: func() function {
		reference := exact.New(sig.Reference)
		return func(in inputs.Point) uint64 { return fault(in, reference.Eval(in).Bits) }
	}}
}

func flawless(_ inputs.Point, right uint64) uint64 { return right }

// inDouble computes f in float64 and rounds the result.
func inDouble(t number.Type, f func(x, y, z float64) float64) function {
	return func(in inputs.Point) uint64 {
		return t.Round(f(t.Float64(in[0]), t.Float64(in[1]), t.Float64(in[2])))
	}
}

func taskOf(tb testing.TB, k *goKernel, r inputs.Request) Task {
	tb.Helper()
	set, err := inputs.New(k.Signature, r)
	if err != nil {
		tb.Fatal(err)
	}
	return Task{Signature: k.Signature, Written: k.Reference.Root, Set: set, Runner: k, Jobs: 1}
}

func run(tb testing.TB, task Task) *verdict.Tally {
	tb.Helper()
	tally, err := Run(tb.Context(), task)
	if err != nil {
		tb.Fatal(err)
	}
	return tally
}

func at(points ...string) inputs.Request { return inputs.Request{At: points} }

func all(domain string) inputs.Request {
	return inputs.Request{Size: "exhaustive", Domains: []string{domain}}
}

var quick = inputs.Request{Size: "quick"}

// show also proves that every figure is finite.
func show(tb testing.TB, v any) string {
	tb.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}
