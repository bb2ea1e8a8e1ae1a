package triage

import (
	"context"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/sift"
	"github.com/flagmatrix/flagmatrix/internal/menu"
)

// findJoint looks for options that change nothing alone, but do together. To try every pair would
// take too long, so it starts from the parts of a flag that does much, and adds one more option.
// So -ffast-math leads to -fno-signed-zeros and -fno-trapping-math, and those to -fassociative-math.
func (e *exploration) findJoint(ctx context.Context) error {
	dormant := e.dormant()
	parts, err := e.partsOfBroadest(ctx, dormant)
	if err != nil || len(parts) == 0 {
		return err
	}
	built, err := e.buildOnce(ctx, parts)
	if err != nil || !built.ok() {
		return err
	}
	if err := e.shrink(ctx, parts); err != nil {
		return err
	}
	others := slices.DeleteFunc(dormant, func(o menu.Option) bool { return slices.Contains(parts, o.Flag) })
	woken, err := e.changingAfter(ctx, parts, built, others)
	for _, flag := range woken {
		if err == nil {
			err = e.shrink(ctx, append([]string{flag}, parts...))
		}
	}
	return err
}

// dormant lists the options about floating point that change a setting, but no result.
func (e *exploration) dormant() (options []menu.Option) {
	for _, o := range e.entries {
		// An inert one counts, since a driver may pass on only what has an effect.
		if o.Likely() && !o.NamesCPU() && !o.InForce && (o.inert || e.fates[o.Flag] == quiet) {
			options = append(options, o.Option)
		}
	}
	return options
}

// partsOfBroadest are the dormant options whose opposites change a result after the flag that changes the most liberties.
func (e *exploration) partsOfBroadest(ctx context.Context, dormant []menu.Option) ([]string, error) {
	found := e.found()
	if len(found) == 0 {
		return nil, nil
	}
	// Probes break a tie. So -ffast-math beats clang's -cl-fast-relaxed-math, which no other option undoes in part.
	breadth := func(flag string) []int {
		its := newEffect(e.start, e.builtWith[flag])
		return []int{len(its.Gained) + len(its.Lost), len(its.Probes)}
	}
	broadest := slices.MaxFunc(found, func(a, b string) int { return slices.Compare(breadth(a), breadth(b)) })
	var opposites []menu.Option
	for _, o := range e.entries {
		if !o.refused && slices.ContainsFunc(dormant, func(d menu.Option) bool { return d.Flag == menu.Opposite(o.Flag) }) {
			o.InForce = false // it was so for the line, without that flag
			opposites = append(opposites, o.Option)
		}
	}
	parts, err := e.changingAfter(ctx, []string{broadest}, e.builtWith[broadest], opposites)
	for i, flag := range parts {
		parts[i] = menu.Opposite(flag)
	}
	return parts, err
}

// changingAfter lists the options that change a result when they follow the flags before, whose own build is base.
func (e *exploration) changingAfter(ctx context.Context, before []string, base trial, options []menu.Option) (flags []string, err error) {
	_, err = sift.Run(options, e.jobs, e.against(ctx, before, base, func(group []menu.Option, t trial) {
		if len(group) == 1 && t.departsFrom(base) {
			flags = append(flags, group[0].Flag)
		}
	}))
	slices.Sort(flags)
	return flags, err
}

// shrink records the fewest of a pool of quiet flags that change a result, if they all do.
func (e *exploration) shrink(ctx context.Context, pool []string) error {
	changes := func(subset []int) (bool, error) {
		flags, _ := split(pool, subset)
		if len(flags) < 2 {
			return false, nil
		}
		built, err := e.buildOnce(ctx, flags)
		return err == nil && built.departsFrom(e.start), err
	}
	if changed, err := changes(indexes(pool)); !changed {
		return err
	}
	fewest, err := minimise(indexes(pool), changes)
	flags, _ := split(pool, fewest)
	if joint := strings.Join(flags, " "); err == nil && !slices.Contains(e.joint, joint) {
		e.joint = append(e.joint, joint)
	}
	return err
}

// buildOnce keeps its build in builtWith. No other build may be under way.
func (e *exploration) buildOnce(ctx context.Context, flags []string) (trial, error) {
	joint := strings.Join(flags, " ")
	if built, known := e.builtWith[joint]; known {
		return built, nil
	}
	built, err := e.build(ctx, flags)
	if err == nil {
		e.builtWith[joint] = built
	}
	return built, err
}
