package apply

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"
	"k8s.io/utils/lru"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const (
	// freeRepairs are made at once, since a person may well repeat an edit a few times.
	freeRepairs  = 5
	firstDelay   = time.Second
	longestDelay = time.Minute
	// forgetAfter is how long a drift must stay away for its next repair to count as the first.
	forgetAfter = 2 * longestDelay
	// maxRepairedObjects bounds the memory. The objects that were written longest ago are forgotten first.
	maxRepairedObjects = 4096
)

// repairs slows down a write that has to be made again and again, because another writer keeps reverting it.
type repairs struct {
	clock clock.PassiveClock

	mu sync.Mutex
	// byRef has a []repair for each object.
	byRef *lru.Cache
}

// repair counts how often one write has answered one drift.
type repair struct {
	id       uint64
	verb     verb
	unwanted bool
	count    int
	last     time.Time
}

var repairSeed = maphash.MakeSeed()

// repairID changes with each edit of the spec, and with the fields that have drifted, so that a fight holds up neither
// an edit nor another repair.
func repairID(owner plan.Owner, write decision) uint64 {
	drift := cmp.Or(write.current, &observed.Object{}).Owners
	return maphash.Comparable(repairSeed, [...]any{owner, write.verb, write.digest, drift})
}

func newRepairs() *repairs {
	return &repairs{clock: clock.RealClock{}, byRef: lru.New(maxRepairedObjects)}
}

// allow returns a BackoffError if it is too early to repeat a write.
func (r *repairs) allow(owner plan.Owner, write decision) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	past, _ := r.find(owner, write)
	if past.count < freeRepairs {
		return nil
	}
	const doublings = 6 // These take firstDelay past longestDelay.
	due := past.last.Add(min(firstDelay<<min(past.count-freeRepairs, doublings), longestDelay))
	if !r.clock.Now().Before(due) {
		return nil
	}
	return &BackoffError{Ref: write.ref, Current: write.current, Until: due}
}

// count is called after each write.
func (r *repairs) count(owner plan.Owner, write decision) {
	r.mu.Lock()
	defer r.mu.Unlock()
	this, others := r.find(owner, write)
	this.count++
	this.last = r.clock.Now()
	// It is no fight to create what we deleted ourselves, or to delete what we created and no longer want.
	others = slices.DeleteFunc(others, func(other repair) bool {
		return (write.verb == remove && other.verb == create) || (write.verb == create && other.unwanted)
	})
	r.byRef.Add(write.ref, append(others, this))
}

// find returns the history of a write, and that of the other recent writes to its object.
func (r *repairs) find(owner plan.Owner, write decision) (this repair, others []repair) {
	this = repair{id: repairID(owner, write), verb: write.verb, unwanted: write.unwanted}
	value, _ := r.byRef.Get(write.ref)
	known, _ := value.([]repair)
	for _, past := range known {
		switch {
		case r.clock.Since(past.last) > forgetAfter:
		case past.id == this.id:
			this = past
		default:
			others = append(others, past)
		}
	}
	return this, others
}
