// Package asm reads what the CPUs' instruction sets have in common: the labels,
// sections and constants of a compiler's assembly, and calls of the C library.
package asm

import (
	"fmt"
	"strconv"
	"strings"
)

// Target is all that is particular to an instruction set: its text, its calling
// convention and the meaning of its instructions.
type Target struct {
	// Name is for messages, and Format for reports.
	Name, Format string
	// Comments are the marks that start a comment.
	Comments []string
	// Word is the size of a .word, in bytes.
	Word int

	// Integers and Floats are the registers that arguments are passed in. A float
	// comes back in Floats[0], and an integer in Result.
	Integers, Floats []string
	Result, Stack    string
	// StackOffset is the stack pointer at a function's entry, modulo 16.
	StackOffset int64
	VectorBits  int
	// Flags are each kept as a one-bit value in a register of their own.
	Flags []string
	// Conditions gives each condition code as flags of which any is set, or after a
	// "!", of which none is.
	Conditions map[string]string

	// Floating reports whether a mnemonic is floating-point arithmetic.
	Floating func(mnemonic string) bool
	// Decode returns what an instruction does to a path.
	Decode func(*Instruction) func(*Walk)
}

// Instruction is one line of code. An empty Mnemonic marks a function's end.
type Instruction struct {
	Mnemonic string
	Operands []string
	// Intel is set under .intel_syntax.
	Intel bool

	function *function
	line     int // in the function's lines
}

type function struct {
	lines      []string
	start, end int // in File.code
}

// File is a translation unit. It is safe for concurrent use.
type File struct {
	target  *Target
	code    []Instruction
	labels  map[string]int
	data    map[string]position
	aliases map[string]string
	machO   bool
	current *function
}

// Parse reads a compiler's assembly.
func Parse(text string, t *Target) (*File, error) {
	f := &File{
		target: t, machO: strings.Contains(text, "__TEXT,"),
		labels: map[string]int{}, data: map[string]position{}, aliases: map[string]string{},
	}
	f.readAssembly(text)
	f.endFunction()
	if len(f.code) == 0 {
		return nil, fmt.Errorf("reading %s code: the text holds no function with instructions", t.Name)
	}
	return f, nil
}

// find is the instruction that a symbol names.
func (f *File) find(symbol string) (int, bool) {
	symbol, offset := f.resolve(symbol, 0)
	pc, ok := f.labels[symbol]
	return pc, ok && offset == 0 && pc < len(f.code)
}

// plain is a symbol as C spells it, without Mach-O's underscore.
func (f *File) plain(symbol string) string {
	if f.machO {
		return strings.TrimPrefix(symbol, "_")
	}
	return symbol
}

func (f *File) startFunction(heading string) {
	f.endFunction()
	f.current = &function{lines: []string{heading}, start: len(f.code)}
}

func (f *File) endFunction() {
	if fn := f.current; fn != nil && len(f.code) > fn.start {
		fn.end = len(f.code)
		f.code = append(f.code, Instruction{function: fn})
	}
	f.current = nil
}

// prefixes change nothing that is followed here.
var prefixes = map[string]bool{
	"notrack": true, "bnd": true, "cs": true, "ds": true, "data16": true, "addr32": true,
	"{vex}": true, "{vex3}": true, "{evex}": true, "{disp32}": true, "{disp8}": true,
}

// add appends an instruction, given without its comment.
func (f *File) add(text string) *Instruction {
	if f.current == nil {
		f.startFunction("")
	}
	mnemonic, rest := firstWord(text)
	for prefixes[mnemonic] && rest != "" {
		mnemonic, rest = firstWord(rest)
	}
	fn := f.current
	f.code = append(f.code, Instruction{Mnemonic: strings.ToLower(mnemonic), Operands: split(rest), function: fn, line: len(fn.lines)})
	fn.lines = append(fn.lines, "    "+strings.Join(strings.Fields(text), " "))
	return &f.code[len(f.code)-1]
}

func firstWord(text string) (word, rest string) {
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// split cuts at the commas that no bracket encloses.
func split(text string) []string {
	if text == "" {
		return nil
	}
	var parts []string
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			parts = append(parts, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}

func (t *Target) withoutComment(line string) string {
	for _, mark := range t.Comments {
		line, _, _ = strings.Cut(line, mark)
	}
	return strings.TrimSpace(line)
}

// Number reads an integer of up to 64 bits, signed or not.
func Number(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return n, true
	}
	n, err := strconv.ParseUint(text, 0, 64)
	return int64(n), err == nil
}

// Terms cuts a sum into its terms, each with its minus sign, if it has one.
func Terms(text string) []string {
	text = asSum.Replace(text)
	return strings.FieldsFunc(text, func(c rune) bool { return c == '+' })
}

// Sum reads numbers and at most one symbol, added together.
func Sum(text string) (symbol string, offset int64, ok bool) {
	for _, term := range Terms(text) {
		if n, ok := Number(term); ok {
			offset += n
		} else if symbol == "" && term[0] != '-' {
			symbol = term
		} else {
			return "", 0, false
		}
	}
	return symbol, offset, true
}

// A replacer costs more to make than to use on an operand.
var asSum = strings.NewReplacer(" ", "", "(", "", ")", "", "-", "+-")
