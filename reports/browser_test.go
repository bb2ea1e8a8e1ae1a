package reports

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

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
	ctx, cancel := context.WithTimeout(context.Background(), 8*time.Minute)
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
	b.do(chromedp.EmulateViewport(1400, 900))
	b.visit((&url.URL{Scheme: "file", Path: path}).String() + "#" + fragment)
	return b
}

// visit loads a page anew, even if only its fragment differs.
func (b browser) visit(address string) {
	b.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

func (b browser) reload() {
	b.Helper()
	b.eval(`window.stale = true`)
	b.do(chromedp.Reload())
	b.await(`!window.stale && document.readyState === "complete"`)
}

// settle waits until the page has seen a change of size or a scroll.
func (b browser) settle(script string) {
	b.Helper()
	b.eval(`(` + script + `, window.settled = false, requestAnimationFrame(() => requestAnimationFrame(() => { window.settled = true; })))`)
	b.await(`window.settled`)
}

func (b browser) await(condition string) {
	b.Helper()
	for b.eval(condition) != "true" {
		b.do(chromedp.Sleep(10 * time.Millisecond))
	}
}

// travel goes back or forward in the history.
func (b browser) travel(steps int) {
	b.Helper()
	b.eval(fmt.Sprintf(`(window.arrived = false, addEventListener("popstate", () => { window.arrived = true; }, {once: true}), history.go(%d))`, steps))
	b.await(`window.arrived`)
}

func (b browser) media(name string, features ...*emulation.MediaFeature) {
	b.Helper()
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: name, Features: features}); err != nil {
		b.Fatal(err)
	}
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
		node.scrollIntoView({block: "center", inline: "end"});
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
