package plain

import "strings"

// Colour is the parameter of a terminal's colour sequence. The empty one is none.
type Colour string

// The colours.
const (
	Bold    Colour = "1"
	Faint   Colour = "2"
	Red     Colour = "31"
	Green   Colour = "32"
	Yellow  Colour = "33"
	Magenta Colour = "35"
	Cyan    Colour = "36"
)

// Paint wraps s in the colour.
func (c Colour) Paint(s string) string {
	if c == "" || s == "" {
		return s
	}
	return "\x1b[" + string(c) + "m" + s + "\x1b[0m"
}

// Cell is clean text in pieces, between which it may be broken.
type Cell struct {
	Pieces []string
	Colour Colour
	// Titled gives the first piece a line of its own in a table that is too
	// narrow for one line a row, so that all its cells look alike.
	Titled bool
}

// Words makes a cell that may be broken at any space.
func Words(s string) Cell { return Cell{Pieces: strings.Fields(OneLine(s))} }

// Table is rows of equal length. The first row and column are the headings.
type Table [][]Cell

const (
	gap = 2
	// A column is not made wider than this for the sake of one piece.
	widestPiece = 44
)

// column is the least width at which a column reads well, and the width at
// which none of its cells is broken.
type column struct{ least, whole int }

func (t Table) columns() []column {
	columns := make([]column, len(t[0]))
	for _, row := range t {
		for i, cell := range row {
			c := &columns[i]
			whole := Width(strings.Join(cell.Pieces, " "))
			c.whole = max(c.whole, whole)
			c.least = max(c.least, min(whole/3, widestPiece), 2)
			for _, piece := range cell.Pieces {
				c.least = max(c.least, min(Width(piece), widestPiece))
			}
			c.whole = max(c.whole, c.least)
		}
	}
	return columns
}

// Transpose swaps rows and columns.
func (t Table) Transpose() Table {
	out := make(Table, len(t[0]))
	for _, row := range t {
		for i, cell := range row {
			out[i] = append(out[i], cell)
		}
	}
	return out
}

// Parts is the number of tables that Lines splits t into.
func (t Table) Parts(width int) int { return len(split(t.columns(), width)) }

// split shares the columns after the first among as few parts as fit, evenly.
func split(columns []column, width int) [][]int {
	fill := func(most int) (parts [][]int) {
		used := 0
		for i := 1; i < len(columns); i++ {
			used += gap + columns[i].least
			if last := len(parts) - 1; last >= 0 && used <= width && len(parts[last]) <= most {
				parts[last] = append(parts[last], i)
				continue
			}
			parts, used = append(parts, []int{0, i}), columns[0].least+gap+columns[i].least
		}
		return parts
	}
	parts := fill(len(columns))
	if len(parts) > 1 {
		if even := fill((len(columns) - 2 + len(parts)) / len(parts)); len(even) == len(parts) {
			return even
		}
	}
	return parts
}

// Lines draws the table within width, as several tables if it is too wide for one.
func (t Table) Lines(width int, colour bool) []string {
	var lines []string
	columns := t.columns()
	for n, part := range split(columns, width) {
		if n > 0 {
			lines = append(lines, "")
		}
		sizes := share(columns, part, width)
		rules := make([]string, len(sizes))
		for i, size := range sizes {
			rules[i] = strings.Repeat("-", size)
		}
		rule := strings.Join(rules, strings.Repeat(" ", gap))
		if colour {
			rule = Faint.Paint(rule)
		}
		// Where a heading is broken, only a rule shows where its row ends.
		ruled := sizes[0] < columns[0].whole
		narrow := false
		for i, c := range part[1:] {
			narrow = narrow || sizes[i+1] < columns[c].whole
		}
		for i, row := range t {
			if i == 1 || i > 1 && ruled {
				lines = append(lines, rule)
			}
			lines = append(lines, drawRow(row, part, sizes, narrow, colour)...)
		}
	}
	return lines
}

// share gives the spare width to the headings first, then to the others in turn.
func share(columns []column, part []int, width int) []int {
	sizes := make([]int, len(part))
	spare := width + gap
	for i, c := range part {
		sizes[i] = columns[c].least
		spare -= sizes[i] + gap
	}
	if more := columns[0].whole - sizes[0]; more <= spare {
		sizes[0], spare = sizes[0]+more, spare-more
	}
	for grown := true; grown; {
		grown = false
		for i, c := range part {
			if spare > 0 && sizes[i] < columns[c].whole {
				sizes[i], spare, grown = sizes[i]+1, spare-1, true
			}
		}
	}
	return sizes
}

func drawRow(row []Cell, part, sizes []int, narrow, colour bool) []string {
	cells, height := make([][]string, len(part)), 0
	for i, c := range part {
		pieces := row[c].Pieces
		if narrow && row[c].Titled && len(pieces) > 1 {
			cells[i], pieces = pack(pieces[:1], sizes[i]), pieces[1:]
		}
		cells[i] = append(cells[i], pack(pieces, sizes[i])...)
		height = max(height, len(cells[i]))
	}
	lines := make([]string, height)
	for y := range lines {
		var b strings.Builder
		for i, c := range part {
			text := ""
			if y < len(cells[i]) {
				text = cells[i][y]
			}
			padding := strings.Repeat(" ", max(sizes[i]-Width(text), 0)+gap)
			if colour {
				text = row[c].Colour.Paint(text)
			}
			b.WriteString(text + padding)
		}
		lines[y] = strings.TrimRight(b.String(), " ")
	}
	return lines
}
