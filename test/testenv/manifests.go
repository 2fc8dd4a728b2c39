package testenv

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Manifest returns the object that a test has written as YAML. It panics if that does not parse.
func Manifest(format string, args ...any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	utilruntime.Must(yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), &object.Object))
	return object
}

// Decode returns the objects in a stream of YAML documents.
func Decode(text string) (objects []*unstructured.Unstructured, err error) {
	decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// RolloutManager names a RolloutManager.
func RolloutManager(ns, name string) *unstructured.Unstructured {
	return Manifest("{apiVersion: argoproj.io/v1alpha1, kind: RolloutManager, metadata: {namespace: %q, name: %q}}",
		ns, name)
}

// Rollout names a Rollout.
func Rollout(ns, name string) *unstructured.Unstructured {
	return Manifest("{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {namespace: %q, name: %q}}", ns, name)
}

// Canary returns a Rollout that pauses at steps 1 and 3, of 4. Each overlay is a merge patch, as YAML.
func Canary(ns, name string, overlays ...string) *unstructured.Unstructured {
	rollout := Rollout(ns, name)
	Merge(rollout, `spec: {selector: {matchLabels: {app: %[1]s}},
		template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:1"}]}},
		strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}, {setWeight: 60}, {pause: {}}]}}}`, name)
	for _, overlay := range overlays {
		Merge(rollout, "%s", overlay)
	}
	return rollout
}

// PausedStatus returns, as YAML, what Argo Rollouts merges into a Rollout's status when it reaches a pause.
func PausedStatus(step int) string {
	return fmt.Sprintf(`{phase: Paused, message: CanaryPauseStep, currentStepIndex: %d, controllerPause: true,
		abort: null, abortedAt: null, pauseConditions: [{reason: CanaryPauseStep, startTime: %q}]}`,
		step, time.Now().UTC().Format(time.RFC3339))
}

// Merge applies a merge patch, written as YAML, to an object in memory.
func Merge(object *unstructured.Unstructured, format string, args ...any) {
	mergeInto(object.Object, Manifest(format, args...).Object)
}

func mergeInto(target, overlay map[string]any) {
	for name, value := range overlay {
		inner, isMap := value.(map[string]any)
		existing, hasMap := target[name].(map[string]any)
		switch {
		case value == nil:
			delete(target, name)
		case isMap && hasMap:
			mergeInto(existing, inner)
		default:
			target[name] = value
		}
	}
}

// StubCRD stands in for the CRD of another project. It accepts any object of the kind.
func StubCRD(group, version, kind, plural string) *apiextensionsv1.CustomResourceDefinition {
	stub := CRD(plural + "." + group)
	utilruntime.Must(yaml.UnmarshalStrict(fmt.Appendf(nil, `{
		group: %s, scope: Namespaced, names: {kind: %s, plural: %s}, versions: [{name: %s, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`,
		group, kind, plural, version), &stub.Spec))
	return stub
}
