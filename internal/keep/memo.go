package keep

import "sync"

// Memo computes each key's value once, however many goroutines ask at a time.
// A failure is not remembered, since it may be transient.
type Memo[K comparable, V any] struct{ entries sync.Map }

type entry[V any] struct {
	sync.Mutex
	known bool
	value V
}

// Get calls compute unless the key's value is known.
func (m *Memo[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	stored, _ := m.entries.LoadOrStore(key, &entry[V]{})
	e := stored.(*entry[V])
	e.Lock()
	defer e.Unlock()
	if e.known {
		return e.value, nil
	}
	value, err := compute()
	e.value, e.known = value, err == nil
	return value, err
}
