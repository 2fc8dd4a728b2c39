package controllers_test

import (
	"fmt"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	annotationRevision = "rollout.argoproj.io/revision"
	// rolloutsController is the field manager of Argo Rollouts, whose part the functions below play.
	rolloutsController = client.FieldOwner("rollouts-controller")
)

func rolloutNamed(ns, name string) *unstructured.Unstructured {
	return manifest("{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {namespace: %s, name: %s}}", ns, name)
}

// canary returns a Rollout that pauses at steps 1 and 3, of 4. Each overlay is a merge patch, as YAML.
func canary(ns, name string, overlays ...string) *unstructured.Unstructured {
	GinkgoHelper()
	r := rolloutNamed(ns, name)
	r.Object["spec"] = parse[map[string]any](fmt.Sprintf(`{selector: {matchLabels: {app: %[1]s}},
		template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: "app:1"}]}},
		strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}, {setWeight: 60}, {pause: {}}]}}}`, name))
	for _, overlay := range overlays {
		mergeInto(r.Object, parse[map[string]any](overlay))
	}
	return r
}

func mergeInto(target, overlay map[string]any) {
	for name, value := range overlay {
		inner, isMap := value.(map[string]any)
		switch existing, hasMap := target[name].(map[string]any); {
		case value == nil:
			delete(target, name)
		case isMap && hasMap:
			mergeInto(existing, inner)
		default:
			target[name] = value
		}
	}
}

// createRollout makes a canary whose first revision is released, and deletes it after the spec.
func createRollout(ns, name string, overlays ...string) *unstructured.Unstructured {
	GinkgoHelper()
	r := create(canary(ns, name, overlays...))
	DeferCleanup(remove, rolloutNamed(ns, name))
	progressRollout(r)
	return releaseRollout(r)
}

// setImage changes the first container's image, as a user does. The controller has not seen it yet.
func setImage(r *unstructured.Unstructured, image string) {
	GinkgoHelper()
	edit(r, func(r *unstructured.Unstructured) {
		fieldOf[[]any](r, "spec", "template", "spec", "containers")[0].(map[string]any)["image"] = image
	})
}

// fieldOf returns a field of an object, uncopied, or zero if it is absent. Whole numbers are int64.
func fieldOf[T any](object *unstructured.Unstructured, path ...string) T {
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	value, _ := found.(T)
	return value
}

// observeRollout reports the present spec as seen, and merges the given YAML into the status.
func observeRollout(key *unstructured.Unstructured, status string, args ...any) (r *unstructured.Unstructured) {
	GinkgoHelper()
	Expect(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		r = get(key)
		mergeInto(r.Object, manifest(`{status: {observedGeneration: "%d"}}`, r.GetGeneration()).Object)
		if ref := fieldOf[map[string]any](r, "spec", "workloadRef"); ref != nil {
			workload := get(manifest("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}}", ref["apiVersion"], ref["kind"], r.GetNamespace(), ref["name"]))
			mergeInto(r.Object, manifest(`{status: {workloadObservedGeneration: "%d"}}`, workload.GetGeneration()).Object)
		}
		mergeInto(r.Object, manifest("{status: "+status+"}", args...).Object)
		return admin.Status().Update(ctx, r, rolloutsController)
	})).To(Succeed())
	return r
}

// progressRollout starts the next revision, at its first step. Like the controller, it writes twice.
func progressRollout(key *unstructured.Unstructured) *unstructured.Unstructured {
	GinkgoHelper()
	r := get(key)
	revision, _ := strconv.Atoi(r.GetAnnotations()[annotationRevision])
	next := r.DeepCopy()
	mergeInto(next.Object, manifest(`{metadata: {annotations: {%s: "%d"}}}`, annotationRevision, revision+1).Object)
	Expect(admin.Patch(ctx, next, client.MergeFrom(r), rolloutsController)).To(Succeed())
	return observeRollout(key, `{phase: Progressing, message: more replicas need to be updated, currentPodHash: hash-%d, currentStepIndex: 0,
		abort: null, abortedAt: null, pauseConditions: null, controllerPause: null, promoteFull: null}`, revision+1)
}

// advanceRollout moves on to a step that is no pause, as after a promotion or a retry.
func advanceRollout(key *unstructured.Unstructured, step int) {
	GinkgoHelper()
	observeRollout(key, `{phase: Progressing, message: more replicas need to be updated, currentStepIndex: %d,
		abort: null, abortedAt: null, pauseConditions: null, controllerPause: null}`, step)
}

func pauseRollout(key *unstructured.Unstructured, step int) {
	GinkgoHelper()
	observeRollout(key, `{phase: Paused, message: CanaryPauseStep, currentStepIndex: %d, controllerPause: true,
		abort: null, abortedAt: null, pauseConditions: [{reason: CanaryPauseStep, startTime: %q}]}`, step, time.Now().UTC().Format(time.RFC3339))
}

// releaseRollout makes the present revision the stable one.
func releaseRollout(key *unstructured.Unstructured) *unstructured.Unstructured {
	GinkgoHelper()
	r := get(key)
	return observeRollout(key, `{phase: Healthy, message: null, stableRS: %q, currentStepIndex: %d, updatedReplicas: 1, availableReplicas: 1,
		abort: null, abortedAt: null, pauseConditions: null, controllerPause: null, promoteFull: null}`,
		fieldOf[string](r, "status", "currentPodHash"), len(fieldOf[[]any](r, "spec", "strategy", "canary", "steps")))
}

func abortRollout(key *unstructured.Unstructured) {
	GinkgoHelper()
	observeRollout(key, `{phase: Degraded, message: "RolloutAborted: Rollout aborted update", currentStepIndex: 0,
		abort: true, abortedAt: %q, pauseConditions: null, controllerPause: null}`, time.Now().UTC().Format(time.RFC3339))
}
