// Package cache stores values in files named by the hash of all that they
// depend on. An entry appears by a rename and carries a checksum, so readers
// see a whole entry or none, whoever else is writing and however they died.
// The cache only ever saves time: its own faults are warnings, never errors.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// entries is the subfolder that holds the entries, since the user may point the
// cache at a folder with other files.
const entries = "results"

// Key names an entry.
type Key string

// KeyOf hashes the JSON form of parts.
func KeyOf(parts ...any) Key {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(parts); err != nil {
		panic(err) // parts are plain data
	}
	return Key(hex.EncodeToString(hash.Sum(nil)))
}

// Cache is a folder of entries.
type Cache struct {
	dir                         string
	log                         io.Writer
	warnDamaged, warnUnwritable sync.Once
}

// Open uses the folder dir, and writes warnings to log.
func Open(dir string, log io.Writer) *Cache { return &Cache{dir: dir, log: log} }

func (c *Cache) path(key Key) string {
	return filepath.Join(c.dir, entries, string(key[:2]), string(key))
}

// checksum covers the key too, so that an entry copied to another name counts as damaged.
func checksum(key Key, body []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(key))
	hash.Write(body)
	return hex.AppendEncode(nil, hash.Sum(nil))
}

// Get fills value from the entry, and reports whether there was one.
func (c *Cache) Get(key Key, value any) bool {
	data, err := os.ReadFile(c.path(key))
	if err != nil {
		return false
	}
	sum, body, _ := bytes.Cut(data, []byte("\n"))
	if !bytes.Equal(sum, checksum(key, body)) || json.Unmarshal(body, value) != nil {
		c.warnDamaged.Do(func() {
			fmt.Fprintf(c.log, "flagmatrix: the cache in %s has damaged entries; their results are computed again\n", c.dir)
		})
		return false
	}
	return true
}

// Put stores value.
func (c *Cache) Put(key Key, value any) {
	if err := c.write(key, value); err != nil {
		c.warnUnwritable.Do(func() {
			fmt.Fprintf(c.log, "flagmatrix: cannot write to the cache, so results are not kept for next time: %v\n", err)
		})
	}
}

// write does not sync: the checksum catches what a power cut leaves.
func (c *Cache) write(key Key, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	path := c.path(key)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "partial-*")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%s\n%s", checksum(key, body), body)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to tell
	}
	return err
}

// files calls visit for each entry. Files that we did not write are not visited.
func files(dir string, visit func(path string, size int64) error) error {
	paths, err := fs.Glob(os.DirFS(dir), entries+"/[0-9a-f][0-9a-f]/*")
	if err != nil {
		return err
	}
	for _, path := range paths {
		name := filepath.Base(path)
		if partial, _ := filepath.Match("partial-*", name); !partial && len(name) != 2*sha256.Size {
			continue
		}
		path = filepath.Join(dir, path)
		info, err := os.Stat(path)
		if err == nil {
			err = visit(path, info.Size())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // another run may be at work
			return err
		}
	}
	return nil
}

// Usage counts the entries in dir, and their bytes.
func Usage(dir string) (count int, size int64, err error) {
	err = files(dir, func(_ string, n int64) error {
		count, size = count+1, size+n
		return nil
	})
	return count, size, err
}

// Clear removes the entries in dir.
func Clear(dir string) error {
	return files(dir, func(path string, _ int64) error { return os.Remove(path) })
}
