package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// Orphan replaces an object's owner reference with annotations that name the same RolloutManager.
// The garbage collector then leaves the object when that is deleted.
func (a *Applier) Orphan(ctx context.Context, current *observed.Object, owner client.ObjectKey, homeID string) error {
	return a.editOwner(ctx, current, "orphan", func(object client.Object) error {
		object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), observed.RefersToManager))
		annotate(object, map[string]string{
			plan.AnnotationOwner:       owner.String(),
			plan.AnnotationOwnerUID:    string(current.OwnerUID),
			plan.AnnotationHomeCluster: homeID,
		})
		return nil
	})
}

// SetHomeCluster makes an object that records another cluster's operator belong to this cluster's.
func (a *Applier) SetHomeCluster(ctx context.Context, current *observed.Object, homeID string) error {
	return a.editOwner(ctx, current, reclaim, func(object client.Object) error {
		annotate(object, map[string]string{plan.AnnotationHomeCluster: homeID})
		return nil
	})
}

func (a *Applier) editOwner(ctx context.Context, current *observed.Object, doing verb, change editFunc) error {
	response, err := a.edit(ctx, current, change)
	if err != nil {
		return fmt.Errorf("cannot %s %s: %w", doing, current.Ref, err)
	}
	a.cache.Record(current.Ref, response)
	countWrite(ctx, current.Ref, doing)
	return nil
}

// confirmOwner reads a RolloutManager past the cache, before an object that has no owner reference gets one. The
// garbage collector may just have removed that reference, for a deletion that orphans.
func (a *Applier) confirmOwner(ctx context.Context, namespace string, reference *metav1.OwnerReference) error {
	owner := &metav1.PartialObjectMetadata{}
	owner.SetGroupVersionKind(plan.RolloutManager.GVK())
	err := a.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: reference.Name}, owner)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if owner.UID != reference.UID || owner.DeletionTimestamp != nil {
		return errors.New("the RolloutManager is being deleted")
	}
	return nil
}
