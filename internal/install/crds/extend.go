package crds

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Extend adds the fields that Gaps reports to a cluster's CRD. It removes nothing: the CRD may come
// from a newer release than the embedded one, and the API server prunes stored values whose field is gone.
func Extend(installed *apiextensionsv1.CustomResourceDefinition) error {
	embedded, err := Load(installed.Name)
	if err == nil {
		extend(schemaOf(embedded), schemaOf(installed))
	}
	return err
}

func extend(wanted, have *apiextensionsv1.JSONSchemaProps) {
	if !sameType(wanted, have) {
		return
	}
	if prunesAllKeys(have) && keepsAllKeys(wanted) {
		*have = *wanted
		return
	}
	// Releases make fields optional, and an older schema would refuse objects that leave them out.
	have.Required = slices.DeleteFunc(have.Required, func(name string) bool {
		_, known := wanted.Properties[name]
		return known && !slices.Contains(wanted.Required, name)
	})
	for name, property := range wanted.Properties {
		if existing, ok := have.Properties[name]; ok {
			extend(&property, &existing)
			have.Properties[name] = existing
		} else if !keepsAllKeys(have) {
			if have.Properties == nil {
				have.Properties = map[string]apiextensionsv1.JSONSchemaProps{}
			}
			have.Properties[name] = property
		}
	}
	if wanted.Items != nil && have.Items != nil {
		extend(wanted.Items.Schema, have.Items.Schema)
	}
}
