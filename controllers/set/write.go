package set

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/set"
)

var errRewritten = errors.New("the API server stored another spec than was sent; " +
	"put what an admission webhook adds into the template too, and apply this release's CRDs")

// writeAll stops at the first write that fails. Unless that was a conflict, it also returns the error by its cluster.
func (r *Reconciler) writeAll(
	ctx context.Context, owner *set.Set, w *watches, writes []set.Write,
) (map[string]error, error) {
	for _, write := range writes {
		err := r.write(ctx, owner, w, write)
		isGone := write.Current != nil && apierrors.IsNotFound(err)
		if isGone || apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
			return nil, capability.ErrConflict
		}
		if err != nil {
			err = fmt.Errorf("cannot %s the RolloutManager %s: %w", write.Verb, write.Name, err)
			return map[string]error{write.Cluster: err}, err
		}
		log.FromContext(ctx).Info("Wrote a RolloutManager", "verb", write.Verb, "rolloutManager", write.Name)
	}
	return nil, nil
}

func (r *Reconciler) write(ctx context.Context, owner *set.Set, w *watches, write set.Write) (err error) {
	managers := r.dynamic.Objects.Resource(set.Managers).Namespace(owner.Namespace)
	patch := func(operations ...operation) (*unstructured.Unstructured, error) {
		key := types.NamespacedName{Namespace: owner.Namespace, Name: write.Name}
		return r.patch(ctx, set.Managers, key, write.Current.ResourceVersion, operations...)
	}
	var written *unstructured.Unstructured
	switch write.Verb {
	case set.Create:
		object := &unstructured.Unstructured{Object: map[string]any{"spec": write.Spec}}
		object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("RolloutManager"))
		object.SetName(write.Name)
		object.SetLabels(map[string]string{v1alpha1.LabelSet: owner.Name})
		written, err = managers.Create(ctx, object, metav1.CreateOptions{FieldManager: fieldManager})
	case set.Update:
		written, err = patch(
			operation{Op: "move", From: "/spec/hostCluster", Path: "/hostCluster"},
			operation{Op: "add", Path: "/spec", Value: write.Spec},
			operation{Op: "move", From: "/hostCluster", Path: "/spec/hostCluster"})
	case set.Orphan:
		written, err = patch(operation{Op: "add", Path: "/spec/deletionPolicy", Value: v1alpha1.DeletionPolicyOrphan})
	case set.Delete:
		unchanged := &metav1.Preconditions{UID: &write.Current.UID, ResourceVersion: &write.Current.ResourceVersion}
		return managers.Delete(ctx, write.Name, metav1.DeleteOptions{Preconditions: unchanged})
	}
	if err != nil {
		return err
	}
	w.managers.Record(written)
	if !write.IsDoneIn(set.ReadManager(written)) {
		return errRewritten
	}
	return nil
}

// setFinalizer keeps the finalizer only on a set that deletes its RolloutManagers, so that no other needs the operator
// in order to go.
func (r *Reconciler) setFinalizer(ctx context.Context, current *set.Set, wanted bool) error {
	edited := &metav1.PartialObjectMetadata{ObjectMeta: *current.DeepCopy()}
	if wanted {
		controllerutil.AddFinalizer(edited, v1alpha1.FinalizerUninstall)
	} else {
		controllerutil.RemoveFinalizer(edited, v1alpha1.FinalizerUninstall)
	}
	change := operation{Op: "add", Path: "/metadata/finalizers", Value: edited.Finalizers}
	if _, err := r.patch(ctx, set.Sets, keyOf(current), current.ResourceVersion, change); err != nil {
		return capability.WriteError("changing the finalizers", err)
	}
	return nil
}

// An operation is part of a JSON patch. A merge patch would drop the nulls in a podTemplate, which delete fields.
type operation struct {
	Op    string `json:"op"`
	From  string `json:"from,omitempty"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// patch conflicts unless the object is still at the given version.
func (r *Reconciler) patch(
	ctx context.Context, resource schema.GroupVersionResource, key types.NamespacedName, version string,
	operations ...operation,
) (*unstructured.Unstructured, error) {
	unchanged := operation{Op: "replace", Path: "/metadata/resourceVersion", Value: version}
	body, err := json.Marshal(append(operations, unchanged))
	if err != nil {
		return nil, err
	}
	return r.dynamic.Objects.Resource(resource).Namespace(key.Namespace).
		Patch(ctx, key.Name, types.JSONPatchType, body, metav1.PatchOptions{FieldManager: fieldManager})
}
