// Package sass reads NVIDIA machine code as nvdisasm -c or cuobjdump -sass prints
// it. Prefer nvdisasm: cuobjdump does not name the callees of a debug build.
package sass

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Disassembly is the code of one cubin. If the text holds a function for
// several architectures, the first counts.
type Disassembly struct {
	functions map[string]*function
}

// function is one section of code, with the subroutines that ptxas appends to it.
type function struct {
	name  string
	lines []line
}

// line is a label or an instruction.
type line struct {
	label    string
	address  uint64
	text     string
	guard    string
	opcode   string
	operands []string
	source   int // its line of PTX, or 0
}

// mnemonic is the opcode without its modifiers.
func (l line) mnemonic() string {
	mnemonic, _, _ := strings.Cut(l.opcode, ".")
	return strings.TrimSuffix(strings.TrimSuffix(mnemonic, "32I"), "_")
}

var (
	headerPattern      = regexp.MustCompile(`^\s*(?:Function : (\S+)|\.section\s+\.text\.([^,\s]+))`)
	labelPattern       = regexp.MustCompile(`^([.$\w]+):\s*$`)
	instructionPattern = regexp.MustCompile(`^\s*/\*([0-9a-f]{4,8})\*/\s*\{?\s*((?:@(!?\w+)\s+)?([A-Z][\w.]*)([^;}]*))`)
	sourcePattern      = regexp.MustCompile(`^\s*//## File "\.nv_debug_ptx_txt[^"]*", line ([0-9]+)`)
	localLabel         = regexp.MustCompile(`\.L_\w+`)
	symbolPattern      = regexp.MustCompile("[`@(]\\(([.$\\w]+)\\)")
)

// Parse reads a disassembler's output.
func Parse(text string) (*Disassembly, error) {
	d := &Disassembly{functions: map[string]*function{}}
	current, source := &function{}, 0
	for s := range strings.Lines(text) {
		if m := headerPattern.FindStringSubmatch(s); m != nil {
			current, source = &function{name: m[1] + m[2]}, 0
			if d.functions[current.name] == nil {
				d.functions[current.name] = current
			}
		} else if m := instructionPattern.FindStringSubmatch(s); m != nil {
			address, _ := strconv.ParseUint(m[1], 16, 64) // the pattern admits only what parses
			current.lines = append(current.lines, line{
				address: address, text: strings.Join(strings.Fields(m[2]), " "), guard: m[3], opcode: m[4], source: source,
				operands: strings.Fields(strings.ReplaceAll(strings.ReplaceAll(m[5], ".reuse", ""), ",", " ")),
			})
		} else if m := sourcePattern.FindStringSubmatch(s); m != nil {
			source, _ = strconv.Atoi(m[1]) // one that is too great belongs to no instruction either
		} else if m := labelPattern.FindStringSubmatch(s); m != nil && m[1] != current.name && m[1] != ".text."+current.name {
			current.lines = append(current.lines, line{label: m[1]})
			if strings.HasPrefix(m[1], "$__internal") {
				source = 0
			}
		}
	}
	if len(d.functions) == 0 {
		return nil, errors.New("the disassembly holds no function")
	}
	return d, nil
}

// body is the function without what never runs: the NOPs that pad it, and the
// branch to itself that stands before them.
func (f *function) body() []line {
	lines := f.lines
	for len(lines) > 0 {
		last, before := lines[len(lines)-1], lines[max(len(lines)-2, 0)]
		target := strings.Join(last.operands, "")
		loopsForever := last.opcode == "BRA" && (target == fmt.Sprintf("%#x", last.address) || target == "`("+before.label+")")
		if last.label == "" && last.opcode != "NOP" && !loopsForever {
			break
		}
		lines = lines[:len(lines)-1]
	}
	return lines
}

// Kernel is the code of one kernel and its callees.
type Kernel struct {
	Listing []verdict.Line
	// Count is the number of instructions, without padding.
	Count int
	// Incomplete says that a callee is not named or not there, so Count is too low.
	Incomplete bool

	lines []line         // with a label before each function
	fused map[string]int // multiply-adds, by mnemonic
}

// Kernel returns a kernel by the name that it has in the PTX.
func (d *Disassembly) Kernel(name string) (*Kernel, error) {
	if d.functions[name] == nil {
		return nil, fmt.Errorf("the disassembly has no kernel %s", name)
	}
	k := &Kernel{fused: map[string]int{}}
	functions := []*function{d.functions[name]}
	for i := 0; i < len(functions); i++ {
		k.add(line{label: functions[i].name})
		for _, l := range functions[i].body() {
			k.add(l)
			var callee *function
			if m := symbolPattern.FindStringSubmatch(l.text); m != nil {
				callee = d.functions[m[1]]
			}
			if callee != nil && !slices.Contains(functions, callee) {
				functions = append(functions, callee)
			}
			k.Incomplete = k.Incomplete || callee == nil && (strings.HasPrefix(l.opcode, "CALL.ABS") || l.opcode == "JCAL")
		}
	}
	return k, nil
}

func (k *Kernel) add(l line) {
	k.lines = append(k.lines, l)
	if l.label != "" {
		k.Listing = append(k.Listing, verdict.Line{Text: l.label + ":"})
		return
	}
	k.Listing = append(k.Listing, verdict.Line{Text: fmt.Sprintf("    %04x  %s", l.address, l.text)})
	k.Count++
	if mnemonic := l.multiplyAdd(); mnemonic != "" {
		k.fused[mnemonic]++
	}
}
