package apply

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// plainKinds are created by POST, which costs the API server less than an apply. Whoever posts an object also owns the
// defaults that the API server fills in, which would look like drift, so these are the kinds that get none.
var plainKinds = []plan.Kind{
	plan.ServiceAccount, plan.Role, plan.RoleBinding, plan.ConfigMap, plan.Secret, plan.NetworkPolicy,
}

// send makes one write. Each carries a precondition, so that none lands on an object other than the one that it was
// decided for.
func (a *Applier) send(ctx context.Context, owner plan.Owner, next decision) error {
	if next.verb == remove {
		return a.remove(ctx, next.current)
	}
	if next.newOwner != nil {
		if err := a.confirmOwner(ctx, next.ref.Namespace, next.newOwner); err != nil {
			return err
		}
	}
	var response client.Object
	var err error
	switch {
	case next.verb == create && a.PlainCreate && slices.Contains(plainKinds, next.ref.Kind):
		response = next.body.DeepCopyObject().(client.Object)
		err = a.client.Create(ctx, response, client.FieldOwner(plan.CreateFieldManager))
	case next.verb == create, next.verb == update:
		response, err = a.apply(ctx, next)
	default:
		response, err = a.edit(ctx, next.current, editFor(owner, next))
	}
	if err == nil {
		a.rewrites.note(next, a.cache.Record(next.ref, response))
	}
	return err
}

func (a *Applier) apply(ctx context.Context, next decision, options ...client.PatchOption) (client.Object, error) {
	content, err := plan.Content(next.body)
	if err != nil {
		return nil, err
	}
	request := unstructured.Unstructured{Object: content}
	if next.current == nil {
		// No stored object has this version, and a create ignores it: this creates or conflicts.
		request.SetResourceVersion("1")
	} else {
		request.SetUID(next.current.UID)
	}
	body, err := json.Marshal(request.Object)
	if err != nil {
		return nil, err
	}
	// An apply refuses unknown fields anyway. Validation would only parse the body again, to find repeated keys.
	options = append(options, client.ForceOwnership, client.FieldValidation(metav1.FieldValidationIgnore))
	// A raw patch, unlike client.Apply, decodes the response into the type that the cache reads.
	response := observed.NewObject(a.client.Scheme(), next.ref)
	return response, a.client.Patch(ctx, response, client.RawPatch(types.ApplyPatchType, body), options...)
}

// rejectsUID recognises an apply that met another object of the same name, which the API server reports as a change
// to an immutable field.
func rejectsUID(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil {
		return false
	}
	return slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
		return cause.Field == "metadata.uid"
	})
}

func (a *Applier) remove(ctx context.Context, current *observed.Object) error {
	// The version matters too: a user may just have put data in, or another RolloutManager taken the object over.
	unchanged := client.Preconditions{UID: &current.UID, ResourceVersion: &current.ResourceVersion}
	if err := a.client.Delete(ctx, observed.NewObject(a.client.Scheme(), current.Ref), unchanged); err != nil {
		return err
	}
	a.cache.RecordDeletion(current)
	return nil
}

// edit reads an object, since the cache has only a summary, and patches what change has changed.
func (a *Applier) edit(ctx context.Context, current *observed.Object, change editFunc) (client.Object, error) {
	object := observed.NewObject(a.client.Scheme(), current.Ref)
	if err := a.client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return nil, err
	}
	if object.GetUID() != current.UID {
		resource := metav1.SchemeGroupVersion.WithResource(string(current.Kind)).GroupResource()
		return nil, apierrors.NewConflict(resource, current.Name, errors.New("the object was replaced"))
	}
	patch := client.MergeFromWithOptions(object.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if err := change(object); err != nil {
		return nil, err
	}
	return object, a.client.Patch(ctx, object, patch)
}
