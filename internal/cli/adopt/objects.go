package adopt

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/helm"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// get reads an object in the version that the cluster prefers, since that of an old manifest may be gone.
// It reports whether there is one.
func (a *adoption) get(ctx context.Context, key helm.Object, into client.Object) (bool, error) {
	mapping, err := a.client.RESTMapper().RESTMapping(key.GroupKind)
	if err == nil {
		into.GetObjectKind().SetGroupVersionKind(mapping.GroupVersionKind)
		err = a.client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}, into)
	}
	switch {
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("reading the %s %s: %w", key.Kind, key.Name, err)
	default:
		return true, nil
	}
}

// member returns an object's metadata, or nil unless it exists and is still the release's.
func (a *adoption) member(ctx context.Context, key helm.Object) (*metav1.PartialObjectMetadata, error) {
	object := &metav1.PartialObjectMetadata{}
	if found, err := a.get(ctx, key, object); !found {
		return nil, err
	}
	if object.Annotations[plan.AnnotationHelmRelease] != a.Release ||
		object.Annotations[plan.AnnotationHelmNamespace] != a.target {
		return nil, nil
	}
	return object, nil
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
