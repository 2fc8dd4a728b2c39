package controllers

import (
	"sync"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
)

// reservationRetry is about as long as a reconcile that writes a whole install.
const reservationRetry = 100 * time.Millisecond

// reservations records what the running reconciles are working on, so that two rivals cannot both find an install free.
// Unlike a lock it makes no worker wait: a reconcile that finds its work reserved is requeued.
type reservations struct {
	taken sync.Map
}

// reservation is what one reconcile has taken.
type reservation struct {
	all  *reservations
	keys []string
}

func (c *reservations) open() *reservation {
	return &reservation{all: c}
}

// add reports whether the reconcile now has all of the keys.
func (c *reservation) add(keys ...string) bool {
	for _, key := range keys {
		if _, taken := c.all.taken.LoadOrStore(key, true); taken {
			return false
		}
		c.keys = append(c.keys, key)
	}
	return true
}

func (c *reservation) release() {
	for _, key := range c.keys {
		c.all.taken.Delete(key)
	}
}

// reservationKeys name what a RolloutManager competes for: its namespace, and the cluster if that is its scope.
func reservationKeys(target *cluster.Cluster, manager *v1alpha1.RolloutManager) []string {
	namespace := "namespace " + target.ID + "/" + manager.InstallNamespace()
	if manager.Spec.NamespaceScoped {
		return []string{namespace}
	}
	return []string{"cluster " + target.ID, namespace}
}
