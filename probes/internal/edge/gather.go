package edge

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
)

// Faults keeps witnesses of each fault: one for each binade and class of each operand and of the
// exact result, so that a rare cause is not lost among a common one. A stratum keeps the input with
// the least hash, which does not depend on the order of inputs or on who saw them.
type Faults struct {
	t      number.Type
	arity  int
	byKind [2][kinds]*gathered // the real, then the open
}

type gathered struct {
	inputs uint64
	strata []*witness
	// ends have each operand's least and greatest magnitude, among inputs that are all normal.
	ends [len(formula.OperandNames)][2]*witness
}

type witness struct {
	Result
	hash uint64
}

// NewFaults is for a kernel of a float type.
func NewFaults(t number.Type, arity int) *Faults { return &Faults{t: t, arity: arity} }

// binades is the number of strata of one value.
func (fs *Faults) binades() int { return 2 * (fs.binade(fs.t.NaN()) + 1) }

func (fs *Faults) binade(magnitude uint64) int {
	t := fs.t
	if magnitude < t.MinNormal() {
		return bits.Len64(magnitude)
	}
	b := int(magnitude>>(t.Precision()-1)) + t.Precision()
	if magnitude > t.Inf() {
		b++
	}
	return b
}

// Add takes in the results of one input. It counts once for each fault among them.
func (fs *Faults) Add(results ...Result) {
	var counted uint32
	for i := range results {
		r := &results[i]
		k := classify(fs.t, r)
		if k == sound || counted>>k&1 != 0 {
			continue
		}
		counted |= 1 << k
		g := fs.of(fault{k, r.Open})
		g.inputs++
		fs.keep(g, r)
	}
}

// Include is Add for a result that may have been counted already.
func (fs *Faults) Include(r Result) {
	if k := classify(fs.t, &r); k != sound {
		g := fs.of(fault{k, r.Open})
		g.inputs = max(g.inputs, 1)
		fs.keep(g, &r)
	}
}

func (fs *Faults) slot(f fault) **gathered {
	if f.open {
		return &fs.byKind[1][f.kind]
	}
	return &fs.byKind[0][f.kind]
}

func (fs *Faults) of(f fault) *gathered {
	g := fs.slot(f)
	if *g == nil {
		*g = &gathered{strata: make([]*witness, (fs.arity+1)*fs.binades()+1<<(3*fs.arity))}
	}
	return *g
}

func (fs *Faults) keep(g *gathered, r *Result) {
	hash := Hash(r.In[:fs.arity])
	var kept *witness
	offer := func(stratum int) {
		if old := g.strata[stratum]; old == nil || hash < old.hash {
			if kept == nil {
				kept = &witness{*r, hash}
			}
			g.strata[stratum] = kept
		}
	}
	t, size, classes := fs.t, fs.binades(), 0
	for i := range fs.arity + 1 {
		value := r.Want
		if i < fs.arity {
			value = r.In[i]
			classes = classes<<3 | int(classOf(t, value))
		}
		offer(i*size + 2*fs.binade(t.Abs(value)) + int(value>>(t.Bits()-1)))
	}
	offer((fs.arity+1)*size + classes)
	if !slices.ContainsFunc(r.In[:fs.arity], func(operand uint64) bool { return classOf(t, operand) != isNormal }) {
		fs.stretch(g, r, hash)
	}
}

func (fs *Faults) stretch(g *gathered, r *Result, hash uint64) {
	for i := range fs.arity {
		for end, outwards := range [2]int{-1, +1} {
			old := g.ends[i][end]
			if old == nil || cmp.Or(outwards*cmp.Compare(fs.t.Abs(r.In[i]), fs.t.Abs(old.In[i])), cmp.Compare(old.hash, hash)) > 0 {
				g.ends[i][end] = &witness{*r, hash}
			}
		}
	}
}

// all has nil for what is not filled.
func (g *gathered) all() []*witness {
	list := slices.Clip(g.strata)
	for _, ends := range g.ends {
		list = append(list, ends[:]...)
	}
	return list
}

// Hash orders inputs as if at random.
func Hash(operands []uint64) (hash uint64) {
	for _, operand := range operands {
		hash = draw.Mix(hash + operand + 1)
	}
	return hash
}

// Merge takes in another's witnesses.
func (fs *Faults) Merge(other *Faults) {
	for _, f := range other.faults() {
		from, to := *other.slot(f), fs.of(f)
		to.inputs += from.inputs
		for _, w := range from.all() {
			if w != nil {
				fs.keep(to, &w.Result)
			}
		}
	}
}

// faults lists those that were seen, the real ones first.
func (fs *Faults) faults() (list []fault) {
	for open := range fs.byKind {
		for k, g := range fs.byKind[open] {
			if g != nil {
				list = append(list, fault{kind(k), open == 1})
			}
		}
	}
	return list
}

// witnesses lists each once, in order of input.
func (g *gathered) witnesses() (list []Result) {
	for _, w := range g.all() {
		if w != nil {
			list = append(list, w.Result)
		}
	}
	slices.SortFunc(list, func(a, b Result) int { return a.In.Compare(b.In) })
	return slices.CompactFunc(list, func(a, b Result) bool { return a.In == b.In })
}
