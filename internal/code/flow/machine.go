package flow

import (
	"maps"
	"slices"
)

const (
	maxDepth = 24
	// maxWork bounds the instructions followed plus the registers copied and merged.
	maxWork = 4_000_000
	// maxValues bounds the memory of one reading.
	maxValues = 400_000
)

// Registers maps a reader's own names to values.
type Registers map[string]*Value

// state is what one path, or several merged, has computed.
type state struct {
	registers Registers
	stack     stack
}

// Machine walks the code of one kernel. A step function reads and changes the
// state of the path in hand, and says where the path goes if not to pc+1.
type Machine struct {
	*Graph
	// Static, if set, returns size bytes of constant data at an offset from a
	// symbol, or nil if they are not known.
	Static func(symbol string, offset int64, size int) []byte

	state
	step  func(pc int)
	frame *frame
	depth int
	work  int
}

// frame is the walk of one call of one function.
type frame struct {
	pending map[int]state // paths that wait at an instruction
	seen    map[int]state // all that has passed each jump's target
	exit    *state
	ended   bool // the path in hand goes no further
}

// NewMachine returns a Machine with no register defined.
func NewMachine(g *Graph) *Machine { return &Machine{Graph: g, state: state{registers: Registers{}}} }

// Get reads a register, cut or extended with zeros to a width.
func (m *Machine) Get(register string, bits int) *Value {
	if v := m.registers[register]; v != nil {
		return m.Resize(v, bits)
	}
	return m.Undefined(bits)
}

// Lookup reads a register in the width that it was set in. It is nil if it never was.
func (m *Machine) Lookup(register string) *Value { return m.registers[register] }

// Set writes a whole register.
func (m *Machine) Set(register string, v *Value) { m.registers[register] = v }

// Walk follows every path from the instruction entry. The step function must end
// each path, with Return, Stop or Jump, before it leaves the code.
func (m *Machine) Walk(entry int, step func(pc int)) {
	m.step = step
	m.Call(entry)
}

// Jump sends the path to the instruction target.
func (m *Machine) Jump(target int) {
	m.Fork(target)
	m.Stop()
}

// Fork sends a copy of the path, as it is now, to target. The path itself goes on.
func (m *Machine) Fork(target int) {
	f := m.frame
	if f.ended {
		return
	}
	if waiting, ok := f.pending[target]; ok {
		f.pending[target], _ = m.join(waiting, m.state)
	} else {
		f.pending[target] = m.clone(m.state)
	}
}

// Branch goes to target if bit is set: on both ways, unless it is a constant.
func (m *Machine) Branch(bit *Value, target int) {
	switch bit = m.Resize(bit, 1); {
	case bit.Is(1):
		m.Jump(target)
	case !bit.Is(0):
		m.Fork(target)
	}
}

// Aside runs f on a copy of the path, which f must end. The path itself goes on.
func (m *Machine) Aside(f func()) {
	kept, ended := m.clone(m.state), m.frame.ended
	f()
	m.state, m.frame.ended = kept, ended
}

// Return ends the path, and hands its state to the caller.
func (m *Machine) Return() {
	switch f := m.frame; {
	case f.ended:
	case f.exit == nil:
		exit := m.clone(m.state)
		f.exit = &exit
	default:
		*f.exit, _ = m.join(*f.exit, m.state)
	}
	m.Stop()
}

// Stop ends the path for good, as a trap or the end of a thread does.
func (m *Machine) Stop() { m.frame.ended = true }

// GiveUp ends a path that cannot be followed, which makes the flow unknown.
func (m *Machine) GiveUp(reason string) {
	m.Fail(reason)
	m.Stop()
}

// Call follows a function with the caller's registers, and comes back with the
// merged state of its returns. If it never returns, the caller's path ends.
func (m *Machine) Call(entry int) {
	caller, line, mnemonic := m.frame, m.line, m.mnemonic
	callee := &frame{pending: map[int]state{entry: m.clone(m.state)}, seen: map[int]state{}}
	if m.depth < maxDepth {
		m.frame = callee
		m.depth++
		m.drain(callee)
		m.depth--
	} else {
		m.Fail("the calls nest too deeply to follow")
	}
	m.At(line, mnemonic)
	m.frame = caller
	if callee.exit != nil {
		m.state = *callee.exit
	} else if caller != nil {
		m.Stop()
	}
}

// CallWith is Call for a function that has registers of its own, which start as
// given. It returns them as they end.
func (m *Machine) CallWith(entry int, own Registers) Registers {
	callers := m.registers
	m.registers = Registers{}
	maps.Copy(m.registers, own)
	m.Call(entry)
	own, m.registers = m.registers, callers
	return own
}

// drain runs the waiting paths, the earliest first, so that the two sides of a
// branch usually meet before either goes on.
func (m *Machine) drain(f *frame) {
	for len(f.pending) > 0 && m.spend(len(f.pending)) {
		pc := slices.Min(slices.Collect(maps.Keys(f.pending)))
		s := f.pending[pc]
		delete(f.pending, pc)
		if before, ok := f.seen[pc]; ok {
			var changed bool
			if s, changed = m.join(before, s); !changed {
				continue
			}
		}
		f.seen[pc] = s
		m.state, f.ended = m.clone(s), false
		for !f.ended && m.spend(4) {
			m.step(pc)
			pc++
			_, waiting := f.pending[pc]
			if _, seen := f.seen[pc]; seen || waiting {
				m.Jump(pc)
			}
		}
	}
}

// spend counts some work, and reports whether the walk is still within its limits.
func (m *Machine) spend(work int) bool {
	m.work += work
	if m.work > maxWork || len(m.all) > maxValues {
		m.Fail("the code is too long to follow")
		return false
	}
	return true
}

func (m *Machine) clone(s state) state {
	m.work += (len(s.registers) + len(s.stack.cells)) / 8
	return state{maps.Clone(s.registers), stack{slices.Clone(s.stack.cells), s.stack.clobbered}}
}

// join merges next into old, which it may change, and reports whether it did.
func (m *Machine) join(old, next state) (state, bool) {
	m.work += len(next.registers)/4 + len(next.stack.cells)
	line := m.line
	m.line = -1
	changed := false
	// Sorted, so that values are made in the same order on every run.
	var differing []string
	for name, v := range next.registers {
		if old.registers[name] != v {
			differing = append(differing, name)
		}
	}
	slices.Sort(differing)
	for _, name := range differing {
		before, v := old.registers[name], next.registers[name]
		if before != nil {
			bits := max(before.Bits, v.Bits)
			v = m.Merge(m.Resize(before, bits), v)
		}
		old.registers[name] = v
		changed = changed || v != before
	}
	changed = old.stack.join(m.Graph, next.stack) || changed
	m.line = line
	return old, changed
}
