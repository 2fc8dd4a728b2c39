package apply

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// Orphan replaces an object's owner reference with annotations that name the same RolloutManager.
// The garbage collector then leaves the object when that is deleted.
func (a *Applier) Orphan(ctx context.Context, ref plan.Ref, owner plan.Owner, manager client.ObjectKey) error {
	return a.amend(ctx, ref, "orphan", func(object client.Object) error {
		object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), observed.RefersToManager))
		annotate(object, map[string]string{
			plan.AnnotationOwner:       manager.String(),
			plan.AnnotationOwnerUID:    string(owner.UID),
			plan.AnnotationHomeCluster: owner.HomeCluster,
		})
		return nil
	})
}

// SetHomeCluster makes an object that records another cluster's operator belong to this cluster's.
func (a *Applier) SetHomeCluster(ctx context.Context, ref plan.Ref, homeCluster string) error {
	return a.amend(ctx, ref, "reclaim", func(object client.Object) error {
		annotate(object, map[string]string{plan.AnnotationHomeCluster: homeCluster})
		return nil
	})
}

func annotate(object client.Object, added map[string]string) {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	maps.Copy(annotations, added)
	object.SetAnnotations(annotations)
}
