package controllers

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// Who holds an install is read from its objects, so it survives the operator's restarts. Any one of
// them counts, because the others may have been deleted, or not been written yet.
var (
	namespaceWitnesses = witnessesLedBy(plan.Deployment, plan.ServiceAccount, plan.RoleBinding, plan.Service, plan.ConfigMap)
	// Bindings come first: they are also removed in this order.
	clusterWitnesses = []plan.Kind{plan.ClusterRoleBinding, plan.ClusterRole}
)

// witnessesLedBy lists the namespaced objects of an install. The controller's own of the given kinds
// come first, and so decide if objects name different owners.
func witnessesLedBy(kinds ...plan.Kind) []plan.Ref {
	var refs []plan.Ref
	for _, kind := range kinds {
		refs = append(refs, plan.Ref{Kind: kind, Name: render.Names[kind][0]})
	}
	for _, kind := range slices.Sorted(maps.Keys(render.Names)) {
		for _, name := range render.Names[kind] {
			if ref := (plan.Ref{Kind: kind, Name: name}); !kind.ClusterScoped() && !slices.Contains(refs, ref) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// installRefs names every object that an install can have in its namespace.
func installRefs(namespace string) []plan.Ref {
	refs := slices.Clone(namespaceWitnesses)
	for i := range refs {
		refs[i].Namespace = namespace
	}
	return refs
}

// holderOfNamespace returns the RolloutManager that owns the objects in a namespace of a cluster, or nil.
func (r *RolloutManagerReconciler) holderOfNamespace(ctx context.Context, c *cluster, namespace string) (*storedManager, error) {
	managers, err := r.managersIn(ctx, namespace)
	if err != nil {
		return nil, err
	}
	for _, ref := range namespaceWitnesses {
		ref.Namespace = namespace
		object := c.cache.Get(ref)
		if object == nil {
			continue
		}
		if i := slices.IndexFunc(managers, hasUID(object.OwnerUID)); i >= 0 {
			return managers[i], nil
		}
		if holder, err := recordedOwner(ctx, r.client, object); holder != nil || err != nil {
			return holder, err
		}
	}
	return nil, nil
}

func hasUID(uid types.UID) func(*storedManager) bool {
	return func(manager *storedManager) bool { return manager.UID == uid }
}

// holderOfCluster returns the RolloutManager that owns the cluster roles, or nil.
func (r *RolloutManagerReconciler) holderOfCluster(ctx context.Context, c *cluster) (*storedManager, error) {
	for _, object := range c.ownClusterRoles() {
		holder, err := recordedOwner(ctx, r.client, object)
		if object.OwnerUID == "" && object.SubjectNamespace != "" {
			// A v0.0.x binding records no owner, but its subject leads there.
			holder, err = r.holderOfNamespace(ctx, c, object.SubjectNamespace)
		}
		if holder != nil || err != nil {
			return holder, err
		}
	}
	return nil, nil
}

// recordedOwner returns the RolloutManager that an object's annotations name, or nil if it is gone.
func recordedOwner(ctx context.Context, reader client.Reader, object *observed.Object) (*storedManager, error) {
	namespace, name, _ := strings.Cut(object.Owner, "/")
	if namespace == "" || name == "" {
		return nil, nil
	}
	owner := &storedManager{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, owner); err != nil || owner.UID != object.OwnerUID {
		return nil, client.IgnoreNotFound(err)
	}
	return owner, nil
}

// checkUnheldBinding protects a cluster-wide controller that runs without a RolloutManager of ours: an
// orphan, or one of a host cluster's own v0.0.x operator. Whoever gets here has no holder to yield to.
func (c *cluster) checkUnheldBinding(ctx context.Context, manager *v1alpha1.RolloutManager) error {
	binding := c.cache.Get(plan.Ref{Kind: plan.ClusterRoleBinding, Name: render.Name})
	if binding == nil || !binding.IsOurs(c.homeID) || binding.OwnerUID == manager.UID ||
		c.cache.Get(deploymentRef(binding.SubjectNamespace)) == nil {
		return nil
	}
	// The same namespace and scope take the whole install over. Any other overlap would take or keep half.
	if sameNamespace := binding.SubjectNamespace == manager.InstallNamespace(); sameNamespace != manager.Spec.NamespaceScoped {
		return nil
	}
	if theHosts := c.id != c.homeID && binding.HomeCluster == ""; !theHosts {
		orphan, err := c.unownedController(ctx, binding.SubjectNamespace)
		if orphan == nil || !orphan.Made || orphan.OwnerUID == manager.UID {
			return err
		}
	}
	return status.Fail(v1alpha1.RolloutManagerReasonConflict,
		"%s belongs to a cluster-scoped Argo Rollouts in the namespace %q that no RolloutManager here holds; "+
			"take it over with a cluster-scoped one for that namespace, or uninstall it", binding.Ref, binding.SubjectNamespace)
}
