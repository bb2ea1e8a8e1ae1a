package reports

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// flagUnits joins each option with its argument, and quotes them as typed.
func flagUnits(flags []string) []string {
	var units []string
	for i := 0; i < len(flags); {
		end := i + 1
		if forwardsOption(flags[i]) && end < len(flags) {
			end++
		}
		for end < len(flags) && !strings.HasPrefix(flags[end], "-") && !strings.HasPrefix(flags[end], "@") {
			end++
		}
		units, i = append(units, shellwords.Quote(flags[i:end])), end
	}
	return units
}

// forwardsOption reports whether an option's argument is itself an option.
func forwardsOption(flag string) bool {
	if strings.HasPrefix(flag, "-Xsycl-target-") || strings.HasPrefix(flag, "-Xopenmp-target") {
		return true
	}
	return !strings.Contains(flag, "=") && (strings.HasPrefix(flag, "-X") || flag == "-mllvm" || strings.HasSuffix(flag, "-options"))
}

// units are a build's flags of all three kinds, in one list.
func (r *Result) units() []string {
	units := flagUnits(r.Flags)
	for _, unit := range flagUnits(r.CompileFlags) {
		units = append(units, unit+" (at compile only)")
	}
	for _, unit := range flagUnits(r.LinkFlags) {
		units = append(units, unit+" (at link only)")
	}
	return units
}

// trial holds every pair of builds in one grid that differ only by one flag.
type trial struct {
	grid  *grid
	flag  string
	pairs []pair // those with the fewest other flags come first
}

type pair struct {
	without, with *row
	others        []string
}

// longestRun is how many flags in a row may count as one, since one choice on a
// matrix's axis may be several flags.
const longestRun = 4

func (l *layout) trials() []trial {
	var trials []trial
	for _, g := range l.grids {
		for flag, pairs := range g.pairs().all {
			slices.SortStableFunc(pairs, func(a, b pair) int { return len(a.others) - len(b.others) })
			trials = append(trials, trial{g, flag, pairs})
		}
	}
	return trials
}

// pairs looks each build up with one flag taken out, so that the work grows with
// the number of builds and not with its square.
func (g *grid) pairs() *groups[string, pair] {
	type key struct {
		env string
		sum uint64 // of the flags' hashes, so that taking one out is a subtraction
	}
	seed := maphash.MakeSeed()
	units, keys, byKey := map[*row][]string{}, map[*row]key{}, map[key][]*row{}
	for _, w := range g.rows {
		k := key{env: w.first.envLine()}
		units[w] = w.first.units()
		for _, unit := range units[w] {
			k.sum += maphash.String(seed, unit)
		}
		keys[w], byKey[k] = k, append(byKey[k], w)
	}

	var pairs groups[string, pair]
	for _, with := range g.rows {
		all := units[with]
		// A run counts as one flag only if no part of it can be taken out alone.
		taken := make([]bool, len(all))
		var found []*row
		for length := 1; length <= longestRun; length++ {
			for start := 0; start+length <= len(all); start++ {
				end, k := start+length, keys[with]
				if slices.Contains(taken[start:end], true) {
					continue
				}
				for _, unit := range all[start:end] {
					k.sum -= maphash.String(seed, unit)
				}
				for _, without := range byKey[k] {
					rest := units[without]
					if len(rest) == len(all)-length && slices.Equal(rest[:start], all[:start]) &&
						slices.Equal(rest[start:], all[end:]) && !slices.Contains(found, without) {
						pairs.add(strings.Join(all[start:end], " "), pair{without, with, rest})
						taken[start], taken[end-1], found = true, true, append(found, without)
						break
					}
				}
			}
		}
	}
	return &pairs
}
