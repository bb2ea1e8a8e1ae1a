package toolchains

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// startLibtool reads the options before the compiler. Only two modes start one.
func (s *shell) startLibtool(args []string) ([]string, error) {
	mode := ""
	for ; len(args) > 0; args = after(args, 1) {
		name, value, attached := strings.Cut(args[0], "=")
		if !attached && len(args) > 1 && (name == "--mode" || name == "--tag") {
			value, args = args[1], args[1:]
		}
		if name == "--mode" {
			mode = value
		} else if mode == "" && !strings.HasPrefix(name, "-") {
			mode = name
		} else if !strings.HasPrefix(name, "-") {
			break
		}
	}
	if mode != "compile" && mode != "link" {
		return nil, nil
	}
	s.libtool = mode
	return args, nil
}

// libtool keeps these options for itself, wherever they stand.
var (
	libtoolAlone = wordSet(`-prefer-pic -prefer-non-pic -no-suppress -static -shared -static-libtool-libs -no-undefined -allow-undefined
		-avoid-version -module -no-install -no-fast-install -thread-safe --silent --quiet --no-silent --preserve-dup-deps`)
	libtoolValued = wordSet(`-version-info -version-number -release -export-symbols -export-symbols-regex -dlopen -dlpreopen
		-bindir -shrext -weak -objectlist -precious-files-regex -inst-prefix-dir`)
)

// throughLibtool gives the flags that libtool would hand to the compiler.
func (p *Pasted) throughLibtool(mode string, args []string) []string {
	output := slices.Index(args, "-o") + 1
	library := mode == "link" && output > 0 && output < len(args) && filepath.Ext(args[output]) == ".la"
	static := slices.Contains(args, "-static") || slices.Contains(args, "-all-static")
	var flags, own []string
	// A compile holds back each word in case it is the source, so a passed flag overtakes it.
	held := 0
	pass := func(passed ...string) {
		if mode != "compile" {
			held = len(flags)
		}
		flags, held = slices.Insert(flags, held, passed...), held+len(passed)
	}
	for i := 0; i < len(args); i++ {
		arg, hasNext := args[i], i+1 < len(args)
		switch {
		case arg == "-o" && hasNext:
			flags = append(flags, arg, args[i+1])
			i++
		case (arg == "-Xcompiler" || arg == "-XCClinker") && hasNext:
			pass(args[i+1])
			i++
		case strings.HasPrefix(arg, "-Wc,"):
			pass(strings.Split(arg, ",")[1:]...)
		case (arg == "-R" || arg == "-rpath" && !library) && hasNext:
			flags = append(flags, "-Wl,-rpath,"+args[i+1])
			i++
		case strings.HasPrefix(arg, "-R/"):
			flags = append(flags, "-Wl,-rpath,"+arg[2:])
		case arg == "-all-static" && !library:
			flags = append(flags, "-static")
		case arg == "-export-dynamic":
			flags = append(flags, "-Wl,--export-dynamic")
		case (libtoolValued[arg] || arg == "-rpath") && hasNext:
			own = append(own, arg, args[i+1])
			i++
		case libtoolAlone[arg] || arg == "-all-static" || strings.HasPrefix(arg, "--tag="):
			own = append(own, arg)
		case filepath.Ext(arg) == ".la":
			p.caveat("the libraries behind %s were not linked", arg)
		default:
			flags, held = append(flags, arg), len(flags)
		}
	}
	if len(own) > 0 {
		p.Notes = append(p.Notes, "libtool's own options were left out: "+shellwords.Quote(own))
	}
	switch {
	case mode == "compile" && (static || slices.Contains(args, "-prefer-non-pic")):
		return append(flags, "-c")
	case mode == "compile":
		return append(flags, "-c", "-fPIC", "-DPIC")
	case library && (static || !slices.Contains(args, "-rpath")):
		return append(flags, "-c") // an archive, which is not linked
	case library:
		p.caveat("libtool passes only some flags on to a library's link, as its `libtool: link:` line shows")
		return append(flags, "-shared", "-fPIC", "-DPIC")
	}
	return flags
}
