package controllers

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

var (
	clusterRoleRefs = slices.Concat(refsOf(plan.ClusterRoleBinding, render.RoleNames), refsOf(plan.ClusterRole, render.RoleNames))
	sharedRefs      = slices.Concat(refsOf(plan.CRD, crds.Names), refsOf(plan.ClusterRole, render.AggregateRoleNames))
)

func refsOf(kind plan.Kind, names []string) []plan.Ref {
	var refs []plan.Ref
	for _, name := range names {
		refs = append(refs, plan.Ref{Kind: kind, Name: name})
	}
	return refs
}

// reclaimRestored takes back the objects that still record the cluster which a backup was taken from.
func (p *pass) reclaimRestored(ctx context.Context) error {
	if p.Manager.Spec.Suspend {
		return nil
	}
	own := installRefs(p.Manager.InstallNamespace())
	if !p.Manager.Spec.NamespaceScoped {
		own = append(own, clusterRoleRefs...)
	}
	if p.Manager.Spec.HostCluster == nil {
		return p.cluster.reclaim(ctx, slices.Concat(sharedRefs, own), p.cluster.wasRestored)
	}

	// Here the RolloutManager was restored, and its install stayed where it was.
	formerHome, key := p.Manager.Annotations[plan.AnnotationHomeCluster], client.ObjectKeyFromObject(p.Manager).String()
	isOfInstall := func(object *observed.Object) bool {
		return object != nil && object.HomeCluster == formerHome && object.Remote && object.Owner == key
	}
	if !slices.ContainsFunc(own, func(ref plan.Ref) bool { return isOfInstall(p.cluster.cache.Get(ref)) }) {
		return nil
	}
	// The install goes last, because it is the proof that the former hub's shared objects were made for this one.
	shared := sharedRefs
	if !p.cluster.guardsManagers() {
		shared = slices.Concat(sharedRefs, guardRefs)
	}
	return p.cluster.reclaim(ctx, slices.Concat(shared, own), func(object *observed.Object) bool {
		return isOfInstall(object) || (object.HomeCluster == formerHome && object.Owner == "")
	})
}

// wasRestored reports whether an object that records another cluster is a copy from there, and not the work of a hub.
func (c *cluster) wasRestored(object *observed.Object) bool {
	if object.Owner != "" {
		// Without a kubeconfig, an operator writes only to its own cluster.
		return !object.Remote
	}
	// A shared object does not say how it was made, but a hub that still needs it has an account here.
	return len(c.cache.Select(plan.ServiceAccount, render.Name, func(account *observed.Object) bool {
		return account.Remote && account.HomeCluster == object.HomeCluster
	})) == 0
}

// reclaim makes this operator's those of the objects that record another cluster's operator, and that match.
func (c *cluster) reclaim(ctx context.Context, refs []plan.Ref, match func(*observed.Object) bool) error {
	for _, ref := range refs {
		if object := c.cache.Get(ref); object != nil && object.Made && !object.IsOurs(c.homeID) && match(object) {
			if err := c.applier.SetHomeCluster(ctx, ref, c.homeID); err != nil {
				return err
			}
		}
	}
	return nil
}
