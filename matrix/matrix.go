// Package matrix reads a matrix of toolchains and flags, and runs it:
//
//	matrix file -> cells -> build -> inspect -> execute -> judge -> report
//
// A cell is one toolchain, one target and one ordered list of flags. [Load] and
// [Run], with the types of package reports, are the API for other programs.
package matrix

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/reports"
)

// Matrix is a matrix file as data. docs/matrix.md describes each key.
type Matrix struct {
	// Title is the question that the matrix asks.
	Title        string   `json:",omitempty"`
	Probes       []string // names or globs
	Inputs       string   // quick, standard, exhaustive or a number
	Toolchains   []Toolchain
	Expressions  []Expression
	Excludes     []reports.Selector
	Expectations []reports.Expectation
	// Model is auto, only or off: what the model of NVIDIA's GPUs is used for.
	Model string `json:",omitempty"`
	// Profile is the path of a file that flagmatrix record wrote.
	Profile string `json:",omitempty"`
	// Catalogue is the one that globs select from. Zero means 1.
	Catalogue int `json:",omitempty"`
	// Distribution is that of the typical sample: log-uniform, uniform or normal:MEAN:SD.
	Distribution string `json:",omitempty"`
}

// Toolchain is one compiler and the flag lists to try with it. A file's
// versions give one Toolchain each.
type Toolchain struct {
	Name     string
	Compiler string
	// File, if not nil, is judged as it is, as the one probe. For PTX, Compiler and Flags may then be a ptxas and its options.
	File *reports.File `json:",omitempty"`
	// Dir is where the compiler runs, and so what relative paths start from.
	Dir      string
	Language string
	// Suffixes and Leading describe a pasted command's inputs: see toolchains.Request.
	Suffixes, Leading []string `json:"-"`
	Targets           []string
	Conda             []string
	Env               map[string]string
	Platform          string
	// Unset is what a pasted command takes from the environment: see toolchains.Spec.
	Unset []string `json:"-"`

	Flags        []string
	CompileFlags []string
	LinkFlags    []string
	// Axes each add one of their flag lists to Flags, the last varying fastest.
	Axes []Axis
	// Baseline has the flags of the second build, for expressions whose reference is build. It is nil for the default.
	Baseline []string `json:",omitzero"`
	// Original, if not nil, is a toolchain without axes that this one is a variation of, as in
	// a search for flags. The second build is then made from that one, and so stays the same.
	Original *Toolchain `json:"-"`

	Launcher []string
	// LauncherEmulates is nil for the default: true if the launcher is qemu.
	LauncherEmulates *bool
}

// language is empty where the compiler and the flags are to decide.
func (t *Toolchain) language() (kernel.Language, error) {
	if t.Language == "" {
		return "", nil
	}
	return language.Parse(t.Language)
}

// compiler is empty only if the language has no default of its own.
func (t *Toolchain) compiler() string {
	if name, err := language.Parse(t.Language); t.Compiler == "" && err == nil && language.Of(name).Harness == language.Python {
		return pythonName
	}
	return t.Compiler
}

func (t *Toolchain) launcherEmulates() bool {
	if t.LauncherEmulates != nil {
		return *t.LauncherEmulates
	}
	return slices.ContainsFunc(t.Launcher, func(word string) bool { return strings.HasPrefix(filepath.Base(word), "qemu-") })
}

// Axis is a choice among lists of flags.
type Axis [][]string

// Expression is a probe of one's own, named Name.Type.
type Expression struct {
	Name      string
	Type      string
	Code      string
	Exact     string // default: Code
	Reference string // exact, the default, stepwise or build
	Domain    string // such as x=1:1e6,y=0:1
	// Include has the paths of the headers that Code needs, one to a line.
	Include string `json:",omitempty"`
}

// Options are the settings of one run. The zero value of each is its default.
type Options struct {
	// Probes replaces the matrix's probes. Its expressions then run only if named here.
	Probes []string
	At     []string // each X[,Y[,Z[,W]]]: try only these operands
	Domain string   // such as x=1:4: try only operands in these ranges
	Seed   uint64
	// Regions, if there are any, are the only ones whose inputs are tried.
	Regions []reports.Region
	// Budget, if not nil, is judged for each result.
	Budget *reports.Budget
	// Observed is a value, written as in At: each result says whether its build can return it for the one At.
	Observed string
	// Constants makes the verdict on At, of which there may be 16, that for operands that the compiler can see.
	Constants bool
	// RunTimeOnly spares the builds in which the compiler can see the operands of At, unless Constants is set.
	RunTimeOnly bool
	// AllOrNone spares the builds that find which probes keep a program from building. They all get its status.
	AllOrNone bool

	Install bool // create missing conda environments
	Local   bool // ignore Toolchain.Conda
	Emulate bool // emulate GPU code even beside a device
	Cost    bool
	// Repro is a folder to write reproducers to.
	Repro string

	Jobs    int           // default: the number of CPUs
	Timeout time.Duration // for each compile, and each block of inputs; default DefaultTimeout
	NoCache bool
	// Shard, from 1, is the part of Shards to run.
	Shard, Shards int

	// Log gets warnings and the progress of installs.
	Log io.Writer
	// Progress is told how many of the results are done, with fractions for
	// those under way. Calls do not overlap.
	Progress func(done float64, total int)
}

// DefaultTimeout leaves room for a SYCL compile on a busy machine.
const DefaultTimeout = 5 * time.Minute
