package plain

import (
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
)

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
}

// Words makes a cell that may be broken at any space.
func Words(s string) Cell { return Cell{Pieces: strings.Fields(OneLine(s))} }

// Table is rows of equal length. The first row and column are the headings.
type Table [][]Cell

const (
	gap = 2 // between columns
	// A column is not made wider than this for the sake of one piece.
	widestPiece = 44
)

var style = table.Style{
	Box:     table.BoxStyle{MiddleHorizontal: "-", MiddleSeparator: "  ", MiddleVertical: "  "},
	Options: table.Options{SeparateColumns: true},
}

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

// Parts is the number of tables that Lines splits t into.
func (t Table) Parts(width int) int { return len(split(t.columns(), width)) }

// split divides the columns evenly among as few tables as fit in width. Each
// table starts with the column of headings.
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
	var drawn []string
	columns := t.columns()
	for _, part := range split(columns, width) {
		sizes := share(columns, part, width)
		var configs []table.ColumnConfig
		for i := range part {
			configs = append(configs, table.ColumnConfig{Number: i + 1, WidthMin: sizes[i]})
		}
		w := table.NewWriter()
		w.SetStyle(style)
		w.SetColumnConfigs(configs)
		w.SuppressTrailingSpaces()
		for y, row := range t {
			// Where a row's heading is wrapped, only a rule shows where the row ends.
			if y == 1 || sizes[0] < columns[0].whole {
				w.AppendSeparator()
			}
			var cells table.Row
			for i, c := range part {
				cells = append(cells, row[c].text(sizes[i], colour))
			}
			w.AppendRow(cells)
		}
		drawn = append(drawn, w.Render())
	}
	return strings.Split(strings.Join(drawn, "\n\n"), "\n")
}

// share sizes the columns of one table. Width to spare goes to the headings if
// that saves wrapping them, and then to all columns in turn.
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

// text wraps the cell to size columns.
func (c Cell) text(size int, colour bool) string {
	lines := pack(c.Pieces, size)
	if colour {
		for i, line := range lines {
			lines[i] = c.Colour.Paint(line)
		}
	}
	return strings.Join(lines, "\n")
}
