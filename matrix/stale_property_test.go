package matrix

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The probe of this project returns a digit from each of its sources.
const (
	changingLine = "CPATH=cpath LD_LIBRARY_PATH=run0:run1:stubs LD_PRELOAD=./pre.so -I. -Iinc0 -isystem inc1 -include outer.h @flags " +
		"-Lstubs -lown -Larchives0 -Wl,@link"
	changingCode  = "HEADER * 100000 + FLAG * 10000 + WRAPPER * 1000 + VARIABLE * 100 + ({ extern int own(void), kept(void); own() * 10 + kept(); })"
	changingSetup = `
		for n in 1 2 3; do
			echo "#define HEADER $n" | put h$n/v.h
			library $n so$n/libown.so
			objcopy --redefine-sym own=kept "$STOCK/$n.o" kept$n.o
			ar rc kept$n.a kept$n.o
		done
		echo '#include "sub/inner.h"' > outer.h
		echo '#include "v.h"' | put sub/inner.h
		ln -s h1 inc1
		library 1 stubs/libown.so
		echo @more > flags; echo -DFLAG=1 > more
		echo @inputs > link; echo -Larchives1 -lkept > inputs; put archives1/libkept.a < kept1.a
		script 'exec gcc "$@" -DWRAPPER=1' inner
		script 'case " $* " in *" -### "*) exec gcc "$@" ;; *probe.c*) echo >> log ;; esac; exec ./inner "$@" -DVARIABLE=${DIGIT:-1}' cc`
)

// changes are shell lines by kind, in which $N is a digit. The kind "variable" needs none.
var changes = map[string][]string{
	"header": {
		`echo "#define HEADER $N" | put sub/v.h`, `echo "#define HEADER $N" | put inc0/v.h`, `echo "#define HEADER $N" | put cpath/v.h`,
		`rm -f sub/v.h inc0/v.h cpath/v.h`, `echo '#error no' | put inc0/v.h`,
		`touch -r inc1/v.h time; echo "#define HEADER $N" > inc1/v.h; touch -r time inc1/v.h`,
	},
	"link": {`ln -sfn h$N inc1`, `rm -rf run1; ln -s so$N run1`, `ln -sf so$N/libown.so pre.so`, `rm -f pre.so`},
	"library": {
		`library $N run0/libown.so`, `library $N run0/glibc-hwcaps/x86-64-v2/libown.so`, `rm -rf run0`, `library $N pre.so`,
		`put archives0/libkept.a < kept$N.a`, `put archives1/libkept.a < kept$N.a`, `echo "INPUT(kept$N.o)" | put archives0/libkept.so`,
	},
	"wrapper":  {`script "exec gcc \"\$@\" -DWRAPPER=$N" inner`},
	"response": {`echo -DFLAG=$N > more`, `echo kept$N.o > inputs`, `echo -Larchives1 -lkept > inputs`},
	"variable": {""},
}

func TestCachedAnswersEqualFreshOnes(t *testing.T) {
	stock, kinds := newStock(t), slices.Sorted(maps.Keys(changes))
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2", "rapid.nofailfile": "true"} {
		if option := flag.Lookup(name); option.Value.String() == option.DefValue {
			_ = option.Value.Set(value)             // the values are well formed
			defer option.Value.Set(option.DefValue) //nolint:errcheck // as above
		}
	}
	altered := map[string]int{}
	rapid.Check(t, func(r *rapid.T) {
		p := newProject(t, stock, changingLine, changingCode)
		p.sh(changingSetup)
		last := returned(p.ask(Options{}))
		for _, kind := range rapid.Permutation(slices.Concat(kinds, []string{"header", "link", "library"})).Draw(r, "kinds") {
			change, digit := rapid.SampledFrom(changes[kind]).Draw(r, kind), rapid.SampledFrom([]string{"2", "3", "1"}).Draw(r, "N")
			if kind == "variable" {
				p.toolchain.Env["DIGIT"] = digit
			}
			p.sh(fmt.Sprintf("N=%s; %s", digit, change))
			cached, fresh := p.ask(Options{}), p.ask(Options{NoCache: true})
			p.compiles()
			again := p.ask(Options{})
			if want := asJSON(t, fresh); asJSON(t, cached) != want || asJSON(t, again) != want {
				r.Fatalf("after %s the cache says %s and then %s, and a fresh build %s",
					strings.ReplaceAll(change, "$N", digit), returned(cached), returned(again), returned(fresh))
			}
			// A refusal is not kept when its log also has the loader's complaint of an absent preload.
			if p.compiles() > 0 && returned(fresh) != "rejected" {
				r.Fatalf("a rerun of the answer %s was no cache hit", returned(fresh))
			}
			if returned(fresh) != last {
				altered[kind]++
			}
			last = returned(fresh)
		}
	})
	if len(altered) < len(kinds) {
		t.Errorf("some kind of change never altered the answer, and so was not tested: %v", altered)
	}
}
