package main

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// clusterServiceVersion completes the hand-written base.
func (in *sources) clusterServiceVersion(r release, icon []byte) (*operatorsv1alpha1.ClusterServiceVersion, error) {
	csv := in.bases[0].DeepCopy()
	csv.Name = fmt.Sprintf("%s.v%s", packageName, r.version)
	csv.Spec.Version.Version = r.version
	csv.Spec.Icon = []operatorsv1alpha1.Icon{{Data: base64.StdEncoding.EncodeToString(icon), MediaType: "image/svg+xml"}}
	csv.Spec.RelatedImages = []operatorsv1alpha1.RelatedImage{
		{Name: "manager", Image: r.operatorImage},
		{Name: "argo-rollouts", Image: r.rolloutsImage},
		{Name: "dashboard", Image: r.dashboardImage},
	}

	examples, err := json.MarshalIndent(in.samples, "", "  ")
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&csv.ObjectMeta, "alm-examples", string(examples))
	metav1.SetMetaDataAnnotation(&csv.ObjectMeta, "containerImage", r.operatorImage)
	// Every earlier version, v0.0.x included, upgrades in one step, so a catalog needs only this bundle.
	metav1.SetMetaDataAnnotation(&csv.ObjectMeta, operatorsv1alpha1.SkipRangeAnnotationKey,
		fmt.Sprintf(">=0.0.0 <%s", r.version))

	csv.Spec.InstallStrategy, err = in.installStrategy(r)
	if err != nil {
		return nil, err
	}
	csv.Spec.CustomResourceDefinitions.Owned, err = ownedCRDs(csv.Spec.CustomResourceDefinitions.Owned, in.crds)
	return csv, err
}

// ownedCRDs completes the written entries, and adds one for each CRD that has none.
func ownedCRDs(
	written []operatorsv1alpha1.CRDDescription, crds []*apiextensionsv1.CustomResourceDefinition,
) ([]operatorsv1alpha1.CRDDescription, error) {
	owned := slices.Clone(written)
	for _, crd := range crds {
		at := slices.IndexFunc(owned, func(entry operatorsv1alpha1.CRDDescription) bool { return entry.Name == crd.Name })
		if at < 0 {
			at, owned = len(owned), append(owned, operatorsv1alpha1.CRDDescription{Name: crd.Name})
		}
		if err := describeCRD(&owned[at], crd); err != nil {
			return nil, fmt.Errorf("the owned CRD %s: %w", crd.Name, err)
		}
	}
	for _, entry := range owned {
		if entry.Kind == "" {
			return nil, fmt.Errorf("the owned CRD %s does not exist", entry.Name)
		}
	}
	return owned, nil
}

func describeCRD(entry *operatorsv1alpha1.CRDDescription, crd *apiextensionsv1.CustomResourceDefinition) error {
	if count := len(crd.Spec.Versions); count != 1 {
		return fmt.Errorf("has %d versions, and only one can be described", count)
	}
	version := crd.Spec.Versions[0]
	schema := version.Schema.OpenAPIV3Schema
	entry.Kind, entry.Version = crd.Spec.Names.Kind, version.Name
	entry.DisplayName = cmp.Or(entry.DisplayName, displayName(entry.Kind))
	entry.Description = cmp.Or(entry.Description, oneLine(schema.Description))

	var err error
	entry.SpecDescriptors, err = descriptors(entry.SpecDescriptors, schema.Properties["spec"], inputWidgets)
	if err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	entry.StatusDescriptors, err = descriptors(entry.StatusDescriptors, schema.Properties["status"], outputWidgets)
	if err != nil {
		return fmt.Errorf("status: %w", err)
	}
	return nil
}
