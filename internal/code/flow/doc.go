// Package flow follows the data of an emitted kernel to its stored result, and
// compares it with the reference. It knows no instruction set: a reader gives
// the meaning of one instruction, and this package does the rest.
//
//	g := flow.NewGraph(signature, context)
//	m := flow.NewMachine(g)
//	m.Set("%rdi", g.Argument(0, 64))
//	m.Walk(entry, func(pc int) {
//		in := code[pc]
//		m.At(in.line, in.mnemonic)
//		switch in.mnemonic {
//		case "sqrt":
//			m.Set(in.dst, m.IEEE(formula.Sqrt, number.F32, flow.Mode{}, m.Get(in.src, 32)))
//		case "ret":
//			m.Return()
//		default:
//			m.Set(in.dst, m.Opaque(in.mnemonic, 32)) // never skipped
//		}
//	})
//	reading := g.Reading(flow.Code{Format: "x86-64", Lines: lines, ...})
//
// A [Value] is a bit pattern of some width, whose type lies in the operations
// that use it. Vectors and register pairs are built with [Graph.Concat] and
// taken apart with [Graph.Extract]. Equal expressions are the same pointer.
//
// Elements are not told apart. An integer that comes from the element's index or
// the count is [Graph.Index], and an address is a pointer parameter, plus a constant,
// plus such an index. From the first two, the kernel's binding says which array a
// load or a store touches.
//
// The walk takes both sides of every branch whose condition is not a constant,
// merges states where paths meet, and repeats loops until nothing changes. So
// the stored values cover every path, and perhaps some that cannot be taken.
package flow
