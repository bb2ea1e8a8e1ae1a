package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

// decode fills v. Where a field has the wrong JSON type, it converts that field
// and tries again, until the text decodes or no conversion applies.
func decode[T any](text []byte, v *T) *invalid {
	for {
		*v = *new(T)
		err := json.Unmarshal(text, v)
		if err == nil {
			return nil
		}
		mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
		if !ok {
			return &invalid{message: err.Error()}
		}
		// The path names embedded structs, which the JSON does not have.
		field := strings.NewReplacer("Measured.", "", "Selector.", "", "Maxima.", "", "Budget.", "").Replace(mismatch.Field)
		want := cmp.Or(kindNames[mismatch.Type.Kind()], mismatch.Type.String())
		converted := convertField(text, field, want)
		if bytes.Equal(converted, text) {
			return &invalid{field, strings.TrimSpace(fmt.Sprintf("%s must be %s, but is a JSON %s", field, want, mismatch.Value))}
		}
		text = converted
	}
}

// The JSON types, as an error names them.
const (
	aString      = "a string"
	aWholeNumber = "a whole number in range"
	aNumber      = "a number"
	aList        = "a list"
)

var kindNames = map[reflect.Kind]string{
	reflect.String: aString, reflect.Bool: "true or false", reflect.Int: aWholeNumber, reflect.Uint64: aWholeNumber,
	reflect.Float64: aNumber, reflect.Slice: aList, reflect.Struct: "an object", reflect.Map: "an object",
}

// convertField converts every value at a dotted path, which passes through lists.
func convertField(text []byte, path, want string) []byte {
	var walk func(v any, rest string) any
	walk = func(v any, rest string) any {
		if list, ok := v.([]any); ok {
			for i := range list {
				if rest != "" || want != aList {
					list[i] = walk(list[i], rest)
				}
			}
			return list
		}
		if rest == "" {
			return convert(v, path, want)
		}
		key, rest, _ := strings.Cut(rest, ".")
		if object, _ := v.(map[string]any); object[key] != nil {
			object[key] = walk(object[key], rest)
		}
		return v
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return text
	}
	converted, err := json.Marshal(walk(tree, path))
	if err != nil {
		return text
	}
	return converted
}

var (
	flagFields = regexp.MustCompile(`(flags|with|without|answer)$`)
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
)

// convert undoes what people and other tools make of a value: one item for a
// list of one, a line of flags for their list, 1.0 or "1" for 1, and 12 for "12".
func convert(v any, path, want string) any {
	s, isString := v.(string)
	n, isNumber := v.(json.Number)
	literal := strings.TrimSpace(s + string(n))
	switch {
	case want == aList && isString && (s == "" || flagFields.MatchString(path) && !strings.ContainsAny(s, `'"\`)):
		return strings.Fields(s)
	case want == aList:
		return []any{v}
	case want == aString && isNumber:
		return literal
	case (want == aNumber || want == aWholeNumber) && jsonNumber.MatchString(literal):
		return json.Number(strings.TrimSuffix(literal, ".0"))
	}
	return v
}
