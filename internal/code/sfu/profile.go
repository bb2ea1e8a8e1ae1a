package sfu

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// ProfileVersion is the version of the file that Profile.Encode writes.
const ProfileVersion = 1

// Profile is what was measured on one GPU: the tables that the computed unit
// lacks, or that gave other results there.
type Profile struct {
	Version int    `json:"flagmatrix_profile"`
	GPU     string `json:"gpu"`
	Target  string `json:"target"` // its architecture, such as sm_90
	// Tables is indexed by rcp, rsqrt, ex2, lg2, sin, sqrt and tanh.
	Tables map[string]Table `json:"tables"`
	// Checksum covers the rest. Any number makes a table, so nothing else would show damage.
	Checksum string `json:"sha256"`
}

// tableShapes gives each table's place in a Unit, and its number of rows.
var tableShapes = map[string]struct {
	in   func(*Unit) *Table
	rows int
}{
	"rcp":   {func(u *Unit) *Table { return &u.RCP }, 128},
	"rsqrt": {func(u *Unit) *Table { return &u.RSQ }, 128},
	"ex2":   {func(u *Unit) *Table { return &u.EX2 }, 64},
	"lg2":   {func(u *Unit) *Table { return &u.LG2 }, 64},
	"sin":   {func(u *Unit) *Table { return &u.SIN }, 64},
	"sqrt":  {func(u *Unit) *Table { return &u.SQRT }, 128},
	"tanh":  {func(u *Unit) *Table { return &u.TANH }, 51},
}

func (p *Profile) sum() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %v", p.GPU, p.Target, p.Tables)))
}

// Encode writes the profile as JSON, a row to a line.
func (p Profile) Encode() []byte {
	p.Version, p.Checksum = ProfileVersion, p.sum()
	text, _ := json.Marshal(p)                               // it holds only strings and numbers
	head, tables, _ := bytes.Cut(text, []byte(`,"tables":`)) // in a string, these quotes would be escaped
	return fmt.Appendf(nil, "%s,\n\"tables\":%s\n", head, bytes.ReplaceAll(tables, []byte("],"), []byte("],\n")))
}

// ParseProfile reads what Encode wrote.
func ParseProfile(text []byte) (*Profile, error) {
	var p Profile
	err := json.Unmarshal(text, &p)
	switch {
	case p.Version > ProfileVersion:
		return nil, fmt.Errorf("the profile has version %d, and this flagmatrix reads up to %d: upgrade it", p.Version, ProfileVersion)
	case err != nil:
		return nil, fmt.Errorf("it is no GPU profile, or a damaged one: %w", err)
	case p.Version < 1:
		return nil, errors.New("it is no GPU profile, since it lacks the key flagmatrix_profile: flagmatrix record writes one")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tables)) {
		if shape, known := tableShapes[name]; !known {
			return nil, fmt.Errorf("the profile is damaged: there is no table called %q", name)
		} else if len(p.Tables[name]) != shape.rows {
			return nil, fmt.Errorf("the profile is damaged: its table %s has %d rows, not %d", name, len(p.Tables[name]), shape.rows)
		}
	}
	if p.Checksum != p.sum() {
		return nil, errors.New("the profile is damaged: its content does not match its sha256, so record it again")
	}
	return &p, nil
}

// Over is u with the profile's tables in place of its own.
func (p *Profile) Over(u *Unit) *Unit {
	changed := *u
	for name, table := range p.Tables {
		*tableShapes[name].in(&changed) = table
	}
	return &changed
}

// Builtin is the unit that is used with no profile.
func Builtin() *Unit { return Computed() }
