package controllers

import (
	"slices"
	"sync"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// reservationRetry is about as long as a reconcile that writes a whole install.
const reservationRetry = 100 * time.Millisecond

// reservations records what the running reconciles are working on, so that two rivals cannot both find an install free.
// Unlike a lock it makes no worker wait: a reconcile that finds its work reserved is requeued.
type reservations struct {
	mu     sync.Mutex
	active []*reservation
}

// reservation is what one reconcile has taken.
type reservation struct {
	all       *reservations
	keys      []string
	clusterID string
	reaches   []plan.Reach
}

func (c *reservations) open() *reservation {
	c.mu.Lock()
	defer c.mu.Unlock()
	opened := &reservation{all: c}
	c.active = append(c.active, opened)
	return opened
}

// add reports whether the reconcile now has the key.
func (c *reservation) add(key string) bool {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	if slices.ContainsFunc(c.all.active, func(other *reservation) bool { return slices.Contains(other.keys, key) }) {
		return false
	}
	c.keys = append(c.keys, key)
	return true
}

// addReach reports whether the reconcile may now write a controller with that reach. Those that are cluster-wide take
// turns whatever their ids, because they write the same cluster roles.
func (c *reservation) addReach(clusterID string, reach plan.Reach) bool {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	clashes := func(taken plan.Reach) bool { return taken.Competes(reach) || (taken.ClusterWide && reach.ClusterWide) }
	if slices.ContainsFunc(c.all.active, func(other *reservation) bool {
		return other != c && other.clusterID == clusterID && slices.ContainsFunc(other.reaches, clashes)
	}) {
		return false
	}
	c.clusterID, c.reaches = clusterID, append(c.reaches, reach)
	return true
}

// dropReaches is for a refusal, so that editing a refused RolloutManager over and over cannot hold up its rival.
func (c *reservation) dropReaches() {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	c.reaches = nil
}

func (c *reservation) release() {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	c.all.active = slices.DeleteFunc(c.all.active, func(other *reservation) bool { return other == c })
}
