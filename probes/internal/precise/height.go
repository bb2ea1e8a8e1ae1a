package precise

import "math/big"

// height bounds how near to zero an algebraic number can be without being zero.
// The number is 2^twos * U/L for algebraic integers U and L, all of whose
// conjugates are at most 2^upper and 2^lower in magnitude. This is the bound of
// Burnikel, Funke, Mehlhorn, Schirra and Schmitt, with powers of two kept apart.
// A nil height is that of a number which is not known to be algebraic.
type height struct{ twos, upper, lower int }

// maxHeight is far beyond what any precision could use, and keeps sums from overflowing.
const maxHeight = 1 << 20

func newHeight(twos, upper, lower int) *height {
	if max(twos, -twos, upper, lower) > maxHeight {
		return nil
	}
	return &height{twos, upper, lower}
}

func ratHeight(r *big.Rat) *height {
	above, below := int(r.Num().TrailingZeroBits()), int(r.Denom().TrailingZeroBits())
	return newHeight(above-below, r.Num().BitLen()-above, r.Denom().BitLen()-below)
}

func (a *height) add(b *height) *height {
	if a == nil || b == nil {
		return nil
	}
	twos := min(a.twos, b.twos)
	return newHeight(twos, max(a.twos+a.upper+b.lower, b.twos+b.upper+a.lower)-twos+1, a.lower+b.lower)
}

func (a *height) mul(b *height) *height {
	if a == nil || b == nil {
		return nil
	}
	return newHeight(a.twos+b.twos, a.upper+b.upper, a.lower+b.lower)
}

func (a *height) pow(n int) *height {
	switch {
	case a == nil:
		return nil
	case n < 0:
		return newHeight(a.twos*n, a.lower*-n, a.upper*-n)
	}
	return newHeight(a.twos*n, a.upper*n, a.lower*n)
}

func (a *height) root(k int) *height {
	if a == nil {
		return nil
	}
	rest := (a.twos%k + k) % k
	return newHeight((a.twos-rest)/k, (rest+a.upper+(k-1)*a.lower+k-1)/k, a.lower)
}

// vanishes reports whether a number in span, from a field of at most the given
// degree, must be zero: otherwise the conjugates of U could not multiply to 1 or more.
func (a *height) vanishes(span Interval, degree int) bool {
	return a != nil && degree <= maxHeight && span.Top() <= a.twos-(degree-1)*a.upper-a.lower
}
