package flow

import (
	"math/big"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const (
	f16, f32, f64 = number.F16, number.F32, number.F64

	exact, flushes, approximate = verdict.FlowExact, verdict.FlowFlushes, verdict.FlowApproximate
	differs, unknown            = verdict.FlowDiffers, verdict.FlowUnknown
)

// builder writes a kernel's arithmetic briefly.
type builder struct {
	*Machine
	x, y, z *Value
	mode    Mode
}

func newBuilder(r formula.Reference, c Context) builder {
	b := builder{Machine: NewMachine(NewGraph(kernel.Signature{Type: r.Root.Type, Reference: r}, c))}
	b.At(0, "op")
	bits := r.Root.Type.Bits()
	b.x, b.y, b.z = b.Load(b.element(0), bits), b.Load(b.element(1), bits), b.Load(b.element(2), bits)
	return b
}

func (b builder) element(plane int) *Value {
	size := b.signature.Type.Size()
	return b.Offset(b.Int(Add, b.Argument(0, 64), b.Int(Mul, b.Index(64), b.Const(64, uint64(size)))), int64(kernel.Offset(plane)*size))
}

func (b builder) with(m Mode) builder { b.mode = m; return b }
func (b builder) do(op formula.Op, args ...*Value) *Value {
	return b.IEEE(op, Binary(args[0].Bits), b.mode, args...)
}
func (b builder) to(t number.Type, v *Value) *Value { return b.Convert(t, Binary(v.Bits), b.mode, v) }
func (b builder) f(f float64) *Value                { return b.Float(b.signature.Type, f) }

// newton refines an estimate of 1/x.
func (b builder) newton(r *Value) *Value {
	return b.do(formula.FMA, r, b.do(formula.FMA, b.Neg(b.x), r, b.f(1)), r)
}

func once(op formula.Op, t number.Type) formula.Reference {
	args := []*formula.Node{formula.Var(t, 0), formula.Var(t, 1), formula.Var(t, 2)}
	return formula.Reference{Root: formula.Apply(op, args[:arities[op]]...)}
}

func TestFlowOfStoredValue(t *testing.T) {
	x, y, z := formula.Var(f32, 0), formula.Var(f32, 1), formula.Var(f32, 2)
	over := func(a, b int64) formula.Reference {
		return formula.Reference{Root: formula.Apply(formula.Div, x, &formula.Node{Op: formula.Literal, Type: f32, Value: big.NewRat(a, b)})}
	}
	sum := formula.Apply(formula.Add, formula.Apply(formula.Mul, x, y), z)
	div, sqrt := once(formula.Div, f32), once(formula.Sqrt, f32)
	recip := formula.Reference{Root: formula.Apply(formula.Div, formula.Int(f32, 1), x)}
	mulAdd := func(b builder) *Value { return b.do(formula.Add, b.z, b.do(formula.Mul, b.y, b.x)) }
	for _, c := range []struct {
		name      string
		reference formula.Reference
		code      func(b builder) *Value
		want      verdict.Flow
	}{
		{"commuted product", once(formula.Mul, f32), func(b builder) *Value { return b.do(formula.Mul, b.y, b.x) }, exact},
		{"swapped quotient", div, func(b builder) *Value { return b.do(formula.Div, b.y, b.x) }, differs},
		{"negated difference, wrong at zero", once(formula.Sub, f32), func(b builder) *Value { return b.Neg(b.do(formula.Sub, b.y, b.x)) }, differs},
		{"power of two", over(4, 1), func(b builder) *Value { return b.do(formula.Mul, b.x, b.f(0.25)) }, exact},
		{"rounded reciprocal", over(13, 1), func(b builder) *Value { return b.do(formula.Mul, b.x, b.f(1.0/13)) }, differs},
		{"rounded literal", over(1, 10), func(b builder) *Value { return b.do(formula.Div, b.x, b.f(0.1)) }, differs},
		{"half through double and float", once(formula.Div, f16), func(b builder) *Value {
			return b.to(f16, b.to(f32, b.do(formula.Div, b.to(f64, b.x), b.to(f64, b.y))))
		}, exact},
		{"half through a flushing float", once(formula.Mul, f16), func(b builder) *Value {
			return b.to(f16, b.with(Mode{Flush: true}).do(formula.Mul, b.to(f32, b.x), b.to(f32, b.y)))
		}, exact},
		{"fma through double", once(formula.FMA, f32), func(b builder) *Value {
			return b.to(f32, b.do(formula.FMA, b.to(f64, b.x), b.to(f64, b.y), b.to(f64, b.z)))
		}, differs},
		{"double through float", once(formula.Sqrt, f64), func(b builder) *Value { return b.to(f64, b.do(formula.Sqrt, b.to(f32, b.x))) }, differs},
		{"truncating narrowing", sqrt, func(b builder) *Value {
			return b.with(Mode{Rounding: TowardZero}).to(f32, b.do(formula.Sqrt, b.to(f64, b.x)))
		}, differs},
		{"root then reciprocal", once(formula.Rsqrt, f32), func(b builder) *Value { return b.do(formula.Div, b.f(1), b.do(formula.Sqrt, b.x)) }, differs},
		{"directed rounding", div, func(b builder) *Value { return b.with(Mode{Rounding: Up}).do(formula.Div, b.x, b.y) }, differs},
		{"flushing", div, func(b builder) *Value { return b.with(Mode{Flush: true}).do(formula.Div, b.x, b.y) }, flushes},
		{"flushing product with one", div, func(b builder) *Value {
			return b.do(formula.Div, b.with(Mode{Flush: true}).do(formula.Mul, b.x, b.f(1)), b.y)
		}, flushes},
		{"assumption", div, func(b builder) *Value { return b.with(Mode{Assumes: "nnan"}).do(formula.Div, b.x, b.y) }, unknown},
		{"fused for the exact value", formula.Reference{Root: sum}, func(b builder) *Value { return b.do(formula.FMA, b.x, b.y, b.z) }, exact},
		{"unfused for the exact value", formula.Reference{Root: sum}, mulAdd, differs},
		{"unfused stepwise", formula.Reference{Root: sum, Stepwise: true}, mulAdd, exact},
		{"fusable stepwise", formula.Reference{Root: sum, Stepwise: true}, func(b builder) *Value { return mulAdd(b.with(Mode{Fusable: true})) }, approximate},
		{"scaled approximation", sqrt, func(b builder) *Value {
			r := b.Approximate("sqrt.approx", f32, 0, b.x)
			return b.Select(b.Compare(Less, f32, b.x, b.f(1e-30)), b.do(formula.Mul, r, b.f(0x1p-16)), r)
		}, approximate},
		{"one Newton step", recip, func(b builder) *Value { return b.newton(b.Approximate("rcp", f32, 12, b.x)) }, approximate},
		{"sums after one Newton step", recip, func(b builder) *Value {
			return b.do(formula.Sub, b.do(formula.Add, b.newton(b.Approximate("rcp", f32, 12, b.x)), b.y), b.z)
		}, approximate},
		{"three Newton steps", recip, func(b builder) *Value { return b.newton(b.newton(b.newton(b.Approximate("rcp", f32, 12, b.x)))) }, unknown},
		{"last bit chosen by a residual", sqrt, func(b builder) *Value {
			r := b.Approximate("sqrt.approx", f32, 0, b.x)
			return b.Select(b.Compare(Greater, f32, b.do(formula.FMA, b.Neg(r), r, b.x), b.f(0)), b.Offset(r, 1), r)
		}, unknown},
		{"approximation into the unknown", recip, func(b builder) *Value { return b.Opaque("fix", 32, b.Approximate("rcp", f32, 0, b.x)) }, unknown},
		{"vendor's sequence", recip, func(b builder) *Value {
			return b.Sequence("the sequence", b.do(formula.Div, b.f(1), b.x), b.Approximate("rcp", f32, 0, b.x))
		}, exact},
		{"one path approximate", div, func(b builder) *Value {
			return b.Merge(b.do(formula.Div, b.x, b.y), b.Approximate("div", f32, 0, b.x, b.y))
		}, approximate},
		{"both sides of a mask", div, func(b builder) *Value {
			bit, q := b.Compare(Less, f32, b.x, b.y), b.do(formula.Div, b.x, b.y)
			return b.Select(b.Not(bit), q, b.Select(bit, q, b.f(0)))
		}, exact},
		{"two unknown masks", div, func(b builder) *Value {
			q := b.do(formula.Div, b.x, b.y)
			return b.Select(b.Opaque("test", 1), b.Select(b.Opaque("test", 1), q, b.f(0)), q)
		}, unknown},
		{"one path opaque", div, func(b builder) *Value { return b.Merge(b.do(formula.Div, b.x, b.y), b.Opaque("other", 32)) }, unknown},
		{"sign flipped in the upper register", once(formula.Neg, f64), func(b builder) *Value {
			return b.Concat(b.Extract(b.x, 0, 32), b.Int(Xor, b.Extract(b.x, 32, 32), b.Const(32, 1<<31)))
		}, exact},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBuilder(c.reference, Context{})
			b.Store(b.element(kernel.ResultPlane), c.code(b))
			if r := b.Reading(Code{}); r.Flow != c.want || r.Reason == "" {
				t.Errorf("flow %d (%s), want %d", r.Flow, r.Reason, c.want)
			}
		})
	}
}

func TestContextFlushesOnlyItsType(t *testing.T) {
	for typ, want := range map[number.Type]verdict.Flow{f16: exact, f32: flushes, f64: exact} {
		b := newBuilder(once(formula.Add, typ), Context{FlushF32: true})
		b.Store(b.element(kernel.ResultPlane), b.do(formula.Add, b.x, b.y))
		if r := b.Reading(Code{}); r.Flow != want {
			t.Errorf("%s has flow %d, want %d", typ, r.Flow, want)
		}
	}
}

func TestWalkGivesUp(t *testing.T) {
	for reason, step := range map[string]func(b builder, pc int){
		"nest too deeply": func(b builder, _ int) { b.Call(0); b.Return() },
		"too long":        func(builder, int) {},
		"no store":        func(b builder, _ int) { b.Jump(0) },
	} {
		b := newBuilder(once(formula.Div, f32), Context{})
		b.Walk(0, func(pc int) { step(b, pc) })
		if r := b.Reading(Code{}); r.Flow != unknown || !strings.Contains(r.Reason, reason) {
			t.Errorf("flow %d (%s), want unknown (%s)", r.Flow, r.Reason, reason)
		}
	}
}

func TestLoopThatKeepsDividingIsNotOneDivision(t *testing.T) {
	b := newBuilder(once(formula.Div, f32), Context{})
	b.Set("r", b.x)
	b.Walk(0, func(pc int) {
		if pc == 0 {
			b.Set("r", b.do(formula.Div, b.Get("r", 32), b.y))
			b.Fork(0)
			return
		}
		b.Store(b.element(kernel.ResultPlane), b.Get("r", 32))
		b.Return()
	})
	if r := b.Reading(Code{}); r.Flow != unknown || b.failure != "" {
		t.Errorf("flow %d (%s), want unknown, from a walk that settles", r.Flow, r.Reason)
	}
}

func TestStackKeepsBytesApart(t *testing.T) {
	b := newBuilder(once(formula.Div, f32), Context{})
	b.Store(b.Stack(0), b.Concat(b.x, b.x, b.x))
	b.Store(b.Stack(4), b.y)
	if got := b.Load(b.Stack(0), 96); got != b.Concat(b.x, b.y, b.x) {
		t.Errorf("an overlapping store left %+v", got)
	}
	b.Store(b.Int(Add, b.Stack(0), b.Index(64)), b.z)
	if got := b.Load(b.Stack(0), 32); got.Kind != Opaque {
		t.Errorf("a store at an unknown index left %+v", got)
	}
}

func TestSelectOfHalves(t *testing.T) {
	b := newBuilder(once(formula.Div, f64), Context{})
	bit := b.Compare(Less, f64, b.x, b.y)
	half := func(low int) *Value { return b.Select(bit, b.Extract(b.x, low, 32), b.Extract(b.y, low, 32)) }
	if got := b.Concat(half(0), half(32)); got != b.Select(bit, b.x, b.y) {
		t.Errorf("the halves of one choice make %+v", got)
	}
	if got := b.Concat(half(32), half(0)); got.Kind != Concat {
		t.Errorf("swapped halves make %+v", got)
	}
}

func TestMatchTakesBackAGuess(t *testing.T) {
	b := newBuilder(once(formula.Div, f32), Context{})
	pattern := IsOp(formula.Div, IsOp(formula.Mul, Any("a"), Any("b")), Any("a"))
	product := b.do(formula.Mul, b.x, b.y)
	if got, ok := Match(pattern, b.do(formula.Div, product, b.y)); !ok || got["a"] != b.y || got["b"] != b.x {
		t.Errorf("x*y/y gave %v, %v", got, ok)
	}
	if _, ok := Match(pattern, b.do(formula.Div, product, b.z)); ok {
		t.Error("x*y/z matches")
	}
}
