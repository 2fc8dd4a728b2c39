// Package monitor judges what was seen of an install with real pods. It has no client, so that unit tests can show
// that each check fails when it should. Every list that it takes is in the order of At, the moment of observation.
package monitor

import "time"

// Lease is one version of a Lease of the controller.
type Lease struct {
	At           time.Time
	Name, Holder string
	Renewed      time.Time
	Duration     time.Duration
}

// Exit is the kubelet's report that the controller's container has ended.
type Exit struct {
	At       time.Time
	Pod      string
	Finished time.Time
}

// Beat is one version of a Rollout that is edited all the time.
type Beat struct {
	At                   time.Time
	Generation, Observed int64
}

// Status is one version of a RolloutManager's status.
type Status struct {
	At         time.Time
	Generation int64
	Ready      bool
	// Undone is the generation that status.rollback names, or zero.
	Undone int64
	// LastGood is the digest of the template that status.lastGood names.
	LastGood string
}
