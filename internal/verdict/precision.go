package verdict

// Precision is the error that a build yields, over every input that was tried.
type Precision struct {
	Source Source `json:"source"`
	All    Errors `json:"all"`
	// A region with no input is nil.
	Ordinary  *Errors `json:"ordinary,omitempty"`
	Extreme   *Errors `json:"extreme,omitempty"`
	Subnormal *Errors `json:"subnormal,omitempty"`
	Special   *Errors `json:"special,omitempty"`

	Typical   *Typical  `json:"typical,omitempty"`
	Liberties []Liberty `json:"liberties"`
	Edges     []Edge    `json:"edges,omitempty"`
	// FormulaULP is set where the code as written, with each step correctly rounded, is about as far off at the worst
	// ordinary input, and that is more than rounding. It is that error.
	FormulaULP *float64 `json:"formula_ulp,omitempty"`
	// Modes is set where a loop and a single call do not fare alike.
	Modes *Modes `json:"modes,omitempty"`
	// Budgets has the outcome of each budget that the run was given.
	Budgets []Outcome `json:"budgets,omitempty"`

	// Histogram has every input with a finite error. The others are All's NonFinite and Undecided, and its unbounded open ones.
	Histogram []Bar     `json:"histogram,omitempty"`
	Map       *ErrorMap `json:"map,omitempty"`
}

// Bar counts the inputs whose error is at most UpTo ULP, and above that of the bar before.
// A wrong result may be as near as a right one, so each kind has its count.
type Bar struct {
	UpTo  float64 `json:"up_to"`
	Right uint64  `json:"right,omitempty"`
	Wrong uint64  `json:"wrong,omitempty"`
	Open  uint64  `json:"open,omitempty"`
}

// ErrorMap is the worst error by the magnitudes of the first two operands, where those are finite and not zero.
type ErrorMap struct {
	// X and Y are exponents: band i holds the magnitudes from 2^X[i] up to 2^X[i+1]. One operand has no Y.
	X []int `json:"x"`
	Y []int `json:"y,omitempty"`
	// MaxULP has a tile for each band of X, and such a row for each band of Y. A tile with no finite error has -1.
	MaxULP []float64 `json:"max_ulp"`
	// NonFinite indexes the tiles that have a wrong NaN or infinity, or an unbounded input.
	NonFinite []int `json:"non_finite,omitempty"`
}

// In gives one region's figures, or nil if it had no input.
func (p *Precision) In(region Region) *Errors {
	return map[Region]*Errors{Ordinary: p.Ordinary, Extreme: p.Extreme, Subnormal: p.Subnormal, Special: p.Special}[region]
}

// Source is where a Precision's figures come from.
type Source string

// The sources.
const (
	FromDevice   Source = "device"
	FromEmulator Source = "emulated"
	FromModel    Source = "model" // real bits, some of them from the model of the GPU
	FromBound    Source = "bound" // for some inputs, only the far end of what is allowed
	FromTable    Source = "given"
)

// Sources lists them all.
var Sources = []Source{FromDevice, FromEmulator, FromModel, FromBound, FromTable}

// Region is a class of inputs, by their operands and their exact result.
type Region string

// An input is in the first of these that applies.
const (
	Special   Region = "special"   // zero, infinite or NaN, or rounds to infinity
	Subnormal Region = "subnormal" // below the smallest normal number
	Extreme   Region = "extreme"   // outside the middle half of the exponents
	Ordinary  Region = "ordinary"
)

// Regions lists them all, the commonest first.
var Regions = []Region{Ordinary, Extreme, Subnormal, Special}

// Errors are the figures of one region, or of all. An open input counts by the far end of its range.
type Errors struct {
	Inputs uint64 `json:"inputs"`
	// Wrong counts the real results that are not the reference. NonFinite and Flushed are parts of it.
	Wrong     uint64 `json:"wrong"`
	NonFinite uint64 `json:"non_finite,omitempty"`
	Flushed   uint64 `json:"flushed,omitempty"`
	// FlushedNonFinite counts those that are both, such as an infinite 1/x of a subnormal x.
	FlushedNonFinite uint64 `json:"flushed_non_finite,omitempty"`
	Open             uint64 `json:"open,omitempty"`
	Undecided        uint64 `json:"undecided,omitempty"`
	// Unbounded is set if some open input is allowed any result, or one with no finite error.
	Unbounded bool `json:"unbounded,omitempty"`
	// Disjoint is nil unless some open inputs are sure to differ from a baseline.
	Disjoint *Disjoint `json:"disjoint,omitempty"`

	Maxima
	// Unflushed is the maxima without flushed results, be they real or the end of an open range.
	// It is nil where there are none with a finite error.
	Unflushed *Maxima `json:"unflushed,omitempty"`
	// WorstNonFinite is the first wrong NaN or infinity, and a flushed one only if all are.
	WorstNonFinite *Example `json:"worst_non_finite,omitempty"`
	// OverflowULP is the largest error of those that are not flushed, in OpenCL's ULP and with infinity
	// as the number after the largest. It is nil unless each is near the edge of overflow.
	OverflowULP *float64 `json:"overflow_ulp_opencl,omitempty"`
}

// Disjoint is the open inputs at which two builds' ranges have no result in common.
type Disjoint struct {
	Inputs uint64 `json:"inputs"`
	// NonFinite counts those at which one build is sure to give a NaN or an infinity, and not by flushing.
	NonFinite uint64 `json:"non_finite,omitempty"`
	// AtLeast is the largest of the differences between nearest ends, flushing aside.
	AtLeast Maxima `json:"at_least,omitzero"`
}

// Maxima are the largest finite errors, each with the input that gives it. One that was not measured is nil.
// One that no float64 can hold, as the relative error of a number in place of zero, is math.MaxFloat64.
type Maxima struct {
	MaxULP   *float64 `json:"max_ulp,omitempty"`
	MaxAbs   *float64 `json:"max_abs,omitempty"`
	MaxRel   *float64 `json:"max_rel,omitempty"`
	Worst    *Example `json:"worst,omitempty"`
	WorstAbs *Example `json:"worst_abs,omitempty"`
	WorstRel *Example `json:"worst_rel,omitempty"`
	// The same error as CUDA's guide counts it, and as OpenCL does.
	MaxSteps  *uint64  `json:"max_steps,omitempty"`
	MaxULPLow *float64 `json:"max_ulp_opencl,omitempty"`
}

// Errors below these, in ULP, are not ranked against each other, so a maximum may be low by as much.
const (
	SampledResolution = 0x1p-22 // the error of an estimate of the reference
	// Most errors of exp near zero are far smaller than a sweep's estimate can
	// tell, and to rank them would take the reference for every input there.
	SweptResolution = 0x1p-11
)

// Typical is a sample of ordinary inputs that seeks no faults, so that its counts are rates.
type Typical struct {
	Distribution string  `json:"distribution"`
	Inputs       uint64  `json:"inputs"`
	Wrong        uint64  `json:"wrong"`
	Open         uint64  `json:"open,omitempty"`
	P50ULP       float64 `json:"p50_ulp"`
	P99ULP       float64 `json:"p99_ulp"`
}

// Liberty is something that a build was seen to do, in its code or its results.
type Liberty string

// The liberties.
const (
	Approximates   Liberty = "approximates"
	FlushesToZero  Liberty = "flushes"
	Fuses          Liberty = "fuses"
	Reassociates   Liberty = "reassociates"
	UsesReciprocal Liberty = "uses-reciprocal"
	AssumesFinite  Liberty = "assumes-finite"
	Widens         Liberty = "widens"
)

// Liberties lists them all, in the order in which a Precision has them.
var Liberties = []Liberty{Approximates, FlushesToZero, Fuses, Reassociates, UsesReciprocal, AssumesFinite, Widens}

// Edge is a way in which results go grossly wrong, with the operands that it takes.
type Edge struct {
	// Text is a clause: "zero where |y| > 2^126", "flushes subnormals".
	Text    string   `json:"text"`
	Inputs  uint64   `json:"inputs"`
	Example *Example `json:"example,omitempty"`
	// Only is set if it arises in just one mode. With Partly, the other has it for some of those inputs.
	Only   Mode `json:"only,omitempty"`
	Partly bool `json:"partly,omitempty"`
}

// Budget is the error that is allowed. An input meets it if it meets any one of the limits.
// With no limit, it must be correctly rounded.
type Budget struct {
	MaxULP     *float64 `json:"max_ulp,omitempty"`
	MaxAbs     *float64 `json:"max_abs,omitempty"`
	MaxRel     *float64 `json:"max_rel,omitempty"`
	AllowFlush bool     `json:"allow_flush,omitempty"`
	// Regions are those that it applies to. None means all.
	Regions []Region `json:"region,omitempty"`
}

// FarRelative is a relative error that no approximation has. The crudest in use, which only rework a float's bits, stay within it.
const FarRelative = 1.0 / 16

// Outcome counts the inputs that miss a budget. With several limits, the maxima cannot tell that.
type Outcome struct {
	Budget
	Inputs uint64 `json:"inputs"`
	Over   uint64 `json:"over"`
	// Open counts the inputs that may miss it: their range allows that, or the reference is undecided.
	Open uint64 `json:"open,omitempty"`
	// Worst is the input that is farthest over, or else an open one.
	Worst       *Example `json:"worst,omitempty"`
	WorstRegion Region   `json:"worst_region,omitempty"`
}

// OnlyOpen reports whether a verdict rests on open inputs alone: none is known to differ from the reference.
func OnlyOpen(v Verdict, p *Precision) bool {
	return v == Approximate && (p == nil || p.All.Wrong == 0 && p.All.Disjoint == nil)
}
