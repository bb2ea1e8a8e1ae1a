package triage

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sourcegraph/conc/iter"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/sift"
	"github.com/flagmatrix/flagmatrix/internal/menu"
)

// roster is the options of an exploration, with what the driver says of each. That spares most of clang's a build.
type roster struct {
	menu.Menu
	wanted func(flag string) bool
	jobs   int
	// line is the digest of the line's own jobs. It is empty if the driver shows none.
	line   string
	listed map[string]bool
	// entries are the options that the driver has been asked about, and first has the earliest flag with each digest.
	entries []entry
	first   map[string]string
	// unvalued names the options about floating point whose values could not be learnt.
	unvalued []string
}

// entry is an option with its value.
type entry struct {
	menu.Option
	jobs    string
	refused bool
	// inert says that the driver would run the same as for the line.
	inert bool
	// twin is the flag that is built in its place: itself, or an earlier one with the same jobs.
	twin string
}

func newRoster(ctx context.Context, m menu.Menu, wanted func(string) bool, jobs int) (r *roster, err error) {
	r = &roster{Menu: m, wanted: wanted, jobs: jobs, listed: map[string]bool{}, first: map[string]string{}}
	for _, o := range m.Options {
		r.listed[o.Flag] = true
	}
	r.Options = slices.DeleteFunc(r.Options, func(o menu.Option) bool { return !wanted(o.Flag) && len(r.spellings(o)) == 0 })
	r.line, err = m.Driver.Jobs(ctx, "")
	return r, err
}

// tiers parts the settings about floating point from the others, so that the likeliest results need not wait.
func (r *roster) tiers() (likely, others []menu.Option) {
	settings := map[string]bool{}
	for _, o := range r.Options {
		settings[o.Setting()] = settings[o.Setting()] || o.Likely()
	}
	for _, o := range r.Options {
		if settings[o.Setting()] {
			likely = append(likely, o)
		} else {
			others = append(others, o)
		}
	}
	return likely, others
}

func lacksValue(o menu.Option) bool { return strings.HasSuffix(o.Flag, "=") }

// spellings are the wanted ones of an option. One about floating point whose values are not listed gets the common ones.
func (r *roster) spellings(o menu.Option) (options []menu.Option) {
	if !lacksValue(o) {
		options = append(options, o)
	} else if o.Likely() {
		for _, value := range menu.CommonValues {
			if !r.listed[o.Flag+value] {
				options = append(options, menu.Option{Flag: o.Flag + value, Help: o.Help, Guessed: true})
			}
		}
	}
	return slices.DeleteFunc(options, func(o menu.Option) bool { return !r.wanted(o.Flag) })
}

// ask puts options to the driver, and returns the entries that are new. It tells how many are done.
func (r *roster) ask(ctx context.Context, options []menu.Option, tell func(done int)) ([]entry, error) {
	var done atomic.Int64
	answers, err := iter.Mapper[menu.Option, []entry]{MaxGoroutines: r.jobs}.MapErr(options, func(o *menu.Option) ([]entry, error) {
		defer func() { tell(int(done.Add(1))) }()
		return r.askJobs(ctx, *o)
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, err
	}
	refused, err := r.refusedAtOnce(ctx, slices.Concat(answers...))
	if err != nil {
		return nil, err
	}
	var added []entry
	for i, entries := range answers {
		accepted := false
		for _, e := range entries {
			if e.refused = e.refused || refused[e.Flag]; e.refused && e.Guessed {
				continue
			}
			accepted = true
			if r.findTwin(&e) {
				added = append(added, e)
			}
		}
		if o := options[i]; !accepted && lacksValue(o) && o.Likely() {
			r.unvalued = append(r.unvalued, o.Flag)
		}
	}
	return added, nil
}

// nonsense is a value that no option has. One that accepts it takes any text, such as a path.
const nonsense = "flagmatrix-no-such-value"

func (r *roster) askJobs(ctx context.Context, o menu.Option) (entries []entry, err error) {
	if lacksValue(o) {
		if r.line == "" || !o.Likely() {
			return nil, nil
		}
		if takesAny, err := r.accepts(ctx, o.Flag+nonsense); takesAny || err != nil {
			return nil, err
		}
	}
	for _, spelling := range r.spellings(o) {
		e := entry{Option: spelling}
		if r.line != "" && !o.Warning() && !o.InForce { // of these there are thousands, which share a few builds
			if e.jobs, err = r.Driver.Jobs(ctx, e.Flag); err != nil {
				return nil, err
			}
			e.refused, e.inert = e.jobs == "", e.jobs == r.line
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (r *roster) accepts(ctx context.Context, flag string) (bool, error) {
	if jobs, err := r.Driver.Jobs(ctx, flag); jobs == "" {
		return false, err
	}
	complaint, err := r.Driver.Refusal(ctx, []string{flag})
	return complaint == "" || !strings.Contains(complaint, nonsense), err
}

// refusedAtOnce finds the flags that the driver passes on and the compiler refuses. Each would spoil the build of its group.
func (r *roster) refusedAtOnce(ctx context.Context, entries []entry) (map[string]bool, error) {
	if complaint, err := r.Driver.Refusal(ctx, nil); complaint != "" || err != nil {
		return nil, err
	}
	var passedOn []menu.Option
	for _, e := range entries {
		if !e.refused && !e.inert {
			passedOn = append(passedOn, e.Option)
		}
	}
	findings, err := sift.Run(passedOn, r.jobs, func(group []menu.Option) (sift.Outcome, error) {
		complaint, err := r.Driver.Refusal(ctx, flagsOf(group))
		return sift.Outcome{Quiet: complaint == "", Complaint: complaint}, err
	})
	refused := map[string]bool{}
	for _, o := range findings.Eventful {
		refused[o.Flag] = true
	}
	return refused, err
}

// findTwin sets e's twin. It reports false if that is the same option, with one dash more or less.
func (r *roster) findTwin(e *entry) bool {
	twin, known := r.first[e.jobs]
	switch {
	case known && strings.TrimLeft(e.Flag, "-") == strings.TrimLeft(twin, "-"):
		return false
	case e.refused || e.inert:
	case known:
		e.twin = twin
	case e.jobs != "":
		e.twin, r.first[e.jobs] = e.Flag, e.Flag
	default:
		e.twin = e.Flag
	}
	return true
}

// alike lists the flags for which a flag's build stands, itself first.
func (r *roster) alike(flag string) []string {
	flags := []string{flag}
	for _, e := range r.entries {
		if e.twin == flag && e.Flag != flag {
			flags = append(flags, e.Flag)
		}
	}
	return flags
}
