package reports

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// browser is one tab of a headless Chromium.
type browser struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1400, 900),
		chromedp.WSURLReadTimeout(2*time.Minute))
	for _, name := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(name, true))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

func open(ctx context.Context, t *testing.T, r *Report, fragment string) browser {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(render(t, r, HTML)), 0o644); err != nil {
		t.Fatal(err)
	}
	b := browser{t, ctx}
	b.do(chromedp.Navigate((&url.URL{Scheme: "file", Path: path, Fragment: fragment}).String()))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b browser) eval(expression string) string {
	b.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return got
}

// click uses the mouse. chromedp.Click can wait for ever on a node of the page before.
func (b browser) click(selector string) {
	b.Helper()
	var x, y float64
	if _, err := fmt.Sscanf(b.eval(fmt.Sprintf(`((node) => {
		node.scrollIntoView({block: "center"});
		const box = node.getBoundingClientRect();
		return [box.x + box.width/2, box.y + box.height/2];
	})(document.querySelector(%q))`, selector)), "%g,%g", &x, &y); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.MouseClickXY(x, y))
}

func (b browser) want(expression, want string) {
	b.Helper()
	if got := b.eval(expression); got != want {
		b.Errorf("%s is %q, want %q", expression, got, want)
	}
}

const (
	visibleCells = `[...document.querySelectorAll("td button")].filter((cell) => cell.checkVisibility()).length`
	focused      = `document.activeElement.id`
	evidenceText = `document.getElementById("detail").innerText`
)

func TestPage(t *testing.T) {
	testenv.Slow(t)
	ctx := startBrowser(t)

	t.Run("evidence", func(t *testing.T) {
		b := open(ctx, t, sample(), "")
		b.want(visibleCells, "31")
		b.click("#r24")
		wantAll(t, b.eval(evidenceText), "not correctly rounded (max 1.491 ULP)", "0x3fb504f2 = 1.4142134", "gcc -O2 probe.c -o probe", "up to 1.491")
		b.want(`document.querySelector("#detail mark").textContent`, "> sqrtss divss")
		b.want(`[...document.querySelectorAll("#detail svg")].map((plot) => plot.querySelectorAll("rect.wrong").length)`, "2,2")
		b.want(`performance.getEntriesByType("resource").length`, "0")
	})

	t.Run("keyboard", func(t *testing.T) {
		b := open(ctx, t, sample(), "r0")
		b.want(focused, "r0")
		b.do(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowDown + kb.ArrowRight))
		b.want(focused, "r7")
		wantAll(t, b.eval(evidenceText), "std_sqrt.f32 flushes subnormals")
		b.do(chromedp.KeyEvent(kb.Enter))
		b.want(focused, "detail")
		b.do(chromedp.KeyEvent(kb.Escape))
		b.want(focused, "r7")
		b.do(chromedp.KeyEvent(kb.Tab))
		b.want(focused, "r12")
	})

	t.Run("filters", func(t *testing.T) {
		b := open(ctx, t, sample(), "")
		b.do(chromedp.KeyEvent("/"))
		b.want(focused, "search")
		b.eval(`document.activeElement.select()`) // the driver types the slash regardless
		b.do(chromedp.KeyEvent("prec-sqrt"))
		b.want(visibleCells, "12")
		b.click("input[value=approximate]")
		b.want(visibleCells, "7")
		b.eval(`document.getElementById("target").focus()`)
		b.do(chromedp.KeyEvent("g"))
		b.want(visibleCells, "3")
		b.want(`document.getElementById("shown").textContent`, "3 of 31 shown")
	})

	t.Run("probes down the page", func(t *testing.T) {
		b := open(ctx, t, large(2, 58), "r1")
		b.do(chromedp.KeyEvent(kb.ArrowRight))
		b.want(focused, "r59")
		b.eval(`document.getElementById("search").focus()`)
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
		b.click("#theme")
		b.want(paper, "rgb(18, 21, 26)")
	})

	t.Run("markup stays text", func(t *testing.T) {
		b := open(ctx, t, asked(hostile()), "r0")
		b.want(`document.images.length`, "0")
		b.want(visibleCells, "2")
		wantAll(t, b.eval(evidenceText), "</script><img src=x onerror=alert(1)>", `\x1b[31m\x00\u202e`)
	})

	t.Run("2000 results", func(t *testing.T) {
		b := open(ctx, t, large(100, 10), "r1999")
		b.want(visibleCells, "2000")
		wantAll(t, b.eval(evidenceText), "op9.f32", "sm_90")
		b.click("input[value=correct]")
		b.want(visibleCells, "1600")
		t.Log("ready after ms:", b.eval(`performance.getEntriesByType("navigation")[0].domComplete`))
	})
}
