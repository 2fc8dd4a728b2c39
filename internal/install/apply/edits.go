package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// An editFunc changes a whole object in a way that an apply cannot.
type editFunc func(client.Object) error

func editFor(owner plan.Owner, next decision) editFunc {
	return func(object client.Object) error {
		switch next.verb {
		case reclaim:
			return reclaimFields(object, next.current)
		case extend:
			annotate(object, map[string]string{plan.AnnotationCRDVersion: crds.Release()})
			return crds.Extend(object.(*apiextensionsv1.CustomResourceDefinition))
		case take:
			markTaken(object, owner)
		case keep:
			annotate(object, plan.KeepAnnotations)
		case release:
			removeMarks(object, next.ref.Kind)
		}
		return nil
	}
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

// removeMarks makes a Secret wholly the user's. A ConfigMap keeps our label, as it keeps our keys.
func removeMarks(object client.Object, kind plan.Kind) {
	object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), observed.RefersToManager))
	delete(object.GetAnnotations(), plan.AnnotationOwnerUID)
	if kind == plan.Secret {
		delete(object.GetLabels(), plan.LabelManaged)
	}
}

func annotate(object client.Object, added map[string]string) {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	maps.Copy(annotations, added)
	object.SetAnnotations(annotations)
}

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

// TakeFromOLM makes a CRD that an earlier bundle left ours. OLM's marks go, since uninstallers delete the CRDs that
// have them. The keep annotations make up for any that OLM erased when it wrote over another tool's CRD.
func (a *Applier) TakeFromOLM(ctx context.Context, current *observed.Object, homeID string) error {
	isOLMs := func(key, _ string) bool {
		return key == plan.LabelOLMManaged || strings.HasPrefix(key, plan.LabelPrefixOurPackage) ||
			strings.HasPrefix(key, plan.AnnotationPrefixOLMAlongside)
	}
	return a.editOwner(ctx, current, take, func(object client.Object) error {
		markTaken(object, plan.Owner{HomeCluster: homeID})
		maps.DeleteFunc(object.GetLabels(), isOLMs)
		maps.DeleteFunc(object.GetAnnotations(), isOLMs)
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
