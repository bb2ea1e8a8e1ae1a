package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flagmatrix/flagmatrix/internal/lookalike"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// invalid is a value that no report can hold, and the dotted path to it.
type invalid struct{ field, message string }

func invalidf(field, format string, args ...any) *invalid {
	return &invalid{field, fmt.Sprintf(format, args...)}
}

// oneOf allows the empty value too.
func oneOf[T ~string](field string, allowed []T, values ...T) *invalid {
	for _, v := range values {
		if v != "" && !slices.Contains(allowed, v) {
			names, name := asStrings(allowed), field[strings.LastIndex(field, ".")+1:]
			typed := shorten(string(v), 40)
			return invalidf(field, "unknown %s %q: it is one of %s%s", name, typed, join(names, "or"), suggest.Hint(typed, names))
		}
	}
	return nil
}

// checkResult also brings r to the form that this build writes.
func checkResult(r *Result) *invalid {
	r.Toolchain, r.Target, r.Probe = strings.TrimSpace(r.Toolchain), strings.TrimSpace(r.Target), strings.TrimSpace(r.Probe)
	for _, required := range [][2]string{{"toolchain", r.Toolchain}, {"probe", r.Probe}, {"status", string(r.Status)}} {
		if required[1] == "" {
			return invalidf(required[0], "it has no %s", required[0])
		}
	}
	r.Probe = canonicalProbe(r.Probe)
	if r.Status == verdict.OK && r.Verdict == "" {
		return invalidf("status", "its status is ok, but it has no verdict")
	}
	bad := cmp.Or(
		oneOf("status", verdict.Statuses, r.Status), oneOf("verdict", verdict.Verdicts, r.Verdict),
		oneOf("basis", verdict.Bases, r.Basis), oneOf("promise", verdict.Promises, r.Promise), oneOf("observed", verdict.Observations, r.Observed),
		checkFlags("flags", r.Flags), checkFlags("compile_flags", r.CompileFlags), checkFlags("link_flags", r.LinkFlags),
		checkFigures(r.Measured), checkPrecision(r.Precision))
	if r.Layers != nil {
		bad = cmp.Or(bad, oneOf("layers.driver", verdict.Verdicts, r.Layers.Driver), oneOf("layers.code", verdict.Verdicts, r.Layers.Code))
	}
	if r.Cost != nil && (r.Cost.Nanoseconds < 0 || r.Cost.Instructions < 0) {
		bad = cmp.Or(bad, invalidf("cost", "its cost is negative"))
	}
	if r.Status != verdict.OK {
		r.Verdict, r.Basis, r.Promise = "", "", ""
	}
	return bad
}

func canonicalProbe(name string) string {
	if operation, t := splitProbe(name); t != 0 {
		return operation + "." + t.String()
	}
	return name
}

// splitProbe returns the zero type for a name that ends in none.
func splitProbe(name string) (operation string, t number.Type) {
	if i := strings.LastIndexByte(name, '.'); i >= 0 {
		if t, err := number.ParseType(name[i+1:]); err == nil {
			return name[:i], t
		}
	}
	return name, 0
}

func checkFlags(field string, flags []string) *invalid {
	for _, flag := range flags {
		if r, _ := utf8.DecodeRuneInString(flag); strings.ContainsRune(lookalike.Dashes, r) {
			return invalidf(field, "in %q, %s", flag, lookalike.Explain(r))
		}
	}
	return nil
}

func checkFigures(m *Measured) *invalid {
	if m == nil {
		return nil
	}
	return cmp.Or(notNegative("max_ulp", m.MaxULP), notNegative("bound_ulp", m.BoundULP), notNegative("max_ulp_opencl", m.MaxULPLow),
		notNegative("bound_ulp_opencl", m.BoundULPLow), notNegative("overflow_ulp_opencl", m.OverflowULP))
}

func notNegative(field string, figure *float64) *invalid {
	if figure != nil && *figure < 0 {
		return invalidf(field, "%s is negative", field)
	}
	return nil
}

func checkReport(r *Report) *invalid {
	if bad := namedIn("region", verdict.Regions, r.Region...); bad != nil {
		return bad
	}
	if r.Budget != nil {
		if bad := checkBudget("budget.", r.Budget.Budget); bad != nil {
			return bad
		}
	}
	for i, e := range r.Expectations {
		path := fmt.Sprintf("expectations.%d.", i)
		if bad := cmp.Or(
			oneOf(path+"status", verdict.Statuses, e.Status...), oneOf(path+"verdict", verdict.Verdicts, e.Verdict...),
			oneOf(path+"promise", verdict.Promises, e.Promise...), oneOf(path+"basis", verdict.Bases, e.Basis...),
			checkBudget(path, verdict.Budget{MaxULP: e.MaxULP, MaxAbs: e.MaxAbs, MaxRel: e.MaxRel, Regions: e.Region})); bad != nil {
			return bad
		}
		indexes := slices.Clone(e.Selected)
		for _, f := range e.Failures {
			if f.Result != nil {
				indexes = append(indexes, *f.Result)
			}
		}
		for _, index := range indexes {
			if index < 0 || index >= len(r.Results) {
				return invalidf(path, "expectation %d refers to the result at index %d, but the report has %s", i+1, index, count(len(r.Results), "result"))
			}
		}
	}
	return checkShard(r)
}

func checkShard(r *Report) *invalid {
	s := r.Shard
	switch {
	case s == nil:
		return nil
	case s.Index < 1 || s.Index > s.Count:
		return invalidf("shard.index", "there is no shard %d of %d", s.Index, s.Count)
	case len(s.Positions) != len(r.Results) && !r.Partial:
		return invalidf("shard.positions", "the shard has %s for %s", count(len(s.Positions), "position"), count(len(r.Results), "result"))
	}
	for _, p := range s.Positions {
		if p < 0 || p >= s.Total {
			return invalidf("shard.positions", "the position %d is outside the matrix's %s", p, count(s.Total, "result"))
		}
	}
	return nil
}
