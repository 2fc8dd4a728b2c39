package main

import (
	"math/rand/v2"
)

type faultKind string

const (
	conflict      faultKind = "409 to a write"
	throttled     faultKind = "429 to a request"
	serverError   faultKind = "500 to a request"
	lostAnswer    faultKind = "answer lost after the write took effect"
	expiredWatch  faultKind = "410 to a watch"
	killBefore    faultKind = "operator killed just before a write"
	killAfter     faultKind = "operator killed just after a write"
	serverRestart faultKind = "API server killed and restarted"
)

// faultShares are per thousand. The rare kinds cost seconds each.
var faultShares = []struct {
	kind  faultKind
	share int
}{
	{lostAnswer, 256}, {conflict, 200}, {throttled, 160}, {serverError, 200}, {expiredWatch, 160},
	{killBefore, 10}, {killAfter, 10}, {serverRestart, 4},
}

type fault struct {
	kind faultKind
	// spare is the number of fitting requests that pass first, so that faults also hit deep in a reconcile.
	spare int
}

// drawFaults returns n faults in random order, and at least one of each kind.
func drawFaults(random *rand.Rand, n int) []fault {
	var faults []fault
	add := func(kind faultKind) { faults = append(faults, fault{kind: kind, spare: random.IntN(10)}) }
	for _, entry := range faultShares {
		for range 1 + (n-len(faultShares))*entry.share/1000 {
			add(entry.kind)
		}
	}
	for len(faults) < n {
		add(lostAnswer)
	}
	random.Shuffle(n, func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return faults
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func chance(random *rand.Rand, percent int) bool { return random.IntN(100) < percent }
