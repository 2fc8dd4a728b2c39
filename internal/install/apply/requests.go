package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// perform sends one write. Each carries a precondition, so that none lands on an object other than
// the one that it was decided for.
func (a *Applier) perform(ctx context.Context, owner plan.Owner, next decision, ref plan.Ref, current *observed.Object) error {
	var response client.Object
	var err error
	switch next.verb {
	case remove:
		return a.remove(ctx, current)
	case reclaim:
		response, err = a.edit(ctx, current, func(object client.Object) error {
			return reclaimFields(object, current)
		})
	case extend:
		response, err = a.edit(ctx, current, extendSchema)
	case release, take, keep:
		response, err = a.edit(ctx, current, func(object client.Object) error {
			switch next.verb {
			case take:
				markTaken(object, owner)
			case keep:
				annotateToKeep(object)
			default:
				removeMarks(object, ref.Kind)
			}
			return nil
		})
	default:
		response, err = a.apply(ctx, next, ref, current)
	}
	if err == nil {
		a.cache.Wrote(ref, response, next.digest)
	}
	return err
}

func (a *Applier) apply(ctx context.Context, next decision, ref plan.Ref, current *observed.Object,
	options ...client.PatchOption,
) (client.Object, error) {
	request := unstructured.Unstructured{Object: next.content}
	if current == nil {
		// No stored object has this version, and a create ignores it: this creates or conflicts.
		request.SetResourceVersion("1")
	} else {
		request.SetUID(current.UID)
	}
	body, err := json.Marshal(request.Object)
	if err != nil {
		return nil, err
	}
	// A raw patch, unlike client.Apply, decodes the response into the type that the cache reads.
	response := observed.NewObject(a.client.Scheme(), ref)
	patch := client.RawPatch(types.ApplyPatchType, body)
	// An apply refuses unknown fields anyway. Validation would only parse the body again, to find repeated keys.
	return response, a.client.Patch(ctx, response, patch, append(options, client.ForceOwnership, client.FieldValidation(metav1.FieldValidationIgnore))...)
}

// rejectsUID recognises an apply that met another object of the same name, which the API server
// reports as a change to an immutable field.
func rejectsUID(err error) bool {
	var status *apierrors.StatusError
	if !errors.As(err, &status) || status.ErrStatus.Details == nil {
		return false
	}
	return slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
		return cause.Field == "metadata.uid"
	})
}

func (a *Applier) remove(ctx context.Context, current *observed.Object) error {
	// The version matters too: a user may just have put data in, or another holder taken over.
	unchanged := client.Preconditions{UID: &current.UID, ResourceVersion: &current.ResourceVersion}
	if err := a.client.Delete(ctx, observed.NewObject(a.client.Scheme(), current.Ref), unchanged); err != nil {
		return err
	}
	a.cache.Deleted(current)
	return nil
}

// edit reads an object, since the cache has only a summary, and patches what is changed.
func (a *Applier) edit(ctx context.Context, current *observed.Object, change func(client.Object) error) (client.Object, error) {
	object := observed.NewObject(a.client.Scheme(), current.Ref)
	if err := a.client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return nil, err
	}
	if object.GetUID() != current.UID {
		return nil, apierrors.NewConflict(metav1.SchemeGroupVersion.WithResource(string(current.Kind)).GroupResource(),
			current.Name, errors.New("the object was replaced"))
	}
	before, _ := object.DeepCopyObject().(client.Object)
	if err := change(object); err != nil {
		return nil, err
	}
	return object, a.client.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// amend edits an object without a plan, unless the object is missing.
func (a *Applier) amend(ctx context.Context, ref plan.Ref, doing verb, change func(client.Object) error) error {
	current := a.cache.Get(ref)
	if current == nil {
		return nil
	}
	response, err := a.edit(ctx, current, change)
	if err != nil {
		return fmt.Errorf("cannot %s %s: %w", doing, ref, err)
	}
	a.cache.Wrote(ref, response, fields.Digest{})
	a.count(ctx, ref, doing)
	return nil
}

func reclaimFields(object client.Object, current *observed.Object) error {
	ownership, err := fields.Parse(current.Kind, object.GetManagedFields())
	if err != nil {
		return err
	}
	entries, err := ownership.Reclaim(current.Made)
	object.SetManagedFields(entries)
	return err
}

func extendSchema(object client.Object) error {
	crd, ok := object.(*apiextensionsv1.CustomResourceDefinition)
	if !ok {
		return fmt.Errorf("a %T has no schema", object)
	}
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, plan.AnnotationCRDVersion, crds.Release())
	return crds.Extend(crd)
}

// removeMarks makes a Secret wholly the user's. A ConfigMap keeps our label, as it keeps our keys.
func removeMarks(object client.Object, kind plan.Kind) {
	object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), observed.RefersToManager))
	delete(object.GetAnnotations(), plan.AnnotationOwnerUID)
	if kind == plan.Secret {
		delete(object.GetLabels(), plan.LabelManaged)
	}
}
