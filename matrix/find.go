package matrix

import (
	"cmp"
	"context"
	"errors"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix/internal/cache"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// pythonName is the family of a Python, and the default compiler of its packages.
const pythonName = "python"

// finder finds each compiler once for all its cells, and for all the runs of a search.
type finder struct {
	options toolchains.Options
	found   *memo[cache.Key, *toolchains.Toolchain]
}

// plan settles a cell's compiler, language and target. The result describes the
// cell as far as that went, even on an error.
func (f *finder) plan(ctx context.Context, c *cell) (*toolchains.Plan, reports.Result, error) {
	t, described := c.toolchain, c.describe()
	language, _ := t.language() // prepare has checked it
	described.Language, described.Target = string(language), cmp.Or(c.target, "default")

	spec := toolchains.Spec{Compiler: t.compiler(), Conda: t.Conda, Env: t.Env, Unset: t.Unset, Dir: t.Dir}
	if t.File != nil {
		return f.planFile(ctx, c, spec, described)
	}
	toolchain, err := f.found.get(cache.KeyOf(spec, f.options.Install, f.options.Local, f.options.Timeout), func() (*toolchains.Toolchain, error) {
		return toolchains.Find(ctx, spec, f.options)
	})
	if err != nil {
		return nil, described, err
	}
	if toolchain.Family != pythonName { // its version would be taken for its package's
		described.Version, described.Family = toolchain.Version, toolchain.Family
	}

	plan, err := toolchain.Plan(ctx, toolchains.Request{
		Language: language, Target: c.target, Platform: t.Platform,
		Flags: c.flags, CompileFlags: t.CompileFlags, LinkFlags: t.LinkFlags, Suffixes: t.Suffixes, Leading: t.Leading,
	})
	if err != nil {
		return nil, described, asRejection(err)
	}
	described.Language, described.Target, described.Notes = string(plan.Language), plan.Target, plan.Notes
	described.Caveats, described.Family, described.Version = plan.Caveats, plan.Family, plan.Version
	if t.Original != nil && plan.Family != toolchain.Family { // a pasted "python" would be read as having the package's version
		described.Toolchain = plan.Family
	}
	return plan, described, nil
}

// asRejection takes a plan's error that has no status for a mistake in the request.
func asRejection(err error) error {
	if errors.As(err, new(*verdict.Problem)) {
		return err
	}
	return &verdict.Problem{Status: verdict.Rejected, Message: err.Error()}
}
