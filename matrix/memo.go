package matrix

import "sync"

// memo computes each key's value once, however many goroutines ask at a time.
// Unlike keep.Memo it remembers a failure too, which the cells that share it would each wait for again.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	value, _ := m.values.LoadOrStore(key, sync.OnceValues(compute))
	return value.(func() (V, error))()
}
