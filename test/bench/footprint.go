package main

import (
	"context"
	"errors"
	"fmt"
	"math"
)

const (
	// settlingCollections empties every sync.Pool, which takes two, and lets stacks shrink.
	settlingCollections = 10
	maxScrapes          = 5000
)

// A footprint is what the operator holds at rest. Memory is in MiB.
type footprint struct {
	resident, liveHeap, stacks float64
	goroutines, connections    float64
	collections                float64
}

// footprint reads the resident memory as it is. The live heap is only known after a garbage
// collection, so it then scrapes the metrics until their garbage has caused some.
func (r *runner) footprint(ctx context.Context) (footprint, error) {
	if err := r.awaitRest(ctx); err != nil {
		return footprint{}, err
	}
	first, err := r.scrape(ctx)
	if err != nil {
		return footprint{}, err
	}
	// The lowest readings count, because a scrape or a probe in flight adds to each.
	least := first
	least.liveHeap = math.Inf(1)
	for range maxScrapes {
		last, err := r.scrape(ctx)
		if err != nil {
			return footprint{}, err
		}
		least.goroutines, least.stacks = min(least.goroutines, last.goroutines), min(least.stacks, last.stacks)
		if last.collections > first.collections {
			least.liveHeap = min(least.liveHeap, last.liveHeap)
		}
		if last.collections >= first.collections+settlingCollections {
			return least, nil
		}
	}
	return footprint{}, errors.New("the operator collects no garbage")
}

func (r *runner) scrape(ctx context.Context) (footprint, error) {
	metrics, err := r.operator.Metrics(ctx)
	if err != nil {
		return footprint{}, err
	}

	var missing error
	sum := func(name string) float64 {
		if metrics[name] == nil {
			missing = errors.Join(missing, fmt.Errorf("the operator has no metric %s", name))
		}
		return metrics.Sum(name)
	}
	scraped := footprint{
		resident:    sum("process_resident_memory_bytes") / (1 << 20),
		liveHeap:    sum("go_gc_heap_live_bytes") / (1 << 20),
		stacks:      sum("go_memstats_stack_inuse_bytes") / (1 << 20),
		goroutines:  sum("go_goroutines"),
		connections: sum("rolloutmanager_remote_connections"),
		collections: sum("go_gc_cycles_total_gc_cycles_total"),
	}
	return scraped, missing
}
