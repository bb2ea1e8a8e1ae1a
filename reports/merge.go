package reports

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Merge joins the shards of one run, given in any order, into the report that
// the whole run would give. It refuses missing, repeated, foreign and partial
// shards; an error counts the reports from 1, in the order given. Then call
// matrix.Check, which alone can tell that one member of a selector selects nothing.
func Merge(shards []*Report) (*Report, error) {
	if err := checkShards(shards); err != nil {
		return nil, err
	}
	shards = slices.SortedFunc(slices.Values(shards), func(a, b *Report) int { return a.Shard.Index - b.Shard.Index })
	first := shards[0]
	whole := &Report{
		Schema: Schema, Flagmatrix: first.Flagmatrix, Title: first.Title, Matrix: first.Matrix, Seed: first.Seed,
		Inputs: first.Inputs, At: first.At, Domain: first.Domain, Region: first.Region, Budget: first.Budget,
		Model: first.Model, Profile: first.Profile,
		Results: make([]Result, first.Shard.Total),
	}
	holder := make([]int, len(whole.Results))
	var notes groups[string, bool]
	for _, shard := range shards {
		for i, position := range shard.Shard.Positions {
			if holder[position] != 0 {
				return nil, fmt.Errorf("shards %d and %d both claim position %d (%s)", holder[position], shard.Shard.Index, position, shard.Results[i].name())
			}
			whole.Results[position], holder[position] = shard.Results[i], shard.Shard.Index
		}
		for _, note := range shard.Notes {
			notes.add(note)
		}
	}
	if err := oneVersionEach(whole.Results, holder); err != nil {
		return nil, err
	}
	whole.Notes, whole.Expectations, whole.Findings = notes.keys, mergeExpectations(shards), Findings(whole.Results)
	return whole, nil
}

func checkShards(shards []*Report) error {
	if len(shards) == 0 {
		return errors.New("there are no reports to merge")
	}
	given, results := map[int]int{}, 0
	for i, r := range shards {
		switch {
		case r.Partial:
			return fmt.Errorf("report %d is partial: its run was interrupted; run that shard again", i+1)
		case r.Shard == nil:
			return fmt.Errorf("report %d is not a shard: it was not run with --shard", i+1)
		}
		if bad := checkReport(r); bad != nil {
			return fmt.Errorf("report %d: %s", i+1, bad.message)
		}
		if what := runsDiffer(shards[0], r); what != "" {
			return fmt.Errorf("reports 1 and %d are not shards of one run: they differ in %s", i+1, what)
		}
		if earlier := given[r.Shard.Index]; earlier != 0 {
			return fmt.Errorf("shard %d of %d is repeated: it is both report %d and report %d", r.Shard.Index, r.Shard.Count, earlier, i+1)
		}
		given[r.Shard.Index], results = i+1, results+len(r.Results)
	}
	all := shards[0].Shard
	if lacking := all.Count - len(shards); lacking > 0 {
		var names []string
		for index := 1; len(names) < min(lacking, 10); index++ {
			if given[index] == 0 {
				names = append(names, strconv.Itoa(index))
			}
		}
		if lacking > len(names) {
			names = append(names, thousands(lacking-len(names))+" more")
		}
		return fmt.Errorf("%s %s of %d %s missing", agree(lacking, "shard", "shards"), join(names, "and"), all.Count, agree(lacking, "is", "are"))
	}
	if results != all.Total {
		return fmt.Errorf("the shards hold %s, but the matrix has %s", count(results, "result"), thousands(all.Total))
	}
	return nil
}

// runsDiffer names what shows that two shards come from different runs.
func runsDiffer(a, b *Report) string {
	sameExpectation := func(e, f Expectation) bool { return e.statement() == f.statement() }
	switch {
	case a.Shard.Count != b.Shard.Count:
		return fmt.Sprintf("the number of shards (%d and %d)", a.Shard.Count, b.Shard.Count)
	case a.Seed != b.Seed:
		return fmt.Sprintf("the seed (%d and %d)", a.Seed, b.Seed)
	case a.Inputs != b.Inputs || a.Domain != b.Domain || !slices.Equal(a.At, b.At) || !slices.Equal(a.Region, b.Region):
		return "their inputs"
	case a.Budget.String() != b.Budget.String():
		return "their budget"
	case a.Flagmatrix != b.Flagmatrix:
		return fmt.Sprintf("the version of flagmatrix (%s and %s)", a.Flagmatrix, b.Flagmatrix)
	case a.Matrix != b.Matrix || a.Shard.Total != b.Shard.Total:
		return "their matrix"
	case !slices.EqualFunc(a.Expectations, b.Expectations, sameExpectation):
		return "their expectations"
	}
	return ""
}

// oneVersionEach refuses shards whose machines had different compilers behind one name.
func oneVersionEach(results []Result, holder []int) error {
	first := map[[2]string]int{}
	for i := range results {
		r := &results[i]
		if r.Version == "" || len(r.Files) > 0 {
			continue
		}
		j, seen := first[[2]string{r.Toolchain, r.Target}]
		if !seen {
			first[[2]string{r.Toolchain, r.Target}] = i
		} else if results[j].Version != r.Version && holder[i] != holder[j] {
			return fmt.Errorf("shards %d and %d are not of one run: %s has version %s in one and %s in the other",
				holder[j], holder[i], r.Toolchain, results[j].Version, r.Version)
		}
	}
	return nil
}

// mergeExpectations gathers what each shard found, by the results' places in the whole.
func mergeExpectations(shards []*Report) []Expectation {
	merged := slices.Clone(shards[0].Expectations)
	for n := range merged {
		e := &merged[n]
		e.Selected, e.Failures = []int{}, nil
		for _, shard := range shards {
			positions := shard.Shard.Positions
			for _, i := range shard.Expectations[n].Selected {
				e.Selected = append(e.Selected, positions[i])
			}
			for _, f := range shard.Expectations[n].Failures {
				if f.Result != nil {
					e.Failures = append(e.Failures, Failure{new(positions[*f.Result]), f.Message})
				}
			}
		}
		slices.Sort(e.Selected)
		slices.SortStableFunc(e.Failures, func(a, b Failure) int { return *a.Result - *b.Result })
		if len(e.Selected) == 0 {
			e.Failures = append(e.Failures, Failure{Message: selectsNothing})
		}
	}
	return merged
}
