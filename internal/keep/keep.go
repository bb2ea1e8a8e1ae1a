// Package keep holds what is costly to make and the same for many cells, or for all the runs of a search.
package keep

import (
	"context"
	"sync"
)

type store struct {
	values Memo[any, any]

	mu       sync.Mutex
	cleanups []func()
}

// With returns a context that keeps values until release is called. If ctx keeps them already, they last as long as its own.
func With(ctx context.Context) (_ context.Context, release func()) {
	if ctx.Value((*store)(nil)) != nil {
		return ctx, func() {}
	}
	s := &store{}
	return context.WithValue(ctx, (*store)(nil), s), func() {
		for _, cleanup := range s.cleanups {
			cleanup()
		}
	}
}

// storeOf gives a context that keeps nothing a store for one use.
func storeOf(ctx context.Context) *store {
	if s, ok := ctx.Value((*store)(nil)).(*store); ok {
		return s
	}
	return &store{}
}

// Get makes the value of a type and a key once. A failure is not kept, so the next caller tries again.
func Get[T any](ctx context.Context, key string, build func() (*T, error)) (*T, error) {
	type typed struct{ key string }
	value, err := storeOf(ctx).values.Get(typed{key}, func() (any, error) { return build() })
	if err != nil {
		return nil, err
	}
	return value.(*T), nil
}

// Zero is the one value of a type whose zero value is ready for use.
func Zero[T any](ctx context.Context) *T {
	value, _ := Get(ctx, "", func() (*T, error) { return new(T), nil })
	return value
}

// AtRelease has cleanup called when the values of ctx, which must come from With, are released.
func AtRelease(ctx context.Context, cleanup func()) {
	s := storeOf(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}
