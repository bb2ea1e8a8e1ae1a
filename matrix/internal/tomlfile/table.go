package tomlfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
)

// Table is a TOML table. Its getters return the zero value for a key that is
// absent, and also for one of the wrong type, which they record as a mistake.
type Table struct {
	file    *File
	path    string
	values  map[string]any
	replace *strings.Replacer
}

// Replacing is t with old replaced in every string that is read from it.
func (t Table) Replacing(old, with string) Table {
	t.replace = strings.NewReplacer(old, with)
	return t
}

// Has reports whether the key is there.
func (t Table) Has(key string) bool { return t.values[key] != nil }

// Value is the key's value as the TOML library gives it.
func (t Table) Value(key string) any { return t.values[key] }

// Keys lists the keys in the file's order.
func (t Table) Keys() []string {
	order := make(map[string]int, len(t.values))
	for key := range t.values {
		order[key] = t.place(key).order
	}
	return slices.SortedFunc(maps.Keys(order), func(a, b string) int {
		return cmp.Or(cmp.Compare(order[a], order[b]), cmp.Compare(a, b))
	})
}

// place finds where a key is written. For a key that is absent, or inside an
// inline list of tables, it gives the place of the nearest enclosing key.
func (t Table) place(key string) place {
	for path := join(t.path, key); path != ""; path = path[:strings.LastIndexByte(path, 0)] {
		if p, ok := t.file.places[path]; ok {
			return p
		}
	}
	return place{}
}

// Line is where the table starts.
func (t Table) Line() int { return t.place("").line }

// Failf records a mistake at a key, or at the table if it lacks the key.
func (t Table) Failf(key, format string, args ...any) {
	t.file.fail(t.place(key).line, fmt.Sprintf(format, args...))
}

// FailItem records a mistake at one string of a list, which may span lines.
func (t Table) FailItem(key, item string, err error) {
	p := t.place(key)
	before, _, found := strings.Cut(p.text, `"`+item+`"`)
	if !found {
		before = ""
	}
	t.file.fail(p.line+strings.Count(before, "\n"), err.Error())
}

// Allow records every key that is not one of known.
func (t Table) Allow(known ...string) {
	for _, key := range t.Keys() {
		if slices.Contains(known, key) {
			continue
		}
		hint := suggest.Hint(key, known)
		if hint == "" {
			hint = "; the keys here are " + strings.Join(known, ", ")
		}
		t.Failf(key, "unknown key %q%s", key, hint)
	}
}

func (t Table) wrongType(key, want string, value any) {
	var got string
	switch value.(type) {
	case string:
		got = "a string"
	case int64, float64:
		got = "a number"
	case bool:
		got = "true or false"
	case map[string]any:
		got = "a table"
	case []any, []map[string]any:
		got = "a list"
	default:
		got = "a date"
	}
	t.Failf(key, "%s needs %s, not %s", key, want, got)
}

func get[T any](t Table, key, want string) T {
	value, ok := t.values[key].(T)
	if !ok && t.Has(key) {
		t.wrongType(key, want, t.values[key])
	}
	return value
}

func (t Table) fill(s string) string {
	if t.replace == nil {
		return s
	}
	return t.replace.Replace(s)
}

// String reads a string.
func (t Table) String(key string) string { return t.fill(get[string](t, key, "a string in quotes")) }

// Bool reads true or false.
func (t Table) Bool(key string) bool { return get[bool](t, key, "true or false") }

// Float reads a number, whole or not.
func (t Table) Float(key string) float64 {
	if n, ok := t.values[key].(int64); ok {
		return float64(n)
	}
	return get[float64](t, key, "a number")
}

// Text reads a string, or a whole number as its digits.
func (t Table) Text(key string) string {
	if n, ok := t.values[key].(int64); ok {
		return strconv.FormatInt(n, 10)
	}
	return t.String(key)
}

// Strings reads a list of strings. One string is a list of one.
func (t Table) Strings(key string) []string { return t.strings(key, t.values[key]) }

func (t Table) strings(key string, value any) []string {
	var out []string
	for _, item := range items(value) {
		s, ok := item.(string)
		if !ok {
			t.wrongType(key, "strings in quotes", item)
			return nil
		}
		if err := shellwords.CheckPlain(s); err != nil {
			t.FailItem(key, s, err)
			continue
		}
		out = append(out, t.fill(s))
	}
	return out
}

// Words reads arguments: a string of shell words, or a list with one in each item.
func (t Table) Words(key string) []string { return t.words(key, t.values[key]) }

func (t Table) words(key string, value any) []string {
	line, ok := value.(string)
	if !ok {
		return t.strings(key, value)
	}
	words, err := shellwords.Split(t.fill(line))
	if err != nil {
		t.FailItem(key, line, err)
	}
	return words
}

// WordLists reads a list of what Words reads.
func (t Table) WordLists(key string) [][]string {
	var lists [][]string
	for _, item := range items(t.values[key]) {
		lists = append(lists, t.words(key, item))
	}
	return lists
}

// Table reads a table.
func (t Table) Table(key string) Table {
	return t.child(join(t.path, key), get[map[string]any](t, key, "a table"))
}

// Tables reads a list of tables. One table is a list of one.
func (t Table) Tables(key string) []Table {
	var tables []Table
	for i, item := range items(t.values[key]) {
		values, ok := item.(map[string]any)
		if !ok {
			t.wrongType(key, "tables, each begun by [["+key+"]]", item)
			return nil
		}
		path := join(t.path, key)
		if _, single := t.values[key].(map[string]any); !single {
			path = join(path, strconv.Itoa(i))
		}
		tables = append(tables, t.child(path, values))
	}
	return tables
}

func (t Table) child(path string, values map[string]any) Table {
	t.path, t.values = path, values
	return t
}

func items(value any) []any {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		return value
	case []map[string]any:
		list := make([]any, len(value))
		for i, table := range value {
			list[i] = table
		}
		return list
	}
	return []any{value}
}
