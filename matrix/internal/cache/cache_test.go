package cache

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeysKeepTheirPartsApart(t *testing.T) {
	c := Open(t.TempDir(), os.Stderr)
	c.Put(KeyOf("ab", "c"), "value")
	var got string
	if c.Get(KeyOf("a", "bc"), &got) || !c.Get(KeyOf("ab", "c"), &got) || got != "value" {
		t.Errorf("got %q", got)
	}
}

func TestDamagedEntriesAreMissesWithOneWarning(t *testing.T) {
	var log strings.Builder
	c, key, other := Open(t.TempDir(), &log), KeyOf(1), KeyOf(2)
	entry := func(key Key) string {
		c.Put(key, "correct")
		data, err := os.ReadFile(c.path(key))
		must(t, err)
		return string(data)
	}
	whole := entry(key)
	var got string
	for name, data := range map[string]string{
		"empty": "", "cut short": whole[:len(whole)-1], "edited": strings.Replace(whole, "correct", "flushes", 1), "another key's": entry(other),
	} {
		must(t, os.WriteFile(c.path(key), []byte(data), 0o600))
		if c.Get(key, &got) {
			t.Errorf("%s: got %q", name, got)
		}
	}
	c.Put(key, "again")
	if !c.Get(key, &got) || got != "again" || strings.Count(log.String(), "damaged") != 1 {
		t.Errorf("got %q, and the log %q", got, &log)
	}
}

func TestUnwritableCacheWarnsOnce(t *testing.T) {
	var log strings.Builder
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	c := Open(file, &log)
	c.Put(KeyOf(1), 1)
	c.Put(KeyOf(2), 2)
	if c.Get(KeyOf(1), new(int)) || strings.Count(log.String(), "cannot write") != 1 {
		t.Errorf("the log is %q", &log)
	}
}

func TestReadersSeeWholeEntriesAmongWriters(t *testing.T) {
	dir, key := t.TempDir(), KeyOf("shared")
	var runs sync.WaitGroup
	for _, letter := range []string{"a", "b", "c", "d"} {
		runs.Go(func() {
			var log strings.Builder
			c := Open(dir, &log)
			for range 20 {
				c.Put(key, strings.Repeat(letter, 1<<16))
				var got string
				if !c.Get(key, &got) || got != strings.Repeat(got[:1], 1<<16) || log.Len() > 0 {
					t.Errorf("got %d bytes, and the log %q", len(got), &log)
				}
			}
		})
	}
	runs.Wait()
	if count, _, err := Usage(dir); count != 1 || err != nil {
		t.Errorf("%d files are left, %v", count, err)
	}
}

func TestClearLeavesOtherFiles(t *testing.T) {
	dir, key := t.TempDir(), KeyOf(1)
	c := Open(dir, os.Stderr)
	c.Put(key, 1)
	theirs := []string{filepath.Join(dir, "notes.txt"), filepath.Join(filepath.Dir(c.path(key)), "notes.txt")}
	for _, path := range theirs {
		must(t, os.WriteFile(path, nil, 0o600))
	}
	must(t, Clear(dir))
	if c.Get(key, new(int)) {
		t.Error("the entry is still there")
	}
	for _, path := range theirs {
		_, err := os.Stat(path)
		must(t, err)
	}
}
