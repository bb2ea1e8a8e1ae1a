//go:build !amd64

package simd

const hasAVX2 = false

// Without hasAVX2 these are never called.
var (
	add32AVX2, sub32AVX2, mul32AVX2, div32AVX2, fma32AVX2, sqrt32AVX2       routine
	integral32AVX2, fromInt32AVX2, toInt32AVX2, saturate32AVX2, flush32AVX2 routine
	compare32AVX2, compareAVX2, selectAVX2, mergeAVX2                       routine
	addAVX2, subAVX2, andAVX2, orAVX2, xorAVX2                              routine
	shiftLeftAVX2, shiftRightAVX2, shiftSigned32AVX2                        routine
	mulAddUnsigned32AVX2, mulAddSigned32AVX2                                routine
	fieldAVX2, setFieldAVX2, fillAVX2                                       routine

	progressionAVX2 func(a *words, first *[4]uint64, step uint64) bool
)
