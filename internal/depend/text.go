package depend

import (
	"bytes"
	"io"
	"os"
)

// head is the start of a file. One that cannot be read is empty.
func head(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // only read
	start := make([]byte, size)
	n, _ := io.ReadFull(file, start)
	return start[:n]
}

// maxText is the most that is read of a header or a script.
const maxText = 64 << 20

// text is empty for a binary file.
func (f file) text() string {
	if bytes.IndexByte(head(f.real, 256), 0) >= 0 {
		return ""
	}
	return string(head(f.real, min(f.size, maxText)))
}
