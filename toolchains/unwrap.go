package toolchains

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// wrapper reads the arguments of a program that starts another, and returns that
// one's words, or none if it starts no compiler.
type wrapper func(s *shell, args []string) ([]string, error)

// wrapperOf is nil where the words start no wrapper.
func wrapperOf(words []string) wrapper {
	switch filepath.Base(words[0]) {
	case "ccache", "sccache", "distcc", "icecc", "buildcache", "gomacc", "depcomp", "compile":
		// Before a flag, such a program is the compiler itself.
		if len(words) > 1 && !strings.HasPrefix(words[1], "-") {
			return (*shell).cache
		}
	case "command", "nohup", "setsid", "process-wrapper", "rewrapper":
		return plainWrapper(0)
	case "exec":
		return plainWrapper(0, "-a")
	case "time":
		return plainWrapper(0, "-f", "--format", "-o", "--output")
	case "nice", "ionice":
		return plainWrapper(0, "-n", "--adjustment", "-c", "--class", "--classdata")
	case "stdbuf":
		return plainWrapper(0, "-i", "-o", "-e")
	case "timeout":
		return plainWrapper(1, "-s", "--signal", "-k", "--kill-after")
	case "taskset", "chrt":
		return plainWrapper(1)
	case "linux-sandbox", "ctest", "meson":
		return afterDashes
	case "env":
		return (*shell).env
	case "sh", "bash", "dash", "zsh", "ksh":
		return (*shell).subshell
	case "cmake", "cmake3":
		return (*shell).cmake
	case "libtool", "glibtool", "slibtool", "doltlibtool":
		return (*shell).startLibtool
	}
	return nil
}

// plainWrapper changes nothing that the compiler makes. It has so many operands
// of its own, and these options with an argument.
func plainWrapper(operands int, valued ...string) wrapper {
	return func(_ *shell, args []string) ([]string, error) {
		for len(args) > 0 && strings.HasPrefix(args[0], "-") {
			if slices.Contains(valued, args[0]) {
				args = args[1:]
			}
			args = after(args, 1)
		}
		return after(args, operands), nil
	}
}

func after(words []string, n int) []string { return words[min(n, len(words)):] }

func afterDashes(_ *shell, args []string) ([]string, error) {
	if i := slices.Index(args, "--"); i >= 0 {
		return args[i+1:], nil
	}
	return nil, nil
}

func (s *shell) cache(args []string) ([]string, error) {
	if s.Env["CCACHE_COMPILER"]+s.Env["CCACHE_CC"] != "" || strings.HasPrefix(args[0], "compiler=") {
		return nil, errors.New("ccache is told to start another compiler than the command names: name that one, without ccache")
	}
	return args, nil
}

// envOption matches an option of env that has an argument, which may be attached.
var envOption = regexp.MustCompile(`^(?:-(i?)([uCS])|--(unset|chdir|split-string)(?:=|$))((?s).*)`)

func (s *shell) env(args []string) ([]string, error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option, parts := args[0], envOption.FindStringSubmatch(args[0])
		args = args[1:]
		switch {
		case option == "--":
			return args, nil
		case option == "-" || option == "-i" || option == "--ignore-environment":
			s.clear()
			continue
		case parts == nil:
			return nil, fmt.Errorf("cannot follow env's option %s: leave it out", option)
		case parts[1] != "":
			s.clear()
		}
		value := parts[4]
		if value == "" && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		switch parts[2] + parts[3] {
		case "u", "unset":
			s.unset(value)
		case "C", "chdir":
			s.enter(value)
		default:
			words, err := shellwords.Split(value)
			if err != nil {
				return nil, err
			}
			args = append(words, args...)
		}
	}
	return args, nil
}

// subshell follows sh -c TEXT. For sh FILE, the file is the program.
func (s *shell) subshell(args []string) ([]string, error) {
	hasText := false
	for len(args) > 0 && hasAnyPrefix(args[0], "-", "+") {
		if short := !strings.HasPrefix(args[0], "--"); short {
			hasText = hasText || strings.Contains(args[0], "c")
			if strings.HasSuffix(args[0], "o") {
				args = args[1:]
			}
		}
		args = after(args, 1)
	}
	switch {
	case !hasText || len(args) == 0:
		return args, nil
	case len(args) > 1 && !strings.ContainsAny(args[0], " \t\n"):
		return nil, s.run(args) // Docker's log shows the text without its quotes
	case len(args) > 1:
		return nil, fmt.Errorf("%s stands outside the quotes of sh -c: paste the compiler's own command", shorten(shellwords.Quote(args[1:])))
	}
	return nil, s.readScript(args[0])
}

// cmake follows the modes of cmake -E that start a program.
func (s *shell) cmake(args []string) ([]string, error) {
	if len(args) < 3 || args[0] != "-E" {
		return nil, nil
	}
	switch mode, rest := args[1], args[2:]; mode {
	case "time":
		return rest, nil
	case "chdir":
		s.enter(rest[0])
		return rest[1:], nil
	case "__run_co_compile", "__run_iwyu":
		return afterDashes(s, rest)
	case "env":
		for ; len(rest) > 0; rest = rest[1:] {
			name, unsets := strings.CutPrefix(rest[0], "--unset=")
			switch {
			case unsets:
				s.unset(name)
			case assignment.MatchString(rest[0]):
				s.export(rest[0])
			case rest[0] == "--":
				return rest[1:], nil
			case strings.HasPrefix(rest[0], "-"):
				return nil, fmt.Errorf("cannot follow the option %s of cmake -E env: give the variable as NAME=VALUE", rest[0])
			default:
				return rest, nil
			}
		}
	}
	return nil, nil
}
