package toolchains

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// splitLine reads a shell line as words, with "&&" between its commands. It
// leaves out redirections and what follows a pipe, and expands nothing.
func splitLine(line string) ([]string, error) {
	line = strings.TrimPrefix(strings.ReplaceAll(line, "\r\n", "\n"), "\ufeff")
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		if typographic := shellwords.CheckPlain(line); typographic != nil {
			return nil, typographic
		}
		return nil, fmt.Errorf("cannot read the command: %w", err)
	}
	splitter := lineSplitter{line: line}
	for _, statement := range file.Stmts {
		splitter.statement(statement)
	}
	return splitter.words, splitter.err
}

type lineSplitter struct {
	line  string
	words []string
	err   error
}

func (s *lineSplitter) statement(statement *syntax.Stmt) {
	if statement == nil {
		return
	}
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		s.statement(command.X)
		if command.Op == syntax.AndStmt {
			s.statement(command.Y)
		}
	case *syntax.Subshell:
		for _, inner := range command.Stmts {
			s.statement(inner)
		}
	case *syntax.TimeClause:
		s.statement(command.Stmt)
	case *syntax.CallExpr:
		if len(s.words) > 0 {
			s.words = append(s.words, "&&")
		}
		for _, assign := range command.Assigns {
			s.word(assign)
		}
		for _, word := range command.Args {
			s.word(word)
		}
	default:
		s.err = fmt.Errorf("cannot read the command: %q is more than a simple command", shorten(s.text(statement)))
	}
}

func (s *lineSplitter) word(node syntax.Node) {
	words, err := shellwords.Split(s.text(node))
	if s.err == nil {
		s.err = err
	}
	s.words = append(s.words, words...)
}

func (s *lineSplitter) text(node syntax.Node) string {
	end := min(node.End().Offset(), uint(len(s.line)))
	return s.line[min(node.Pos().Offset(), end):end]
}
