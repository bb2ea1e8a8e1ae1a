package spirv

import (
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/flow/ir"
	"github.com/flagmatrix/flagmatrix/internal/formula"
)

// The opcodes that need more than a row of the table.
const (
	opUndef                  = 1
	opName                   = 5
	opExtInstImport          = 11
	opExtInst                = 12
	opEntryPoint             = 15
	opExecutionMode          = 16
	opTypeVoid               = 19
	opTypeBool               = 20
	opTypeInt                = 21
	opTypeFloat              = 22
	opTypeVector             = 23
	opTypeArray              = 28
	opTypeStruct             = 30
	opTypePointer            = 32
	opTypeForwardPointer     = 39
	opConstantTrue           = 41
	opConstantFalse          = 42
	opConstant               = 43
	opConstantComposite      = 44
	opConstantNull           = 46
	opSpecConstantOp         = 52
	opFunction               = 54
	opFunctionParameter      = 55
	opFunctionEnd            = 56
	opFunctionCall           = 57
	opVariable               = 59
	opLoad                   = 61
	opStore                  = 62
	opCopyMemory             = 63
	opCopyMemorySized        = 64
	opAccessChain            = 65
	opInBoundsAccessChain    = 66
	opPtrAccessChain         = 67
	opInBoundsPtrAccessChain = 70
	opDecorate               = 71
	opGroupDecorate          = 74
	opCompositeConstruct     = 80
	opCompositeExtract       = 81
	opCompositeInsert        = 82
	opSNegate                = 126
	opIsNan                  = 156
	opLogicalNot             = 168
	opNot                    = 200
	opPhi                    = 245
	opLabel                  = 248
	opBranch                 = 249
	opBranchConditional      = 250
	opSwitch                 = 251
	opExecutionModeID        = 331
)

// opcode describes an instruction that a function may hold.
type opcode struct {
	name    string
	result  bool // its first two operands are a type and a result
	lowered ir.Instruction
}

func valued(name string, op ir.Op) opcode { return opcode{name, true, ir.Instruction{Op: op}} }
func plain(name string, op ir.Op) opcode  { return opcode{name, false, ir.Instruction{Op: op}} }

func float(name string, op formula.Op) opcode {
	return opcode{name, true, ir.Instruction{Op: ir.Float, Arithmetic: op}}
}

func integer(name string, op flow.IntOp) opcode {
	return opcode{name, true, ir.Instruction{Op: ir.Integer, IntOp: op}}
}

func compareFloat(name string, r flow.Relations) opcode {
	return opcode{name, true, ir.Instruction{Op: ir.CompareFloat, Relations: r}}
}

func compareInt(name string, r flow.Relations) opcode {
	return opcode{name, true, ir.Instruction{Op: ir.CompareInt, Relations: r, Signed: name[0] == 'S'}}
}

const (
	less, equal, greater = flow.Less, flow.Equal, flow.Greater
	unordered            = flow.Unordered
)

var opcodes = map[uint32]opcode{
	0:                        plain("Nop", ir.Nothing),
	opUndef:                  valued("Undef", ir.Copy),
	8:                        plain("Line", ir.Nothing),
	opExtInst:                valued("ExtInst", ir.Builtin),
	opFunction:               valued("Function", ir.Nothing),
	opFunctionParameter:      valued("FunctionParameter", ir.Nothing),
	opFunctionEnd:            plain("FunctionEnd", ir.Nothing),
	opFunctionCall:           valued("FunctionCall", ir.Call),
	opVariable:               valued("Variable", ir.Allocate),
	opLoad:                   valued("Load", ir.Load),
	opStore:                  plain("Store", ir.Store),
	opCopyMemory:             plain("CopyMemory", ir.Call),
	opCopyMemorySized:        plain("CopyMemorySized", ir.Call),
	opAccessChain:            valued("AccessChain", ir.Element),
	opInBoundsAccessChain:    valued("InBoundsAccessChain", ir.Element),
	opPtrAccessChain:         valued("PtrAccessChain", ir.Element),
	opInBoundsPtrAccessChain: valued("InBoundsPtrAccessChain", ir.Element),
	77:                       valued("VectorExtractDynamic", ir.Opaque),
	78:                       valued("VectorInsertDynamic", ir.Opaque),
	opCompositeConstruct:     valued("CompositeConstruct", ir.Copy),
	opCompositeExtract:       valued("CompositeExtract", ir.Extract),
	opCompositeInsert:        valued("CompositeInsert", ir.Insert),
	83:                       valued("CopyObject", ir.Copy),
	109:                      valued("ConvertFToU", ir.Opaque),
	110:                      valued("ConvertFToS", ir.FloatToInt),
	111:                      valued("ConvertSToF", ir.IntToFloat),
	112:                      valued("ConvertUToF", ir.Opaque),
	113:                      valued("UConvert", ir.Resize),
	114:                      valued("SConvert", ir.Resize),
	115:                      valued("FConvert", ir.FloatToFloat),
	117:                      valued("ConvertPtrToU", ir.Resize),
	120:                      valued("ConvertUToPtr", ir.Resize),
	121:                      valued("PtrCastToGeneric", ir.Copy),
	122:                      valued("GenericCastToPtr", ir.Copy),
	124:                      valued("Bitcast", ir.Copy),
	opSNegate:                integer("SNegate", flow.Sub),
	127:                      float("FNegate", formula.Neg),
	128:                      integer("IAdd", flow.Add),
	129:                      float("FAdd", formula.Add),
	130:                      integer("ISub", flow.Sub),
	131:                      float("FSub", formula.Sub),
	132:                      integer("IMul", flow.Mul),
	133:                      float("FMul", formula.Mul),
	134:                      valued("UDiv", ir.IntegerOther),
	135:                      valued("SDiv", ir.IntegerOther),
	136:                      float("FDiv", formula.Div),
	137:                      valued("UMod", ir.IntegerOther),
	138:                      valued("SRem", ir.IntegerOther),
	139:                      valued("SMod", ir.IntegerOther),
	140:                      valued("FRem", ir.Opaque),
	141:                      valued("FMod", ir.Opaque),
	154:                      valued("Any", ir.Opaque),
	155:                      valued("All", ir.Opaque),
	opIsNan:                  compareFloat("IsNan", unordered),
	157:                      valued("IsInf", ir.Opaque),
	158:                      valued("IsFinite", ir.Opaque),
	159:                      valued("IsNormal", ir.Opaque),
	160:                      valued("SignBitSet", ir.Opaque),
	162:                      compareFloat("Ordered", flow.Ordered),
	163:                      compareFloat("Unordered", unordered),
	164:                      compareInt("LogicalEqual", equal),
	165:                      integer("LogicalNotEqual", flow.Xor),
	166:                      integer("LogicalOr", flow.Or),
	167:                      integer("LogicalAnd", flow.And),
	opLogicalNot:             integer("LogicalNot", flow.Xor),
	169:                      valued("Select", ir.Select),
	170:                      compareInt("IEqual", equal),
	171:                      compareInt("INotEqual", less|greater),
	172:                      compareInt("UGreaterThan", greater),
	173:                      compareInt("SGreaterThan", greater),
	174:                      compareInt("UGreaterThanEqual", greater|equal),
	175:                      compareInt("SGreaterThanEqual", greater|equal),
	176:                      compareInt("ULessThan", less),
	177:                      compareInt("SLessThan", less),
	178:                      compareInt("ULessThanEqual", less|equal),
	179:                      compareInt("SLessThanEqual", less|equal),
	180:                      compareFloat("FOrdEqual", equal),
	181:                      compareFloat("FUnordEqual", equal|unordered),
	182:                      compareFloat("FOrdNotEqual", less|greater),
	183:                      compareFloat("FUnordNotEqual", less|greater|unordered),
	184:                      compareFloat("FOrdLessThan", less),
	185:                      compareFloat("FUnordLessThan", less|unordered),
	186:                      compareFloat("FOrdGreaterThan", greater),
	187:                      compareFloat("FUnordGreaterThan", greater|unordered),
	188:                      compareFloat("FOrdLessThanEqual", less|equal),
	189:                      compareFloat("FUnordLessThanEqual", less|equal|unordered),
	190:                      compareFloat("FOrdGreaterThanEqual", greater|equal),
	191:                      compareFloat("FUnordGreaterThanEqual", greater|equal|unordered),
	194:                      integer("ShiftRightLogical", flow.Shr),
	195:                      integer("ShiftRightArithmetic", flow.Sar),
	196:                      integer("ShiftLeftLogical", flow.Shl),
	197:                      integer("BitwiseOr", flow.Or),
	198:                      integer("BitwiseXor", flow.Xor),
	199:                      integer("BitwiseAnd", flow.And),
	opNot:                    integer("Not", flow.Xor),
	205:                      valued("BitCount", ir.Opaque),
	opPhi:                    valued("Phi", ir.Phi),
	246:                      plain("LoopMerge", ir.Nothing),
	247:                      plain("SelectionMerge", ir.Nothing),
	opLabel:                  plain("Label", ir.Nothing),
	opBranch:                 plain("Branch", ir.Jump),
	opBranchConditional:      plain("BranchConditional", ir.Branch),
	opSwitch:                 plain("Switch", ir.Jump),
	253:                      plain("Return", ir.Return),
	254:                      plain("ReturnValue", ir.Return),
	255:                      plain("Unreachable", ir.Stop),
	256:                      plain("LifetimeStart", ir.Nothing),
	257:                      plain("LifetimeStop", ir.Nothing),
	317:                      plain("NoLine", ir.Nothing),
	5630:                     plain("AssumeTrueKHR", ir.Nothing),
	5631:                     valued("ExpectKHR", ir.Copy),
}

// openCLStd names the first instructions of the set OpenCL.std, its maths, by number.
var openCLStd = strings.Fields(`acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi erfc erf
	exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma lgamma_r log log2
	log10 log1p logb mad maxmag minmag modf nan nextafter pow pown powr remainder remquo rint rootn round rsqrt
	sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc half_cos half_divide half_exp half_exp2 half_exp10
	half_log half_log2 half_log10 half_powr half_recip half_rsqrt half_sin half_sqrt half_tan native_cos
	native_divide native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_powr native_recip
	native_rsqrt native_sin native_sqrt native_tan fclamp degrees fmax_common fmin_common mix radians step
	smoothstep sign`)
