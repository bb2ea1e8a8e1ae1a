package textfile

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func TestSavedFormsGiveTheCleanText(t *testing.T) {
	const clean = "path = \"café 𝑥\"\n\nend\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		s, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	for name, saved := range map[string]string{
		"clean": clean, "mark": "\ufeff" + clean, "CRLF": crlf, "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"PowerShell": utf16(unicode.LittleEndian),
		"big-endian": utf16(unicode.BigEndian),
	} {
		if got, err := Read(strings.NewReader(saved), 100); err != nil || string(got) != clean {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	full := strings.Repeat("a", 1<<20)
	for want, saved := range map[string]string{
		"limit of 1 MiB":                     full + "a",
		"line 2: the byte 0xe9 is not UTF-8": "a\ncaf\xe9",
		"line 1: the byte 0xe9 is not UTF-8": "\ufeffcaf\xe9\n",
		"line 3: a zero byte":                "ab\n\n\x00",
		"UTF-16 without a byte-order mark":   "a\x00b\x00",
	} {
		if _, err := Read(strings.NewReader(saved), 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Read(strings.NewReader(full), 1<<20); err != nil {
		t.Errorf("a file of just the limit: %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"", "a\r\n", "\xff\xfea\x00", "\xfe\xff\xd8\x35\xdc\x65", "\xef\xbb\xbf\xe9"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := Read(bytes.NewReader(data), 1<<16); err == nil && (!utf8.Valid(text) || bytes.ContainsAny(text, "\r\x00")) {
			t.Errorf("got %q", text)
		}
	})
}
