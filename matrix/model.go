package matrix

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/textfile"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix/internal/tomlfile"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

// modelMode says what the model of NVIDIA's GPUs is used for.
type modelMode string

const (
	modelAuto modelMode = "auto" // beside the envelope
	modelOnly modelMode = "only" // in place of the GPU
	modelOff  modelMode = "off"
)

func parseModelMode(text string) (modelMode, error) {
	names, name := []string{string(modelAuto), string(modelOnly), string(modelOff)}, strings.ToLower(text)
	if name != "" && !slices.Contains(names, name) {
		return "", fmt.Errorf("model %q: use auto, only or off%s", text, suggest.Hint(text, names))
	}
	return cmp.Or(modelMode(name), modelAuto), nil
}

// gpuModel is a matrix's keys model and profile, once read.
type gpuModel struct {
	mode    modelMode
	profile *sfu.Profile // or nil
}

// readModel leaves the profile unread, since --profile may replace it.
func (m *Matrix) readModel(root tomlfile.Table, dir string) {
	m.Model, m.Profile = root.String("model"), root.String("profile")
	if _, err := parseModelMode(m.Model); err != nil {
		root.Failf("model", "%v", err)
	}
	if m.Profile != "" && !filepath.IsAbs(m.Profile) {
		m.Profile = filepath.Join(dir, m.Profile)
	}
}

func (m *Matrix) gpuModel() (g gpuModel, err error) {
	if g.mode, err = parseModelMode(m.Model); err != nil || m.Profile == "" || g.mode == modelOff {
		return g, err
	}
	file, err := os.Open(m.Profile)
	if err != nil {
		return g, fmt.Errorf("cannot read the profile: %w", err)
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := textfile.Read(file, maxFileSize)
	if err == nil {
		g.profile, err = sfu.ParseProfile(text)
	}
	if err != nil {
		return g, fmt.Errorf("%s: %w", m.Profile, err)
	}
	return g, nil
}

// setting is empty for the default, so that a matrix keeps the identity that its stored reports have.
func (g gpuModel) setting() string {
	if g.mode == modelAuto {
		return ""
	}
	return string(g.mode)
}

func (g gpuModel) checksum() string { return cmp.Or(g.profile, &sfu.Profile{}).Checksum }

func (g gpuModel) described() *reports.Profile {
	if g.profile == nil {
		return nil
	}
	return &reports.Profile{GPU: g.profile.GPU, Target: g.profile.Target, Checksum: g.profile.Checksum}
}

// unitFor is nil where there is no model of a target. The description then says why.
func (g gpuModel) unitFor(name string) (*sfu.Unit, *reports.Model) {
	model := &reports.Model{}
	var unit *sfu.Unit
	if sfu.KnownFor(name) {
		unit, model.Architectures = sfu.Builtin(), sfu.Architectures
	}
	switch p := g.profile; {
	case p != nil && p.Serves(name):
		unit, model.Profile = p.Over(sfu.Builtin()), g.described()
		if model.Architectures == "" || p.ReplacesComputed() {
			model.Architectures = p.Target
		}
	case unit == nil:
		model.Gaps = []string{fmt.Sprintf("there is no model of %s, only of NVIDIA's %s", name, sfu.Architectures)}
	case p != nil:
		model.Gaps = []string{fmt.Sprintf("the profile of %s is not used, since it is known to hold only for %s", p.GPU, p.Target)}
	}
	return unit, model
}

// modelled reports whether there is a model of the cell's target, and it may be used.
func (c *cellRun) modelled() bool {
	if c.model.mode == modelOff || target.KindOf(c.plan.Target) != target.NVIDIA {
		return false
	}
	unit, _ := c.model.unitFor(c.plan.Target)
	return unit != nil
}

func (c *cellRun) modelStandsIn() bool { return c.model.mode == modelOnly && c.modelled() }

// chip runs a kernel on the model. The runner is nil where there is none of the target.
func (c *cellRun) chip(ctx context.Context, p *program, probe probes.Probe) (kernel.Runner, *reports.Model, error) {
	unit, model := c.model.unitFor(c.plan.Target)
	if unit == nil {
		return nil, model, nil
	}
	runner, gaps, err := p.EmulateChip(ctx, probe.Signature, unit)
	model.Gaps = append(model.Gaps, gaps...)
	return runner, model, err
}

// addModel says in an emulated result what the model did for it, or could do.
func (m *measurement) addModel(ctx context.Context, run execution, e verdict.Evidence, result *reports.Result) {
	switch {
	case e.Run == nil || m.p.device != nil:
		return
	case run.model != nil:
		result.Model = run.model
		if run.model.Used && result.Promise != verdict.Approximate {
			result.Promise = m.envelopePromise(e, result.Promise)
		}
	case e.Run.Open > 0 && m.modelled():
		chip, err := m.onChip()
		if err != nil {
			return
		}
		result.Model = chip.model
		if e.Run.WorstOpen == nil {
			break
		}
		if at, err := runAt(ctx, chip.Runner, m.probe, e.Run.WorstOpen.Inputs); err == nil && at.open == nil {
			chip.model.Gives = m.probe.Type.Format(at.bits[0])
			if result.Precision.All.Open >= e.Run.Open { // or its figures are the model's already
				addNote(result, verdict.NoteModelOnly)
			}
		}
	default:
		return
	}
	result.Notes = slices.Concat(result.Notes, result.Model.Gaps)
}

// envelopePromise keeps the promise from rising with one chip's bits. It is about
// the code, which may leave to the hardware what that chip happens to get right.
func (m *measurement) envelopePromise(e verdict.Evidence, promise verdict.Verdict) verdict.Verdict {
	e.Run = m.pilot()
	if e.Run == nil || e.Run.Open == 0 {
		return promise
	}
	if lower := verdict.Decide(e).Promise; lower != verdict.Correct {
		return lower
	}
	return promise
}
