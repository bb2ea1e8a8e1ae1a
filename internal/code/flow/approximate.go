package flow

import "github.com/flagmatrix/flagmatrix/internal/formula"

// influence is what the code between an approximation and a later value does to it.
type influence struct {
	sums      int // additions on the longest way
	residuals int // additions of a term that is free of the approximation
	// steps bounds the Newton steps up to where two ways last met, as they do in every refinement.
	steps     int
	hidden    bool // it passes through something that might repair it
	onlyTests bool // it only steers selections
}

// decides reports whether root keeps the error of the approximation a: too few
// Newton steps follow it, and nothing else that might repair it. The values are
// those that root is made of, arguments first.
func decides(a, root *Value, values []*Value, precision int) bool {
	reach := map[*Value]influence{a: {}}
	for _, v := range values {
		if v.id > a.id {
			if in, ok := influenceOn(v, reach); ok {
				reach[v] = in
			}
		}
	}
	in, ok := reach[root]
	if !ok || in.hidden || in.onlyTests {
		return false
	}
	// A step at best doubles the good bits, and correct rounding takes about twice
	// the bits of the result.
	return in.steps == 0 || in.steps < 8 && int(a.Const)<<in.steps < 2*precision-4
}

func influenceOn(v *Value, reach map[*Value]influence) (influence, bool) {
	out := influence{onlyTests: true}
	var touched [3]bool
	count, found := 0, false
	for i, arg := range meaningfulArgs(v) {
		in, ok := reach[arg]
		if !ok || v.Kind == Select && i > 0 && !armIsReached(v, i, reach) {
			continue
		}
		found = true
		out.hidden = out.hidden || in.hidden
		if v.Kind == Select && i == 0 {
			// A selection by the sign of a residual may be correcting the last bit.
			out.hidden = out.hidden || in.sums > 0
			continue
		}
		if in.onlyTests {
			continue
		}
		count++
		touched[min(i, 2)] = true
		out.onlyTests = false
		out.sums, out.residuals = max(out.sums, in.sums), max(out.residuals, in.residuals)
		out.steps = max(out.steps, in.steps)
	}
	out.hidden = out.hidden || v.Kind == Opaque
	if v.Kind == Merge || v.Kind == Select || v.Kind == Concat {
		return out, found // these pass a value on, and compute nothing
	}
	if count > 0 && (v.Op == formula.Add || v.Op == formula.Sub || v.Op == formula.FMA) {
		out.sums++
		left, right := touched[0], touched[1]
		if v.Op == formula.FMA {
			left, right = left || right, touched[2]
		}
		if left != right {
			out.residuals++
		}
	}
	if count > 1 {
		// A Newton step has one residual, and at most two sums.
		out.steps = max(out.residuals, (out.sums+1)/2)
	}
	return out, found
}

// armIsReached looks past the inner selections on the same condition. Under a lane mask every write
// is one, so a register seems to keep what only the lanes of the other arm have put there.
func armIsReached(selection *Value, arm int, reach map[*Value]influence) bool {
	reached := false
	reachable(selection.Args[arm:arm+1], func(v *Value) []*Value {
		switch _, in := reach[v]; {
		case !in || reached:
		case v.Kind == Merge:
			return v.Args
		case v.Kind == Select && v.Args[0] == selection.Args[0]:
			return v.Args[arm : arm+1]
		default:
			reached = true
		}
		return nil
	})
	return reached
}

// decidingApproximation is an approximate instruction or an allowance that
// decides root, or nil.
func decidingApproximation(root *Value, precision int) *Value {
	// A fixed number keeps the search linear.
	const maxCandidates = 64
	values := reachable([]*Value{root}, meaningfulArgs)
	tried := 0
	for i := len(values) - 1; i >= 0 && tried < maxCandidates; i-- {
		if v := values[i]; v.Kind == Approximate || v.Kind == Allowance {
			tried++
			if decides(v, root, values[i:], precision) {
				return v
			}
		}
	}
	return nil
}
