package controllers_test

import (
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	annotationRevision = "rollout.argoproj.io/revision"
	// rolloutsController is the field manager of Argo Rollouts, whose part the functions below play.
	rolloutsController = client.FieldOwner("rollouts-controller")
)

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
		testenv.Merge(r, `{status: {observedGeneration: "%d"}}`, r.GetGeneration())
		ref := fieldOf[map[string]any](r, "spec", "workloadRef")
		if ref != nil {
			workload := get(manifest("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}}", ref["apiVersion"],
				ref["kind"], r.GetNamespace(), ref["name"]))
			testenv.Merge(r, `{status: {workloadObservedGeneration: "%d"}}`, workload.GetGeneration())
		}
		testenv.Merge(r, "{status: "+status+"}", args...)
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
	testenv.Merge(next, `{metadata: {annotations: {%s: "%d"}}}`, annotationRevision, revision+1)
	Expect(admin.Patch(ctx, next, client.MergeFrom(r), rolloutsController)).To(Succeed())
	return observeRollout(key,
		`{phase: Progressing, message: more replicas need to be updated, currentPodHash: hash-%d, currentStepIndex: 0,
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
	observeRollout(key, "%s", testenv.PausedStatus(step))
}

// releaseRollout makes the present revision the stable one.
func releaseRollout(key *unstructured.Unstructured) *unstructured.Unstructured {
	GinkgoHelper()
	r := get(key)
	return observeRollout(key,
		`{phase: Healthy, message: null, stableRS: %q, currentStepIndex: %d, updatedReplicas: 1, availableReplicas: 1,
		abort: null, abortedAt: null, pauseConditions: null, controllerPause: null, promoteFull: null}`,
		fieldOf[string](r, "status", "currentPodHash"), len(fieldOf[[]any](r, "spec", "strategy", "canary", "steps")))
}

func abortRollout(key *unstructured.Unstructured) {
	GinkgoHelper()
	observeRollout(key, `{phase: Degraded, message: "RolloutAborted: Rollout aborted update", currentStepIndex: 0,
		abort: true, abortedAt: %q, pauseConditions: null, controllerPause: null}`, time.Now().UTC().Format(time.RFC3339))
}
