package agent

import (
	"sync"
	"time"
)

// backlog knows since when each report may have been out of date.
type backlog struct {
	mu      sync.Mutex
	pending map[string]pending
}

type pending struct {
	first, last time.Time
}

func (b *backlog) add(name string, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pending == nil {
		b.pending = map[string]pending{}
	}
	entry, ok := b.pending[name]
	entry.last = now
	if !ok {
		entry.first = now
	}
	b.pending[name] = entry
}

// done notes that the report was right as of the given time.
func (b *backlog) done(name string, asOf time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if entry := b.pending[name]; entry.last.Before(asOf) {
		delete(b.pending, name)
	} else {
		b.pending[name] = pending{first: asOf, last: entry.last}
	}
}

// olderThan counts the reports that have been waiting since before the given time.
func (b *backlog) olderThan(limit time.Time) (count int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, entry := range b.pending {
		if entry.first.Before(limit) {
			count++
		}
	}
	return count
}
