package sfu

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sourcegraph/conc/pool"
)

// Instruction is a PTX instruction that shows one of the unit's tables.
type Instruction struct {
	PTX, Table string
	// Since is the first architecture that has it.
	Since  int
	Result func(u *Unit, x uint32) uint32

	path datapath
	// sums are the table's, which its results show as cut(sum >> shift, scale).
	shift uint
	scale int
	// operands reach an index of the table. Each shows some of its bits best.
	operands func(index uint32) []uint32
}

func fromOne(index uint32) []uint32 { return []uint32{one + index} }

// Instructions lists those that Record compares. The first with a table is the one that it is fitted to.
var Instructions = []Instruction{
	{PTX: "rcp.approx.ftz.f32", Table: "rcp", Result: (*Unit).Rcp, path: rcpPath, shift: 15, scale: -24, operands: fromOne},
	{PTX: "rsqrt.approx.ftz.f32", Table: "rsqrt", Result: (*Unit).Rsq, path: rsqPath, shift: 16, scale: -24, operands: fromOne},
	{PTX: "sqrt.approx.ftz.f32", Table: "sqrt", Since: 52, Result: (*Unit).Sqrt, path: sqrtPath, shift: 17, scale: -23, operands: fromOne},
	{
		PTX: "ex2.approx.ftz.f32", Table: "ex2", Result: (*Unit).Ex2, path: ex2Path, shift: 15, scale: -23,
		operands: func(index uint32) []uint32 { return []uint32{math.Float32bits(float32(index) / (1 << 23))} },
	},
	{
		PTX: "lg2.approx.ftz.f32", Table: "lg2", Result: (*Unit).Lg2, path: lg2Path, shift: 2, scale: -36,
		operands: func(index uint32) []uint32 { return []uint32{one + index, one - minNormal + index} },
	},
	{
		PTX: "sin.approx.ftz.f32", Table: "sin", Result: func(u *Unit, x uint32) uint32 { return u.Sin(turns(x)) },
		path: sinPath, scale: -37, operands: angleOf,
	},
	{PTX: "cos.approx.ftz.f32", Table: "sin", Result: func(u *Unit, x uint32) uint32 { return u.Cos(turns(x)) }},
	{PTX: "tanh.approx.f32", Table: "tanh", Since: 75, Result: (*Unit).Tanh, path: tanhPath, scale: -tanhPoint, operands: tanhOperand},
}

// TurnsPerRadian is the binary32 1/2π by which ptxas multiplies an angle.
const TurnsPerRadian = 0x3e22f983

var perRadian = float64(math.Float32frombits(TurnsPerRadian))

// turns is what ptxas gives the unit for an angle: its product with 1/2π, rounded toward zero.
func turns(x uint32) uint32 {
	if x&^sign >= infinity {
		return nan
	}
	return math.Float32bits(float32(math.Float64frombits(math.Float64bits(float64(math.Float32frombits(x))*perRadian) >> 29 << 29)))
}

// angleOf is an angle whose turns reach an index. Below π/2, angles are closer than the indices are.
func angleOf(index uint32) []uint32 {
	return []uint32{math.Float32bits(float32((float64(index) + 0.5) * 0x1p-25 / perRadian))}
}

func tanhOperand(index uint32) []uint32 {
	x := uint32(bias+tanhFirstExponent) << 23
	for _, rowBits := range tanhRowBits {
		if index < 1<<(17+rowBits) {
			x += index << (23 - 17 - rowBits)
			break
		}
		x, index = x+minNormal, index-1<<(17+rowBits)
	}
	return []uint32{x}
}

// spanOf gives the sums that the result for x allows. It reports false where the result does not come from the table.
func (in Instruction) spanOf(x, result uint32) (low, high int64, ok bool) {
	low, high = uncut(result&^sign, in.scale)
	if result&sign != 0 { // the logarithm of a number from 1/2 to 1
		low, high = ^high+1<<36, ^low+1<<36
	}
	return low << in.shift, (high+1)<<in.shift - 1, x != one || in.Table != "rsqrt" && in.Table != "lg2"
}

// GPU replaces operands by an instruction's results. Several goroutines call it at once.
type GPU func(ctx context.Context, in Instruction, values []uint32) error

// Recorder measures a GPU.
type Recorder struct {
	GPU  GPU
	Jobs int
	// Stride, if above 1, checks only every such input.
	Stride uint32
	// Done is told of each instruction that has been checked, and of how many of its table's rows had to be fitted.
	Done func(in Instruction, fitted int)
}

// Record fits the rows that the computed unit lacks or has wrong, and then
// compares the instructions with the GPU on all inputs. It returns the tables that hold such rows.
func (r Recorder) Record(ctx context.Context, instructions []Instruction) (map[string]Table, error) {
	tables := map[string]Table{}
	for _, in := range instructions {
		fitted := 0
		if in.operands != nil {
			table, changed, err := r.fit(ctx, in)
			if err != nil {
				return nil, err
			}
			if fitted = changed; fitted > 0 {
				tables[in.Table] = table
			}
		}
		if err := r.check(ctx, in, (&Profile{Tables: tables}).Over(Computed())); err != nil {
			return nil, err
		}
		r.Done(in, fitted)
	}
	return tables, nil
}

// each calls work for 0 to n-1, and stops at the first error.
func (r Recorder) each(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	jobs := pool.New().WithMaxGoroutines(r.Jobs).WithContext(ctx).WithCancelOnError().WithFirstError()
	for i := range n {
		jobs.Go(func(ctx context.Context) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, i)
		})
	}
	return jobs.Wait()
}

func (r Recorder) fit(ctx context.Context, in Instruction) (table Table, changed int, err error) {
	shape := tableShapes[in.Table]
	known := *shape.in(Computed())
	table = make(Table, shape.rows)
	err = r.each(ctx, shape.rows, func(ctx context.Context, row int) error {
		spans, err := r.measure(ctx, in, row)
		if err != nil {
			return err
		}
		ok := known != nil && in.path.missed(known[row], spans) == nil
		if ok {
			table[row] = known[row]
		} else if table[row], ok = in.path.fit(spans); !ok {
			return fmt.Errorf("this GPU's %s is not computed as the model's is: no quadratic gives its results from %#08x on",
				in.PTX, in.operands(uint32(row) << in.path.width)[0])
		}
		return nil
	})
	for row := range table {
		if known == nil || table[row] != known[row] {
			changed++
		}
	}
	return table, changed, err
}

// measure runs every index of one row.
func (r Recorder) measure(ctx context.Context, in Instruction, row int) ([]span, error) {
	var operands, ks []uint32
	for k := range uint32(1) << in.path.width {
		for _, x := range in.operands(uint32(row)<<in.path.width | k) {
			operands, ks = append(operands, x), append(ks, k)
		}
	}
	results := slices.Clone(operands)
	if err := r.GPU(ctx, in, results); err != nil {
		return nil, err
	}
	spans := make([]span, 0, len(results))
	for i, result := range results {
		if low, high, ok := in.spanOf(operands[i], result); ok {
			spans = append(spans, span{ks[i], low, high})
		}
	}
	return spans, nil
}

func (r Recorder) check(ctx context.Context, in Instruction, u *Unit) error {
	const part = 1 << 20
	stride := max(r.Stride, 1)
	return r.each(ctx, 1<<32/part, func(ctx context.Context, i int) error {
		results := make([]uint32, part/stride)
		operand := func(j int) uint32 { return uint32(i)*part + uint32(j)*stride }
		for j := range results {
			results[j] = operand(j)
		}
		if err := r.GPU(ctx, in, results); err != nil {
			return err
		}
		for j, got := range results {
			if want := in.Result(u, operand(j)); got != want && (got&^sign <= infinity || want != nan) {
				return fmt.Errorf("this GPU's %s is not computed as the model's is: %#08x gives %#08x, and the model %#08x",
					in.PTX, operand(j), got, want)
			}
		}
		return nil
	})
}
