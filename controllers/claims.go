package controllers

import (
	"sync"
	"time"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
)

// claimRetry is about as long as a reconcile that writes a whole install.
const claimRetry = 100 * time.Millisecond

// claims records what the running reconciles are working on, so that two rivals cannot both find an install free.
// Unlike a lock it makes no worker wait: a reconcile that finds its work claimed is requeued.
type claims struct {
	taken sync.Map
}

// claim is what one reconcile has taken.
type claim struct {
	all  *claims
	keys []string
}

func (c *claims) open() *claim {
	return &claim{all: c}
}

// add reports whether the reconcile now has all of the keys.
func (c *claim) add(keys ...string) bool {
	for _, key := range keys {
		if _, taken := c.all.taken.LoadOrStore(key, true); taken {
			return false
		}
		c.keys = append(c.keys, key)
	}
	return true
}

func (c *claim) release() {
	for _, key := range c.keys {
		c.all.taken.Delete(key)
	}
}

// claimKeys name what a RolloutManager competes for: its namespace, and if it is cluster-scoped the whole cluster.
func claimKeys(target *cluster.Cluster, manager *v1alpha1.RolloutManager) []string {
	namespace := "namespace " + target.ID + "/" + manager.InstallNamespace()
	if manager.Spec.NamespaceScoped {
		return []string{namespace}
	}
	return []string{"cluster " + target.ID, namespace}
}
