package asm

import (
	"encoding/binary"
	"regexp"
	"strings"
)

// position is a place in a run of constant bytes that have no gap.
type position struct {
	run    *[]byte
	offset int
}

type section uint8

const (
	code section = iota
	constants
	other
)

// assembly is the state of reading a compiler's output.
type assembly struct {
	*File
	section, previous section
	intel             bool
	run               *[]byte
}

var labelPattern = regexp.MustCompile(`^([\w.$@]+):\s*`)

func (f *File) readAssembly(text string) {
	a := assembly{File: f, run: new([]byte)}
	for line := range strings.Lines(text) {
		line = f.target.withoutComment(line)
		for strings.Contains(line, ":") {
			match := labelPattern.FindStringSubmatch(line)
			if match == nil {
				break
			}
			a.label(match[1])
			line = line[len(match[0]):]
		}
		word, rest := firstWord(line)
		switch {
		case line == "" || line[0] == '#':
		case strings.HasPrefix(rest, "="):
			a.alias(word, rest[1:])
		case line[0] == '.':
			a.directive(word, rest)
		case a.section == code:
			a.add(line).Intel = a.intel
		}
	}
}

func (a *assembly) label(name string) {
	local := strings.HasPrefix(name, ".") || name[0] <= '9' || a.machO && name[0] != '_'
	switch {
	case a.section == constants:
		a.data[name] = position{a.run, len(*a.run)}
		return
	case a.section != code:
		return
	case !local:
		a.startFunction(name + ":")
	case a.current != nil && branchLabel.MatchString(name):
		a.current.lines = append(a.current.lines, name+":")
	}
	a.labels[name] = len(a.code)
}

// branchLabel matches the labels worth listing: the others serve debuggers.
var branchLabel = regexp.MustCompile(`^\.?L(BB[\d_]+|\d+)$`)

func (a *assembly) alias(name, value string) {
	symbol, offset, ok := Sum(value)
	if ok && symbol == "." && a.section == constants && offset >= 0 && offset < maxZeros {
		a.data[name] = position{a.run, len(*a.run) + int(offset)}
	} else if ok && symbol != "." {
		a.aliases[name] = value
	}
}

const maxZeros = 1 << 12

var dataSizes = map[string]int{
	".byte": 1, ".short": 2, ".value": 2, ".hword": 2, ".2byte": 2, ".long": 4, ".int": 4, ".4byte": 4,
	".quad": 8, ".xword": 8, ".8byte": 8,
}

func (a *assembly) directive(name, rest string) {
	size := dataSizes[name]
	if name == ".word" {
		size = a.target.Word
	}
	switch name {
	case ".text":
		a.enter(code)
	case ".data", ".bss":
		a.enter(other)
	case ".section", ".pushsection":
		a.enter(sectionOf(rest))
	case ".previous", ".popsection":
		a.enter(a.previous)
	case ".intel_syntax", ".att_syntax":
		a.intel = name == ".intel_syntax"
	case ".set", ".equ":
		if symbol, value, ok := strings.Cut(rest, ","); ok {
			a.alias(strings.TrimSpace(symbol), value)
		}
	case ".type", ".size", ".globl", ".global", ".hidden", ".weak", ".local":
	case ".zero", ".space":
		if n, ok := Number(rest); ok && n >= 0 && n <= maxZeros && a.section == constants && len(*a.run) < maxZeros {
			*a.run = append(*a.run, make([]byte, n)...)
		} else {
			a.run = new([]byte)
		}
	default:
		switch {
		case a.section == code && (size > 0 || name == ".inst" || name == ".insn"):
			a.add(name + " " + rest) // data among the code is an instruction that is not known
		case a.section == constants && size > 0:
			a.numbers(rest, size)
		case a.section == constants:
			a.run = new([]byte)
		}
	}
}

func (a *assembly) numbers(list string, size int) {
	for _, text := range split(list) {
		if n, ok := Number(text); ok {
			*a.run = append(*a.run, binary.LittleEndian.AppendUint64(nil, uint64(n))[:size]...)
		} else {
			a.run = new([]byte)
		}
	}
}

func (a *assembly) enter(s section) {
	a.previous, a.section, a.run = a.section, s, new([]byte)
}

func sectionOf(name string) section {
	has := func(prefix string) bool { return strings.HasPrefix(strings.TrimPrefix(name, `"`), prefix) }
	switch {
	case has(".text"), has(".ltext"), has("__TEXT,__text"):
		return code
	case has(".rodata"), has(".lrodata"), has("__TEXT,__literal"), has("__TEXT,__const"):
		return constants
	}
	return other
}

// resolve follows a symbol's aliases.
func (f *File) resolve(symbol string, offset int64) (string, int64) {
	for range 8 {
		value, ok := f.aliases[symbol]
		if !ok {
			break
		}
		next, more, _ := Sum(value)
		symbol, offset = next, offset+more
	}
	return symbol, offset
}

// static is size bytes of read-only data at an offset from a symbol, or nil.
func (f *File) static(symbol string, offset int64, size int) []byte {
	symbol, offset = f.resolve(symbol, offset)
	p, ok := f.data[symbol]
	at := int64(p.offset) + offset
	if !ok || at < 0 || at > int64(len(*p.run)-size) {
		return nil
	}
	return (*p.run)[at:][:size]
}
