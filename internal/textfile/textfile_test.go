package textfile

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func TestSavedFormsGiveTheCleanText(t *testing.T) {
	const clean = "path = \"café 𝑥\"\n\nend\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		s, err := unicode.UTF16(order, mark).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	for name, saved := range map[string]string{
		"clean": clean, "mark": "\ufeff" + clean, "CRLF": crlf, "CR": strings.ReplaceAll(clean, "\n", "\r"),
		"PowerShell":       utf16(unicode.LittleEndian, unicode.UseBOM),
		"big-endian":       utf16(unicode.BigEndian, unicode.UseBOM),
		"little, unmarked": utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"big, unmarked":    utf16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		if got, err := Read(strings.NewReader(saved), 100); err != nil || string(got) != clean {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for saved, want := range map[string]string{
		"12345678901":           "limit of 10 bytes",
		"a\ncaf\xe9":            "line 2: the byte 0xe9 is not UTF-8",
		"ab\n\n\x00":            "line 3: a zero byte",
		"\xff\xfea\x00b":        "odd number of bytes",
		"\xff\xfe\x00\xd8a\x00": "surrogate",
	} {
		if _, err := Read(strings.NewReader(saved), 10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", saved, err, want)
		}
	}
	if _, err := Read(strings.NewReader("1234567890"), 10); err != nil {
		t.Errorf("a file of just the limit: %v", err)
	}
}

func TestLargeFileIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "large"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if err := file.Truncate(2 << 20); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(file, 1<<20); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("got %v", err)
	}
	if offset, _ := file.Seek(0, 1); offset != 0 {
		t.Errorf("%d bytes were read", offset)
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
