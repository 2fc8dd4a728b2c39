package main

import (
	"errors"
	"fmt"
	"io"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// sources is kustomize's output, sorted by what becomes of each object.
type sources struct {
	bases       []*operatorsv1alpha1.ClusterServiceVersion
	deployments []*appsv1.Deployment
	crds        []*apiextensionsv1.CustomResourceDefinition
	// roles and bindings hold the namespaced kinds too, whose fields are a subset.
	roles     []*rbacv1.ClusterRole
	bindings  []*rbacv1.ClusterRoleBinding
	samples   []*unstructured.Unstructured
	scorecard []*unstructured.Unstructured
	// plain objects are shipped as they are.
	plain []*unstructured.Unstructured
}

func readSources(manifests io.Reader) (*sources, error) {
	in := &sources{}
	decoder := yaml.NewYAMLToJSONDecoder(manifests)
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("reading the manifests: %w", err)
		}
		if err := in.add(object); err != nil {
			return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	if len(in.bases) != 1 || len(in.deployments) != 1 || len(in.scorecard) != 1 {
		return nil, errors.New(
			"the manifests must hold one ClusterServiceVersion, one Deployment and one scorecard Configuration")
	}
	return in, nil
}

func (in *sources) add(object *unstructured.Unstructured) error {
	// The subscriber chooses the namespace.
	object.SetNamespace("")
	if object.GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
		in.samples = append(in.samples, object)
		return nil
	}
	switch object.GetKind() {
	case operatorsv1alpha1.ClusterServiceVersionKind:
		return appendTyped(&in.bases, object)
	case "Deployment":
		return appendTyped(&in.deployments, object)
	case "CustomResourceDefinition":
		return appendTyped(&in.crds, object)
	case "ClusterRole", "Role":
		return appendTyped(&in.roles, object)
	case "ClusterRoleBinding", "RoleBinding":
		return appendTyped(&in.bindings, object)
	case "Configuration":
		in.scorecard = append(in.scorecard, object)
	case "ConfigMap", "PodDisruptionBudget", "Service":
		in.plain = append(in.plain, object)
	case "Namespace", "ServiceAccount":
		// The subscriber makes the Namespace, and OLM makes the ServiceAccount.
	default:
		return errors.New("the bundle has no place for this kind")
	}
	return nil
}

func appendTyped[T any](list *[]*T, object *unstructured.Unstructured) error {
	typed := new(T)
	*list = append(*list, typed)
	return runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true)
}
