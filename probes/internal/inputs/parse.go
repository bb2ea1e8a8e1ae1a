package inputs

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// The numbers of inputs behind the named sizes.
const (
	Quick    = 1 << 14
	Standard = 1 << 20

	mostExhaustive = 1 << 32 // the largest space that "exhaustive" enumerates
	tooManySample  = 1 << 24 // what it draws from a larger one
	mostAsked      = 1 << 40
)

// size is a parsed --inputs.
type size struct {
	count      uint64
	exhaustive bool
}

// CheckSize reports whether text is a value of --inputs.
func CheckSize(text string) error {
	_, err := parseSize(text)
	return err
}

func parseSize(text string) (size, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "quick":
		return size{count: Quick}, nil
	case "standard", "":
		return size{count: Standard}, nil
	case "exhaustive":
		return size{count: mostExhaustive, exhaustive: true}, nil
	}
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil || n == 0 || n > mostAsked {
		return size{}, fmt.Errorf("inputs %q: use quick, standard, exhaustive or a count from 1 to %d", text, uint64(mostAsked))
	}
	return size{count: n}, nil
}

// parsePoint reads one --at. Several probes may share it, so operands beyond
// the kernel's arity are not read.
func parsePoint(sig kernel.Signature, text string) (Point, error) {
	var p Point
	fields := strings.Split(text, ",")
	if len(fields) > len(p) {
		return p, fmt.Errorf("--at %s: %d operands, but no probe takes more than %d; repeat --at for more inputs", text, len(fields), len(p))
	}
	if len(fields) < sig.Arity {
		example := strings.ToUpper(strings.Join(operandNames[:sig.Arity], ","))
		return p, fmt.Errorf("--at %s: the probe takes %d operands, as in --at %s", text, sig.Arity, example)
	}
	for i := range sig.Arity {
		var err error
		if p[i], err = number.Parse(sig.Type, fields[i]); err != nil {
			return p, fmt.Errorf("--at %s: %w", text, err)
		}
	}
	return p, nil
}
