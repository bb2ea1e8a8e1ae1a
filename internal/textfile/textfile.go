// Package textfile reads text as people's editors and shells save it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"unicode/utf16"
	"unicode/utf8"
)

// Read returns the text of r as UTF-8, with LF line ends and no byte-order mark.
// It takes UTF-8 and UTF-16, and refuses more than limit bytes of either.
func Read(r io.Reader, limit int64) ([]byte, error) {
	var buffer bytes.Buffer
	if file, ok := r.(interface{ Stat() (fs.FileInfo, error) }); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > limit {
				return nil, tooLarge(limit)
			}
			buffer.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	if _, err := buffer.ReadFrom(io.LimitReader(r, limit+1)); err != nil {
		return nil, err
	}
	if int64(buffer.Len()) > limit {
		return nil, tooLarge(limit)
	}

	text := buffer.Bytes()
	if order := utf16Order(text); order != nil {
		var err error
		if text, err = fromUTF16(text, order); err != nil {
			return nil, err
		}
	}
	text = toLF(bytes.TrimLeft(text, "\ufeff"))
	if i := bytes.IndexByte(text, 0); i >= 0 {
		return nil, fmt.Errorf("line %d: a zero byte: this is not text in UTF-8 or UTF-16", Line(text, i))
	}
	if !utf8.Valid(text) {
		i := firstInvalid(text)
		return nil, fmt.Errorf("line %d: the byte 0x%02x is not UTF-8; save the file as UTF-8", Line(text, i), text[i])
	}
	return text, nil
}

// Line returns the number, from 1, of the line that holds the byte at offset.
func Line(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}

func tooLarge(limit int64) error {
	if limit%(1<<20) == 0 {
		return fmt.Errorf("the file is larger than the limit of %d MiB", limit>>20)
	}
	return fmt.Errorf("the file is larger than the limit of %d bytes", limit)
}

// utf16Order recognises UTF-16 by its mark, or else by a first character in ASCII.
func utf16Order(text []byte) binary.ByteOrder {
	switch {
	case len(text) < 2:
		return nil
	case text[0] == 0xff && text[1] == 0xfe, text[0] != 0 && text[1] == 0:
		return binary.LittleEndian
	case text[0] == 0xfe && text[1] == 0xff, text[0] == 0 && text[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// fromUTF16 refuses damage, where x/text's decoder would replace it silently.
func fromUTF16(data []byte, order binary.ByteOrder) ([]byte, error) {
	if len(data)%2 != 0 {
		return nil, errors.New("the file starts as UTF-16, but has an odd number of bytes")
	}
	text := make([]byte, 0, len(data)/2)
	for ; len(data) > 0; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			var low rune
			if len(data) >= 4 {
				data = data[2:]
				low = rune(order.Uint16(data))
			}
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return nil, fmt.Errorf("line %d: half of a UTF-16 surrogate pair", Line(text, len(text)))
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text, nil
}

// toLF rewrites CRLF and a lone CR in place.
func toLF(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	out, afterCR := text[:0], false
	for _, b := range text {
		switch {
		case b == '\r':
			out = append(out, '\n')
		case b != '\n' || !afterCR:
			out = append(out, b)
		}
		afterCR = b == '\r'
	}
	return out
}

func firstInvalid(text []byte) int {
	for i := 0; ; {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size <= 1 {
			return i
		}
		i += size
	}
}
