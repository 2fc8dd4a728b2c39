package main

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// checkStatuses also returns the RolloutManagers whose install must be as their spec says.
func checkStatuses(now world, namespaceScoped bool) (installed []*v1alpha1.RolloutManager, findings []string) {
	for _, manager := range now.managers() {
		name := client.ObjectKeyFromObject(manager)
		reasons := refusalsOf(now, manager, namespaceScoped)
		if len(reasons) == 0 {
			installed, reasons = append(installed, manager), []string{outcomeOf(now, manager)}
		}
		ready := meta.FindStatusCondition(manager.Status.Conditions, v1alpha1.ConditionReady)
		switch {
		case ready == nil || manager.Status.ObservedGeneration != manager.Generation:
			findings = append(findings, fmt.Sprintf("%s has generation %d, but a status of generation %d",
				name, manager.Generation, manager.Status.ObservedGeneration))
		case !slices.Contains(reasons, ready.Reason):
			findings = append(findings,
				fmt.Sprintf("%s should report %s, but reports %s: %s", name, reasons, ready.Reason, ready.Message))
		}
	}
	return installed, findings
}

// refusalsOf returns the reasons of which a RolloutManager must report one, by the rules of docs/rolloutmanager.md.
// If nobody holds an install there is none, so that is found wanting until one of the rivals has it.
func refusalsOf(now world, manager *v1alpha1.RolloutManager, namespaceScoped bool) (reasons []string) {
	flaw := manager.Annotations[annotationFlaw]
	switch {
	case manager.Spec.NamespaceScoped != namespaceScoped:
		return []string{v1alpha1.RolloutManagerReasonInvalidScoped}
	case !namespaceScoped && !slices.Contains(clusterNamespaces, manager.Namespace):
		return []string{v1alpha1.RolloutManagerReasonInvalidNamespace}
	case flaw == plainFlaw:
		return []string{v1alpha1.RolloutManagerReasonInvalidSpec}
	case flaw == hiddenFlaw:
		reasons = append(reasons, v1alpha1.RolloutManagerReasonInvalidSpec)
	}
	holder := now.holder(manager.Namespace)
	isTaken := holder != nil && holder.UID != manager.UID
	for ref, object := range now {
		served := servedBy(ref, object)
		isTaken = isTaken || (len(served) > 0 && ownerOf(object) != manager.UID &&
			(!namespaceScoped || slices.Contains(served, manager.Namespace)))
	}
	switch {
	case isTaken && namespaceScoped:
		reasons = append(reasons, v1alpha1.RolloutManagerReasonMultipleNamespaceScopedRolloutManager)
	case isTaken:
		reasons = append(reasons, v1alpha1.RolloutManagerReasonMultipleClusterScopedRolloutManager)
	case !namespaceScoped && sharesRoles(now, manager) && manager.Status.Steps == nil:
		// A refused holder has lost its controller, and keeps cluster roles that this spec may disagree with.
		reasons = append(reasons, v1alpha1.RolloutManagerReasonConflict)
	}
	return reasons
}

// sharesRoles reports whether the cluster roles are bound in another namespace that has a holder.
func sharesRoles(now world, manager *v1alpha1.RolloutManager) bool {
	binding, _ := now[render.BindingRef(render.Name)].(*rbacv1.ClusterRoleBinding)
	return binding != nil && slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
		return subject.Namespace != manager.Namespace && now.holder(subject.Namespace) != nil
	})
}

func outcomeOf(now world, manager *v1alpha1.RolloutManager) string {
	notifications := now[plan.Ref{
		Kind: plan.ConfigMap, Namespace: manager.Namespace, Name: render.NotificationConfigMapName,
	}]
	if manager.Spec.Notifications != nil && notifications != nil && isUsers(notifications) {
		return v1alpha1.RolloutManagerReasonConflict
	}
	return v1alpha1.RolloutManagerReasonSuccess
}
