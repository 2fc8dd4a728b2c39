package main

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// A change is what one version of an object says about who holds an install.
type change struct {
	ref     plan.Ref
	version string
	gone    bool
	// manager is an object's owner, or a RolloutManager itself.
	manager types.UID
	// claims are the namespaces whose install, or whose Rollouts, it shows to be that manager's.
	claims []string
}

func changeOf(ref plan.Ref, object client.Object) change {
	c := change{ref: ref, version: object.GetResourceVersion(), manager: ownerOf(object)}
	manager, isManager := object.(*v1alpha1.RolloutManager)
	if isManager {
		c.manager = manager.UID
	}
	isReconciled := isManager && manager.Status.ObservedGeneration == manager.Generation &&
		meta.IsStatusConditionTrue(manager.Status.Conditions, v1alpha1.RolloutManagerConditionType)
	if ref.Namespace != "" && (isReconciled || !isManager) {
		c.claims = []string{ref.Namespace}
	}
	for _, namespace := range servedBy(ref, object) {
		c.claims = append(c.claims, "the Rollouts in "+namespace)
	}
	return c
}

// servedBy returns the namespaces whose Rollouts an object serves, if it is a controller. None here has an instance id.
func servedBy(ref plan.Ref, object client.Object) []string {
	deployment, ok := object.(*appsv1.Deployment)
	if !ok || ref != render.DeploymentRef(ref.Namespace) {
		return nil
	}
	if slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, func(container corev1.Container) bool {
		return slices.Contains(container.Args, "--namespaced")
	}) {
		return []string{ref.Namespace}
	}
	return namespaces
}

// twoHolders replays a history, and reports each write that gave an install to a RolloutManager while
// another that still existed had a claim to it. The versions of all kinds come from one etcd, and so
// give the true order, whichever watch was faster.
func twoHolders(history []change) (findings []string) {
	slices.SortStableFunc(history, func(a, b change) int {
		order, _ := resourceversion.CompareResourceVersion(a.version, b.version) // The API server's are well formed.
		return order
	})
	state, alive := map[plan.Ref]change{}, map[types.UID]plan.Ref{}
	for _, next := range history {
		if next.ref.Kind == managerKind {
			delete(alive, state[next.ref].manager)
			if !next.gone {
				alive[next.manager] = next.ref
			}
		}
		if taker, exists := alive[next.manager]; exists {
			// The object's own last version is among these, so taking it over counts too.
			for _, other := range state {
				holder, exists := alive[other.manager]
				if exists && holder != taker &&
					slices.ContainsFunc(next.claims, func(claim string) bool { return slices.Contains(other.claims, claim) }) {
					findings = append(findings,
						fmt.Sprintf("at version %s, %s shows %s as the holder, while %s has shown %s since version %s",
							next.version, next.ref, taker, other.ref, holder, other.version))
					break
				}
			}
		}
		state[next.ref] = next
		if next.manager == "" {
			delete(state, next.ref)
		}
	}
	return findings
}
