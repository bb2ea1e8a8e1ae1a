// Package vector has the inner loops of a sweep, in AVX2 and in portable Go. The
// assembly takes whole registers' worth of elements, and Go takes the rest.
package vector

//go:generate go run -C generate . -out ../vector_amd64.s -stubs ../stubs_amd64.go -pkg vector

import (
	"math"
	"unsafe"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Path chooses the implementation.
type Path uint8

// The paths.
const (
	Best     Path = iota // vector instructions, if the processor has them
	Portable             // plain Go
)

// Accelerated reports whether p uses vector instructions on this processor.
func (p Path) Accelerated() bool { return p == Best && hasAVX2 }

// head is how many of n elements the assembly takes, in groups of lanes.
func (p Path) head(n, lanes int) int {
	if !p.Accelerated() {
		return 0
	}
	return n - n%lanes
}

const registerSize = 32

// Ramp sets n elements of a plane, from offset on, to first, first+step and so
// on. They must not wrap around.
func Ramp(b kernel.Block, t number.Type, plane, offset, n int, first, step uint64) {
	switch t.Size() {
	case 2:
		ramp(kernel.View[uint16](b, plane)[offset:][:n], uint16(first), uint16(step))
	case 4:
		ramp(kernel.View[uint32](b, plane)[offset:][:n], uint32(first), uint32(step))
	default:
		ramp(kernel.View[uint64](b, plane)[offset:][:n], first, step)
	}
}

func ramp[W kernel.Word](to []W, first, step W) {
	lanes := registerSize / int(unsafe.Sizeof(first))
	head := Best.head(len(to), 4*lanes)
	if head > 0 {
		// No element wraps, so adding whole words adds element by element.
		for i := range lanes {
			to[i] = first + W(i)*step
		}
		rampAVX2(address(to), head/lanes, spread(W(lanes)*step))
	}
	for i := head; i < len(to); i++ {
		to[i] = first + W(i)*step
	}
}

func address[W kernel.Word](words []W) *byte { return (*byte)(unsafe.Pointer(&words[0])) }

// spread repeats w to fill 64 bits.
func spread[W kernel.Word](w W) uint64 { return uint64(w) * (math.MaxUint64 / uint64(^W(0))) }

// Within reports whether every word, under mask, is from low to high.
func Within[W uint16 | uint32](p Path, words []W, mask, low, high W) bool {
	size := int(unsafe.Sizeof(mask))
	head := p.head(len(words), 2*registerSize/size)
	if head > 0 {
		within := within32AVX2
		if size == 2 {
			within = within16AVX2
		}
		if !within(address(words), head*size/registerSize, spread(mask), spread(low), spread(high-low)) {
			return false
		}
	}
	for _, w := range words[head:] {
		if w&mask-low > high-low {
			return false
		}
	}
	return true
}

// Degree is that of a Polynomial.
const Degree = 4

// Polynomial sets values[i] to the sum of c[k] * t^k, at t = first + i*step, which
// must be exact. Where |t| is at most 1, each is within 2^-49 of the sum of |c[k]|.
func (p Path) Polynomial(values []float64, c *[Degree + 1]float64, first, step float64) {
	head := p.head(len(values), 16)
	if head > 0 {
		t := [4]float64{first, first + step, first + 2*step, first + 3*step}
		polynomialAVX2(&values[0], head, c, &t, 4*step)
	}
	for i := head; i < len(values); i++ {
		t := first + float64(i)*step
		values[i] = (((c[4]*t+c[3])*t+c[2])*t+c[1])*t + c[0]
	}
}

// Combine sets values[i] to a*as[i] + b*bs[i], with up to three roundings.
func (p Path) Combine(values []float64, a float64, as []float64, b float64, bs []float64) {
	as, bs = as[:len(values)], bs[:len(values)]
	head := p.head(len(values), 8)
	if head > 0 {
		combineAVX2(&values[0], head, a, &as[0], b, &bs[0])
	}
	for i := head; i < len(values); i++ {
		values[i] = a*as[i] + b*bs[i]
	}
}
