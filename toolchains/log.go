package toolchains

import (
	"regexp"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)`)
}

const clockTime = `\d\d:\d\d:\d\d(?:[.,]\d+)?`

var (
	// logPrefix matches one thing that a prompt, a CI service or a build tool puts before a command.
	logPrefix = anyOf(
		`\s+`,
		`(?:[^\t]*\t[^\t]*\t)?\x{feff}?\d{4}-\d\d-\d\d[T ]`+clockTime+`(?:Z|[+-]\d\d:?\d\d)?(?: \d\d[OE]\+?)?:?(?:\s|$)`, // GitHub, GitLab
		`(?:[A-Z][a-z]{2} +\d+ )?`+clockTime+`(?:\s|$)`,
		`\[ *\d[^\]]*\]:?(?:\s|$)`,                          // [3/40], [ 50%], a time
		`#\d+ (?:\d+\.\d+(?:\s|$)|\[[^\]]*\])`, `\d+\.\d+ `, // Docker
		`Step \d+/\d+ : `, `RUN (?:--\S+ )*`,
		`##\[group\]Run `, `(?:##)?\[command\]`, `Run `,
		`(?:\([\w.-]+\) )?(?:\[?[\w.-]+@[\w.-]+[: ][^$#%]*[$#%]|(?:ba)?sh-[\d.]+[$#]|[$%>\x{276f}]|\++)(?:\s|$)`, // prompts, and sh -x
		`libtool: +(?:compile|link|relink):`, `(?:configure:)?\d+: `, `(?i:running|command line): `,
		`ERROR: .*error executing (?:\w+ )?command(?: \(from [^)]*\))?:?`, // Bazel
	)
	// logRemark matches the lines that a build tool prints around a command.
	logRemark = anyOf(
		`(?:FAILED|SUBCOMMAND|INFO|DEBUG): `, `(?:g?make(?:\[\d+\])?|ninja): `, `##\[`, "```[a-z]*$", `shell: `,
		`(?:Building|Linking|Compiling|Generating|Built target|Scanning dependencies) `, `(?:CC|CXX|CCLD|CXXLD|LD|AR|GEN)  +[^\s-]+$`,
		`\S+:\d+(?::\d+)?: `, `\S+: In `, `In file included from `, `\d+ \|`, `\| +[~^]`, // a compiler's messages
	)
	entering = regexp.MustCompile("^(?:g?make(?:\\[\\d+\\])?|ninja): Entering directory [`'\u2018](.*)['\u2019]$")
	leaving  = regexp.MustCompile(`^g?make(?:\[\d+\])?: Leaving directory `)
	// quotedCommand matches a command between backquotes, as in Markdown and in Meson's log.
	quotedCommand = regexp.MustCompile("^`([^`]+)`(?: -> \\d+)?$")
)

// prefixLength is how much of a line comes before its command.
func prefixLength(line string) int {
	n := 0
	for {
		found := logPrefix.FindStringIndex(line[n:])
		if found == nil {
			return n
		}
		n += found[1]
	}
}

// scriptOf turns lines of a log into what the shell was given.
func scriptOf(log string) string {
	log = colour.ReplaceAllString(strings.TrimPrefix(log, "\ufeff"), "")
	var lines []string
	for line := range strings.FieldsFuncSeq(log, func(r rune) bool { return r == '\n' || r == '\r' }) {
		start := prefixLength(line)
		continued := len(lines) > 0 && strings.HasSuffix(lines[len(lines)-1], `\`)
		if continued && (line[0] == ' ' || line[0] == '\t') {
			start = 0 // an indent, which parts two words
		}
		line = strings.TrimRight(line[start:], " \t")
		switch folder := entering.FindStringSubmatch(line); {
		case line == "":
			continue
		case continued && start > 0:
			line = " " + line
		case continued:
		case folder != nil:
			line = shellwords.Quote([]string{"pushd", folder[1]})
		case leaving.MatchString(line):
			line = "popd"
		case logRemark.MatchString(line):
			continue
		}
		lines = append(lines, quotedCommand.ReplaceAllString(line, "$1"))
	}
	return strings.TrimSuffix(strings.Join(lines, "\n"), `\`)
}

// withoutPrefix does the same for a line that a shell has split.
func withoutPrefix(words []string) []string {
	plain := make([]string, len(words))
	for i, word := range words {
		plain[i] = colour.ReplaceAllString(word, "")
	}
	for n := prefixLength(strings.Join(plain, " ")); n > 0 && len(plain) > 0; plain = plain[1:] {
		if n < len(plain[0]) {
			plain[0] = plain[0][n:]
			break
		}
		n -= len(plain[0]) + 1
	}
	return plain
}
