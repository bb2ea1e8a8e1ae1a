package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// span is one valid JSON value, and its place in the file.
type span struct {
	key    string // in its object, or its index in its list
	offset int
	text   []byte
}

func (s span) trim() span {
	text := bytes.TrimLeft(s.text, " \t\n,:")
	return span{s.key, s.offset + len(s.text) - len(text), text}
}

// skipped lets the decoder pass over a value without copying it.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// members returns what an object or list holds.
func (s span) members() []span {
	if s.text[0] != '{' && s.text[0] != '[' {
		return nil
	}
	var members []span
	decoder := json.NewDecoder(bytes.NewReader(s.text))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key any = len(members)
		if s.text[0] == '{' {
			if key, err = decoder.Token(); err != nil {
				break
			}
		}
		start := int(decoder.InputOffset())
		if err = decoder.Decode(&skipped{}); err == nil {
			members = append(members, span{fmt.Sprint(key), s.offset + start, s.text[start:decoder.InputOffset()]}.trim())
		}
	}
	return members
}

// find returns the member that a dotted path leads to or, if that is absent, the
// nearest one around it. Of two members with one key it takes the later.
func (s span) find(path string) span {
	for key := range strings.SplitSeq(path, ".") {
		for _, m := range s.members() {
			if m.key == key {
				s = m
			}
		}
	}
	return s
}
