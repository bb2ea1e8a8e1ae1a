package asm

import "strings"

// metadata collects each kernel's arguments from the YAML that the back end
// writes. That is always in block style, with one key a line and fixed indents.
type metadata struct {
	kernels []*Kernel // with only a name and arguments
	inArgs  bool
}

// The columns at which the keys of a kernel and of an argument start.
const (
	kernelColumn   = 4
	argumentColumn = 8
)

func (m *metadata) line(line string) {
	entry := strings.TrimLeft(line, " -")
	column := len(line) - len(entry)
	opens := strings.Contains(line[:column], "-")
	key, value, _ := strings.Cut(entry, ":")
	value = strings.Trim(value, " \t\r\n'\"")

	if column == kernelColumn && opens {
		m.kernels = append(m.kernels, &Kernel{})
	}
	if len(m.kernels) == 0 {
		return
	}
	k := m.kernels[len(m.kernels)-1]
	switch {
	case column == kernelColumn:
		m.inArgs = key == ".args"
		if key == ".name" {
			k.Name = value
		}
	case column == argumentColumn && m.inArgs:
		if opens || len(k.Arguments) == 0 {
			k.Arguments = append(k.Arguments, Argument{})
		}
		argument := &k.Arguments[len(k.Arguments)-1]
		switch key {
		case ".value_kind":
			argument.Kind = value
		case ".offset":
			argument.Offset, _ = ParseInteger(value)
		case ".size":
			argument.Size, _ = ParseInteger(value)
		}
	}
}

func (m *metadata) finish(kernels map[string]*Kernel) {
	for _, d := range m.kernels {
		if k, ok := kernels[d.Name]; ok {
			k.Arguments = d.Arguments
		}
	}
}
