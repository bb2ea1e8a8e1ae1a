package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/words"
)

// columns gives the column, from 0, of each operand and then of the result.
type columns []int

var (
	resultNames = []string{"out", "output", "result", "res", "got", "actual", "computed"}
	indexNames  = []string{"index", "idx", "id", "row", "#", "unnamed: 0"}
)

func (o *Options) operandNames() []string { return formula.FirstOperands(o.Arity) }

// wanted writes "x, y and the result".
func (o *Options) wanted() string {
	return words.Join(append(slices.Clone(o.operandNames()), "the result"), "and")
}

// advice shows an --args for so many columns. People paste it, so it skips an index, and then takes
// the operands to come first, as they do before an expected and an actual result.
func (o *Options) advice(width int, free columns) string {
	index := slices.Repeat([]string{"_"}, width-len(free))
	unused := slices.Repeat([]string{"_"}, min(len(free)-o.Arity-1, 8))
	return "say what each column is, as in --args " + strings.Join(slices.Concat(index, o.operandNames(), unused, []string{"out"}), ",")
}

// choose finds the columns among width. names is the header's, in lower case, or nil.
func (o *Options) choose(width int, names []string) (columns, error) {
	if o.Columns != nil {
		return o.asGiven(width)
	}
	var free columns
	for i := range width {
		// pandas and R leave the index without a name.
		if i > 0 || names == nil || names[0] != "" && !slices.Contains(indexNames, names[0]) {
			free = append(free, i)
		}
	}
	if len(free) <= o.Arity {
		index := ""
		if len(free) < width {
			index = " beside its index"
		}
		return nil, fmt.Errorf("it has %s%s, but a row needs %d: %s", words.Count(len(free), "column"), index, o.Arity+1, o.wanted())
	}
	if chosen := o.byName(free, names); chosen != nil {
		return chosen, nil
	}
	if len(free) > o.Arity+1 {
		return nil, fmt.Errorf("it has %d columns, but a row needs just %d, %s: %s", width, o.Arity+1, o.wanted(), o.advice(width, free))
	}
	return nil, fmt.Errorf("its header is %q, and the columns are expected in the order %s: %s", shorten(strings.Join(names, ",")), o.wanted(), o.advice(width, free))
}

// byName goes by the order where names are lacking. It is nil unless names and order leave one reading.
func (o *Options) byName(free columns, names []string) columns {
	named := func(among ...string) columns {
		return slices.DeleteFunc(slices.Clone(free), func(i int) bool { return names == nil || !slices.Contains(among, names[i]) })
	}
	var operands columns
	for _, name := range o.operandNames() {
		operands = append(operands, named(name)...)
	}
	result, fits := named(resultNames...), len(free) == o.Arity+1
	switch {
	case len(result) > 1, !slices.IsSorted(operands): // "y,x" may be atan2's own order, or ours reversed
		return nil
	case !fits && len(result) == 1 && len(named(strings.Split(formula.OperandNames[o.Arity:], "")...)) == 0:
		if len(operands) == o.Arity {
			return append(operands, result...)
		}
		if len(operands) == 0 && result[0] == free[o.Arity] {
			return free[:o.Arity+1]
		}
		return nil
	case !fits:
		return nil
	case len(result) == 0 && len(operands) == o.Arity:
		result = slices.DeleteFunc(slices.Clone(free), func(i int) bool { return slices.Contains(operands, i) })
	case len(result) == 0:
		result = free[o.Arity:]
	}
	chosen := append(slices.DeleteFunc(slices.Clone(free), func(i int) bool { return i == result[0] }), result...)
	for role, name := range o.operandNames() {
		if at := named(name); len(at) > 0 && !slices.Equal(at, chosen[role:role+1]) {
			return nil
		}
	}
	return chosen
}

func (o *Options) asGiven(width int) (columns, error) {
	if len(o.Columns) != width {
		return nil, fmt.Errorf("--args has %s, but the table has %s", words.Count(len(o.Columns), "word"), words.Count(width, "column"))
	}
	roles := append(slices.Clone(o.operandNames()), "out")
	chosen := slices.Repeat(columns{-1}, len(roles))
	for i, word := range o.Columns {
		switch role := slices.Index(roles, strings.TrimSpace(word)); {
		case strings.TrimSpace(word) == "_":
		case role < 0:
			return nil, fmt.Errorf("--args: a column is %s or _, and not %q", strings.Join(roles, ", "), word)
		case chosen[role] >= 0:
			return nil, fmt.Errorf("--args names %s twice", word)
		default:
			chosen[role] = i
		}
	}
	if role := slices.Index(chosen, -1); role >= 0 {
		return nil, fmt.Errorf("--args lacks %s", roles[role])
	}
	return chosen, nil
}

// notes say which columns were read, unless that is all of them in order.
func (c columns) notes(o *Options, width int) []string {
	if len(c) == width && slices.IsSorted(c) {
		return nil
	}
	var numbers []string
	for _, i := range c {
		numbers = append(numbers, fmt.Sprint(i+1))
	}
	return []string{fmt.Sprintf("%s are columns %s of the table's %d", o.wanted(), words.Join(numbers, "and"), width)}
}

// shorten keeps a quotation within a message.
func shorten(s string) string { return words.Shorten(s, 60) }
