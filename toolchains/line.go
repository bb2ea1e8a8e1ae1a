package toolchains

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// elision matches the marks of a command that was cut short, Bazel's among them.
var elision = regexp.MustCompile(`(?:^|\s)(\(remaining \d+ argument\S* skipped\)|\[?(?:\.\.\.|\x{2026})\]?)(?:\s|$)`)

func errElided(mark string) error {
	return fmt.Errorf("the command is cut short at %q, so flags may be missing: paste all of it", mark)
}

// readScript follows the commands of a shell's text.
func (s *shell) readScript(text string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		if mark := elision.FindStringSubmatch(text); mark != nil {
			return errElided(mark[1])
		}
		if typographic := shellwords.CheckPlain(text); typographic != nil {
			return typographic
		}
		return fmt.Errorf("cannot read the command: %w", err)
	}
	return scriptReader{s, text}.statements(file.Stmts)
}

// scriptReader is a shell with the text that it is reading.
type scriptReader struct {
	*shell
	text string
}

func (s scriptReader) statements(list []*syntax.Stmt) error {
	for i, statement := range list {
		s.afterBreak = i > 0 && !list[i-1].Semicolon.IsValid()
		if err := s.statement(statement); err != nil {
			return err
		}
	}
	return nil
}

func (s scriptReader) statement(statement *syntax.Stmt) error {
	if statement == nil {
		return nil
	}
	for _, redirect := range statement.Redirs {
		// In "-DT=a<b> -O2" and "<flags> a.c", a shell would take words from the compiler.
		file, after := s.source(redirect.Word), s.text[min(int(redirect.End().Offset()), len(s.text)):]
		if len(file) > 1 && file[0] == '-' || redirect.Op == syntax.RdrIn && strings.HasPrefix(after, ">") {
			return fmt.Errorf("a shell would take %s for a redirection: put it in quotes, or paste what it stands for", s.source(redirect))
		}
	}
	switch command := statement.Cmd.(type) {
	case nil:
		return nil
	case *syntax.BinaryCmd:
		if err := s.statement(command.X); err != nil {
			return err
		}
		s.afterBreak = false
		return s.statement(command.Y)
	case *syntax.Subshell:
		return s.nested(func() error { return s.statements(command.Stmts) })
	case *syntax.Block:
		return s.statements(command.Stmts)
	case *syntax.TimeClause:
		return s.statement(command.Stmt)
	case *syntax.IfClause:
		// Automake tests the compiler's status so. Which branch ran cannot be known.
		if err := s.statements(command.Cond); err != nil || s.open {
			return cmp.Or(err, s.statements(command.Then))
		}
	case *syntax.DeclClause:
		if command.Variant.Value == "export" {
			return s.call([]string{"export"}, command.Args, nil)
		}
	case *syntax.CallExpr:
		return s.call(nil, command.Assigns, command.Args)
	}
	return fmt.Errorf("cannot read the command: %q is more than a simple command", shorten(s.source(statement)))
}

func (s scriptReader) call(words []string, assigns []*syntax.Assign, args []*syntax.Word) error {
	for _, assign := range assigns {
		if assign.Name == nil || assign.Value == nil || assign.Naked {
			words = append(words, s.source(assign))
			continue
		}
		value, err := s.expand(assign.Value, assign.Name.Value)
		if err != nil {
			return err
		}
		if assign.Append {
			value = slices.Insert(value, 0, s.lookup(assign.Name.Value))
		}
		words = append(words, assign.Name.Value+"="+strings.Join(value, ""))
	}
	for _, arg := range args {
		name, _, _ := strings.Cut(assignment.FindString(s.source(arg)), "=")
		fields, err := s.expand(arg, name)
		if err != nil {
			return err
		}
		words = append(words, fields...)
	}
	return s.run(words)
}

// expand fills in the variables that the text itself sets, the home and current
// folders, and the variable to which the word is assigned, if any. Any other might
// have had another value for the build, so a word with one stays as it is written.
func (s scriptReader) expand(word *syntax.Word, assigned string) ([]string, error) {
	text := s.source(word)
	expands, known := strings.HasPrefix(text, "~/") || text == "~", true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			expands = true
			known = known && node.Param != nil && s.knows(node.Param.Value, assigned)
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp:
			known = false
		case *syntax.SglQuoted:
			expands = expands || node.Dollar
		}
		return true
	})
	if !known {
		words, err := shellwords.Split(text)
		for _, word := range words {
			s.unexpanded = append(s.unexpanded, assignment.ReplaceAllString(word, ""))
		}
		return words, err
	}
	if !expands {
		return shellwords.Split(text)
	}
	config := &expand.Config{Env: expand.FuncEnviron(s.lookup)}
	if assigned == "" {
		return expand.Fields(config, word)
	}
	value, err := expand.Literal(config, word)
	return []string{value}, err
}

func (s scriptReader) source(node syntax.Node) string {
	end := min(node.End().Offset(), uint(len(s.text)))
	return s.text[min(node.Pos().Offset(), end):end]
}

var (
	separators = wordSet(`&& ; || | |&`)
	// redirection matches one with its file, and the second group is empty if that is the next word.
	redirection = regexp.MustCompile(`^([12&]?>>?|<)(.*)`)
)

// readWords follows commands that are split into words already.
func (s *shell) readWords(words []string) error {
	if last := len(words) - 1; last > 0 && strings.HasPrefix(words[0], "(") && strings.HasSuffix(words[last], ")") {
		words[0], words[last] = words[0][1:], strings.TrimSuffix(words[last], ")")
		words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	}
	var command []string
	for i := 0; i < len(words); i++ {
		word, ends := words[i], separators[words[i]]
		parts := redirection.FindStringSubmatch(word)
		switch {
		case ends:
		case parts != nil && parts[2] == "" && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-"):
			i++
		case parts != nil && parts[2] != "" && !strings.HasSuffix(word, ">"):
		case slices.Equal(command, []string{"cd"}) && strings.HasSuffix(word, ";"):
			command, ends = append(command, strings.TrimSuffix(word, ";")), true
		default:
			command = append(command, word)
		}
		if ends {
			if err := s.run(command); err != nil {
				return err
			}
			command = nil
		}
	}
	return s.run(command)
}
