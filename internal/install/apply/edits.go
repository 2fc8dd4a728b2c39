package apply

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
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
