package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

func (u *user) createManager(ctx context.Context) error {
	manager := &v1alpha1.RolloutManager{
		ObjectMeta: metav1.ObjectMeta{Namespace: pick(u.random, namespaces...), Name: pick(u.random, managerNames...)},
		Spec:       validSpec(u.random, u.namespaceScoped),
	}
	flaw := noFlaw
	if chance(u.random, 30) {
		flaw = spoil(u.random, &manager.Spec)
	}
	manager.Annotations = map[string]string{annotationFlaw: flaw}
	return u.client.Create(ctx, manager)
}

// chooseManager prefers holders, whose changes give the operator work.
func (u *user) chooseManager() (*v1alpha1.RolloutManager, error) {
	now := u.cluster.world()
	contest := ""
	if u.namespaceScoped {
		contest = pick(u.random, namespaces...)
	}
	holder := now.holder(contest)
	if holder != nil && chance(u.random, 60) {
		return holder, nil
	}
	managers := now.managers()
	if len(managers) > 0 {
		return pick(u.random, managers...), nil
	}
	return nil, errNoChance
}

func (u *user) editValidly(ctx context.Context) error {
	manager, err := u.chooseManager()
	if err != nil {
		return err
	}
	return u.setSpec(ctx, manager, validSpec(u.random, u.namespaceScoped), noFlaw)
}

func (u *user) editBadly(ctx context.Context) error {
	manager, err := u.chooseManager()
	if err != nil {
		return err
	}
	bad := validSpec(u.random, u.namespaceScoped)
	flaw := spoil(u.random, &bad)
	return u.setSpec(ctx, manager, bad, flaw)
}

// correctSpecs leaves no holder with a spec that is refused, and no namespace empty, so that there are installs to
// compare.
func (u *user) correctSpecs(ctx context.Context) error {
	now := u.cluster.world()
	for _, manager := range now.managers() {
		if manager.Annotations[annotationFlaw] != noFlaw || manager.Spec.NamespaceScoped != u.namespaceScoped {
			if err := u.setSpec(ctx, manager, validSpec(u.random, u.namespaceScoped), noFlaw); err != nil {
				return err
			}
		}
	}
	for _, namespace := range namespaces {
		if slices.ContainsFunc(now.managers(), func(manager *v1alpha1.RolloutManager) bool {
			return manager.Namespace == namespace
		}) {
			continue
		}
		if err := u.client.Create(ctx, &v1alpha1.RolloutManager{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: managerNames[0], Annotations: map[string]string{annotationFlaw: noFlaw},
			},
			Spec: validSpec(u.random, u.namespaceScoped),
		}); err != nil {
			return err
		}
	}
	return nil
}

func (u *user) setSpec(ctx context.Context, manager *v1alpha1.RolloutManager, next spec, flaw string) error {
	encoded, err := json.Marshal(next)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil,
		`[{"op":"add","path":"/spec","value":%s},{"op":"add","path":"/metadata/annotations","value":{%q:%q}}]`,
		encoded, annotationFlaw, flaw)
	return u.client.Patch(ctx, manager.DeepCopy(), client.RawPatch(types.JSONPatchType, patch))
}

func (u *user) deleteManager(ctx context.Context) error {
	manager, err := u.chooseManager()
	if err != nil {
		return err
	}
	for _, ref := range sharedObjects(manager.Namespace) {
		object, err := u.read(ctx, ref)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		// An API server enforces a new guard only after up to a second, and faults can delay its making.
		if hasUserData(object) && ownerOf(object) == manager.UID &&
			!isGuardsRefusal(u.client.Delete(ctx, object, client.DryRunAll)) {
			return errNoChance
		}
	}
	return u.client.Delete(ctx, manager.DeepCopy(), client.Preconditions{UID: &manager.UID})
}

// sharedObjects are those that hold a user's data beside the operator's.
func sharedObjects(namespace string) []plan.Ref {
	return []plan.Ref{
		{Kind: plan.ConfigMap, Namespace: namespace, Name: render.PluginConfigMapName},
		{Kind: plan.ConfigMap, Namespace: namespace, Name: render.NotificationConfigMapName},
		{Kind: plan.Secret, Namespace: namespace, Name: render.NotificationSecretName},
	}
}
