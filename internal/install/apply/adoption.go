package apply

import (
	"context"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// mayTake reports whether adoption makes someone else's object ours. Another cluster's is never taken.
func mayTake(owner plan.Owner, want plan.Object, current *observed.Object) bool {
	return owner.Adopt && !current.Made && (want.Policy == plan.Exclusive || want.Kind == plan.CRD)
}

// mustKeep reports whether an object of the adopted install stays in use, and is not yet safe from pruning.
func mustKeep(owner plan.Owner, want plan.Object, current *observed.Object) bool {
	if !owner.Adopt || current.Kept || current.Deleting {
		return false
	}
	if want.Kind == plan.CRD {
		// A CRD of ours needs them too: Helm may have taken it over between two adoptions.
		return true
	}
	inUse := holdsData(want.Kind) || (want.Kind == plan.ServiceAccount && want.Policy != plan.Absent)
	// The Secret in Argo Rollouts' install.yaml has no labels.
	ofInstall := current.PartOf || (want.Kind == plan.Secret && want.Policy != plan.Absent)
	return inUse && (current.InRelease || (ofInstall && !current.Made))
}

func holdsData(kind plan.Kind) bool { return kind == plan.Secret || kind == plan.ConfigMap }

// isHeldForRelease reports whether the guard refuses to delete an object until its Helm release is retired.
func isHeldForRelease(owner plan.Owner, current *observed.Object) bool {
	return holdsData(current.Kind) && current.InRelease && (current.Adopted || owner.Adopt)
}

// successorOf returns what is wanted in place of an object that had to be deleted. Helm prunes by
// name, so the replacement of an adopted object needs shielding too.
func successorOf(owner plan.Owner, want plan.Object, deleted *observed.Object) plan.Object {
	if want.Body != nil && (deleted.Adopted || mayTake(owner, want, deleted)) {
		want.Body, _ = want.Body.DeepCopyObject().(plan.Manifest)
		annotate(want.Body, plan.KeepAnnotations)
	}
	return want
}

// takenByApply is true of roles, which cannot be patched while they have rules that we do not hold.
func takenByApply(kind plan.Kind) bool {
	return kind == plan.Role || kind == plan.ClusterRole
}

func markTaken(object client.Object, owner plan.Owner) {
	annotate(object, plan.KeepAnnotations)
	if object.GetNamespace() == "" {
		annotate(object, map[string]string{plan.AnnotationHomeCluster: owner.HomeCluster})
	}
	labels := map[string]string{}
	maps.Copy(labels, object.GetLabels())
	labels[plan.LabelManaged] = "true"
	object.SetLabels(labels)
}

// Retire deletes an adopted object that ours has replaced.
func (a *Applier) Retire(ctx context.Context, theirs *observed.Object) error {
	err := a.client.Delete(ctx, observed.NewObject(a.client.Scheme(), theirs.Ref), client.Preconditions{UID: &theirs.UID})
	if err == nil {
		countWrite(ctx, theirs.Ref, remove)
	} else if !apierrors.IsNotFound(err) {
		return fmt.Errorf("cannot delete %s: %w", theirs.Ref, err)
	}
	return nil
}
