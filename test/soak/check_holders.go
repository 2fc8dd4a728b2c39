package main

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// A change is what one version of an object says about who holds an install.
type change struct {
	ref     plan.Ref
	version string
	gone    bool
	// manager is an object's owner, or a RolloutManager itself.
	manager types.UID
	// claims are the namespaces whose install it shows to be that manager's, and "" for the cluster's.
	claims []string
}

func changeOf(ref plan.Ref, object client.Object) change {
	c := change{ref: ref, version: object.GetResourceVersion(), manager: ownerOf(object), claims: []string{ref.Namespace}}
	if manager, ok := object.(*v1alpha1.RolloutManager); ok {
		c.manager = manager.UID
		status := manager.Status
		switch {
		case status.ObservedGeneration != manager.Generation ||
			!meta.IsStatusConditionTrue(status.Conditions, v1alpha1.RolloutManagerConditionType):
			c.claims = nil
		case !manager.Spec.NamespaceScoped:
			c.claims = append(c.claims, "")
		}
	}
	return c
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
