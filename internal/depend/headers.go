package depend

import (
	"regexp"
	"slices"
	"strings"
)

// precompiled ends the name of what gcc takes in place of a header beside it.
const precompiled = ".gch"

// Compile is what is known of a preprocessor's work.
type Compile struct {
	Dir    string
	Source string
	// Args are the preprocessor's own.
	Args []string
	// Folders are those that it searches without being told to.
	Folders []string
	// Read are the headers that it says it has read.
	Read []string
}

var (
	folderOption = regexp.MustCompile(`^(?:-I|-F|--include-directory(?:-after)?=?|-[a-z+-]*isystem(?:-after)?|-iquote|-idirafter|` +
		`-iwithprefix(?:before)?|-iwithsysroot|--embed-dir=?)(.*)$`)
	forcedOption = regexp.MustCompile(`^--?(?:include|imacros)=?(.*)$`)
	prefixOption = regexp.MustCompile(`^(?:-iprefix|-isysroot|--sysroot=?)(.*)$`)
)

// values lists what is given to an option, whether joined to it or after it.
func values(args []string, option *regexp.Regexp) []string {
	var all []string
	for i, arg := range args {
		if match := option.FindStringSubmatch(arg); match != nil && match[1] != "" {
			all = append(all, match[1])
		} else if match != nil && i+1 < len(args) {
			all = append(all, args[i+1])
		}
	}
	return all
}

// underRoots lists folders, each also under every root that the arguments name.
func underRoots(args, folders []string) []string {
	all := slices.Clone(folders)
	for _, root := range values(args, prefixOption) {
		for _, folder := range folders {
			all = append(all, root+strings.TrimPrefix(strings.TrimPrefix(folder, "="), "$SYSROOT"))
		}
	}
	return all
}

// Headers searches for every header that a directive names, in every branch of
// every #if: a GPU's compile takes other branches than the one that lists its
// headers. computed reports an #include of a macro, whose file may be one that
// only Compile.Read can name.
func Headers(c Compile) (search Search, computed bool) {
	w := newWalk(c.Dir)
	w.addFolders(slices.Concat(c.Folders, underRoots(c.Args, values(c.Args, folderOption)))...)
	add := func(name string) { w.addNames(name, name+precompiled) }
	take := func(folder string, d directives) {
		for _, name := range d.angled {
			add(name)
		}
		for _, name := range d.quoted {
			add(name)
			add(absolute(folder, name))
		}
		if d.computed { // the macro may come from any file
			w.addFolders(folder)
		}
		computed = computed || d.computed
	}
	take(c.Dir, directives{quoted: values(c.Args, forcedOption)})
	take(c.Dir, scan("#define "+strings.Join(c.Args, " ")))
	take(c.Dir, scan(c.Source))
	for _, path := range c.Read {
		w.addFile(path)
		for folder := range w.folders {
			if name, ok := strings.CutPrefix(path, strings.TrimRight(strings.TrimSuffix(folder, "/."), "/")+"/"); ok {
				add(name)
			}
		}
	}
	search = w.finish(func(f file) {
		take(f.folder(), scanned.of(f, func(f file) directives { return scan(f.text()) }))
	})
	return search, computed
}

// directives holds the names of files in a header.
type directives struct {
	angled, quoted []string
	computed       bool
}

var (
	scanned parsed[directives]

	directive  = regexp.MustCompile(`^(?:#|%:)\s*(?:/\*.*?\*/\s*)?(include_next|include|import|embed|if|elif|define)\b\s*`)
	headerName = regexp.MustCompile(`<[\w./+@~-]+>|"[^"%\\]+"`)
	// A macro that holds the name of a header holds little else.
	nameMacro = regexp.MustCompile(`(?i)has_?(include|embed)|\.\w+[">]|^\w+\s+[<"][\w/]+[">]\s*$`)
)

// scan reads #define and #if too, for the names that __has_include is asked about.
func scan(text string) directives {
	var d directives
	for line := range strings.Lines(strings.NewReplacer("\\\n", "", "\\\r\n", "", "\ufeff", "").Replace(text)) {
		line = strings.TrimSpace(line)
		if _, rest, ok := strings.Cut(line, "*/"); ok && !strings.HasPrefix(line, "#") {
			line = strings.TrimSpace(rest)
		}
		if line == "" || line[0] != '#' && line[0] != '%' || !strings.ContainsAny(line, `<"`) && !strings.Contains(line, "include") {
			continue
		}
		match := directive.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		rest := line[len(match[0]):]
		switch kind := match[1]; {
		case kind == "define" && !nameMacro.MatchString(rest):
			continue
		case kind == "define" || kind == "if" || kind == "elif":
		case !strings.HasPrefix(rest, "<") && !strings.HasPrefix(rest, `"`):
			d.computed = true
		}
		for _, name := range headerName.FindAllString(rest, -1) {
			if inner := strings.Clone(name[1 : len(name)-1]); name[0] == '<' {
				d.angled = append(d.angled, inner)
			} else {
				d.quoted = append(d.quoted, inner)
			}
		}
	}
	return d
}
