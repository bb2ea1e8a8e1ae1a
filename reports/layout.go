package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// layout arranges results as every rendering shows them: a grid for each
// toolchain and target, with a row for each flag set and a column for each probe.
type layout struct {
	report  *Report
	results []Result
	grids   []*grid
	rowOf   []*row       // by result
	probes  int          // how many distinct ones there are
	within  map[int]bool // see withinLimits
}

type grid struct {
	name   string // the toolchain's, with its version and language if another grid has that name too
	first  *Result
	probes []string
	rows   []*row
}

// row is one cell of the matrix: one build.
type row struct {
	grid    *grid
	label   string
	first   *Result
	results []int
	byProbe map[string]int
}

const noFlags = "(no flags)"

func arrange(results []Result) *layout { return (&Report{Results: results}).arrange() }

func (r *Report) arrange() *layout {
	results := r.Results
	type gridKey struct{ toolchain, version, target, language, platform string }
	type within struct {
		grid *grid
		name string
	}
	l := &layout{report: r, results: results, rowOf: make([]*row, len(results))}
	grids, rows := map[gridKey]*grid{}, map[within]*row{}
	columns, probes := map[within]bool{}, map[string]bool{}
	known := firstWithVersion(results)
	for i := range results {
		r := &results[i]
		// A result that is not ok may lack its version and language, so it takes its toolchain's.
		from := cmp.Or(known[[2]string{r.Toolchain, r.Target}], r)
		key := gridKey{r.Toolchain, cmp.Or(r.Version, from.Version), r.Target, cmp.Or(r.Language, from.Language), r.Platform}
		g := grids[key]
		if g == nil {
			g = &grid{name: r.Toolchain, first: r}
			grids[key], l.grids = g, append(l.grids, g)
		}
		if g.first.Version == "" {
			g.first = r
		}
		if !columns[within{g, r.Probe}] {
			columns[within{g, r.Probe}], probes[r.Probe], g.probes = true, true, append(g.probes, r.Probe)
		}
		label := r.flagLabel()
		w := rows[within{g, label}]
		if w == nil || w.has(r.Probe) {
			w = &row{grid: g, label: label, first: r, byProbe: map[string]int{}}
			rows[within{g, label}], g.rows = w, append(g.rows, w)
		}
		w.results, w.byProbe[r.Probe], l.rowOf[i] = append(w.results, i), i, w
	}
	l.probes = len(probes)
	l.tellApart()
	return l
}

// firstWithVersion finds, for each toolchain and target, the first result with a version.
func firstWithVersion(results []Result) map[[2]string]*Result {
	known := map[[2]string]*Result{}
	for i := range results {
		if r := &results[i]; r.Version != "" && known[[2]string{r.Toolchain, r.Target}] == nil {
			known[[2]string{r.Toolchain, r.Target}] = r
		}
	}
	return known
}

// tellApart renames grids that share a toolchain and target, as an audit's may.
func (l *layout) tellApart() {
	sameName := map[[2]string]int{}
	for _, g := range l.grids {
		sameName[[2]string{g.first.Toolchain, g.first.Target}]++
	}
	for _, g := range l.grids {
		if r := g.first; sameName[[2]string{r.Toolchain, r.Target}] > 1 {
			g.name += " (" + joinPresent(", ", r.Version, r.Language, r.Platform) + ")"
		}
	}
}

func (l *layout) answer(i int) answer { return answer{Result: &l.results[i], asked: l.report} }

func (w *row) has(probe string) bool {
	_, ok := w.byProbe[probe]
	return ok
}

// tall reports whether a grid reads better with its probes down the page.
func (g *grid) tall() bool { return len(g.probes) > 6 && len(g.probes) > len(g.rows) }

// at returns the result that a table of the grid shows in row y and column x. A
// transposed table has its probes down the page.
func (g *grid) at(y, x int, transposed bool) (result int, ok bool) {
	if transposed {
		y, x = x, y
	}
	result, ok = g.rows[y].byProbe[g.probes[x]]
	return result, ok
}

// title names the toolchain, its version and the target.
func (g *grid) title() string {
	r := g.first
	if r.File != nil {
		return r.File.Path + labelled(" on ", r.Target)
	}
	title := joinPresent(" ", r.Toolchain, r.Version)
	if r.Target == "default" { // the compiler was never asked for one
		return title
	}
	return title + labelled(" on ", r.Target)
}

func (w *row) title() string { return w.grid.title() + ": " + w.label }

// subtitle names the language, the platform and the devices.
func (l *layout) subtitle(g *grid) string {
	return joinPresent("; ", g.first.Language, labelled("platform: ", g.first.Platform), labelled("device: ", l.devices(g)))
}

func (l *layout) devices(g *grid) string {
	var devices []string
	for _, w := range g.rows {
		for _, i := range w.results {
			if d := l.results[i].Device; d != "" && !slices.Contains(devices, d) {
				devices = append(devices, d)
			}
		}
	}
	return joinSome(devices, "and", 3)
}

// flagLabel is all that tells a build from the others of its toolchain and target.
func (r *Result) flagLabel() string {
	if r.Table != nil {
		return r.Table.File
	}
	return cmp.Or(joinPresent("; ", r.fileOptions(), shellwords.Quote(r.Flags), labelled("compile: ", shellwords.Quote(r.CompileFlags)),
		labelled("link: ", shellwords.Quote(r.LinkFlags)), labelled("env: ", r.envLine())), noFlags)
}

func (r *Result) envLine() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		words = append(words, name+"="+shellwords.Quote([]string{r.Env[name]}))
	}
	return strings.Join(words, " ")
}

// name identifies a result in one line.
func (r *Result) name() string {
	return fmt.Sprintf("%s, %s%s, %s", r.Probe, r.Toolchain, labelled(" on ", r.Target), r.flagLabel())
}

// wordCount is how many results have one verdict or status.
type wordCount struct {
	Word  string
	Count int
}

func countWords(results []Result) []wordCount {
	counts := map[string]int{}
	for i := range results {
		counts[results[i].word()]++
	}
	var present []wordCount
	for _, word := range slices.Concat(asStrings(verdict.Verdicts), asStrings(verdict.Statuses)) {
		if counts[word] > 0 {
			present = append(present, wordCount{word, counts[word]})
		}
	}
	return present
}

// tally writes "15 results: 9 correct, 6 approximate".
func tally(results []Result) string {
	var parts []string
	for _, c := range countWords(results) {
		parts = append(parts, thousands(c.Count)+" "+c.Word)
	}
	marked := 0
	for i := range results {
		marked += min(len(results[i].Caveats), 1)
	}
	text := count(len(results), "result") + labelled(": ", strings.Join(parts, ", "))
	if marked > 0 {
		text += "; " + thousands(marked) + " " + withCaveat
	}
	return text
}

// settings says which inputs a run had, and what wrote the report.
func (r *Report) settings() string {
	inputs := labelled("inputs: ", r.Inputs)
	if len(r.At) > 0 {
		inputs = "only at " + r.given()
	} else if r.Inputs != "" {
		inputs += fmt.Sprintf(", seed %d", r.Seed)
	}
	return joinPresent("; ", inputs, labelled("domain: ", r.Domain), labelled("region: ", join(r.Region, "and")),
		labelled("model: ", r.Model), labelled("profile: ", r.Profile.name()), labelled("flagmatrix ", r.Flagmatrix))
}

// given lists the operands of --at, which have commas of their own.
func (r *Report) given() string {
	if len(r.At) == 1 {
		return r.At[0]
	}
	sets := make([]string, len(r.At))
	for i, operands := range r.At {
		sets[i] = "(" + operands + ")"
	}
	return joinSome(sets, "and", 6)
}

// caveat warns that a report is not a whole run.
func (r *Report) caveat() string {
	var partial, shard string
	if r.Partial {
		partial = "PARTIAL REPORT: the run was interrupted, and results are absent."
	}
	if r.Shard != nil {
		shard = fmt.Sprintf("Shard %d of %d: merge all the shards for the whole matrix.", r.Shard.Index, r.Shard.Count)
	}
	return joinPresent(" ", partial, shard)
}

// isPart reports whether other shards hold the rest of the run.
func (r *Report) isPart() bool { return r.Shard != nil && r.Shard.Count != 1 }

// groups collects values under keys, and keeps the order in which keys came.
type groups[K comparable, V any] struct {
	keys   []K
	values map[K][]V
}

func (g *groups[K, V]) add(key K, values ...V) {
	if g.values == nil {
		g.values = map[K][]V{}
	}
	if _, ok := g.values[key]; !ok {
		g.keys = append(g.keys, key)
	}
	g.values[key] = append(g.values[key], values...)
}

func (g *groups[K, V]) all(yield func(K, []V) bool) {
	for _, key := range g.keys {
		if !yield(key, g.values[key]) {
			return
		}
	}
}
