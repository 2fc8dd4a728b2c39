package rollout

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/decode"
)

// Workload is what a workloadRef names, in the Rollout's namespace.
type Workload struct {
	Kind, Name string
}

var workloadResources = map[string]schema.GroupVersionResource{
	"Deployment":  {Group: "apps", Version: "v1", Resource: "deployments"},
	"ReplicaSet":  {Group: "apps", Version: "v1", Resource: "replicasets"},
	"PodTemplate": {Version: "v1", Resource: "podtemplates"},
}

// Resource returns where the workload is served, unless Argo Rollouts does not support its kind either.
func (w Workload) Resource() (schema.GroupVersionResource, bool) {
	resource, ok := workloadResources[w.Kind]
	return resource, ok && w.Name != ""
}

func workloadOf(spec fields) *Workload {
	if ref := spec.object("workloadRef"); ref != nil {
		return &Workload{Kind: ref.text("kind"), Name: ref.text("name")}
	}
	return nil
}

// TemplatePath returns where a Rollout or a workload has its pod template.
func TemplatePath(kind string) []string {
	if kind == "PodTemplate" {
		return []string{"template"}
	}
	return []string{"spec", "template"}
}

// RawTemplate returns the pod template of a Rollout or a workload, uncopied, or nil.
func RawTemplate(object *unstructured.Unstructured) map[string]any {
	template, _, _ := unstructured.NestedFieldNoCopy(object.Object, TemplatePath(object.GetKind())...)
	return fieldsOf(template)
}

// Template decodes the pod template of a Rollout or a workload. The Rollout's CRD checks only part of it.
func Template(object *unstructured.Unstructured) (corev1.PodTemplateSpec, error) {
	var template corev1.PodTemplateSpec
	raw := RawTemplate(object)
	err := errHugeQuantity
	if !hasHugeQuantity(raw["spec"], false) {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &template)
	}
	if err != nil {
		return template, fmt.Errorf("the pod template of %s %s is malformed: %w", object.GetKind(), object.GetName(), err)
	}
	return template, nil
}

var errHugeQuantity = errors.New("a quantity has an exponent of 100 or more; write it like 500m or 128Mi")

// quantityFields are those of a pod's spec that hold a quantity, or a map of them.
var quantityFields = []string{"limits", "requests", "overhead", "sizeLimit", "divisor"}

func hasHugeQuantity(node any, inQuantity bool) bool {
	switch typed := node.(type) {
	case string:
		return inQuantity && decode.HasHugeExponent(typed)
	case []any:
		return slices.ContainsFunc(typed, func(item any) bool { return hasHugeQuantity(item, false) })
	case map[string]any:
		for name, value := range typed {
			if hasHugeQuantity(value, inQuantity || slices.Contains(quantityFields, name)) {
				return true
			}
		}
	}
	return false
}

// Images returns the images of a Rollout's or a workload's containers, in their order.
func Images(object *unstructured.Unstructured) []string {
	var images []string
	for _, container := range fields(RawTemplate(object)).object("spec").objects("containers") {
		images = append(images, container.text("image"))
	}
	return images
}
