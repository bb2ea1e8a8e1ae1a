package reports

import (
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// block is a set of results that is a full product of its lists, so that a
// sentence about it is true of every combination.
type block struct {
	lists [dimensions][]string
	size  int
}

const (
	byFlags = iota // empty where the flags go without saying
	byTarget
	byProbe
	byToolchain
	dimensions
)

const everyFlagSet = "every flag set"

// blocks covers results with few blocks. Without withFlags it ignores their flags.
func (l *layout) blocks(results []int, withFlags bool) []block {
	type column struct {
		grid  *grid
		probe string
	}
	var columns groups[column, string]
	for _, i := range slices.Compact(slices.Sorted(slices.Values(results))) {
		columns.add(column{l.rowOf[i].grid, l.results[i].Probe}, l.rowOf[i].label)
	}
	var blocks []block
	for c, labels := range columns.all {
		b := block{[dimensions][]string{labels, {c.grid.first.Target}, {c.probe}, {c.grid.name}}, len(labels)}
		if !withFlags || len(c.grid.rows) == 1 {
			b.lists[byFlags] = nil
		} else if len(labels) == len(c.grid.rows) {
			b.lists[byFlags] = []string{everyFlagSet}
		}
		blocks = append(blocks, b)
	}
	return fold(fold(fold(blocks, byTarget), byProbe), byToolchain)
}

// fold joins the blocks that differ only along one dimension.
func fold(blocks []block, along int) []block {
	var alike groups[[dimensions]string, block]
	for _, b := range blocks {
		var key [dimensions]string
		for d, list := range b.lists {
			if d != along {
				key[d] = strings.Join(list, "\x00")
			}
		}
		alike.add(key, b)
	}
	var folded []block
	for _, same := range alike.all {
		b := same[0]
		for _, other := range same[1:] {
			b.lists[along], b.size = append(b.lists[along], other.lists[along]...), b.size+other.size
		}
		folded = append(folded, b)
	}
	return folded
}

// builds writes "icpx on sm_80 and gfx906, with no flags or -O2".
func (b block) builds() string {
	var sets []string
	for _, label := range b.lists[byFlags] {
		switch label = shorten(label, 160); {
		case label == noFlags:
			label = "no flags"
		case label != everyFlagSet && strings.Contains(label, " ") && len(b.lists[byFlags]) > 1:
			label = "[" + label + "]"
		}
		sets = append(sets, label)
	}
	return joinSome(b.lists[byToolchain], "and", 6) + labelled(" on ", joinSome(b.lists[byTarget], "and", 6)) +
		labelled(" with ", joinSome(sets, "or", 4))
}

func (l *layout) probesOf(b block) string {
	if n := len(b.lists[byProbe]); n == l.probes && n > 2 {
		return "every probe"
	}
	return joinSome(b.lists[byProbe], "and", 8)
}

// scope says in a phrase which results these are, naming at most so many blocks.
func (l *layout) scope(results []int, most int) string {
	return describe(l.blocks(results, true), most, func(b block) string { return l.probesOf(b) + " under " + b.builds() })
}

func describe(blocks []block, most int, phrase func(block) string) string {
	var phrases []string
	rest := 0
	for i, b := range blocks {
		if i < most {
			phrases = append(phrases, phrase(b))
		} else {
			rest += b.size
		}
	}
	if rest > 0 {
		phrases = append(phrases, "and "+count(rest, "more result"))
	}
	return strings.Join(phrases, "; ")
}

// remark is a message that several results share, said once.
type remark struct {
	status  Status // of results that are not ok
	message string
	scope   string
}

// problems are the messages of the results that are not ok.
func (l *layout) problems() []remark {
	var same groups[remark, int]
	for i := range l.results {
		if r := &l.results[i]; r.Status != verdict.OK {
			same.add(remark{status: r.Status, message: strings.TrimSpace(r.Message)}, i)
		}
	}
	return l.remarks(&same)
}

// notes are the results' notes, but for those that a finding repeats.
func (l *layout) notes() []remark {
	var same groups[remark, int]
	for i := range l.results {
		r := &l.results[i]
		for _, note := range r.Notes {
			if r.Layers == nil || note != r.Layers.Disagreement {
				same.add(remark{message: note}, i)
			}
		}
	}
	// What holds for many results comes first, since a rendering may stop early.
	slices.SortStableFunc(same.keys, func(a, b remark) int { return len(same.values[b]) - len(same.values[a]) })
	return l.remarks(&same)
}

func (l *layout) remarks(same *groups[remark, int]) []remark {
	var remarks []remark
	for r, results := range same.all {
		r.scope = l.scope(results, 3)
		remarks = append(remarks, r)
	}
	return remarks
}
