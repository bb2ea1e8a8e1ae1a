// Package liberty finds out from a kernel's results how its source was rewritten.
//
// A rewritten formula gives any one wrong result by chance, so a result proves nothing. The
// kernel is run on a few hundred witnesses instead, and a variant is accepted only if it gives
// nearly all their results, right and wrong, and several that the source as written does not.
package liberty

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// Result is what a kernel returned for one input, in one of its modes.
type Result struct {
	In  inputs.Point
	Got uint64
}

// Kernel is what is examined.
type Kernel struct {
	// Sources are the ways to read its code, which differ where C and C++ do.
	Sources []*formula.Node
	Arity   int
	Set     *inputs.Set
	// Wrong are some of the inputs that it misrounds. A rare liberty shows only there.
	Wrong []inputs.Point
	// Run gives, for each mode, the results that are real bits.
	Run func([]inputs.Point) [][]Result
}

// Found is what the witnesses show.
type Found struct {
	verdict.Conduct
	readings []reading
}

// Explains reports whether a result is that of the source, rewritten as it was found to be.
func (f *Found) Explains(r Result) bool {
	return slices.ContainsFunc(f.readings, func(read reading) bool { return read.gives(f.Written.Type, r) })
}

// reading computes a result in some way. It may have none.
type reading func(inputs.Point) (uint64, bool)

func evaluated(ref formula.Reference) reading {
	e := exact.New(ref)
	return func(in inputs.Point) (uint64, bool) {
		v := e.Eval(in)
		return v.Bits, v.State == exact.Decided
	}
}

func stepwise(root *formula.Node) reading {
	return evaluated(formula.Reference{Root: root, Stepwise: true})
}

func (read reading) gives(t number.Type, r Result) bool {
	bits, ok := read(r.In)
	return ok && (bits == r.Got || t.IsNaN(bits) && t.IsNaN(r.Got))
}

const (
	// fewestTelling is how many results must set a variant apart from the source.
	fewestTelling = 6
	// tellingPerMiss is how many of those outweigh one that it does not give, as where a library misrounds.
	tellingPerMiss = 16
)

// Find runs the witnesses.
func Find(k Kernel) *Found {
	written := k.Sources[0]
	t, found := written.Type, &Found{Conduct: verdict.Conduct{Written: k.Sources[len(k.Sources)-1]}}
	var asWritten []reading
	for _, source := range k.Sources {
		asWritten = append(asWritten, stepwise(source))
	}
	for _, results := range k.Run(k.witnesses()) {
		// Flushing and overflow are matters of their own.
		var special []Result
		results = slices.DeleteFunc(results, func(r Result) bool {
			if slices.ContainsFunc(r.In[:], func(operand uint64) bool { return t.Abs(operand) >= t.Inf() }) {
				special = append(special, r)
				return true
			}
			bits, ok := asWritten[0](r.In)
			return !ok || t.IsSubnormal(bits) || t.Abs(bits) >= t.Inf()
		})
		// Of two readings of the source, the compiler's is the one that fits better.
		source, telling := k.Sources[0], results
		for i, read := range asWritten {
			if others := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return read.gives(t, r) }); len(others) <= len(telling) {
				source, telling = k.Sources[i], others
			}
		}
		if len(telling) >= fewestTelling {
			found.explain(source, results, telling)
		}
		if slices.ContainsFunc(special, func(r Result) bool { return ignoresSpecial(t, asWritten[0], r) && !found.Explains(r) }) {
			found.Liberties = append(found.Liberties, verdict.AssumesFinite)
		}
	}
	return found
}

// ignoresSpecial reports whether a result for an infinity or a NaN is another kind of value than is due.
func ignoresSpecial(t number.Type, asWritten reading, r Result) bool {
	due, ok := asWritten(r.In)
	kind := func(bits uint64) [3]bool { return [3]bool{t.IsNaN(bits), t.IsInf(bits), t.Abs(bits) < t.MinNormal()} }
	return ok && kind(due) != kind(r.Got)
}

// explain looks for the variant that misses the fewest results. Of several, only what they share is shown.
func (f *Found) explain(source *formula.Node, results, telling []Result) {
	t, ieee := source.Type, !has(source, mayMisround)
	fewest, shared := len(telling)/tellingPerMiss, []verdict.Liberty(nil)
	var best []reading
	var taken []int // how many liberties each of them takes
	try := func(read reading, takes []verdict.Liberty) {
		misses := 0
		for _, r := range results {
			if !read.gives(t, r) {
				if misses++; misses > fewest {
					return
				}
			}
		}
		if best == nil || misses < fewest {
			best, taken, fewest, shared = nil, nil, misses, slices.Clone(takes)
		}
		best, taken = append(best, read), append(taken, len(takes))
		shared = slices.DeleteFunc(shared, func(l verdict.Liberty) bool { return !slices.Contains(takes, l) })
	}
	list := variants(source)
	for _, v := range list[1:] {
		try(stepwise(v.root), v.takes)
	}
	// Wide steps give about what fused ones do, so they must do better to be believed.
	if ieee && (best == nil || fewest > 0) {
		for _, precision := range widerThan(t) {
			for _, v := range list {
				// Fusing or regrouping hardly changes a wide result, so the first that fits is taken.
				if best == nil || fewest > 0 {
					try(wide(v.root, precision), append(slices.Clip(v.takes), verdict.Widens))
				}
			}
		}
	}
	divides := has(source, func(op formula.Op) bool { return op == formula.Div || op == formula.Sqrt })
	if best == nil {
		f.Inexact = f.Inexact || ieee && divides && Roundings(source) <= 2
		return
	}
	// A liberty that is not needed, and so not claimed, explains nothing.
	if slices.Contains(taken, len(shared)) {
		var needed []reading
		for i, read := range best {
			if taken[i] == len(shared) {
				needed = append(needed, read)
			}
		}
		best = needed
	}
	// A correctly rounded rsqrt in place of 1/sqrt(x) gives what wide steps do.
	once := evaluated(formula.Reference{Root: source})
	if slices.Contains(shared, verdict.Widens) {
		if has(source, func(op formula.Op) bool { return op == formula.Sqrt }) &&
			!slices.ContainsFunc(results, func(r Result) bool { return !once.gives(t, r) }) {
			return
		}
		best = append(best, once) // for infinities, which the wide steps do not take
	}
	f.Liberties, f.readings = append(f.Liberties, shared...), append(f.readings, best...)
}

func has(n *formula.Node, test func(formula.Op) bool) bool {
	return n.Has(func(n *formula.Node) bool { return test(n.Op) })
}

// mayMisround reports whether an operation is left to a library.
func mayMisround(op formula.Op) bool {
	return !slices.Contains([]formula.Op{
		formula.Operand, formula.Literal, formula.Convert, formula.Neg, formula.Abs,
		formula.Add, formula.Sub, formula.Mul, formula.Div, formula.FMA, formula.Sqrt,
		formula.Less, formula.LessEqual, formula.Equal, formula.NotEqual, formula.Select,
	}, op)
}

// Roundings counts the steps of a formula that may round.
func Roundings(n *formula.Node) int {
	count := 1
	switch {
	case slices.Contains([]formula.Op{formula.Operand, formula.Neg, formula.Abs, formula.Select}, n.Op), n.IsComparison():
		count = 0
	case n.Op == formula.Literal:
		if f, isFloat64 := n.Value.Float64(); !n.Type.IsFloat() || isFloat64 && n.Type.Float64(n.Type.Round(f)) == f {
			count = 0
		}
	}
	for _, arg := range n.Args {
		count += Roundings(arg)
	}
	return count
}

// witnesses are numbers near 1; short ones of all sizes, whose products are ties that a second
// rounding gets wrong; known wrong inputs; and each operand as an infinity and as a NaN.
func (k Kernel) witnesses() []inputs.Point {
	const each = 256
	t, random := k.Sources[0].Type, rand.New(rand.NewPCG(3, 4))
	reach := max(t.MaxExp()/4, 7) // no product of a few such numbers leaves the normal ones
	draw := func(bits, reach int, signed bool) (in inputs.Point) {
		for i := range k.Arity {
			significand := float64(1<<(bits-1) | random.Uint64N(1<<(bits-1)))
			in[i] = t.Round(math.Ldexp(significand, random.IntN(2*reach+1)-reach-bits+1))
			if signed && random.IntN(4) == 0 {
				in[i] |= t.Sign()
			}
			if low, high := k.Set.Bounds(i); t.Rank(in[i]) < low || t.Rank(in[i]) > high {
				in[i] = t.FromRank(low + int64(random.Uint64N(uint64(high-low)+1)))
			}
		}
		return in
	}
	var points []inputs.Point
	for range each {
		points = append(points, draw(t.Precision(), 3, true), draw(t.Precision()/2+1, min(reach, 40), true))
	}
	// Only a term below even the x87's last bit tells one rounding from two.
	tiny := t.Round(math.Ldexp(1, max(-70, t.MinExp())))
	for n := range each / 2 * (k.Arity - 1) {
		in, i := draw(t.Precision()/2+1, 1, true), n%k.Arity
		if low, high := k.Set.Bounds(i); low <= t.Rank(tiny) && t.Rank(tiny) <= high {
			in[i] = tiny
			points = append(points, in)
		}
	}
	for _, in := range k.Wrong {
		far := func(operand uint64) bool { return math.Abs(math.Logb(t.Float64(operand))) > float64(reach) }
		if !slices.ContainsFunc(in[:k.Arity], far) {
			points = append(points, in)
		}
	}
	for i := range k.Arity {
		for _, value := range []uint64{t.Inf(), t.NaN()} {
			if _, high := k.Set.Bounds(i); t.Rank(value) <= high {
				in := draw(t.Precision(), 1, false)
				in[i] = value
				points = append(points, in)
			}
		}
	}
	slices.SortFunc(points, inputs.Point.Compare)
	return slices.Compact(points)
}
