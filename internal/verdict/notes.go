package verdict

import "strings"

// NoGPU is why no device ran a kernel, where the run time sees none at all.
const NoGPU = "no GPU here"

// A report keeps its notes as text. These are the starts of those that another package knows.
const (
	NoteEmulated      = "the emitted code was emulated, since no device ran it: "
	NoteOtherPath     = "another path through the code computes the reference's own operations"
	NoteModesDiffer   = "the loop's vector body and one element at a time differ"
	NoteFused         = "fused: a multiply-add with one rounding gives "
	NoteAsWritten     = "IEEE arithmetic on the expression as written, rounding each step, gives "
	NoteOtherFunction = "it seems to compute something other than "
	NoteEnvironment   = "the environment sets "
	NoteFlushMode     = "the kernel flushes f32 subnormals"
	NoteLeftOpen      = "emulation leaves "
	NoteZeroReference = "the reference is zero on everyday inputs"
	NoteOnlyCompiles  = "the command only compiles"
	NoteModelOnly     = "where the result is open, --model only gives the GPU's own bits"
)

// DetailNotes start the notes that repeat an answer's sentence, or go into detail. They are left to the evidence.
var DetailNotes = []string{NoteEmulated + NoGPU, NoteEmulated + FromFile, NoteOtherPath, NoteModesDiffer, NoteFused, NoteFlushMode, NoteLeftOpen, NoteModelOnly}

// NoDefinedResult starts the message for inputs that C gives no result. Nothing has then failed but the question.
const NoDefinedResult = "no input has a defined result"

// Noted is the first of notes that has this start, or nothing.
func Noted(notes []string, start string) string {
	for _, note := range notes {
		if strings.HasPrefix(note, start) {
			return note
		}
	}
	return ""
}

// IsFormulasOwn reports whether a run is wrong as any build is that rounds each step as it is written, and takes no liberty.
func IsFormulasOwn(p *Precision, notes []string) bool {
	return p != nil && len(p.Liberties) == 0 && p.All.Open == 0 && Noted(notes, NoteAsWritten) != ""
}

// FromFile is why no GPU runs the code that judge is given.
const FromFile = "a file's code is not launched"

// StepwiseSuffix ends the text of a stepwise reference. A stored report has no other mark of one.
const StepwiseSuffix = ", each step rounded"

// ProbeProgram names the harness in the message of a result whose run broke down.
const ProbeProgram = "the probe program"

// IsVacuous reports whether a caveat says that agreement with the reference shows nothing.
func IsVacuous(caveat string) bool { return strings.HasPrefix(caveat, NoteZeroReference) }
