package render

import (
	"slices"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// definitions are never Absent: deleting a CRD deletes every Rollout, and the pods that serve traffic.
func (in install) definitions() ([]plan.Object, error) {
	var definitions []plan.Object
	for _, name := range crds.Names {
		if !slices.Contains(in.facts.MissingCRDs, name) {
			definitions = append(definitions, plan.Object{Ref: plan.Ref{Kind: plan.CRD, Name: name}, Policy: plan.Awaited})
			continue
		}
		crd, err := crds.Load(name)
		if err != nil {
			return nil, err
		}
		crd.ObjectMeta = in.sharedMeta(name, v1alpha1.ResourceMetadata{})
		crd.Annotations[plan.AnnotationCRDVersion] = crds.Release()
		definitions = append(definitions, present(plan.CRD, plan.Default, crd))
	}
	return definitions, nil
}
