package main

import (
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// blob is an entry of a file-based catalog. Their Go types live in operator-registry, which would
// bring a container toolchain with it.
type blob = map[string]any

// catalog offers one bundle, as the head of the only channel.
func catalog(csv *operatorsv1alpha1.ClusterServiceVersion, bundleImage string) []any {
	return []any{
		blob{
			"schema":         "olm.package",
			"name":           packageName,
			"defaultChannel": channelName,
			"description":    csv.Annotations["description"],
			"icon":           csv.Spec.Icon[0],
		},
		blob{
			"schema":  "olm.channel",
			"package": packageName,
			"name":    channelName,
			"entries": []blob{{"name": csv.Name, "skipRange": csv.Annotations[operatorsv1alpha1.SkipRangeAnnotationKey]}},
		},
		blob{
			"schema":     "olm.bundle",
			"package":    packageName,
			"name":       csv.Name,
			"image":      bundleImage,
			"properties": bundleProperties(csv),
			"relatedImages": append([]operatorsv1alpha1.RelatedImage{{Name: "bundle", Image: bundleImage}},
				csv.Spec.RelatedImages...),
		},
	}
}

func bundleProperties(csv *operatorsv1alpha1.ClusterServiceVersion) []blob {
	properties := []blob{{
		"type": "olm.package", "value": blob{"packageName": packageName, "version": csv.Spec.Version.String()},
	}}
	for _, crd := range csv.Spec.CustomResourceDefinitions.Owned {
		_, group, _ := strings.Cut(crd.Name, ".")
		properties = append(properties, blob{
			"type": "olm.gvk", "value": blob{"group": group, "version": crd.Version, "kind": crd.Kind},
		})
	}
	// A console shows this before anything has pulled the bundle.
	return append(properties, blob{"type": "olm.csv.metadata", "value": blob{
		"annotations":     csv.Annotations,
		"crdDescriptions": csv.Spec.CustomResourceDefinitions,
		"description":     csv.Spec.Description,
		"displayName":     csv.Spec.DisplayName,
		"installModes":    csv.Spec.InstallModes,
		"keywords":        csv.Spec.Keywords,
		"labels":          csv.Labels,
		"links":           csv.Spec.Links,
		"maturity":        csv.Spec.Maturity,
		"minKubeVersion":  csv.Spec.MinKubeVersion,
		"provider":        csv.Spec.Provider,
	}})
}
