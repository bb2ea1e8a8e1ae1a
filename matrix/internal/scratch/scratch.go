// Package scratch gives a run a temporary folder, and removes those that killed
// runs left behind.
package scratch

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const (
	pattern = "flagmatrix-run-*"
	// lockName is locked for as long as its run lives.
	lockName = "lock"
)

// Folder is one run's temporary folder.
type Folder struct {
	path string
	lock *flock.Flock
}

// New makes a Folder.
func New() (*Folder, error) {
	removeAbandoned()
	path, err := os.MkdirTemp("", pattern)
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	// Other runs remove a folder whose lock file is free, so the file is locked
	// first and renamed to lockName after. On a file system without locks it is
	// never renamed, and other runs leave the folder alone.
	f := &Folder{path: path, lock: flock.New(filepath.Join(path, "starting"))}
	if f.lock.Lock() == nil {
		_ = os.Rename(f.lock.Path(), filepath.Join(path, lockName))
	}
	return f, nil
}

func removeAbandoned() {
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), pattern, lockName))
	for _, path := range locks {
		lock := flock.New(path, flock.SetFlag(os.O_RDWR))
		if free, _ := lock.TryLock(); free {
			(&Folder{path: filepath.Dir(path), lock: lock}).Remove()
		}
	}
}

// Sub makes an empty folder inside, which the caller may remove early.
func (f *Folder) Sub() (string, error) { return os.MkdirTemp(f.path, "build-") }

// Remove removes the folder. A failure loses nothing, so it is not reported.
func (f *Folder) Remove() {
	_ = os.RemoveAll(f.path)
	_ = f.lock.Unlock()
}
