package toolchains

import (
	"context"
	"crypto/sha256"
	"os"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/flagmatrix/flagmatrix/internal/menu"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// Menu asks the compiler for the options that can be appended to the line. It compiles nothing.
// No option in it names a file, a host or another target. Where each
// option's values cost a question, only those that needValues approves are asked for.
func (p *Plan) Menu(ctx context.Context, needValues func(menu.Option) bool) (m menu.Menu, err error) {
	var listed []menu.Option
	if c, ok := p.frontEnd.(*compileLink); ok && p.toolchain.family.listOptions != nil {
		if listed, err = p.toolchain.family.listOptions(ctx, c, needValues); err != nil {
			return m, err
		}
	}
	m.Listed = len(listed) > 0
	for _, flags := range append(p.Candidates(), p.frontEnd.candidates(nil).looser) {
		for _, unit := range Units(flags) {
			listed = append(listed, menu.Option{Flag: shellwords.Quote(unit.Words), Guessed: m.Listed})
		}
	}
	seen := map[string]bool{}
	m.Options = slices.DeleteFunc(listed, func(o menu.Option) bool {
		repeated := seen[o.Flag]
		seen[o.Flag] = true
		return repeated || !appendable(o)
	})
	m.Driver = menuDriver{p}
	return m, nil
}

// appendable reports whether the line with an option still builds the same program for the same target.
func appendable(o menu.Option) bool {
	words, err := shellwords.Split(o.Flag)
	if err != nil || o.Informs() {
		return false
	}
	unit := Units(words)[0]
	name, _ := unit.option()
	return !unit.Target && !unit.changesOutput() && !outputs[name] && unit.checkWhole() == nil
}

// menuDriver puts a menu's questions to a plan's driver.
type menuDriver struct{ *Plan }

func (p menuDriver) Jobs(ctx context.Context, flag string) (string, error) {
	words, err := shellwords.Split(flag)
	if err != nil {
		return "", err
	}
	if _, ok := p.frontEnd.(*compileLink); ok {
		// clang's list does not say which options take the next word. One that does leaves the name as a file, and is refused.
		words = append(words, "-D", "FM_LAST_OPTION")
	}
	jobs, _ := p.frontEnd.jobsWith(ctx, words)
	if jobs == "" {
		return "", ctx.Err()
	}
	digest := sha256.Sum256([]byte(jobs))
	return string(digest[:]), nil
}

// Refusal has a CPU's compiler preprocess an empty file.
func (p menuDriver) Refusal(ctx context.Context, flags []string) (string, error) {
	c, ok := p.frontEnd.(*compileLink)
	if !ok || !c.onHost() || c.added.viaHostDriver {
		return "", nil
	}
	words, err := shellwords.Split(strings.Join(flags, " "))
	if err != nil {
		return "", err
	}
	out, err := p.toolchain.ask(ctx, slices.Concat(c.flagsOf(c.compileUnits()), words, []string{"-E", "-x", p.row().X[0], os.DevNull})...)
	if err != nil || out.Exit == 0 || breakdown(out.Exit, out.Text()) != "" { // a build will show a crash for what it is
		return "", ctx.Err()
	}
	return out.Stderr, nil
}

// gccOptions asks for each class apart, since one request for several prints only some.
func gccOptions(ctx context.Context, p *compileLink, _ func(menu.Option) bool) ([]menu.Option, error) {
	var help, settings strings.Builder
	for _, class := range []string{"optimizers", "target", "common", string(p.Language)} {
		plain, err := p.toolchain.ask(ctx, "--help="+class)
		if err != nil {
			return nil, err
		}
		queried, err := p.toolchain.ask(ctx, append(flatten(p.compileUnits()), "-Q", "--help="+class)...)
		if err != nil {
			return nil, err
		}
		help.WriteString(plain.Stdout)
		settings.WriteString(queried.Stdout)
	}
	return menu.GCC(help.String(), settings.String()), nil
}

func clangOptions(ctx context.Context, p *compileLink, needValues func(menu.Option) bool) ([]menu.Option, error) {
	out, err := p.toolchain.ask(ctx, "--autocomplete=-")
	if err != nil {
		return nil, err
	}
	lists, err := iter.MapErr(menu.Clang(out.Stdout), func(o *menu.Option) ([]menu.Option, error) {
		if !strings.HasSuffix(o.Flag, "=") || !needValues(*o) {
			return []menu.Option{*o}, nil
		}
		out, err := p.toolchain.ask(ctx, "--autocomplete="+o.Flag)
		var options []menu.Option
		for value := range strings.FieldsSeq(out.Stdout) {
			options = append(options, menu.Option{Flag: o.Flag + value, Help: o.Help})
		}
		if len(options) == 0 || out.Exit != 0 {
			options = []menu.Option{*o}
		}
		return options, err
	})
	return slices.Concat(lists...), err
}

func nvccOptions(ctx context.Context, p *compileLink, _ func(menu.Option) bool) ([]menu.Option, error) {
	out, err := p.toolchain.ask(ctx, "--help")
	return menu.NVCC(out.Stdout), err
}
