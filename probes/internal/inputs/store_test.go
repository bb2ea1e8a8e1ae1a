package inputs

import (
	"slices"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

func TestAStoredSampleIsTheSameSample(t *testing.T) {
	var store Store
	request := Request{Size: "70000", Seed: 3}
	for _, typ := range []number.Type{f16, f64} {
		sig := parse(t, typ, "x*y+z")
		_, want := points(t, sig, request)
		shared := func() *Set {
			set, err := New(sig, request)
			if err != nil {
				t.Fatal(err)
			}
			store.Share(typ.String(), set)
			return set
		}
		shared().Stream().Next(kernel.NewBlock(), new(Batch)) // a reader that gives up
		for range 2 {
			if set := shared(); set.stored == nil || !slices.Equal(listed(set), want) {
				t.Errorf("%s: the sample was not stored, or differs", typ)
			}
		}
	}
}

func TestAStoreIsBounded(t *testing.T) {
	set, err := New(parse(t, f64, "x+y"), Request{Size: "exhaustive"})
	if err != nil {
		t.Fatal(err)
	}
	if new(Store).Share("", set); set.stored != nil {
		t.Errorf("%d inputs are stored", set.Len)
	}
}
