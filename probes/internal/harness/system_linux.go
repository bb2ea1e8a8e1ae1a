package harness

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func createShared() (*os.File, error) {
	fd, err := unix.MemfdCreate("flagmatrix", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "shared memory"), nil
}

func growShared(file *os.File, offset, size int64) error { return file.Truncate(offset + size) }

// mappedCode lists the files whose code a process has loaded.
func mappedCode(pid int) ([]string, error) {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	if err != nil {
		return nil, err
	}
	var paths []string
	for line := range strings.Lines(string(maps)) {
		// ADDRESSES PERMISSIONS OFFSET DEVICE INODE PATH, and only PATH has a slash.
		head, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "/")
		if fields := strings.Fields(head); len(fields) == 5 && path != "" && strings.Contains(fields[1], "x") {
			paths = append(paths, "/"+path)
		}
	}
	return paths, nil
}
