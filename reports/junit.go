package reports

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func junitSaying(message, text string) *junitMessage {
	return &junitMessage{plain.OneLine(message), plain.Clean(text)}
}

func (c *junitCounts) count(test junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

func (s *junitSuites) add(name string, cases []junitCase) {
	suite := junitSuite{junitCounts{Name: plain.OneLine(name)}, cases}
	for i := range cases {
		c := &cases[i]
		c.Class, c.Name, c.Output = suite.Name, plain.OneLine(c.Name), plain.Clean(c.Output)
		suite.count(*c)
		s.count(*c)
	}
	if len(cases) > 0 {
		s.Suites = append(s.Suites, suite)
	}
}

func writeJUnit(w *bufio.Writer, r *Report, _ Style) error {
	suites := junitSuites{junitCounts: junitCounts{Name: "flagmatrix"}}
	suites.add("run", r.junitRun())
	judged := map[int]bool{}
	names := distinctNames{}
	for i := range r.Expectations {
		e := &r.Expectations[i]
		// A CI system follows a test by its name, so that has no line number.
		suites.add(names.of(e.statement()), r.junitExpectation(e))
		for _, index := range e.Selected {
			judged[index] = true
		}
	}
	var budgeted, rest []junitCase
	for i := range r.Results {
		if result := &r.Results[i]; result.Budget != nil {
			budgeted, judged[i] = append(budgeted, r.junitBudget(result)), true
		}
	}
	suites.add(cmp.Or(r.Budget.String(), "budget"), budgeted)
	for i := range r.Results {
		if result := &r.Results[i]; !judged[i] && (result.Status != verdict.OK || len(r.Expectations) == 0) {
			rest = append(rest, r.junitUnjudged(result))
		}
	}
	suites.add("has a result", rest)
	return suites.write(w)
}

// distinctNames numbers a name from its second use.
type distinctNames map[string]int

func (d distinctNames) of(name string) string {
	if d[name]++; d[name] > 1 {
		return fmt.Sprintf("%s (%d)", name, d[name])
	}
	return name
}

// writeDiffJUnit has a case for each result, changed or not, so that the tests are the same from run to run.
func writeDiffJUnit(w *bufio.Writer, c *Changes, _ Style) error {
	var cases []junitCase
	name := c.testNames()
	for _, change := range c.Changes {
		test := junitCase{Name: name(change.result()), Output: string(change.Kind) + ": " + strings.Join(change.explanation(), "\n")}
		if change.Kind == Regression {
			test.Failure, test.Output = junitSaying(change.Reasons[0], test.Output), ""
		} else if !change.result().answered() {
			test.Skipped = junitSaying("it has no answer: "+change.result().word(), "")
		}
		cases = append(cases, test)
	}
	for _, r := range c.same {
		test := junitCase{Name: name(r)}
		if !r.answered() {
			test.Skipped = junitSaying("it has no answer in either report: "+r.word(), "")
		}
		cases = append(cases, test)
	}
	slices.SortStableFunc(cases, func(a, b junitCase) int { return strings.Compare(a.Name, b.Name) })
	names := distinctNames{}
	for i := range cases {
		cases[i].Name = names.of(cases[i].Name)
	}
	suites := junitSuites{junitCounts: junitCounts{Name: "flagmatrix"}}
	suites.add("does not regress", cases)
	return suites.write(w)
}

// testNames leaves out the version of a toolchain that has only one, so that a test outlives the upgrade that it checks.
func (c *Changes) testNames() func(*Result) string {
	results := slices.Clone(c.same)
	for _, change := range c.Changes {
		if change.New != nil {
			results = append(results, change.New)
		}
	}
	first, several := map[string]string{}, map[string]bool{}
	for _, r := range results {
		name, _ := splitVersion(r.Toolchain)
		first[name] = cmp.Or(first[name], r.Toolchain)
		several[name] = several[name] || first[name] != r.Toolchain
	}
	return func(r *Result) string {
		if name, _ := splitVersion(r.Toolchain); !several[name] {
			r = new(*r)
			r.Toolchain = name
		}
		return r.name()
	}
}

func (s *junitSuites) write(w *bufio.Writer) error {
	fmt.Fprint(w, xml.Header)
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(s); err != nil {
		return err
	}
	return w.WriteByte('\n')
}

// junitRun keeps a run that is cut short, or that gave no answer, from passing.
func (r *Report) junitRun() []junitCase {
	switch {
	case r.Partial:
		return []junitCase{{Name: "is complete", Error: junitSaying(r.caveat(), "")}}
	case !r.isPart() && !slices.ContainsFunc(r.Results, func(r Result) bool { return r.Status == verdict.OK }):
		return []junitCase{{Name: "has an answer", Error: junitSaying("no result is ok", "")}}
	}
	return nil
}

func (r *Report) junitExpectation(e *Expectation) []junitCase {
	var cases []junitCase
	var failures groups[*Result, string]
	for _, index := range e.Selected {
		if result := r.result(&index); result != nil {
			failures.add(result)
		}
	}
	for _, f := range e.Failures {
		failures.add(r.result(f.Result), f.Message)
	}
	for result, messages := range failures.all {
		test := junitCase{Name: "selects a result"}
		if result != nil {
			test = junitCase{Name: result.markedName(), Output: r.Sentence(*result)}
		}
		if len(messages) > 0 {
			test.Failure, test.Output = junitSaying(strings.Join(messages, "; "), test.Output), ""
		}
		cases = append(cases, test)
	}
	switch {
	case len(cases) > 0:
		return cases
	case r.isPart():
		return []junitCase{{Name: "selects a result", Skipped: junitSaying(selectsNothing+" in this shard", "")}}
	}
	return []junitCase{{Name: "selects a result", Failure: junitSaying(selectsNothing, "")}}
}

func (r *Report) junitBudget(result *Result) junitCase {
	if result.Budget.Met {
		return junitCase{Name: result.markedName(), Output: r.Sentence(*result)}
	}
	return junitCase{Name: result.markedName(), Failure: junitSaying(result.Budget.Reason, r.Sentence(*result))}
}

// junitUnjudged is the case of a result that no expectation selects.
func (r *Report) junitUnjudged(result *Result) junitCase {
	test := junitCase{Name: result.markedName()}
	first, _, _ := strings.Cut(result.Message, "\n")
	message := junitSaying(string(result.Status)+": "+cmp.Or(first, result.statusClause()), result.Message)
	switch {
	case result.Status == verdict.OK && result.Verdict == verdict.Unknown:
		test.Skipped = junitSaying(r.Sentence(*result), "")
	case result.Status == verdict.OK:
		test.Output = r.Sentence(*result)
	case result.Status == verdict.Rejected, result.Status == verdict.Unsupported && result.Version != "": // with no version, it is no compiler
		test.Skipped = message
	default:
		test.Error = message
	}
	return test
}
