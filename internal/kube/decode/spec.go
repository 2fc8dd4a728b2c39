// Package decode turns what users wrote into API types, with errors that name the field.
package decode

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// Spec decodes a stored spec. One that the API server accepted can still be too large, or unreadable: the
// CRD's pattern for quantities is wider than Go's parser. It then returns only the lifecycleFields.
func Spec(raw []byte) (v1alpha1.RolloutManagerSpec, error) {
	var spec v1alpha1.RolloutManagerSpec
	if len(raw) == 0 {
		return spec, nil
	}
	if err := checkSize(raw); err != nil {
		return lifecycleFields(raw), err
	}
	var entries map[string]any
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &entries); err != nil {
		return spec, fmt.Errorf("spec: %w", err)
	}
	// Unknown fields are ignored, because the CRD may be from a newer release.
	if err := (decoder{}).decode(field.NewPath("spec"), entries, &spec); err != nil {
		return lifecycleFields(raw), err
	}
	return spec, nil
}

// lifecycleFields reads the fields that count even while a spec is invalid: where the install is, how to remove
// it, and what keeps running. The CRD validates these in full, so they always decode.
func lifecycleFields(raw []byte) v1alpha1.RolloutManagerSpec {
	var only struct {
		NamespaceScoped bool                      `json:"namespaceScoped"`
		HostCluster     *v1alpha1.HostClusterSpec `json:"hostCluster"`
		DeletionPolicy  v1alpha1.DeletionPolicy   `json:"deletionPolicy"`
		InstanceID      string                    `json:"instanceID"`
		Adopt           bool                      `json:"adopt"`
		Suspend         bool                      `json:"suspend"`
		Reload          *v1alpha1.ReloadSpec      `json:"reload"`
	}
	_ = kjson.UnmarshalCaseSensitivePreserveInts(raw, &only)
	return v1alpha1.RolloutManagerSpec{
		NamespaceScoped: only.NamespaceScoped, HostCluster: only.HostCluster, DeletionPolicy: only.DeletionPolicy,
		InstanceID: only.InstanceID, Adopt: only.Adopt, Suspend: only.Suspend, Reload: only.Reload,
	}
}
