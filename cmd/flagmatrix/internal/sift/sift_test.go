package sift

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/menu"
)

func switches(n int) (options []menu.Option) {
	for i := range n {
		options = append(options, menu.Option{Flag: fmt.Sprintf("-fx%d", i)}, menu.Option{Flag: fmt.Sprintf("-fno-x%d", i)}, menu.Option{Flag: fmt.Sprintf("-mv=%d", i%20)})
	}
	slices.SortFunc(options, func(a, b menu.Option) int { return slices.Compare([]byte(a.Flag), []byte(b.Flag)) })
	return slices.Compact(options)
}

// compiler lets only the last option of a setting count.
func compiler(builds *atomic.Int64, outcome func(inForce []menu.Option) Outcome) Try {
	return func(group []menu.Option) (Outcome, error) {
		var inForce []menu.Option
		for _, o := range group {
			inForce = append(slices.DeleteFunc(inForce, func(old menu.Option) bool { return old.Setting() == o.Setting() }), o)
		}
		builds.Add(1)
		return outcome(inForce), nil
	}
}

func TestEveryEventfulOptionIsFoundInFewBuilds(t *testing.T) {
	options := switches(500)
	for seed := range uint64(8) {
		random, eventful, builds := rand.New(rand.NewPCG(seed, 1)), map[menu.Option]bool{}, new(atomic.Int64)
		for range 20 {
			eventful[options[random.IntN(len(options))]] = random.IntN(2) == 0 // true if it is refused by name
		}
		found, err := Run(options, 1+random.IntN(16), compiler(builds, func(inForce []menu.Option) Outcome {
			for _, o := range inForce {
				if named, is := eventful[o]; is {
					return Outcome{Complaint: map[bool]string{true: "unknown option '" + o.Flag + "'"}[named]}
				}
			}
			return Outcome{Quiet: true}
		}))
		missed := slices.ContainsFunc(found.Quiet, func(o menu.Option) bool { _, is := eventful[o]; return is })
		if err != nil || missed || len(found.Eventful) != len(eventful) || len(found.Quiet)+len(eventful) != len(options) || int(builds.Load()) > len(options)/5 {
			t.Errorf("seed %d: %v; found %d of %d, and %d quiet, in %d builds", seed, err, len(found.Eventful), len(eventful), len(found.Quiet), builds.Load())
		}
	}
}

func TestOptionsThatActTogetherAreKept(t *testing.T) {
	a, b := menu.Option{Flag: "-fx1"}, menu.Option{Flag: "-fx7"}
	found, err := Run(switches(8), 4, compiler(new(atomic.Int64), func(inForce []menu.Option) Outcome {
		return Outcome{Quiet: !slices.Contains(inForce, a) || !slices.Contains(inForce, b)}
	}))
	if err != nil || len(found.Eventful) > 0 || len(found.Joint) != 1 || !slices.Contains(found.Joint[0], a) || !slices.Contains(found.Joint[0], b) {
		t.Errorf("%v, %+v", err, found)
	}
}

func TestLikelyOptionsComeFirstAndOutliveAnError(t *testing.T) {
	stop, likely, calls := errors.New("interrupted"), menu.Option{Flag: "-fodd", Help: "Changes rounding."}, 0
	found, err := Run(append(switches(50), likely), 1, func([]menu.Option) (Outcome, error) {
		if calls++; calls > 1 {
			return Outcome{}, stop
		}
		return Outcome{}, nil
	})
	if !errors.Is(err, stop) || !slices.Equal(found.Eventful, []menu.Option{likely}) {
		t.Errorf("%v, %+v", err, found)
	}
}

// An option can hide another of its group, so what is found must not depend on which build ends first.
func TestTheGroupsDoNotDependOnTiming(t *testing.T) {
	sifted := func(delay time.Duration) Findings {
		found, err := Run(switches(100), 4, func(group []menu.Option) (Outcome, error) {
			time.Sleep(delay * time.Duration(len(group)%5))
			return Outcome{Quiet: !slices.ContainsFunc(group, func(o menu.Option) bool { return strings.HasSuffix(o.Flag, "x47") })}, nil
		})
		if err != nil || len(found.Eventful) != 2 {
			t.Fatalf("%v, %+v", err, found.Eventful)
		}
		return found
	}
	if quick, slow := sifted(0), sifted(time.Millisecond); !slices.Equal(quick.Quiet, slow.Quiet) {
		t.Errorf("the options were cleared in another order:\n%v\n%v", quick.Quiet, slow.Quiet)
	}
}
