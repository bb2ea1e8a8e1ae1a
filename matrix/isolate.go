package matrix

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// refusal is a compiler's, or an OpenCL run time's, no to a program. The same
// program gets the same answer again.
type refusal struct {
	summary, log string
	commands     []string
	// absent names the file that was not found, if that is the cause.
	absent string
}

func (r *refusal) Error() string { return r.summary }

func asRefusal(err error, commands []string) error {
	var byCompiler *toolchains.BuildError
	var byRunTime *probes.BuildError
	switch {
	case errors.As(err, &byCompiler):
		return &refusal{summary: byCompiler.Summary, log: byCompiler.Log, commands: byCompiler.Commands, absent: byCompiler.Absent}
	case errors.As(err, &byRunTime):
		return &refusal{summary: byRunTime.Error(), log: byRunTime.Log, commands: commands}
	}
	return err
}

var sourceLine = regexp.MustCompile(`:\d+:\d+:`)

// blamesSource reports whether a run time refused a line of the kernels. It refuses
// in the same way when its own files are missing or its disk is full.
func blamesSource(err error) bool {
	var refused *probes.BuildError
	return errors.As(err, &refused) && sourceLine.MatchString(refused.Log)
}

// buildOrIsolate answers for group from one build. If that breaks, it finds out
// whether the flags or some of the probes are at fault, so that a probe costs
// only its own result.
func (c *cellRun) buildOrIsolate(ctx context.Context, group []probes.Probe) {
	if ctx.Err() != nil || !slices.ContainsFunc(group, c.wanted) {
		return
	}
	began := time.Now()
	err := c.buildAndAnswer(ctx, group)
	if err == nil {
		return
	}
	if c.AllOrNone {
		c.cached = nil // another run may find that some of them build
		c.refuse(ctx, group, verdict.Rejected, err)
		return
	}
	var refused *refusal
	if !errors.As(err, &refused) && (len(group) == 1 || statusOf(err) != verdict.Failed || time.Since(began) >= c.Timeout) {
		// Looking for the probe that hangs a compiler would cost a time-out a step.
		c.fail(ctx, group, err)
		return
	}
	if refused == nil {
		c.cached = nil // the next run may build the whole group, in which a kernel's code may differ
	}
	parts := split(group, refused)
	if len(parts) > 0 && len(parts[0]) < len(group) && refused != nil && refused.namesAny(group) && !refused.namesAny(parts[0]) {
		// The probes that the compiler did not name are likely to build.
		c.buildOrIsolate(ctx, parts[0])
		parts = parts[1:]
	}
	if !c.sound {
		if bareErr := c.buildAndAnswer(ctx, nil); bareErr != nil {
			c.refuse(ctx, group, verdict.Rejected, bareErr)
			return
		}
	}
	if len(group) == 1 {
		c.refuse(ctx, group, verdict.Unsupported, err)
		return
	}
	for _, part := range parts {
		c.buildOrIsolate(ctx, part)
	}
}

// split parts the probes that a refusal does not name from each one that it
// does, or else makes halves. A name is only a hint: one error may cause more.
func split(group []probes.Probe, refused *refusal) [][]probes.Probe {
	if refused == nil || !refused.namesAny(group) {
		return [][]probes.Probe{group[:len(group)/2], group[len(group)/2:]}
	}
	parts := [][]probes.Probe{nil}
	for _, p := range group {
		if refused.names(p) {
			parts = append(parts, []probes.Probe{p})
		} else {
			parts[0] = append(parts[0], p)
		}
	}
	return parts
}

func (r *refusal) names(p probes.Probe) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(p.Symbol) + `\b`).MatchString(r.log)
}

func (r *refusal) namesAny(group []probes.Probe) bool { return slices.ContainsFunc(group, r.names) }

// refuse records that group does not build.
func (c *cellRun) refuse(ctx context.Context, group []probes.Probe, status verdict.Status, err error) {
	var refused *refusal
	if !errors.As(err, &refused) {
		c.fail(ctx, group, err)
		return
	}
	if refused.absent != "" {
		c.fail(ctx, group, &verdict.Problem{Status: verdict.Missing, Message: refused.absent + " was not found (" + refused.summary + ")"})
		return
	}
	for _, p := range slices.DeleteFunc(slices.Clone(group), c.has) {
		result := c.newResult(p)
		result.Status, result.Message, result.Commands = status, refused.summary, refused.commands
		c.results[p.Name] = result
		c.meter.add(1)
		c.cached.put(result)
	}
}
