package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

const (
	managerKind plan.Kind = plan.OwnerKind
	// userPrefix starts each label and each data key that a user adds.
	userPrefix = "user-"
	// labelUserMade is on the objects that a user creates.
	labelUserMade = userPrefix + "made"
)

// Few namespaces and names, so that RolloutManagers meet. The last namespace may hold no cluster-scoped one.
var (
	namespaces        = []string{"north", "east", "south", "west"}
	clusterNamespaces = namespaces[:len(namespaces)-1]
	managerNames      = []string{"a", "b", "c"}
)

var installKinds = []plan.Kind{
	plan.ClusterRole, plan.ClusterRoleBinding, plan.Role, plan.RoleBinding, plan.ServiceAccount,
	plan.ConfigMap, plan.Secret,
	plan.NetworkPolicy, plan.Deployment, plan.Service, plan.PodDisruptionBudget, plan.Ingress,
}

// A world is the objects of a cluster at one time. They are shared, and must not be changed.
type world map[plan.Ref]client.Object

// refs returns the objects that fit, in an order that depends on nothing else.
func (w world) refs(fits func(plan.Ref, client.Object) bool) []plan.Ref {
	refs := slices.DeleteFunc(slices.Collect(maps.Keys(w)), func(ref plan.Ref) bool { return !fits(ref, w[ref]) })
	slices.SortFunc(refs, func(a, b plan.Ref) int { return cmp.Compare(a.String(), b.String()) })
	return refs
}

func (w world) managers() (managers []*v1alpha1.RolloutManager) {
	for _, ref := range w.refs(func(ref plan.Ref, _ client.Object) bool { return ref.Kind == managerKind }) {
		if manager, ok := w[ref].(*v1alpha1.RolloutManager); ok {
			managers = append(managers, manager)
		}
	}
	return managers
}

// holder returns the RolloutManager that owns objects in a namespace, or the cluster's roles for "".
func (w world) holder(namespace string) *v1alpha1.RolloutManager {
	for _, manager := range w.managers() {
		for ref, object := range w {
			if ref.Namespace == namespace && ownerOf(object) == manager.UID {
				return manager
			}
		}
	}
	return nil
}

// orphans returns the objects whose owner is gone.
func (w world) orphans() []plan.Ref {
	alive := map[types.UID]bool{"": true}
	for _, manager := range w.managers() {
		alive[manager.UID] = true
	}
	return w.refs(func(_ plan.Ref, object client.Object) bool { return !alive[ownerOf(object)] })
}

func (w world) uid(ref plan.Ref) types.UID {
	object := w[ref]
	if object != nil {
		return object.GetUID()
	}
	return ""
}

func ownerOf(object client.Object) types.UID {
	reference := metav1.GetControllerOfNoCopy(object)
	if reference != nil {
		return reference.UID
	}
	return types.UID(object.GetAnnotations()[plan.AnnotationOwnerUID])
}

func isManaged(object client.Object) bool { return object.GetLabels()[plan.LabelManaged] == "true" }

// dataOf returns a copy of what a ConfigMap or Secret holds.
func dataOf(object client.Object) map[string]string {
	data := map[string]string{}
	switch typed := object.(type) {
	case *corev1.ConfigMap:
		maps.Copy(data, typed.Data)
	case *corev1.Secret:
		for key, value := range typed.Data {
			data[key] = string(value)
		}
	}
	return data
}

func withoutUserKeys(entries map[string]string) map[string]string {
	kept := maps.Clone(entries)
	maps.DeleteFunc(kept, func(key, _ string) bool { return strings.HasPrefix(key, userPrefix) })
	return kept
}

func hasUserData(object client.Object) bool {
	data := dataOf(object)
	return len(withoutUserKeys(data)) < len(data)
}

// isUsers reports whether a user made the object, or has been handed it along with their data.
func isUsers(object client.Object) bool {
	return object.GetLabels()[labelUserMade] != "" || (hasUserData(object) && !isManaged(object))
}
