package ptx

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// rootKernel is meant to store the square root of x, which the body leaves in r.
func rootKernel(body string) string {
	return `.version 8.0
.entry k(.param .u64 data) {
	.reg .b64 at; .reg .b32 x, r, t; .reg .pred p;
	ld.param.u64 at, [data]; mov.u32 t, %tid.x; mad.wide.u32 at, t, 4, at;
	ld.global.f32 x, [at];
	` + body + `;
	st.global.f32 [at+786432], r;
}`
}

var root = kernel.Signature{Symbol: "k", Type: f32, Arity: 1, Reference: formula.Reference{Root: formula.Apply(formula.Sqrt, formula.Var(f32, 0))}}

func TestReadFollowsTheData(t *testing.T) {
	for body, want := range map[string]verdict.Flow{
		"sqrt.rn.f32 r, x":                       verdict.FlowExact,
		"sqrt.approx.f32 t, x; sqrt.rn.f32 r, x": verdict.FlowExact,
		"activemask.b32 t; sqrt.rn.f32 r, x":     verdict.FlowUnknown,
		".local .b32 m; st.local.f32 [m], x; ld.local.f32 t, [m]; sqrt.rn.f32 r, t": verdict.FlowExact,
		"sqrt.rn.ftz.f32 r, x":                                                    verdict.FlowFlushes,
		"cvt.ftz.f32.f32 t, x; sqrt.rn.f32 r, t":                                  verdict.FlowFlushes,
		"sqrt.rn.f32 t, x; sqrt.approx.f32 r, x":                                  verdict.FlowApproximate,
		"sqrt.rn.f32 r, x; setp.lt.f32 p, x, 0f3F800000; @p sqrt.approx.f32 r, x": verdict.FlowApproximate,
		"sqrt.rz.f32 r, x":                                                        verdict.FlowDiffers,
		"sqrt.rn.f32 r, x; cvt.sat.f32.f32 r, r":                                  verdict.FlowUnknown,
		"sqrt.rn.f32 r, x; shl.b32 r, r, 32":                                      verdict.FlowUnknown,
		"sqrt.rn.novel.f32 r, x":                                                  verdict.FlowUnknown,
		"sqrt.rn.f32 r, x; red.add.f32 [at], r":                                   verdict.FlowUnknown,
		"sqrt.rn.f32 r, x; call elsewhere, ()":                                    verdict.FlowUnknown,
		"sqrt.rn.f32 r, x; { .reg .b32 r; mov.b32 r, x; }":                        verdict.FlowExact,
	} {
		if got, err := parse(t, rootKernel(body)).Read(root, flow.Context{}); err != nil || got.Flow != want {
			t.Errorf("%s: got flow %d (%s), %v, want %d", body, got.Flow, got.Reason, err, want)
		}
	}
}

func TestListing(t *testing.T) {
	got, err := parse(t, rootKernel("sqrt.approx.ftz.f32 t, x;\n\t.loc 1 2 3\nUNUSED: sqrt.rn.f32 \t r, x")).Read(root, flow.Context{})
	if err != nil || got.Count != 7 || len(got.Listing) != 8 || !slices.Equal(got.Instructions, []string{"sqrt.approx.ftz.f32", "sqrt.rn.f32"}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if got.Listing[5].Deciding || got.Listing[6] != (verdict.Line{Text: "    sqrt.rn.f32 r, x;", Deciding: true}) {
		t.Errorf("got %+v", got.Listing)
	}
}

func TestBadText(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "not PTX",
		".version 8.0\n.entry k() {\nret;":    "line 3: the text ends",
		".version 8.0\n\n.global .b8 t[n];":   `line 3: found "n", want a count`,
		".version 8.0\n.entry other() {}":     "no kernel k",
		".version 8.0\n.entry k() { ret; }\n": "takes 0 parameters",
	} {
		m, err := Parse(text)
		if err == nil {
			_, err = m.Read(root, flow.Context{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func readAndEmulate(t *testing.T, text string) {
	m, err := Parse(text)
	if err != nil {
		return
	}
	if reading, err := m.Read(root, flow.Context{}); err == nil && reading.Reason == "" {
		t.Error("a reading has no reason")
	}
	var refused *kernel.NotEmulatedError
	if _, err := emulate(m, in{one, half, nan}); err != nil && !errors.As(err, &refused) {
		t.Errorf("got %v, which is no refusal", err)
	}
}

func FuzzModule(f *testing.F) {
	f.Add(rootKernel("sqrt.rn.f32 r, x"))
	f.Add(".version 8.0\n.file 1 \"a//b\"\n/* c */ .section .debug_info { .b8 1 }\n.global .attribute(.managed) .b8 t[][2] = {{1, 2}};")
	f.Add(".version 8.0\n.entry k(.param .u64 .ptr .align 4 p) .maxntid 256, 1, 1 { .reg .b32 %r<3>; .pragma \"nounroll\"; L: @!%r1 bra L; }")
	f.Fuzz(readAndEmulate)
}

func FuzzInstructions(f *testing.F) {
	for _, c := range exactCases {
		f.Add(c.body)
	}
	for body := range refusals {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) { readAndEmulate(t, wrap(body)) })
}
