package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
)

var errProbeNameTaken = errors.New("someone else's has its name; delete or rename that")

// Probe takes the proof that a leader reconciles one step further: it creates the probe, or looks for its answer. An
// answered probe is deleted before the proof is stored, so a crash leaves none behind, and at worst costs a second one.
func (c *Cluster) Probe(ctx context.Context, leader *observed.Object) (serving.Probe, error) {
	state, err := c.advanceProbe(ctx, leader)
	if err == nil {
		return serving.Probe{State: state}, nil
	}
	if isRefusal(err) {
		return serving.Probe{State: serving.Refused, Cause: err.Error()}, nil
	}
	return serving.Probe{}, fmt.Errorf("probing %s: %w", leader.Ref, err)
}

func (c *Cluster) advanceProbe(ctx context.Context, leader *observed.Object) (serving.ProbeState, error) {
	wanted, live := newProbe(leader), &unstructured.Unstructured{}
	live.SetGroupVersionKind(wanted.GroupVersionKind())
	err := c.client.Get(ctx, client.ObjectKeyFromObject(wanted), live)
	term := live.GetAnnotations()[plan.AnnotationTerm]
	phase, _, _ := unstructured.NestedString(live.Object, "status", "phase")
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return 0, err
	case term == "":
		return 0, errProbeNameTaken
	case term != serving.Term(leader):
		// An earlier leader may have answered this one.
		if err := c.deleteProbe(ctx, live); err != nil {
			return 0, err
		}
	case phase == "":
		return serving.Unanswered, nil
	default:
		return serving.Answered, c.deleteProbe(ctx, live)
	}
	return serving.Sent, c.client.Create(ctx, wanted, client.FieldOwner(plan.FieldManager))
}

func (c *Cluster) deleteProbe(ctx context.Context, probe client.Object) error {
	return client.IgnoreNotFound(c.client.Delete(ctx, probe, client.Preconditions{UID: new(probe.GetUID())}))
}

// newProbe returns an AnalysisRun whose one measurement is ten years away. Argo Rollouts starts its workers only after
// every cache has synced, and one of them then marks the run as Running. It records an Event, which a subscription
// could send, only for a run that completes.
func newProbe(leader *observed.Object) *unstructured.Unstructured {
	metric := map[string]any{
		"name": "never", "initialDelay": "87600h", "provider": map[string]any{"prometheus": map[string]any{}},
	}
	probe := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"metrics": []any{metric}}}}
	probe.SetGroupVersionKind(plan.AnalysisRun.GVK())
	probe.SetNamespace(leader.Namespace)
	probe.SetName(serving.ProbeName)
	labels := map[string]string{plan.LabelManaged: "true"}
	if id := leader.Pod.InstanceID; id != "" {
		labels[rollout.LabelInstanceID] = id
	}
	probe.SetLabels(labels)
	probe.SetAnnotations(map[string]string{plan.AnnotationTerm: serving.Term(leader)})
	// A probe that is never answered goes with the pod, also while the operator is down.
	probe.SetOwnerReferences([]metav1.OwnerReference{
		{APIVersion: "v1", Kind: string(plan.Pod), Name: leader.Name, UID: leader.UID},
	})
	return probe
}

// isRefusal tells a quota, a policy or a missing right from an error that will pass. The API server reports a webhook
// that it cannot reach as an internal error.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsNotFound(err) || errors.Is(err, errProbeNameTaken) ||
		(apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed calling webhook"))
}
