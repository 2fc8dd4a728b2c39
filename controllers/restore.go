package controllers

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// rehomeRestored takes back the objects that still record the cluster which a backup was taken from.
func rehomeRestored(ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager) error {
	if manager.Spec.Suspend {
		return nil
	}
	sharedRefs := slices.Concat(render.CRDRefs, render.AggregateRoleRefs)
	own := render.InstallRefs(manager.InstallNamespace())
	if !manager.Spec.NamespaceScoped {
		own = append(own, render.ClusterRoleRefs...)
	}
	if target.IsHome() {
		return target.Rehome(ctx, append(sharedRefs, own...), func(object *observed.Object) bool {
			return wasRestored(target, object)
		})
	}

	// Here the RolloutManager was restored, and its install stayed where it was.
	formerHome, key := manager.Annotations[plan.AnnotationHomeCluster], client.ObjectKeyFromObject(manager).String()
	isOfInstall := func(object *observed.Object) bool {
		return object.HomeCluster == formerHome && object.Remote && object.Owner == key
	}
	if !slices.ContainsFunc(target.Existing(own...), isOfInstall) {
		return nil
	}
	if !target.GuardsManagers() {
		sharedRefs = append(sharedRefs, render.GuardPolicy, render.GuardBinding)
	}
	// The install goes last, because it is the proof that the former hub's shared objects were made for this one.
	return target.Rehome(ctx, append(sharedRefs, own...), func(object *observed.Object) bool {
		return isOfInstall(object) || (object.HomeCluster == formerHome && object.Owner == "")
	})
}

// wasRestored reports whether an object that records another cluster is a copy from there, and not the work of a hub.
func wasRestored(home *cluster.Cluster, object *observed.Object) bool {
	if object.Owner != "" {
		// Without a kubeconfig, an operator writes only to its own cluster.
		return !object.Remote
	}
	// A shared object does not say how it was made, but a hub that still needs it has an account here.
	return len(home.Cache.Named(plan.ServiceAccount, render.Name, func(account *observed.Object) bool {
		return account.Remote && account.HomeCluster == object.HomeCluster
	})) == 0
}
