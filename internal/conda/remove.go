package conda

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flagmatrix/flagmatrix/internal/places"
)

// Size is the bytes of the files at prefix. Many are links to the installer's cache, which environments share.
func Size(prefix string) (bytes int64) {
	_ = fs.WalkDir(os.DirFS(prefix), ".", func(_ string, entry fs.DirEntry, err error) error { // what cannot be read is not counted
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}

// Remove deletes an environment of Installed. The marker goes first, so that what an interrupt
// leaves is never taken for whole. Of a link to an environment, only the link goes.
func (e Environment) Remove(ctx context.Context, progress io.Writer) error {
	unlock, err := lockAll(ctx, filepath.Dir(e.Prefix), progress)
	if err != nil {
		return err
	}
	defer unlock()
	if info, err := os.Lstat(e.Prefix); err == nil && info.IsDir() {
		if err := os.Remove(filepath.Join(e.Prefix, places.Complete)); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(e.Prefix); err != nil {
		return fmt.Errorf("%w; the rest of %s is no longer listed, so delete that folder yourself", err, e.Prefix)
	}
	return nil
}

// CleanCommand empties the installer's cache of packages.
func CleanCommand() string {
	installer, _ := findInstaller() // it may be gone since
	return filepath.Base(cmp.Or(installer, "micromamba")) + " clean --all"
}
