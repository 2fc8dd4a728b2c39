package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/helm"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

// retire makes Helm forget the release. The order lets a later run take over from any point.
func (a *adoption) retire(ctx context.Context, p *proposal) error {
	stored, err := a.readStorage(ctx)
	if err != nil {
		return err
	}
	if stored.version != p.stored.version {
		return fmt.Errorf("the %s changed meanwhile, so it is not retired; stop whatever upgrades it, and run this again",
			a.releaseName())
	}
	if err := a.saveValues(ctx, p.release); err != nil {
		return err
	}
	for _, deletion := range p.deletions {
		if err := a.removeReplaced(ctx, deletion); err != nil {
			return err
		}
	}
	namespace := p.release.Controller.Namespace
	held := guarded(namespace)
	isHeld := func(object helm.Object) bool { return slices.ContainsFunc(held, object.Is) }
	unheld := slices.DeleteFunc(slices.Clone(p.release.Objects), isHeld)
	if err := a.unmark(ctx, unheld); err != nil {
		return err
	}
	// The newest goes last, or Helm and a later run would take an older one for the release.
	for _, secret := range stored.revisions {
		if err := a.remove(ctx, secret); err != nil {
			return err
		}
	}
	return a.finish(ctx, namespace)
}

// removeReplaced reads both objects again, since the wait for the install may have been long.
func (a *adoption) removeReplaced(ctx context.Context, r replacement) error {
	old, err := a.member(ctx, r.key)
	if err != nil || old == nil || isKept(old) {
		return err
	}
	successor := &metav1.PartialObjectMetadata{}
	if _, err := a.get(ctx, helm.ObjectOf(r.successor), successor); err != nil {
		return err
	}
	if successor.Labels[plan.LabelManaged] != "true" || successor.DeletionTimestamp != nil {
		a.say("note: %s stays, because the operator has made no %s", refOf(old), r.successor)
		return nil
	}
	return a.remove(ctx, old)
}

// guarded returns the objects that the guard keeps from "helm uninstall" for as long as they have Helm's marks.
func guarded(namespace string) []helm.Object {
	return []helm.Object{
		helm.ObjectOf(plan.Ref{Kind: plan.ServiceAccount, Namespace: namespace, Name: render.Name}),
		helm.ObjectOf(plan.Ref{Kind: plan.ConfigMap, Namespace: namespace, Name: render.PluginConfigMapName}),
		helm.ObjectOf(plan.Ref{Kind: plan.ConfigMap, Namespace: namespace, Name: render.NotificationConfigMapName}),
		helm.ObjectOf(plan.Ref{Kind: plan.Secret, Namespace: namespace, Name: render.NotificationSecretName}),
	}
}

// finish lifts the guard, once there is no release left to uninstall.
func (a *adoption) finish(ctx context.Context, namespace string) error {
	if !a.DryRun {
		if err := a.unmark(ctx, guarded(namespace)); err != nil {
			return err
		}
	}
	a.say("the %s is retired; its values are in the %s, under %s", a.releaseName(), a.savedValues(), savedValuesKey)
	return nil
}

// finishEarlierRun is for a release that Helm does not know, which is no mistake if an earlier run retired it.
func (a *adoption) finishEarlierRun(ctx context.Context, stored storage) error {
	namespace, err := a.readSavedValues(ctx)
	switch {
	case err != nil:
		return err
	case namespace != "":
		return a.finish(ctx, namespace)
	case len(stored.others) == 0:
		return fmt.Errorf("the namespace %s has no Helm release; \"helm list -A\" shows where they are, "+
			"but Flux keeps one in the namespace of its HelmRelease, "+
			"and for a chart that Argo CD renders use \"manager convert\"", a.Namespace)
	}
	return fmt.Errorf("the namespace %s has no Helm release %q; name one of these: %s",
		a.Namespace, a.Release, strings.Join(stored.others, ", "))
}

func (a *adoption) remove(ctx context.Context, object *metav1.PartialObjectMetadata) error {
	ref := refOf(object)
	err := a.client.Delete(ctx, object, client.Preconditions{UID: &object.UID})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the %s: %w", ref, err)
	}
	a.say("deleted %s", ref)
	return nil
}

// unmark removes Helm's ownership annotations and label from those of the objects that are still the release's.
func (a *adoption) unmark(ctx context.Context, keys []helm.Object) error {
	for _, key := range keys {
		marked, err := a.member(ctx, key)
		if err != nil {
			return err
		}
		if marked == nil {
			continue
		}
		// Keys are removed one by one: a patch that nulls a whole map would take along what was added meanwhile.
		labels := ""
		if marked.Labels[plan.LabelManagedBy] == "Helm" {
			labels = fmt.Sprintf(`,"labels":{%q:null}`, plan.LabelManagedBy)
		}
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null,%q:null}%s}}`, plan.AnnotationHelmRelease,
			plan.AnnotationHelmNamespace, labels)
		ref := refOf(marked)
		err = a.client.Patch(ctx, marked, client.RawPatch(types.MergePatchType, patch))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("taking Helm's marks off the %s: %w", ref, err)
		}
		a.say("kept %s", ref)
	}
	return nil
}

func refOf(object *metav1.PartialObjectMetadata) plan.Ref {
	return plan.Ref{Kind: plan.Kind(object.Kind), Namespace: object.Namespace, Name: object.Name}
}

// isKept reports whether someone has asked Helm to spare the object.
func isKept(object *metav1.PartialObjectMetadata) bool {
	return object.Annotations[plan.AnnotationHelmPolicy] == "keep"
}
