package verdict

// Mode is a way to call a kernel. A compiler may treat a loop otherwise than a single call.
type Mode string

// The modes.
const (
	InLoop     Mode = "loop"
	OneAtATime Mode = "single"
)

// Words say where a result arises. They are empty for no mode.
func (m Mode) Words() string {
	return map[Mode]string{InLoop: "in a vectorised loop", OneAtATime: "one at a time"}[m]
}

// Modes keeps apart what a Precision's other figures merge, by taking each input's worse result.
type Modes struct {
	Loop   ModeErrors `json:"loop"`
	Single ModeErrors `json:"single"`
	// Sampled is set if only a part of the inputs ran both ways. The figures are of that part.
	Sampled bool `json:"sampled,omitempty"`
}

// ModeErrors are one mode's wrong results, but for the flushed ones.
type ModeErrors struct {
	All      Misses `json:"all"`
	Ordinary Misses `json:"ordinary"`
	// TypicalWrong is out of the inputs of the Precision's Typical.
	TypicalWrong uint64 `json:"typical_wrong,omitempty"`
}

// Misses counts wrong results, and has the largest of their finite errors.
type Misses struct {
	Wrong  uint64  `json:"wrong"`
	MaxULP float64 `json:"max_ulp,omitempty"`
}
