package spirv

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/flow/ir"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/flowtest"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const (
	exact, flushes, approximate = verdict.FlowExact, verdict.FlowFlushes, verdict.FlowApproximate
	differs, unknown            = verdict.FlowDiffers, verdict.FlowUnknown
)

func parseText(text string) (*ir.Module, error) { return Parse([]byte(text)) }

// The ids of the module that assemble writes.
const (
	idKernel = iota + 1
	idFloat
	idLong
	idPointer
	idPlane
	idResults
	idData
	idLabel
	idX
	idAtY
	idY
	idQuotient
	idAtResult
)

// assemble is the kernel k, x/y, after some more instructions.
func assemble(order binary.AppendByteOrder, more ...[]uint32) []byte {
	const kernelModel, crossWorkgroup, opFDiv, opReturn = 6, 5, 136, 253
	words := []uint32{magic, 0x10000, 0, idAtResult + 1, 0}
	for _, in := range slices.Concat([][]uint32{{opEntryPoint, kernelModel, idKernel, 'k'}}, more, [][]uint32{
		{opTypeFloat, idFloat, 32},
		{opTypeInt, idLong, 64, 0},
		{opTypePointer, idPointer, crossWorkgroup, idFloat},
		{opConstant, idLong, idPlane, kernel.Plane, 0},
		{opConstant, idLong, idResults, uint32(kernel.Offset(kernel.ResultPlane)), 0},
		{opFunction, 0, idKernel, 0, 0},
		{opFunctionParameter, idPointer, idData},
		{opLabel, idLabel},
		{opLoad, idFloat, idX, idData},
		{opPtrAccessChain, idPointer, idAtY, idData, idPlane},
		{opLoad, idFloat, idY, idAtY},
		{opFDiv, idFloat, idQuotient, idX, idY},
		{opPtrAccessChain, idPointer, idAtResult, idData, idResults},
		{opStore, idAtResult, idQuotient},
		{opReturn},
		{opFunctionEnd},
	}) {
		words = append(append(words, uint32(len(in))<<16|in[0]), in[1:]...)
	}
	var data []byte
	for _, w := range words {
		data = order.AppendUint32(data, w)
	}
	return data
}

var handWritten = []struct {
	more    []uint32
	precise bool
	want    verdict.Flow
}{
	{[]uint32{opExecutionMode, idKernel, contractionOff}, false, approximate},
	{[]uint32{opExecutionMode, idKernel, contractionOff}, true, exact},
	{[]uint32{opExecutionMode, idKernel, denormFlushToZero, 32}, true, flushes},
	{[]uint32{opExecutionMode, idKernel, denormFlushToZero, 64}, true, exact},
	{[]uint32{opExecutionMode, idKernel, roundingModeRTZ, 32}, true, differs},
	{[]uint32{opExecutionModeID, idKernel, fastMathDefault, idFloat, idPlane}, true, unknown},
	{[]uint32{opDecorate, idQuotient, maxError, math.Float32bits(0.5)}, false, exact},
	{[]uint32{opDecorate, idQuotient, maxError, math.Float32bits(2.5)}, true, approximate},
	{[]uint32{opDecorate, idQuotient, fastMathMode, 8}, true, approximate},
	{[]uint32{opDecorate, idQuotient, fastMathMode, 1}, true, unknown},
}

func TestDecorationsAndModes(t *testing.T) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, c := range handWritten {
			m := flowtest.Must(t, parseText, string(assemble(order, c.more)))
			if r := flowtest.Read(t, m, flowtest.Division, flow.Context{PreciseDivide: c.precise}); r.Flow != c.want || !r.Provisional {
				t.Errorf("%+v has flow %d (%s), provisional %v", c, r.Flow, r.Reason, r.Provisional)
			}
		}
	}
}

func TestListing(t *testing.T) {
	m := flowtest.Must(t, parseText, string(assemble(binary.LittleEndian, []uint32{opDecorate, idQuotient, fastMathMode, 12})))
	r := flowtest.Read(t, m, flowtest.Division, flow.Context{})
	deciding := slices.DeleteFunc(r.Listing, func(l verdict.Line) bool { return !l.Deciding })
	if want := "%12 = OpFDiv f32 %9 %11 ; FPFastMathMode nsz arcp"; len(deciding) != 1 || strings.TrimSpace(deciding[0].Text) != want {
		t.Errorf("the deciding lines are %v, want %q", deciding, want)
	}
}

func TestBadBinary(t *testing.T) {
	whole := assemble(binary.LittleEndian)
	for want, data := range map[string][]byte{
		"whole words": whole[:21], "magic": whole[4:], "length": whole[:24], "ends inside": whole[:len(whole)-4],
	} {
		if _, err := Parse(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range handWritten {
		f.Add(string(assemble(binary.LittleEndian, c.more)))
	}
	flowtest.Fuzz(f, parseText)
}
