package syntax

import (
	"strconv"
	"strings"
)

// scope holds the names of one block.
type scope struct {
	outer     *scope
	variables map[string]*Variable
	series    map[string]series // by prefix
	labels    map[string]int
}

// series is a declaration such as %r<9>. Its members are made when first used.
type series struct {
	model Variable
	count int
}

func newScope(outer *scope) *scope {
	return &scope{outer, map[string]*Variable{}, map[string]series{}, map[string]int{}}
}

func (s *scope) variable(name string) *Variable {
	prefix := strings.TrimRight(name, "0123456789")
	index, err := strconv.Atoi(name[len(prefix):])
	for ; s != nil; s = s.outer {
		if v := s.variables[name]; v != nil {
			return v
		}
		if r := s.series[prefix]; err == nil && index < r.count {
			v := r.model
			v.Name = name
			s.variables[name] = &v
			return &v
		}
	}
	return nil
}

func (s *scope) resolveLabel(o *Operand) {
	for ; s != nil && o.Kind == Name; s = s.outer {
		if position, ok := s.labels[o.Name]; ok {
			o.Kind, o.Value = Label, uint64(position)
		}
	}
}
