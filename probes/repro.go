package probes

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/harness"
)

// ReproOptions say where a reproducer runs. They mean what they do in a kernel.Program.
type ReproOptions struct {
	Target string
	// Platform and BuildOptions are OpenCL's, and are written into the source.
	Platform     string
	BuildOptions []string
	// More are examples to run after the first.
	More []verdict.Example
	// Baseline says where the wanted bits come from, if that is a second build.
	Baseline string
}

// Reproducer returns a small stand-alone program, all of it in Main, that runs
// p's kernel on example's operands. It is built as Source is. It prints the bits
// that it gets and wants, and exits 1 if they differ or 2 if it cannot run.
func Reproducer(name kernel.Language, p Probe, example verdict.Example, options ReproOptions) (kernel.Source, error) {
	k, ok := p.kernel(name)
	if !ok {
		return kernel.Source{}, fmt.Errorf("%s has no function for %s", name, p.Name)
	}
	var inputs []harness.Input
	for _, e := range append([]verdict.Example{example}, options.More...) {
		input, err := p.reproInput(e)
		if err != nil {
			return kernel.Source{}, err
		}
		inputs = append(inputs, input)
	}
	title := fmt.Sprintf("%s, against %s rounded once", p.Name, p.Exact)
	if p.AgainstBuild {
		title = fmt.Sprintf("%s, against the results of its baseline: %s", p.Name, options.Baseline)
	} else if p.Reference.Stepwise {
		title = fmt.Sprintf("%s, against %s with each step rounded as written", p.Name, p.Exact)
	} else if !p.Type.IsFloat() {
		title = fmt.Sprintf("%s, against %s computed exactly", p.Name, p.Exact)
	}
	return kernel.Source{Main: harness.Reproducer(language.Of(name), harness.Case{
		Kernel: k, Title: title, Inputs: inputs,
		Target: options.Target, Platform: options.Platform, BuildOptions: options.BuildOptions,
	})}, nil
}

func (p Probe) reproInput(example verdict.Example) (harness.Input, error) {
	if len(example.Inputs) != p.Arity {
		return harness.Input{}, fmt.Errorf("%s takes %d operands, and the example has %d", p.Name, p.Arity, len(example.Inputs))
	}
	var values []uint64
	for _, text := range append([]string{example.Got, example.Want}, example.Inputs...) {
		bits, err := parseFormatted(p.Type, text)
		if err != nil {
			return harness.Input{}, fmt.Errorf("the example of %s has %q, which is no %s as reports write it", p.Name, text, p.Type)
		}
		values = append(values, bits)
	}
	return harness.Input{Got: values[0], Want: values[1], Operands: values[2:], Open: example.Low != ""}, nil
}

// parseFormatted is the inverse of number.Type.Format.
func parseFormatted(t number.Type, text string) (uint64, error) {
	if t.IsFloat() {
		return strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, t.Bits())
	}
	value, err := strconv.ParseInt(text, 10, t.Bits())
	return uint64(value) & t.Mask(), err
}
