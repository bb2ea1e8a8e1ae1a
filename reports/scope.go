package reports

import (
	"regexp"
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

const everyFlagSet, everyProbe = "every flag set", "every probe"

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

// holds reports whether a block has a result, whatever its flags.
func (l *layout) holds(b block, i int) bool {
	return slices.Contains(b.lists[byToolchain], l.rowOf[i].grid.name) &&
		slices.Contains(b.lists[byTarget], l.results[i].Target) && slices.Contains(b.lists[byProbe], l.results[i].Probe)
}

// builds writes "icpx on sm_80 and gfx906, with no flags or -O2".
func (b block) builds() string {
	return joinSome(b.lists[byToolchain], "and", 6) + labelled(" on ", joinSome(b.lists[byTarget], "and", 6)) +
		labelled(" with ", flagSets(b.lists[byFlags]))
}

// flagSets lists rows' labels, with brackets to show where each ends.
func flagSets(labels []string) string {
	var sets []string
	for _, label := range labels {
		switch label = shorten(label, 160); {
		case label == noFlags:
			label = "no flags"
		case strings.Contains(label, " ") && len(labels) > 1:
			label = "[" + label + "]"
		}
		sets = append(sets, label)
	}
	return joinSome(sets, "or", 4)
}

func (l *layout) probesOf(b block) string {
	if n := len(b.lists[byProbe]); n == l.probes && n > 2 {
		return everyProbe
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
	// likewise is the scope of the notes that differ from this only in their figures.
	likewise string
}

// problems are the messages of the results that are not ok.
func (l *layout) problems() []remark {
	var same groups[remark, int]
	for i := range l.results {
		if r := &l.results[i]; r.Status != verdict.OK {
			same.add(remark{status: r.Status, message: strings.TrimSpace(r.Message)}, i)
		}
	}
	var remarks []remark
	for r, results := range same.all {
		r.scope = l.scope(results, 3)
		remarks = append(remarks, r)
	}
	return remarks
}

var figures = regexp.MustCompile(`(\s+-?(0x[0-9a-f]+|[0-9][0-9,.]*)\b,?)+`)

// notes are the results' notes, but for those that are told elsewhere. Of notes
// that differ only in their figures, the first stands for all.
func (l *layout) notes() []remark {
	var same groups[string, int]
	for i := range l.results {
		r := &l.results[i]
		for _, note := range r.Notes {
			if !r.tellsElsewhere(note) {
				same.add(note, i)
			}
		}
	}
	var alike groups[string, string]
	for _, note := range same.keys {
		alike.add(figures.ReplaceAllString(note, " N"), note)
	}
	var remarks []remark
	for _, notes := range alike.all {
		var others []int
		for _, note := range notes[1:] {
			others = append(others, same.values[note]...)
		}
		remarks = append(remarks, remark{message: notes[0], scope: l.scope(same.values[notes[0]], 2), likewise: l.scope(others, 2)})
	}
	return remarks
}

func (r remark) sentence() string {
	return joinPresent(" ", fullStop(r.scope+": "+r.message), fullStop(labelled("Likewise, with other figures: ", r.likewise)))
}
