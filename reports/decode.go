package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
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

type faultAt struct {
	offset  int
	message string
}

func (f *faultAt) Error() string { return f.message }

// fault places an error as far along a dotted path as s has members.
func (s span) fault(path, format string, args ...any) error {
	for key := range strings.SplitSeq(path, ".") {
		members := s.members()
		if i := slices.IndexFunc(members, func(m span) bool { return m.key == key }); i >= 0 {
			s = members[i]
		}
	}
	return &faultAt{s.offset, fmt.Sprintf(format, args...)}
}

// decode fills v. Only if that fails does it take the slow way through loosen.
func (s span) decode(v any) *invalid {
	err := json.Unmarshal(s.text, v)
	if err == nil {
		return nil
	}
	var loose any
	decoder := json.NewDecoder(bytes.NewReader(s.text))
	decoder.UseNumber()
	if decoder.Decode(&loose) == nil {
		target := reflect.ValueOf(v).Elem()
		if text, again := json.Marshal(loosen(loose, target.Type(), "")); again == nil {
			target.SetZero()
			err = json.Unmarshal(text, v)
		}
	}
	var mismatch *json.UnmarshalTypeError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &mismatch):
		field := strings.NewReplacer("Measured.", "", "Selector.", "").Replace(mismatch.Field)
		return &invalid{field, strings.TrimSpace(fmt.Sprintf("%s must be %s, but is a JSON %s", field, kindName(mismatch.Type), mismatch.Value))}
	}
	return &invalid{message: err.Error()}
}

func kindName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Uint64:
		return "a whole number in range"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	}
	return "an object"
}

// loosen rewrites what hands and other tools make of a value of type t: one
// item for a list of one, 1.0 or "1" for 1, and a number for a string.
func loosen(v any, t reflect.Type, key string) any {
	if v == nil {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return loosen(v, t.Elem(), key)
	case reflect.Slice:
		list, ok := v.([]any)
		if !ok {
			list = listOf(v, key)
		}
		for i := range list {
			list[i] = loosen(list[i], t.Elem(), "")
		}
		return list
	case reflect.Struct:
		object, _ := v.(map[string]any)
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if member, ok := object[name]; ok && name != "" {
				object[name] = loosen(member, field.Type, name)
			}
		}
	case reflect.Int, reflect.Uint64, reflect.Float64:
		if s, ok := v.(string); ok && json.Unmarshal([]byte(s), new(float64)) == nil && s != "null" {
			v = json.Number(strings.TrimSpace(s))
		}
		if n, ok := v.(json.Number); ok {
			return json.Number(strings.TrimSuffix(string(n), ".0"))
		}
	case reflect.String:
		if n, ok := v.(json.Number); ok && (key == "inputs" || key == "version") {
			return string(n)
		}
	}
	return v
}

// listOf makes a list of one, but splits a string of plain flags as a matrix file does.
func listOf(v any, key string) []any {
	s, ok := v.(string)
	isFlags := strings.HasSuffix(key, "flags") || key == "with" || key == "without" || key == "answer"
	if !ok || s != "" && (!isFlags || strings.ContainsAny(s, `'"\`)) {
		return []any{v}
	}
	list := []any{}
	for _, word := range strings.Fields(s) {
		list = append(list, word)
	}
	return list
}
