package main

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheSeedDecidesTheFaults(t *testing.T) {
	for _, n := range []int{len(faultShares), 100, 1000} {
		draw := func(seed uint64) []fault { return drawFaults(rand.New(rand.NewPCG(seed, 0)), n) }
		faults, kinds := draw(1), tally{}
		for _, f := range faults {
			kinds[string(f.kind)]++
		}
		if len(faults) != n || len(kinds) != len(faultShares) {
			t.Errorf("want %d faults and every kind, got %v", n, kinds)
		}
		if !slices.Equal(faults, draw(1)) || slices.Equal(faults, draw(2)) {
			t.Errorf("%d faults do not follow from their seed", n)
		}
	}
}
