//go:build !amd64

package vector

const hasAVX2 = false

// Without hasAVX2 these are never called.
var (
	rampAVX2       func(to *byte, registers int, step uint64)
	within16AVX2   func(words *byte, registers int, mask, low, span uint64) bool
	within32AVX2   func(words *byte, registers int, mask, low, span uint64) bool
	polynomialAVX2 func(values *float64, n int, c *[Degree + 1]float64, t *[4]float64, step float64)
	combineAVX2    func(values *float64, n int, a float64, as *float64, b float64, bs *float64)
	screen16AVX2   func(flags *uint64, results *uint16, values *float64, n int, radius, allowance, least, top, rounder float64)
	screen32AVX2   func(flags *uint64, results *uint32, values *float64, n int, radius, allowance, least, top float64)
	strayAVX2      func(results *uint32, n int, j int32, whole, stride uint32, rest *[3]float32) float32
)
