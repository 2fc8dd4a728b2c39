package reload_test

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

const (
	domain   = "reloader.stakater.com/"
	auto     = domain + "auto: 'true'"
	debounce = 2 * time.Second
	epoch    = "epoch"
	// usesBoth is a pod that refers to the ConfigMap a, which is pinned, and to the Secret b, which is not.
	usesBoth = "{containers: [{name: app, image: '0', envFrom: [{configMapRef: {name: a}}, {secretRef: {name: b}}]}]}"
)

var (
	refA = reload.Ref{Kind: reload.ConfigMap, Name: "a"}
	refB = reload.Ref{Kind: reload.Secret, Name: "b"}
)

// rolloutOf returns a Rollout on which any record counts as the operator's.
func rolloutOf(g Gomega, annotations, podAnnotations, pod string) *unstructured.Unstructured {
	content, err := yaml.YAMLToJSON(fmt.Appendf(nil, `{apiVersion: argoproj.io/v1alpha1, kind: Rollout,
		metadata: {namespace: shop, name: web, generation: 1, resourceVersion: "1", annotations: {%s}, managedFields: [
			{manager: argo-rollouts-manager, fieldsV1: {"f:metadata": {"f:annotations": {"f:%s": {}}}}}]},
		spec: {template: {metadata: {annotations: {%s}}, spec: %s}}}`,
		annotations, reload.AnnotationRecord, podAnnotations, pod))
	g.Expect(err).NotTo(HaveOccurred())
	object := &unstructured.Unstructured{}
	g.Expect(object.UnmarshalJSON(content)).To(Succeed())
	return object
}

func policyOf(spec v1alpha1.ReloadSpec, object *unstructured.Unstructured) *reload.Policy {
	subject := reload.ReadSubject(object)
	return reload.NewPolicy(spec, subject.Annotations, &subject.Template, nil)
}
