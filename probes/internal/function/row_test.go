package function_test

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

func TestOneRowIsEnough(t *testing.T) {
	const f32 = number.F32
	chosen, err := probes.Select([]string{"minimal.f32"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	p := chosen[0]
	if code, _ := p.Spelling(kernel.C); code != "minimalf(x)" {
		t.Errorf("in C it is %q", code)
	}
	evaluator := func(code string) *exact.Evaluator {
		own, err := probes.Expression(probes.Definition{Type: "f32", Code: code})
		if err != nil {
			t.Fatal(err)
		}
		return exact.New(own.Reference)
	}
	forms, direct := []*exact.Evaluator{exact.New(p.Reference), evaluator("std::minimal(x*3/3)")}, evaluator("log(1+x)")

	set, err := inputs.New(p.Signature, inputs.Request{Size: "2000"})
	if err != nil {
		t.Fatal(err)
	}
	var batch inputs.Batch
	block, nearEnd := kernel.NewBlock(), 0
	set.Stream().Next(block, &batch)
	for i := range batch.Len {
		in := inputs.Point{block.Get(f32, 0, i)}
		if x := f32.Float64(in[0]); -1 < x && x < -0.999 {
			nearEnd++
		}
		want := direct.Eval(in).Bits
		if f32.IsZero(in[0]) {
			want = in[0] // the sum would lose its sign
		}
		for _, form := range forms {
			if v := form.Eval(in); v.State != exact.Decided || !v.Matches(want) {
				t.Fatalf("at %#x: got %#x in state %d, want %#x", in[0], v.Bits, v.State, want)
			}
		}
	}
	if nearEnd < 10 {
		t.Errorf("only %d inputs are near the end of the domain", nearEnd)
	}
}
