package matrix

import (
	"fmt"
	"io"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/places"
	"github.com/flagmatrix/flagmatrix/matrix/internal/cache"
	"github.com/flagmatrix/flagmatrix/matrix/internal/machine"
	"github.com/flagmatrix/flagmatrix/reports"
)

// store keeps results between runs. Some of the files that a result depends on,
// its headers and the libraries that its program loads, are known only after a
// build. So a cell's key leads to the list of those files, and a result's key
// adds their state to the cell's.
type store struct {
	*cache.Cache // nil if nothing is kept
	machine      string
	stamps       memo[string, string]
}

func openStore(off bool, log io.Writer) (*store, error) {
	if off {
		return &store{}, nil
	}
	fingerprint, err := machine.Fingerprint()
	if err != nil {
		return nil, fmt.Errorf("cannot identify this build for the cache (--no-cache does without): %w", err)
	}
	dir, err := places.Cache()
	if err != nil {
		fmt.Fprintf(log, "flagmatrix: results are not kept for next time: %v\n", err)
		return &store{}, nil
	}
	return &store{Cache: cache.Open(dir, log), machine: fingerprint}, nil
}

// state changes when any of the files does.
func (s *store) state(files []string) cache.Key {
	stamps := make([]string, len(files))
	for i, path := range files {
		stamps[i], _ = s.stamps.get(path, func() (string, error) { return machine.Stamp(path), nil })
	}
	return cache.KeyOf(files, stamps)
}

// cellCache is one cell's part of the store. A nil one holds and keeps nothing.
type cellCache struct {
	store *store
	key   cache.Key
	files []string
	state cache.Key
	// kept are the results under state, to be moved when the files grow.
	kept map[string]*reports.Result
}

func (s *store) forCell(cell ...any) *cellCache {
	cc := &cellCache{store: s, key: cache.KeyOf(s.machine, cell), kept: map[string]*reports.Result{}}
	s.Get(cc.key, &cc.files)
	cc.state = s.state(cc.files)
	return cc
}

func (cc *cellCache) get(probe string) *reports.Result {
	var result reports.Result
	if cc == nil || !cc.store.Get(cache.KeyOf(cc.key, cc.state, probe), &result) {
		return nil
	}
	cc.kept[probe] = &result
	return &result
}

func (cc *cellCache) put(result *reports.Result) {
	if cc == nil {
		return
	}
	cc.kept[result.Probe] = result
	cc.store.Put(cache.KeyOf(cc.key, cc.state, result.Probe), result)
}

// depend makes the cell's results, past and to come, depend on more files.
func (cc *cellCache) depend(files []string) {
	if cc == nil {
		return
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(cc.files, files))))
	if len(all) == len(cc.files) {
		return
	}
	cc.files, cc.state = all, cc.store.state(all)
	for _, result := range cc.kept {
		cc.put(result)
	}
	cc.store.Put(cc.key, all)
}

// CacheUsage returns the cache's folder, and the number and size of its entries.
func CacheUsage() (dir string, entries int, bytes int64, err error) {
	if dir, err = places.Cache(); err == nil {
		entries, bytes, err = cache.Usage(dir)
	}
	return dir, entries, bytes, err
}

// ClearCache removes every cached result. Installed toolchains stay.
func ClearCache() error {
	dir, err := places.Cache()
	if err != nil {
		return err
	}
	return cache.Clear(dir)
}
