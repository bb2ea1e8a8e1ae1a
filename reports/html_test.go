package reports

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const (
	visibleCells = `[...document.querySelectorAll("td button")].filter((cell) => cell.checkVisibility()).length`
	focused      = `document.activeElement.id`
	current      = `document.querySelector("[aria-current]")?.id`
	evidenceText = `document.getElementById("detail").innerText`
	panelShows   = `document.getElementById("detail").checkVisibility()`
	chips        = `[...document.querySelectorAll(".chip")].map((chip) => chip.textContent.trim()).filter((text) => !text.endsWith(" 0"))`
	// uncovered reports whether a node is what one sees at each of its corners.
	uncovered = `((node) => {
		const box = node.getBoundingClientRect();
		return [box.left + 4, box.right - 4].every((x) => [box.top + 4, box.bottom - 4].every((y) => node.contains(document.elementFromPoint(x, y))));
	})`
)

// released is a report as it was saved before precision was measured.
func released() *Report {
	r := sample()
	for i := range r.Results {
		r.Results[i].Precision = nil
	}
	return r
}

func TestHistogramHoldsEveryInputOnce(t *testing.T) {
	ties := made("cc", "cpu", "", "div.f32", verdict.Misrounds, "mulss")
	ties.Precision, ties.Measured = nil, &Measured{
		Inputs: 1000, Misrounded: 130, Flushed: 20, Special: 5, Open: 70, BoundULP: new(2.0), Undecided: 5,
		Histogram: []Bucket{{UpTo: 0.5, Count: 800}, {UpTo: 1, Count: 100}},
	}
	unbounded := ties
	unbounded.Precision = &Precision{
		All:       Errors{Inputs: 1000, Wrong: 33, NonFinite: 3, Open: 67, Unbounded: true},
		Histogram: []verdict.Bar{{UpTo: 0.5, Right: 900, Wrong: 10}, {UpTo: 2, Wrong: 20, Open: 60}},
	}
	for want, r := range map[string]Result{
		"[{correctly rounded right 770} {wrong, up to 0.5 ULP wrong 30} {wrong, up to 1 ULP wrong 100} {flushed wrong 20} " +
			"{wrong NaN, infinity or zero wrong 5} {bound up to 2 ULP open 70} {undecided by the reference undecided 5}]": ties,
		"[{correctly rounded right 900} {wrong, up to 0.5 ULP wrong 10} {wrong, up to 2 ULP wrong 20} {wrong NaN or infinity wrong 3} " +
			"{bound up to 2 ULP open 60} {unbounded open 7}]": unbounded,
	} {
		if got := fmt.Sprint(r.pageBars()); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestPage(t *testing.T) {
	testenv.Slow(t)
	ctx := startBrowser(t)

	t.Run("it opens with the answer, and explains its words", func(t *testing.T) {
		r := asked(sample())
		b := open(ctx, t, r, "")
		b.want(`document.querySelector(".lead").textContent`, r.Summary)
		r = sample()
		r.Title = "Is the root right?"
		b = open(ctx, t, r, "")
		wantAll(t, b.eval(`document.querySelector("header").innerText`), r.Title, r.arrange().opening()[0])
		b.click("a[data-section=legend]")
		b.want(uncovered+`(document.querySelector("#legend dt"))`, "true")
		legend := b.eval(`document.getElementById("legend").innerText`)
		wantAll(t, legend, "ULP A unit in the last place")
		for _, words := range [][]string{asStrings(verdict.Verdicts), asStrings(verdict.Statuses[1:]), asStrings(verdict.Regions), asStrings(verdict.Sources)} {
			wantAll(t, legend, words...)
		}
	})

	t.Run("a released report", func(t *testing.T) {
		r := released()
		r.Results[0].Binades = []Binade{{Exponent: -3}, {Exponent: 4}}
		b := open(ctx, t, r, "r0")
		b.want(visibleCells, "31")
		b.want(`document.querySelector("#detail .map title").textContent`, "|x| from 2^-3 to 2^5: at most 2 ULP")
		b.want(`document.querySelectorAll("#detail .map .bound").length`, "1")
		b.click("#r24")
		wantAll(t, b.eval(evidenceText), "1.491 ULP", "1.4142134", "gcc -O2 probe.c -o probe", "16,384 inputs: 4,260 wrong")
		b.want(`document.querySelector("#detail mark").textContent`, "> sqrtss divss")
		b.want(`performance.getEntriesByType("resource").length`, "0")
	})

	t.Run("failed results", func(t *testing.T) {
		b := open(ctx, t, sample(), "cell=div.f32,gcc,cpu,-O2+-fbogus")
		wantAll(t, b.eval(evidenceText), "the compiler rejected the flags", "unrecognized option '-fbogus'")
		b.want(`document.querySelectorAll("#detail svg").length`, "0")
		b.do(chromedp.KeyEvent(kb.ArrowDown)) // to a table of one column
		wantAll(t, b.eval(evidenceText), "nvcc is not on PATH")
	})

	t.Run("keyboard", func(t *testing.T) {
		b := open(ctx, t, sample(), "r0")
		b.want(focused, "r0")
		b.do(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowDown + kb.ArrowRight))
		b.want(focused, "r7")
		b.want(`location.hash`, "#cell=std_sqrt.f32,icpx,sm_80,-fsycl-fp32-prec-sqrt")
		wantAll(t, b.eval(evidenceText), "std_sqrt.f32 flushes subnormals")
		b.do(chromedp.KeyEvent(kb.Enter))
		b.want(focused, "detail")
		b.do(chromedp.KeyEvent(kb.Escape))
		b.want(focused, "r7")
		b.do(chromedp.KeyEvent(kb.Escape))
		b.want(panelShows, "false")
		b.do(chromedp.KeyEvent(kb.Tab))
		b.want(focused, "r12")
	})

	t.Run("the panel and the counts follow the filters", func(t *testing.T) {
		b := open(ctx, t, sample(), "r1")
		b.do(chromedp.KeyEvent("/"))
		b.want(focused, "flags")
		b.eval(`document.activeElement.select()`) // the driver types the slash regardless
		b.do(chromedp.KeyEvent("prec-sqrt"))
		b.want(visibleCells, "12")
		b.want(current, "r7")
		b.click("input[value=approximate]")
		b.want(visibleCells, "7")
		b.eval(`document.getElementById("target").focus()`)
		b.do(chromedp.KeyEvent("g"))
		b.want(`document.getElementById("shown").textContent`, "3 of 31 shown")
		b.want(chips, "correct 2,flushes 1,approximate 3")
		wantAll(t, b.eval(evidenceText), "std_sqrt.f32", "gfx906")

		b.eval(`document.getElementById("flags").focus()`)
		b.do(chromedp.KeyEvent("none"))
		b.want(visibleCells, "0")
		b.want(panelShows, "false")
		b.click("#empty button")
		b.want(visibleCells, "31")
		b.want(panelShows, "true")
		b.want(`location.hash`, "#cell=std_sqrt.f32,icpx,gfx906,-fno-fast-math+-fsycl-fp32-prec-sqrt")
	})

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, render(t, sample(), HTML)) }))
	defer server.Close()
	for _, scheme := range []string{"file", "http"} {
		t.Run("the address, by "+scheme, func(t *testing.T) {
			b := open(ctx, t, sample(), "")
			if scheme == "http" {
				b.visit(server.URL)
			}
			const state = `[` + current + `, ` + visibleCells + `]`
			b.click("#r26")
			b.click("input[value=correct]")
			const fragment = "#cell=inv_sqrt.f32,gcc,cpu,-O2+-ffast-math&hide=correct"
			b.want(`location.hash`, fragment)
			b.click("a[data-section=findings]")
			b.want(`location.hash`, fragment+"&findings")
			b.want(uncovered+`(document.querySelector("#findings h2"))`, "true")
			b.reload()
			b.want(state, "r26,25")
			b.travel(-1)
			b.want(state, "r26,25")
			b.travel(-1)
			b.want(state, "r26,31")
			b.travel(-1)
			b.want(state, "r0,31")
			b.travel(2)
			b.want(state, "r26,25")
		})
	}

	t.Run("a link outlives the order of the results", func(t *testing.T) {
		r := sample()
		r.Results, r.Expectations = r.Results[24:], nil
		b := open(ctx, t, r, "cell=inv_sqrt.f32,gcc,cpu,-O2+-ffast-math")
		b.want(current, "r2")
		b = open(ctx, t, r, "cell=sqrt.f32,icpx,sm_80,-O1&target=gfx906")
		b.want(`document.getElementById("lost").innerText`, "This report has no target gfx906, and no cell sqrt.f32,icpx,sm_80,-O1.")
		b.want(`[`+panelShows+`, `+visibleCells+`]`, "false,7")
	})

	for _, c := range []struct {
		width   int64
		columns int
	}{{1400, 12}, {1400, 2}, {390, 12}} {
		t.Run(fmt.Sprintf("the cell and its headings stay in view, with %d columns at %d px", c.columns, c.width), func(t *testing.T) {
			b := open(ctx, t, large(24, c.columns), "r0")
			b.do(chromedp.EmulateViewport(c.width, 700))
			b.settle("0")
			for _, keys := range []string{
				kb.End, strings.Repeat(kb.ArrowDown, 20), strings.Repeat(kb.ArrowLeft, 7), strings.Repeat(kb.ArrowDown, 18), strings.Repeat(kb.ArrowUp, 12), kb.Home,
			} {
				b.do(chromedp.KeyEvent(keys))
				b.want(`((cell) => [cell, cell.closest("tr").cells[0], cell.closest("table").rows[0].cells[cell.parentNode.cellIndex],
					cell.closest(".grid").querySelector("h2")].map(`+uncovered+`))(document.activeElement)`, "true,true,true,true")
			}
			b.settle("scrollBy(0, 200)")
			b.want(uncovered+`(document.activeElement.closest("table").rows[0].cells[1])`, "true")
			b.want(`document.documentElement.scrollWidth <= innerWidth`, "true")
		})
	}

	t.Run("it prints whole", func(t *testing.T) {
		r := large(12, 12)
		r.Results[0].SASS = &Listing{Format: "sass", Count: 200}
		for range 200 {
			r.Results[0].SASS.Lines = append(r.Results[0].SASS.Lines, Line{Text: strings.Repeat("FFMA ", 40)})
		}
		r.Results[0].Verdict = verdict.Misrounds
		r.Results[0].Precision = &Precision{Edges: []verdict.Edge{{Text: "one"}, {Text: "two"}, {Text: "three"}, {Text: "four"}}}
		b := open(ctx, t, r, "r0")
		wantAll(t, b.eval(`document.getElementById("r0").innerText`), "one two and 2 more edges")
		b.do(chromedp.EmulateViewport(700, 900))
		b.media("print")
		defer b.media("")
		b.settle(`dispatchEvent(new Event("beforeprint"))`)
		b.want(visibleCells, "288")
		wantAll(t, b.eval(`document.getElementById("r0").innerText`), "one two three four")
		b.want(`[...document.querySelectorAll("main *, #detail, #detail :not(svg *)")].filter((node) => node.checkVisibility() &&
			(node.getBoundingClientRect().right > innerWidth || getComputedStyle(node).overflowY !== "visible" && node.scrollHeight > node.clientHeight + 1)).length`, "0")
		b.want(`getComputedStyle(document.getElementById("r11"), "::before").content`, `"op11.f32"`)
		b.want(`[...document.querySelectorAll(".listing")].map((code) => code.checkVisibility())`, "true,true")
	})

	t.Run("probes down the page", func(t *testing.T) {
		b := open(ctx, t, large(2, 58), "r1")
		b.do(chromedp.KeyEvent(kb.ArrowRight))
		b.want(focused, "r59")
		b.eval(`document.getElementById("flags").focus()`)
		b.do(chromedp.KeyEvent("option-0"))
		b.want(visibleCells, "116")
		b.eval(`document.getElementById("probe").focus()`)
		b.do(chromedp.KeyEvent(kb.ArrowDown))
		b.want(visibleCells, "2")
	})

	t.Run("light and dark", func(t *testing.T) {
		const paper = `getComputedStyle(document.body).backgroundColor`
		b := open(ctx, t, sample(), "")
		b.want(paper, "rgb(255, 255, 255)")
		b.media("", &emulation.MediaFeature{Name: "prefers-color-scheme", Value: "dark"})
		defer b.media("")
		b.want(paper, "rgb(18, 21, 26)")
		b.click("#theme")
		b.want(paper, "rgb(255, 255, 255)")
	})

	t.Run("markup stays text", func(t *testing.T) {
		r := hostile()
		example := &Example{Inputs: []string{markup}, Got: markup}
		all := Errors{Inputs: 9, Wrong: 1, Maxima: verdict.Maxima{MaxULP: new(2.0), Worst: example}}
		r.Results[0].Precision = &Precision{
			All: all, Ordinary: &all, Typical: &verdict.Typical{Distribution: markup}, Edges: []verdict.Edge{{Text: markup, Example: example}},
		}
		b := open(ctx, t, asked(r), "r1")
		b.click("#r0")
		b.reload()
		b.want(focused, "r0")
		b.want(`document.images.length`, "0")
		b.want(visibleCells, "2")
		wantAll(t, b.eval(evidenceText), "</script><img src=x onerror=alert(1)>", `\x1b[31m\x00\u202e`)
	})

	t.Run("10,000 results", func(t *testing.T) {
		b := open(ctx, t, large(250, 20), "r9999")
		b.want(visibleCells, "10000")
		wantAll(t, b.eval(evidenceText), "op19.f32", "sm_90")
		b.do(chromedp.KeyEvent(kb.ArrowUp))
		b.want(focused, "r9979")
		b.click("input[value=correct]")
		b.want(visibleCells, "8000")
	})
}

// CheckPage holds each cell of a real run's page to the run's figures, and gives each panel's text.
func CheckPage(t *testing.T, r *Report) (panels []string) {
	b := open(startBrowser(t), t, r, "")
	for i, result := range r.Results {
		b.eval(fmt.Sprintf(`document.getElementById("r%d").click()`, i))
		figure, _, _ := result.PrecisionWords()
		b.want(`document.querySelector("[aria-current]").firstChild.textContent`, joinPresent(", ", figure, result.mark()))
		text := b.eval(`document.getElementById("detail").textContent`)
		panels = append(panels, text)
		p := result.Precision
		if p == nil {
			continue
		}
		b.want(`["right", "wrong", "open"].map((kind) => [...document.querySelectorAll(".histogram ." + kind)]
			.reduce((sum, bar) => sum + Number(bar.textContent.replaceAll(",", "")), 0))`,
			fmt.Sprintf("%d,%d,%d", p.All.Inputs-p.All.Wrong-p.All.Open, p.All.Wrong, p.All.Open))
		b.want(`document.querySelector(".map .bound") !== null`, fmt.Sprint(p.Source == verdict.FromBound))
		b.want(`document.querySelectorAll(".map .nonfinite").length`, fmt.Sprint(len(p.Map.NonFinite)))
		b.want(`document.querySelector(".map").textContent.includes("|y|")`, fmt.Sprint(len(p.All.Worst.Inputs) > 1))
		if value(p.Ordinary.MaxULP) > 0.5 {
			b.want(`document.querySelector(".map rect:not(.level0, .bound)") !== null`, "true")
		}
		for _, region := range verdict.Regions {
			if e := p.In(region); e != nil && e.Wrong+e.Open > 0 {
				wantAll(t, text, "--at "+strings.Join(e.Worst.Inputs, ","))
			}
		}
	}
	return panels
}
