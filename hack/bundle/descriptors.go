package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const widgetPrefix = "urn:alm:descriptor:com.tectonic.ui:"

// descriptor is either of two types that have the same fields.
type descriptor interface {
	operatorsv1alpha1.SpecDescriptor | operatorsv1alpha1.StatusDescriptor
}

// descriptors describes every top-level field of a schema, and the nested ones that were written.
// What was written wins over what follows from the schema.
func descriptors[D descriptor](
	written []D, schema apiextensionsv1.JSONSchemaProps, widgets func(apiextensionsv1.JSONSchemaProps) []string,
) ([]D, error) {
	byPath := map[string]operatorsv1alpha1.SpecDescriptor{}
	for name := range schema.Properties {
		byPath[name] = operatorsv1alpha1.SpecDescriptor{Path: name}
	}
	for _, entry := range written {
		d := operatorsv1alpha1.SpecDescriptor(entry)
		byPath[d.Path] = d
	}

	var all []D
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		d, field, name := byPath[path], schema, ""
		for _, name = range strings.Split(path, ".") {
			var found bool
			field, found = field.Properties[name]
			if !found {
				return nil, fmt.Errorf("a descriptor names the missing field %q", path)
			}
		}
		d.DisplayName = cmp.Or(d.DisplayName, displayName(name))
		d.Description = cmp.Or(d.Description, oneLine(field.Description))
		if d.XDescriptors == nil {
			d.XDescriptors = widgets(field)
		}
		all = append(all, D(d))
	}
	return all, nil
}

// inputWidgets leaves objects and lists to the console, which builds their form from the schema.
func inputWidgets(field apiextensionsv1.JSONSchemaProps) []string {
	var choices []string
	for _, value := range field.Enum {
		choices = append(choices, widgetPrefix+"select:"+strings.Trim(string(value.Raw), `"`))
	}
	if choices != nil {
		return choices
	}
	widgets := map[string]string{"boolean": "booleanSwitch", "integer": "number", "string": "text"}
	if widget, found := widgets[field.Type]; found {
		return []string{widgetPrefix + widget}
	}
	return nil
}

func outputWidgets(field apiextensionsv1.JSONSchemaProps) []string {
	if field.Type == "object" || field.Type == "array" {
		return nil
	}
	return []string{"urn:alm:descriptor:text"}
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// displayName turns imagePullPolicy into Image Pull Policy.
func displayName(name string) string {
	return strings.ToUpper(name[:1]) + wordBoundary.ReplaceAllString(name, "$1 $2")[1:]
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
