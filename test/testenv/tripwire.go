package testenv

import (
	"fmt"
	"sync"
)

// Tripwire lets a number of writes through a Proxy, and then no more. To the API server the process
// has died at that point, however long it takes to kill it.
type Tripwire struct {
	// Counts selects the writes that are counted. Nil counts all.
	Counts func(Request) bool
	// Write is the one that trips it, from 1.
	Write int
	// After says that the server still carries that write out. Its answer is lost.
	After bool

	mu      sync.Mutex
	seen    int
	tripped bool
}

func (t *Tripwire) String() string {
	if t.After {
		return fmt.Sprintf("just after write %d", t.Write)
	}
	return fmt.Sprintf("just before write %d", t.Write)
}

// Hook is for Proxy.SetHook. It passes one write at a time.
func (t *Tripwire) Hook(call *Call) {
	if !call.IsWrite() {
		call.Pass()
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tripped {
		return
	}
	if t.Counts == nil || t.Counts(call.Request) {
		t.seen++
	}
	t.tripped = t.seen == t.Write
	switch {
	case !t.tripped:
		call.Pass()
	case t.After:
		call.LoseAnswer()
	}
}

// Tripped reports whether the point was reached.
func (t *Tripwire) Tripped() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tripped
}
