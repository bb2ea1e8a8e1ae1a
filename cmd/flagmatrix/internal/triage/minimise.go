package triage

import "slices"

// predicate says whether a subset, given as rising indexes, has the property sought.
type predicate func(subset []int) (bool, error)

// minimise returns a subset of all that passes, and that fails without any one
// of its members. all must pass. Each member is found by bisection, so
// k members among n cost about k log n tests. Flags can undo each other, so it
// never assumes that a superset of a passing set passes: its answer was tested.
func minimise(all []int, passes predicate) ([]int, error) {
	var kept []int
	for rest := all; len(rest) > 0; {
		if enough, err := passes(kept); err != nil {
			return nil, err
		} else if enough {
			break
		}
		// With kept, rest[:high] passes and rest[:low] does not.
		low, high := 0, len(rest)
		for high-low > 1 {
			middle := (low + high) / 2
			ok, err := passes(slices.Concat(rest[:middle], kept))
			if err != nil {
				return nil, err
			}
			if ok {
				high = middle
			} else {
				low = middle
			}
		}
		kept, rest = slices.Concat(rest[high-1:high], kept), rest[:high-1]
	}
	return dropNeedless(kept, passes)
}

func dropNeedless(kept []int, passes predicate) ([]int, error) {
	for _, member := range kept {
		if ok, err := passes(without(kept, member)); err != nil {
			return nil, err
		} else if ok {
			return dropNeedless(without(kept, member), passes)
		}
	}
	return kept, nil
}

// smallest tries to improve on minimise, whose answer need not be the shortest.
// A shorter one must lack some member of that answer, so the search is repeated
// without each member in turn.
func smallest(all []int, passes predicate) ([]int, error) {
	best, err := minimise(all, passes)
	if err != nil {
		return nil, err
	}
	for _, member := range slices.Backward(best) {
		if len(best) <= 1 {
			break
		}
		others := without(all, member)
		if ok, err := passes(others); err != nil {
			return nil, err
		} else if !ok {
			continue
		}
		other, err := minimise(others, passes)
		if err != nil {
			return nil, err
		}
		if len(other) < len(best) {
			best = other
		}
	}
	return best, nil
}

func without(set []int, member int) []int {
	return slices.DeleteFunc(slices.Clone(set), func(i int) bool { return i == member })
}

func indexes[T any](items []T) []int {
	all := make([]int, len(items))
	for i := range all {
		all[i] = i
	}
	return all
}

// split parts items into those that subset indexes and the rest.
func split[T any](items []T, subset []int) (chosen, rest []T) {
	for i, item := range items {
		if slices.Contains(subset, i) {
			chosen = append(chosen, item)
		} else {
			rest = append(rest, item)
		}
	}
	return chosen, rest
}
