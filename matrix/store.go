package matrix

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/depend"
	"github.com/flagmatrix/flagmatrix/internal/places"
	"github.com/flagmatrix/flagmatrix/matrix/internal/cache"
	"github.com/flagmatrix/flagmatrix/matrix/internal/machine"
	"github.com/flagmatrix/flagmatrix/reports"
)

// store keeps results between runs. Much of what a result depends on, such as its
// headers and libraries, is known only after a build. So an entry names the
// searches that its builds made, and holds only while they find the same files.
type store struct {
	*cache.Cache // nil if nothing is kept
	machine      string
	// began is when the first cell could start. A build may have read a file that
	// has changed since in either of its versions.
	began time.Time
	// Most cells make the same searches, so each is stored once and checked once.
	snapshot depend.Snapshot
	found    memo[cache.Key, string]
	stored   memo[cache.Key, struct{}]
}

// entry is a result, with the digest of what each of its searches found.
type entry struct {
	Result *reports.Result
	Found  map[cache.Key]string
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

// finds gives the digest of what a stored search finds, or nothing if the search is lost.
func (s *store) finds(key cache.Key) string {
	digest, _ := s.found.get(key, func() (string, error) {
		var search depend.Search
		if !s.Get(key, &search) {
			return "", nil
		}
		return s.snapshot.State(search).Digest, nil
	})
	return digest
}

// cellCache is one cell's part of the store. A nil one holds and keeps nothing.
type cellCache struct {
	store *store
	key   cache.Key
	// found covers every build of the cell so far: one that failed decides which
	// probes share the next.
	found map[cache.Key]string
	// unsure is set once the results have a cause that found does not cover.
	unsure bool
	// kept are copies, since a result is given its time after it is put.
	kept []reports.Result
}

func (s *store) forCell(cell ...any) *cellCache {
	return &cellCache{store: s, key: cache.KeyOf(s.machine, cell), found: map[cache.Key]string{}}
}

func (cc *cellCache) get(probe string) *reports.Result {
	var e entry
	if cc == nil || !cc.store.Get(cache.KeyOf(cc.key, probe), &e) {
		return nil
	}
	for search, digest := range e.Found {
		if cc.store.finds(search) != digest {
			return nil
		}
	}
	if e.Result != nil && e.Result.Measured != nil {
		e.Result.Binades = slices.Clone(e.Result.Binades) // they are most of a result, and decoding leaves room for twice as many
	}
	return e.Result
}

func (cc *cellCache) put(result *reports.Result) {
	if cc != nil && !cc.unsure {
		cc.kept = append(cc.kept, *result)
		cc.store.Put(cache.KeyOf(cc.key, result.Probe), entry{result, cc.found})
	}
}

// depend makes the results to come depend on what a build traced.
func (cc *cellCache) depend(trace *depend.Trace) {
	if cc == nil {
		return
	}
	cc.unsure = cc.unsure || trace.Incomplete
	var now depend.Snapshot
	for _, search := range trace.Searches {
		key, state := cache.KeyOf(search), now.State(search)
		before, known := cc.found[key]
		cc.unsure = cc.unsure || state.Changed > cc.store.began.UnixNano() || known && before != state.Digest
		cc.found[key] = state.Digest
		_, _ = cc.store.stored.get(key, func() (struct{}, error) {
			cc.store.Put(key, search)
			return struct{}{}, nil
		})
	}
}

// amend is depend, but also for the results that were put since it was last called.
func (cc *cellCache) amend(trace *depend.Trace) {
	if cc == nil {
		return
	}
	known, kept := len(cc.found), cc.kept
	cc.depend(trace)
	for _, result := range kept {
		if cc.unsure {
			cc.store.Put(cache.KeyOf(cc.key, result.Probe), entry{})
		} else if len(cc.found) > known {
			cc.put(&result)
		}
	}
	cc.kept = nil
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
