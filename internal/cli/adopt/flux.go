package adopt

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/helm"
)

// Flux labels each object of a release with the HelmRelease that it is from.
const (
	fluxGroup          = "helm.toolkit.fluxcd.io"
	labelFluxName      = fluxGroup + "/name"
	labelFluxNamespace = fluxGroup + "/namespace"
)

// checkFlux refuses a release that Flux would install again as soon as it is retired.
func (a *adoption) checkFlux(ctx context.Context, p *proposal, members []*metav1.PartialObjectMetadata) error {
	at := slices.IndexFunc(members, func(object *metav1.PartialObjectMetadata) bool {
		return object.Labels[labelFluxName] != "" && object.Labels[labelFluxNamespace] != ""
	})
	if at < 0 {
		return nil
	}
	key := helm.Object{
		GroupKind: schema.GroupKind{Group: fluxGroup, Kind: "HelmRelease"},
		Namespace: members[at].Labels[labelFluxNamespace], Name: members[at].Labels[labelFluxName],
	}
	name := "HelmRelease " + key.Namespace + "/" + key.Name
	helmRelease := &unstructured.Unstructured{}
	found, err := a.get(ctx, key, helmRelease)
	if err != nil {
		return err
	}
	switch suspended, _, _ := unstructured.NestedBool(helmRelease.Object, "spec", "suspend"); {
	case !found:
		p.changes = append(p.changes, fmt.Sprintf("the release is from Flux's %s, which is not in this cluster; "+
			"if it is in another, suspend it there, or Flux installs the release again", name))
	case suspended:
		p.notes = append(p.notes, fmt.Sprintf("remove Flux's %s afterwards, without resuming it", name))
	default:
		return fmt.Errorf("the %s is managed by Flux, which would install it again; "+
			"set spec.suspend to true on the %s, in Git if it comes from there", a.releaseName(), name)
	}
	return nil
}
