package sfu

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// through is the row that meets f at the start, the middle and the end of a segment.
func through(d datapath, f func(part float64) float64) Row {
	start, middle, end := f(0), f(0.5), f(1)
	curve := 2 * (start - 2*middle + end)
	return Row{int64(start) >> d.c0, int64((end - start - curve) / (1 << 17)), int64(curve/(1<<15)) >> d.c2}
}

// madeUp is a unit with seeded changes to the computed tables, and with a SQRT and a TANH of its own.
func madeUp(seed uint64) *Unit {
	random := rand.New(rand.NewPCG(seed, 0))
	u := *Computed()
	for row := range 128 {
		u.SQRT = append(u.SQRT, through(sqrtPath, func(part float64) float64 {
			return math.Sqrt((1+(float64(row%64)+part)/64)*float64(1+row/64)) * 0x1p40
		}))
	}
	for binade, rowBits := range tanhRowBits {
		for row := range 1 << rowBits {
			exact := through(tanhPath, func(part float64) float64 {
				return math.Tanh(math.Ldexp(1+math.Ldexp(float64(row)+part, -rowBits), binade+tanhFirstExponent)) * (1 << tanhPoint)
			})
			narrow := 8 * (row % 4) // hardware keeps fewer bits than a row has room for
			u.TANH = append(u.TANH, Row{exact[0] >> narrow << narrow, exact[1] >> narrow << narrow, exact[2] >> narrow << narrow})
		}
	}
	for _, table := range []*Table{&u.RCP, &u.RSQ, &u.EX2, &u.LG2, &u.SIN, &u.SQRT} {
		*table = slices.Clone(*table)
		for range 6 {
			(*table)[1+random.IntN(len(*table)-2)][random.IntN(3)] += random.Int64N(7) - 3
		}
	}
	return &u
}

func recorderOf(u *Unit) Recorder {
	return Recorder{Jobs: 2, Stride: 4099, Done: func(Instruction, int) {}, GPU: func(_ context.Context, in Instruction, values []uint32) error {
		for i, x := range values {
			values[i] = in.Result(u, x)
		}
		return nil
	}}
}

func TestRecordReproducesASimulatedGPU(t *testing.T) {
	t.Parallel()
	gpu, instructions := madeUp(1), Instructions
	if !testenv.Required() {
		instructions = instructions[len(instructions)-1:]
	}
	tables, err := recorderOf(gpu).Record(t.Context(), instructions)
	if err != nil {
		t.Fatal(err)
	}
	profile, err := ParseProfile(Profile{GPU: "made up", Target: "sm_90", Tables: tables}.Encode())
	if err != nil {
		t.Fatal(err)
	}
	// A result depends on a table through one sum. Equal rows give equal sums, and
	// a row of TANH is reached by no operands but these, whatever their ignored bits.
	recorded := profile.Over(Computed())
	for _, in := range instructions {
		place := tableShapes[in.Table].in
		if in.Table != "tanh" && !slices.Equal(*place(recorded), *place(gpu)) {
			t.Errorf("the table %s is not the GPU's", in.Table)
		}
	}
	for index := range uint32(len(gpu.TANH)) << 17 {
		if x := tanhOperand(index)[0]; recorded.Tanh(x) != gpu.Tanh(x) {
			t.Fatalf("tanh of %#08x is %#08x, and the GPU's is %#08x", x, recorded.Tanh(x), gpu.Tanh(x))
		}
	}
}

func TestRecordKeepsNoTableThatIsRight(t *testing.T) {
	t.Parallel()
	if tables, err := recorderOf(Computed()).Record(t.Context(), Instructions[:1]); len(tables) != 0 || err != nil {
		t.Errorf("got %d tables and %v, want neither", len(tables), err)
	}
}

func TestRecordRefusesAUnitThatComputesOtherwise(t *testing.T) {
	t.Parallel()
	// One result that a table would have to give, and one that no table has a say in.
	for x, want := range map[uint32]string{one + 12345: "no quadratic gives its results from 0x3f800000", 0: "0x00000000 gives 0x7f7ffffe"} {
		r := recorderOf(Computed())
		r.GPU = func(_ context.Context, in Instruction, values []uint32) error {
			for i, operand := range values {
				if values[i] = in.Result(Computed(), operand); operand == x {
					values[i] -= 2
				}
			}
			return nil
		}
		if _, err := r.Record(t.Context(), Instructions[:1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestDamagedProfilesAreRefusedByName(t *testing.T) {
	whole := Profile{GPU: `a "GPU" ],`, Target: "sm_90", Tables: map[string]Table{"sin": Computed().SIN}}
	text := whole.Encode()
	if p, err := ParseProfile(text); err != nil || p.GPU != whole.GPU || !reflect.DeepEqual(p.Tables, whole.Tables) {
		t.Fatalf("%s was read as %+v, %v", text, p, err)
	}
	edit := func(old, edited string) []byte { return bytes.Replace(text, []byte(old), []byte(edited), 1) }
	for want, damaged := range map[string][]byte{
		"a damaged one":    text[:len(text)/2],
		"does not match":   edit("823463", "823464"),
		"has 63 rows":      edit("[823463,25730,-48],", ""),
		`no table called`:  edit(`"sin"`, `"sine"`),
		"upgrade it":       edit(`profile":1`, `profile":2`),
		"lacks the key fl": []byte(`{"schema": 1}`),
	} {
		if _, err := ParseProfile(damaged); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
