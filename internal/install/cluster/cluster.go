// Package cluster is the operator's access to the clusters that installs go to. Each has the same cache and applier,
// so a reconcile treats them alike.
//
// The home cluster is the one that the operator runs in, and that holds the RolloutManagers. A host cluster is one
// that a spec.hostCluster names, and seen from there the home cluster is a hub. An install's target is either.
package cluster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/apply"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

// Cluster is one connection to a cluster. Two kubeconfigs for the same cluster give two of these.
type Cluster struct {
	// ID is the UID of the cluster's kube-system, and HomeID that of the cluster that holds the RolloutManagers.
	ID, HomeID string
	Cache      *observed.Cache
	Applier    *apply.Applier
	// Reader goes past the cache.
	Reader client.Reader
	// client is for the writes that are no part of a plan.
	client remote.Client
	// Users returns the RolloutManagers that install into a namespace through this kubeconfig, or into any for "".
	// It is nil for the operator's own connection.
	Users func(namespace string) []client.ObjectKey

	lifetime context.Context
	// optionalMu makes the last call of watchOptional the one that counts.
	optionalMu sync.Mutex
	shared     atomic.Pointer[SharedResult]
}

// SharedResult is what the reconciler of shared objects last met on a cluster.
type SharedResult struct {
	// Errors has the failures, by the name of their step.
	Errors map[string]error
	// RemovalError is the failure among those, if it is about removing the objects.
	RemovalError error
	// Released lists the deleted RolloutManagers on whose account no shared object is kept any more.
	Released []types.UID
}

func (s *Set) newCluster(ctx context.Context, direct remote.Client, id, homeID string) *Cluster {
	c := &Cluster{ID: id, HomeID: homeID, Reader: direct, client: direct, lifetime: ctx}
	c.shared.Store(&SharedResult{})
	c.Cache = observed.NewCache(ctx, direct, id, func(ref plan.Ref, created bool) {
		if isAPIMarker(ref) {
			c.watchOptional()
		}
		event := Event{Type: ObjectChanged, Cluster: c, Ref: ref}
		if created {
			event.Type = OwnObjectCreated
		}
		s.publishFor(event)
	})
	c.Applier = apply.New(direct, c.Cache)
	return c
}

// IsHome reports whether this is the operator's own connection. A kubeconfig that leads to the same cluster is not.
func (c *Cluster) IsHome() bool {
	return c.Users == nil
}

// IsClosed reports whether the connection has ended. The cache is then no longer kept up.
func (c *Cluster) IsClosed() bool {
	return c.lifetime.Err() != nil
}

// SharedResult returns what Set.PublishShared was last given.
func (c *Cluster) SharedResult() *SharedResult {
	return c.shared.Load()
}

// MarshalLog keeps a logger from printing the whole cache when the cluster is a key in a work queue.
func (c *Cluster) MarshalLog() any {
	return c.ID
}

// Existing returns the cached objects among refs, in their order.
func (c *Cluster) Existing(refs ...plan.Ref) []*observed.Object {
	var objects []*observed.Object
	for _, ref := range refs {
		if object := c.Cache.Get(ref); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// OwnClusterRoles returns the controller's cluster roles and their bindings, as far as they are this operator's.
func (c *Cluster) OwnClusterRoles() []*observed.Object {
	var own []*observed.Object
	for _, object := range c.Existing(render.ClusterRoleRefs...) {
		if object.IsOurs(c.HomeID) {
			own = append(own, object)
		}
	}
	return own
}

// BoundNamespaces lists the namespaces whose accounts have the controller's cluster roles, whoever made those. Both
// bindings count, so that the deletion of one costs no install its place.
func (c *Cluster) BoundNamespaces() []string {
	namespaces := sets.New[string]()
	for _, binding := range c.Existing(render.BindingRef(render.Name), render.BindingRef(render.ExtraRoleName)) {
		namespaces.Insert(binding.SubjectNamespaces...)
	}
	return sets.List(namespaces)
}

// IsBound reports whether a namespace is among BoundNamespaces.
func (c *Cluster) IsBound(namespace string) bool {
	return slices.Contains(c.BoundNamespaces(), namespace)
}

// ControllerTemplates returns the template of a namespace's controller, and those of its pods that may still run.
func (c *Cluster) ControllerTemplates(namespace string) []observed.Template {
	var templates []observed.Template
	if deployment := c.Cache.Get(render.DeploymentRef(namespace)); deployment != nil {
		templates = append(templates, deployment.Deployment.Template)
	}
	for _, pod := range c.Cache.List(ControllerPods, namespace) {
		if pod.Pod.ReplicaSet != "" && !pod.Pod.Finished {
			templates = append(templates, pod.Pod.Template)
		}
	}
	return templates
}

// UnownedController returns a namespace's controller if the garbage collector will not remove it, and otherwise nil.
func (c *Cluster) UnownedController(ctx context.Context, namespace string) (*observed.Object, error) {
	ref := render.DeploymentRef(namespace)
	if cached := c.Cache.Get(ref); cached != nil && cached.Dependent {
		// The cache may show that an owner is gone before it shows that the owner reference went first.
		if err := c.Cache.Refresh(ctx, ref); err != nil {
			return nil, err
		}
	}
	if deployment := c.Cache.Get(ref); deployment != nil && !deployment.Dependent && !deployment.Deleting {
		return deployment, nil
	}
	return nil, nil
}

// GuardsManagers reports whether the guard is from the cluster's own operator. A hub's never covers RolloutManagers.
func (c *Cluster) GuardsManagers() bool {
	policy := c.Cache.Get(render.GuardPolicy)
	return policy != nil && policy.GuardsManagers
}

// Rehome makes this operator's those of the objects that record another cluster's operator, and that match.
func (c *Cluster) Rehome(ctx context.Context, refs []plan.Ref, match func(*observed.Object) bool) error {
	for _, object := range c.Existing(refs...) {
		if !object.Made || object.IsOurs(c.HomeID) || !match(object) {
			continue
		}
		if err := c.Applier.SetHomeCluster(ctx, object, c.HomeID); err != nil {
			return err
		}
	}
	return nil
}

// HandOver frees those of the objects that have gained a user's data from their RolloutManager, so that the garbage
// collector leaves them.
func (c *Cluster) HandOver(ctx context.Context, objects []*observed.Object) error {
	var errs []error
	for _, object := range objects {
		if object.AwaitsHandover() {
			spared := plan.Object{Ref: object.Ref, Policy: plan.Spared}
			errs = append(errs, c.Applier.Object(ctx, plan.Owner{HomeCluster: c.HomeID}, spared))
		}
	}
	return errors.Join(errs...)
}
