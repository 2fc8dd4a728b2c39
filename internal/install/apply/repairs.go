package apply

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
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
	maxRepairedObjects = 1000
)

// repairs slows down a write that has to be made again and again, because another writer keeps reverting it.
type repairs struct {
	clock clock.PassiveClock

	mu sync.Mutex
	// byRef has a map[repair]history for each object.
	byRef *lru.Cache
}

// repair identifies a write together with the drift that it answers. An edit of the spec makes it another repair, and
// so does a drift in other fields, so neither is held up.
type repair struct {
	owner      types.UID
	generation int64
	verb       verb
	wanted     fields.Digest
	drift      uint64
}

type history struct {
	count int
	last  time.Time
}

func newRepairs() *repairs {
	return &repairs{clock: clock.RealClock{}, byRef: lru.New(maxRepairedObjects)}
}

func repairOf(owner plan.Owner, write decision) repair {
	id := repair{owner: owner.UID, generation: owner.Generation, verb: write.verb, wanted: write.digest}
	if write.current != nil {
		id.drift = write.current.Owners
	}
	return id
}

// allow returns a BackoffError if it is too early to repeat a write.
func (r *repairs) allow(owner plan.Owner, write decision) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	past := r.recent(write.ref)[repairOf(owner, write)]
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

func (r *repairs) count(owner plan.Owner, write decision) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id, histories := repairOf(owner, write), r.recent(write.ref)
	histories[id] = history{count: histories[id].count + 1, last: r.clock.Now()}
	r.byRef.Add(write.ref, histories)
}

func (r *repairs) forget(ref plan.Ref) {
	r.byRef.Remove(ref)
}

func (r *repairs) recent(ref plan.Ref) map[repair]history {
	value, known := r.byRef.Get(ref)
	if !known {
		return map[repair]history{}
	}
	histories := value.(map[repair]history)
	maps.DeleteFunc(histories, func(_ repair, past history) bool { return r.clock.Since(past.last) > forgetAfter })
	return histories
}
