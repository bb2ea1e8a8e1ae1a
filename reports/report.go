// Package reports holds the results of a run, renders them in each format, and
// compares and merges saved reports.
package reports

import "github.com/flagmatrix/flagmatrix/internal/verdict"

// Schema is the version of the JSON form that this build writes.
const Schema = 1

// The vocabulary of a result. docs/verdicts.md defines each value.
type (
	// Status is ok, rejected, unsupported, missing or failed.
	Status = verdict.Status
	// Verdict is misrounds, approximate, flushes, correct or unknown.
	Verdict = verdict.Verdict
	// Basis is device, emulated, given, code or driver.
	Basis = verdict.Basis
	// Example is one input with the bits that it gave and should give.
	Example = verdict.Example
	// Bucket is one bar of the histogram of errors.
	Bucket = verdict.Bucket
	// Binade is the worst error for one magnitude of the first operand.
	Binade = verdict.Binade
	// Line is one line of emitted code.
	Line = verdict.Line
)

// The statuses. Only StatusOK comes with a verdict.
const (
	StatusOK          Status = verdict.OK
	StatusRejected    Status = verdict.Rejected
	StatusUnsupported Status = verdict.Unsupported
	StatusMissing     Status = verdict.Missing
	StatusFailed      Status = verdict.Failed
)

// The verdicts. A promise is VerdictCorrect, VerdictApproximate or VerdictUnknown.
const (
	VerdictCorrect     Verdict = verdict.Correct
	VerdictFlushes     Verdict = verdict.Flushes
	VerdictApproximate Verdict = verdict.Approximate
	VerdictMisrounds   Verdict = verdict.Misrounds
	VerdictUnknown     Verdict = verdict.Unknown
)

// The bases, strongest first.
const (
	BasisDevice   Basis = verdict.Device
	BasisEmulated Basis = verdict.Emulated
	BasisGiven    Basis = verdict.Table
	BasisCode     Basis = verdict.Code
	BasisDriver   Basis = verdict.Driver
)

// Report is the outcome of one run.
type Report struct {
	Schema     int    `json:"schema"`
	Flagmatrix string `json:"flagmatrix,omitempty"` // the version that wrote it
	// Title is the question that the matrix asks.
	Title string `json:"title,omitempty"`
	// Matrix identifies the expanded matrix and its settings. Shards of one run share it.
	Matrix string `json:"matrix,omitempty"`
	Shard  *Shard `json:"shard,omitempty"`
	// Partial is set after an interrupt: results are absent.
	Partial bool     `json:"partial,omitempty"`
	Seed    uint64   `json:"seed"`
	Inputs  string   `json:"inputs,omitempty"` // quick, standard, exhaustive or a number
	At      []string `json:"at,omitempty"`
	Domain  string   `json:"domain,omitempty"`
	Region  []Region `json:"region,omitempty"`
	Budget  *Budget  `json:"budget,omitempty"`
	// Model is the setting of --model, only or off. It is empty for auto.
	Model   string   `json:"model,omitempty"`
	Profile *Profile `json:"profile,omitempty"`
	// Observed is the answer to --observed for the line as it was given to ask, blame
	// or fix. Of several results it is the least favourable.
	Observed Observed `json:"observed,omitempty"`
	// Answer is the list of flags that blame or fix found. It is empty, not
	// nil, where no flag is needed.
	Answer []string `json:"answer,omitzero"`
	// Tried is how many options explore tried. Answer has those that changed a result, and Effects groups them.
	Tried    int       `json:"tried,omitempty"`
	Effects  []Effect  `json:"effects,omitempty"`
	SetAside *SetAside `json:"set_aside,omitempty"`
	// Boundaries are the changes that history found. It is empty, not nil, where versions were compared and none differs.
	Boundaries []Boundary `json:"boundaries,omitzero"`
	// Untried has the versions that history did not build.
	Untried []string `json:"untried,omitempty"`
	// Summary is the answer in a sentence or two, for ask, blame and fix.
	Summary      string        `json:"summary,omitempty"`
	Notes        []string      `json:"notes,omitempty"`
	Findings     []Finding     `json:"findings,omitempty"`
	Expectations []Expectation `json:"expectations,omitempty"`
	Results      []Result      `json:"results"`
}

// Shard says which part of a matrix a report holds.
type Shard struct {
	Index int `json:"index"` // from 1
	Count int `json:"count"`
	// Positions gives the place of each result among the whole matrix's Total.
	Positions []int `json:"positions"`
	Total     int   `json:"total"`
}

// Result is the answer for one probe, under one toolchain, target and flag list.
type Result struct {
	Toolchain    string            `json:"toolchain"`
	Version      string            `json:"version"`
	Family       string            `json:"family,omitempty"`
	Language     string            `json:"language,omitempty"`
	Target       string            `json:"target"`
	Flags        []string          `json:"flags"`
	CompileFlags []string          `json:"compile_flags,omitempty"`
	LinkFlags    []string          `json:"link_flags,omitempty"`
	Env          map[string]string `json:"env,omitempty"`
	Platform     string            `json:"platform,omitempty"`
	// Files are the sources that are built this way, for audit.
	Files []string `json:"files,omitempty"`
	// Table is set if the results were read from one, and nothing was built.
	Table *Table `json:"table,omitempty"`
	// File is set if the kernel was not built here, but judged as a file has it.
	File *File `json:"file,omitempty"`

	Probe string `json:"probe"`
	// Expression is the kernel's code, and Reference what it is judged against.
	Expression string `json:"expression,omitempty"`
	Reference  string `json:"reference,omitempty"`
	// Own is set for the user's expression, which may have a Domain of its own.
	Own    bool   `json:"own,omitempty"`
	Domain string `json:"domain,omitempty"`
	// Discrete is set if that expression is a test, or rounds to a whole number. An error in ULP then says nothing.
	Discrete bool `json:"discrete,omitempty"`
	// Include names the user's headers that Expression was built with.
	Include []string `json:"include,omitempty"`
	// Baseline is set if the reference is a second build. A verdict of correct then means the same bits.
	Baseline *Baseline `json:"baseline,omitempty"`

	Status  Status  `json:"status"`
	Message string  `json:"message,omitempty"`
	Verdict Verdict `json:"verdict,omitempty"`
	Basis   Basis   `json:"basis,omitempty"`
	Promise Verdict `json:"promise,omitempty"`
	Device  string  `json:"device,omitempty"`
	// Model is set where the model of the GPU gave the figures, or was asked to, or could settle an open input.
	Model *Model `json:"model,omitempty"`
	// Observed answers --observed, and is empty where the evidence, in Observation, does not reach.
	Observed    Observed     `json:"observed,omitempty"`
	Observation *Observation `json:"observation,omitempty"`

	// Measured is nil, and its figures are left out, if nothing ran.
	*Measured
	// Precision is nil if nothing ran, and in a report from before it was measured.
	Precision *Precision `json:"precision,omitempty"`
	// Constant is set if the inputs of --at were also tried as operands that the compiler can see.
	Constant *Constant `json:"constant,omitempty"`
	// Budget is set if the report has one.
	Budget *BudgetAnswer `json:"budget,omitempty"`

	Layers       *Layers  `json:"layers,omitempty"`
	Instructions []string `json:"instructions"`
	Driver       []string `json:"driver"`
	Warnings     []string `json:"warnings,omitempty"` // the compiler's, about flags
	Notes        []string `json:"notes"`
	// Caveats are those of Notes that say where the probe's build is not the user's.
	// Each is a clause, which Sentence includes.
	Caveats  []string `json:"caveats,omitempty"`
	Commands []string `json:"commands,omitempty"`
	Code     *Listing `json:"code,omitempty"`
	SASS     *Listing `json:"sass,omitempty"`
	Cost     *Cost    `json:"cost,omitempty"`
}

// Measured holds the figures of a run. One that was not measured is nil.
type Measured struct {
	Inputs     uint64 `json:"inputs"`
	Exhaustive bool   `json:"exhaustive"`
	Misrounded uint64 `json:"misrounded"`
	Flushed    uint64 `json:"flushed"`
	Special    uint64 `json:"special"`
	Open       uint64 `json:"open,omitempty"`
	Undecided  uint64 `json:"undecided,omitempty"`
	// OpenTo is "fusing" if what leaves inputs open is whether ptxas fuses, "both" if
	// approximate instructions do too, and else empty.
	OpenTo string `json:"open_to,omitempty"`

	MaxULP    *float64 `json:"max_ulp,omitempty"`
	BoundULP  *float64 `json:"bound_ulp,omitempty"`
	Unbounded bool     `json:"unbounded,omitempty"`
	// The same errors as CUDA's guide counts them, and as OpenCL does.
	MaxSteps    *uint64  `json:"max_steps,omitempty"`
	BoundSteps  *uint64  `json:"bound_steps,omitempty"`
	MaxULPLow   *float64 `json:"max_ulp_opencl,omitempty"`
	BoundULPLow *float64 `json:"bound_ulp_opencl,omitempty"`
	// OverflowULP is the special inputs' largest error as OpenCL counts it, with infinity
	// as the number after the largest. It is nil unless each is near the edge of overflow.
	OverflowULP *float64 `json:"overflow_ulp_opencl,omitempty"`

	Worst *Example `json:"worst,omitempty"`
	// WorstOpen is the open input with the largest bound, and the allowed result that is farthest off.
	WorstOpen *Example `json:"worst_open,omitempty"`
	Histogram []Bucket `json:"histogram,omitempty"`
	Binades   []Binade `json:"binades,omitempty"`
}

// Layers records what the driver and the code each say by themselves.
type Layers struct {
	Driver       Verdict `json:"driver,omitempty"`
	DriverReason string  `json:"driver_reason,omitempty"`
	Code         Verdict `json:"code,omitempty"`
	CodeReason   string  `json:"code_reason,omitempty"`
	// Disagreement is a sentence, where driver, code and run do not agree.
	Disagreement string `json:"disagreement,omitempty"`
}

// Listing is emitted code.
type Listing struct {
	Format string `json:"format"`
	Count  int    `json:"count"` // of instructions, whether or not Lines has them all
	// Digest identifies the whole text, since Lines is cut short for a long kernel.
	Digest string `json:"digest,omitempty"`
	Lines  []Line `json:"lines,omitempty"`
}

// Cost is the price of one result.
type Cost struct {
	Nanoseconds  float64 `json:"ns_per_element,omitempty"` // on the device, kernel only
	Instructions int     `json:"instructions,omitempty"`
	CountedIn    string  `json:"counted_in,omitempty"` // sass, ptx, amdgpu...
}

// Finding is something that the results show together.
type Finding struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// Selector picks results. An empty field picks all.
type Selector struct {
	Toolchain []string `json:"toolchain,omitempty"` // globs, any of which may match
	Target    []string `json:"target,omitempty"`
	Probe     []string `json:"probe,omitempty"`
	With      []string `json:"with,omitempty"`    // flags that the cell has
	Without   []string `json:"without,omitempty"` // flags that it lacks
}

// Expectation is one [[expect]] of a matrix, and how it fared.
type Expectation struct {
	Line int `json:"line,omitempty"` // in the matrix file
	Selector
	// ProbePatterns gives, for each probe as the file writes it, the names in Probe
	// that it stands for. Each must select a result.
	ProbePatterns map[string][]string `json:"probe_patterns,omitempty"`

	Status     []Status  `json:"status,omitempty"`
	Verdict    []Verdict `json:"verdict,omitempty"`
	Promise    []Verdict `json:"promise,omitempty"`
	Basis      []Basis   `json:"basis,omitempty"`
	MinInputs  uint64    `json:"min_inputs,omitempty"`
	Spec       string    `json:"spec,omitempty"`
	MaxULP     *float64  `json:"max_ulp,omitempty"`
	AllowFlush bool      `json:"allow_flush,omitempty"`
	// An input meets MaxULP, MaxAbs and MaxRel if it meets any one of them.
	MaxAbs *float64 `json:"max_abs,omitempty"`
	MaxRel *float64 `json:"max_rel,omitempty"`
	// Region, if it names any, confines those three and Spec to its inputs.
	Region []Region `json:"region,omitempty"`
	// SameAsPrevious asks for the result of the version before.
	SameAsPrevious bool `json:"same_as_previous,omitempty"`

	// Selected indexes the report's results that it applies to.
	Selected []int     `json:"selected"`
	Failures []Failure `json:"failures,omitempty"`
}

// Failure is one reason why an expectation does not hold.
type Failure struct {
	// Result indexes the report's results. It is nil where a selector selects nothing.
	Result  *int   `json:"result,omitempty"`
	Message string `json:"message"`
}
