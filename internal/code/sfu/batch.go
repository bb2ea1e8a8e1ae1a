package sfu

// Ex2Batch sets each result to Ex2 of the operand's low word. It is several times as
// fast, and leaves to Ex2 what is near overflow or underflow.
func (u *Unit) Ex2Batch() func(results, operands []uint64) {
	const width = 17 // as in ex2Path; a constant makes quicker shifts
	var rows [minNormal >> width]Row
	for i := range rows {
		r := u.EX2[i]
		rows[i] = Row{r[0]<<ex2Path.c0 + ex2Path.bias, r[1], r[2] << ex2Path.c2}
	}
	square := squares()
	// Nine tenths of all floats are too small to reach the table, or too large.
	ofZero, ofHuge := uint64(u.Ex2(0)), [2]uint64{infinity, 0}
	return func(results, operands []uint64) {
		results = results[:len(operands)]
		for i, operand := range operands {
			x := uint32(operand)
			switch size := x &^ sign; {
			case size < (bias-23)<<23:
				results[i] = ofZero
				continue
			case size >= (bias+7)<<23 && size <= infinity:
				results[i] = ofHuge[x>>31]
				continue
			case size >= (bias+6)<<23:
				results[i] = uint64(u.Ex2(x))
				continue
			}
			n := int32(uint64(x&fraction|minNormal) << 5 >> ((bias + 5 - x>>23) & 31))
			if x&sign != 0 && n&fraction == 0 {
				n = -n
			} else if x&sign != 0 {
				n = ^n
			}
			r, k := &rows[n&fraction>>width], n&(1<<width-1)
			significand := (r[0] + r[1]*int64(k) + r[2]*int64(square[k])) >> 15
			if significand>>23 != 1 {
				results[i] = uint64(u.Ex2(x))
				continue
			}
			results[i] = uint64(n&^fraction+one) | uint64(significand&fraction)
		}
	}
}
