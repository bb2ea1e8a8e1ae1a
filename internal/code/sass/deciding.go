package sass

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Marked is the listing with its deciding lines set: those that compute from a loaded
// operand, on the way to the stored result or to a branch. Addresses, constants and
// moves are none of these.
func (k *Kernel) Marked() []verdict.Line {
	effects := make([]effect, len(k.lines))
	var loads, ends []int
	for i, l := range k.lines {
		effects[i] = l.effect()
		switch l.mnemonic() {
		case "LDG", "LD":
			loads = append(loads, i)
		case "STG", "ST", "BRA":
			ends = append(ends, i)
		}
	}
	after, before := k.edges()
	reads, writes := func(e effect) []string { return e.reads }, func(e effect) []string { return e.writes }
	fromOperand := follow(effects, loads, after, reads, writes)
	toResult := follow(effects, ends, before, writes, reads)
	listing := slices.Clone(k.Listing)
	for i, l := range k.lines {
		listing[i].Deciding = fromOperand[i] && toResult[i] && !l.isMove()
	}
	return listing
}

// follow finds the lines that data reaches from start, along edges. A line is reached
// through a register that it takes, and passes on those that it gives.
func follow(effects []effect, start []int, edges [][]int, takes, gives func(effect) []string) []bool {
	type place struct {
		line     int
		register string
	}
	reached, seen := make([]bool, len(effects)), map[place]bool{}
	var pending []place
	leave := func(line int, registers ...string) {
		for _, next := range edges[line] {
			for _, register := range registers {
				if p := (place{next, register}); !seen[p] {
					seen[p], pending = true, append(pending, p)
				}
			}
		}
	}
	for _, line := range start {
		leave(line, gives(effects[line])...)
	}
	for ; len(pending) > 0; pending = pending[1:] {
		p := pending[0]
		e := effects[p.line]
		if slices.Contains(takes(e), p.register) {
			reached[p.line] = true
			leave(p.line, gives(e)...)
		}
		if e.partial || !slices.Contains(e.writes, p.register) {
			leave(p.line, p.register)
		}
	}
	return reached
}

// edges lists the lines that may run right after each line, and right before it.
func (k *Kernel) edges() (after, before [][]int) {
	positions := map[string]int{} // nvdisasm names a target by its label, and cuobjdump by its address
	for i, l := range slices.Backward(k.lines) {
		if l.label != "" {
			positions[l.label] = i
		} else {
			positions[fmt.Sprintf("%#x", l.address)] = i
		}
	}
	target := func(l line) (int, bool) {
		for _, operand := range slices.Backward(l.operands) {
			if i, ok := positions[strings.Trim(operand, "`()\"*")]; ok {
				return i, true
			}
		}
		return 0, false
	}
	after, before = make([][]int, len(k.lines)), make([][]int, len(k.lines))
	link := func(from, to int) {
		if to < len(k.lines) {
			after[from], before[to] = append(after[from], to), append(before[to], from)
		}
	}
	returns := map[int][]int{} // by the callee's first line
	for i, l := range k.lines {
		if to, ok := target(l); ok && l.isCall() {
			returns[to] = append(returns[to], i+1)
		}
	}
	var callers []int
	for i, l := range k.lines {
		if returns[i] != nil {
			callers = returns[i]
		}
		leaves := l.mnemonic() == "EXIT" || l.mnemonic() == "RET"
		if to, ok := target(l); ok && (l.isCall() || slices.Contains([]string{"BRA", "SYNC", "BRK"}, l.mnemonic())) {
			link(i, to)
			leaves = len(l.effect().reads) == 0
		}
		if l.mnemonic() == "RET" {
			for _, to := range callers {
				link(i, to)
			}
		}
		if !leaves || l.guard != "" {
			link(i, i+1)
		}
	}
	return after, before
}

func (l line) isCall() bool { return l.mnemonic() == "CALL" || l.mnemonic() == "CAL" }

func (l line) isMove() bool {
	return slices.Contains([]string{"MOV", "LDG", "LD", "STG", "ST", "LDL", "STL"}, l.mnemonic()) || strings.HasPrefix(l.opcode, "IMAD.MOV")
}

// effect is what an instruction does with registers and predicates. An address is not read.
type effect struct {
	reads, writes []string
	partial       bool // what it writes may keep its value
}

// stack stands for all of a thread's local memory.
const stack = "stack"

var registerPattern = regexp.MustCompile(`^[-~!|]*([RP][0-9]+)\b`)

func registersIn(operands []string, words int) (names []string) {
	for _, operand := range operands {
		if m := registerPattern.FindStringSubmatch(operand); m != nil {
			for word := range words {
				names = append(names, registerAfter(m[1], word))
			}
		}
	}
	return names
}

func (l line) effect() effect {
	n := min(l.destinations(), len(l.operands))
	written, read := l.widths()
	e := effect{
		reads:  append(registersIn(l.operands[n:], read), registersIn([]string{l.guard}, 1)...),
		writes: registersIn(l.operands[:n], written), partial: l.guard != "",
	}
	switch l.mnemonic() {
	case "STL":
		e.writes, e.partial = []string{stack}, true
	case "LDL":
		e.reads = append(e.reads, stack)
	}
	return e
}

// destinations is how many of the first operands are written.
func (l line) destinations() int {
	isPredicate := func(i int) bool { return i < len(l.operands) && strings.HasPrefix(l.operands[i], "P") }
	switch mnemonic := l.mnemonic(); {
	case slices.Contains([]string{"STG", "ST", "STL", "BRA", "BRX", "RET", "CALL"}, mnemonic):
		return 0
	case strings.Contains(mnemonic, "SETP"), mnemonic == "PLOP3", mnemonic == "LOP3" && isPredicate(0):
		return 2
	}
	n := 1
	for isPredicate(n) { // carries
		n++
	}
	return n
}

// widths is how many registers an instruction writes for an operand, and how many it reads.
func (l line) widths() (written, read int) {
	modifiers := strings.Split(l.opcode, ".")
	width := func(types ...string) int {
		if slices.ContainsFunc(modifiers, func(m string) bool { return slices.Contains(types, m) }) {
			return 2
		}
		return 1
	}
	float, integer := width("F64"), width("S64", "U64")
	switch l.mnemonic() {
	case "I2F":
		return float, integer
	case "F2I":
		return integer, float
	case "FRND":
		return float, float
	case "F2F": // it names the destination's type first
		if strings.Contains(l.opcode, ".F64.F") {
			return 2, 1
		}
		return 1, float
	case "DSETP", "DMNMX":
		return 2, 2
	case "IMAD":
		return l.words(), 1
	}
	return l.words(), l.words()
}
