package main

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	appNamespace = "shop"
	oldImage     = "example.com/web:v1"
	newImage     = "example.com/web:v2"
)

//go:embed rollout.yaml
var rolloutManifest []byte

// rolloutView is the part of a Rollout that the demo reads.
type rolloutView struct {
	Spec struct {
		Replicas int `json:"replicas"`
		Strategy struct {
			Canary struct {
				Steps []struct {
					SetWeight *int `json:"setWeight"`
				} `json:"steps"`
			} `json:"canary"`
		} `json:"strategy"`
	} `json:"spec"`
	Status struct {
		Phase            string `json:"phase"`
		Message          string `json:"message"`
		CurrentStepIndex int    `json:"currentStepIndex"`
	} `json:"status"`
}

// stage is a state in which a Rollout rests until someone acts.
type stage struct {
	phase        string
	step, weight int
}

func (d *demo) releaseCanary(ctx context.Context) error {
	if err := d.createNamespace(ctx, appNamespace); err != nil {
		return err
	}
	rollout, err := d.createFrom(ctx, rolloutManifest)
	if err != nil {
		return err
	}
	var view rolloutView
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(rollout.Object, &view); err != nil {
		return err
	}
	steps := view.Spec.Strategy.Canary.Steps

	say("Rollout %s/%s goes from %s to %s.", appNamespace, rollout.GetName(), oldImage, newImage)
	say("The demo counts the ready pods at each pause, and then promotes it.")
	// The admission plugin that checks owner references refreshes its list of kinds every 30 seconds.
	say("The first row can take half a minute, until the API server lets the new kind own objects.\n")
	say("  %-8s %-5s %-7s %s", "PHASE", "STEP", "WEIGHT", "READY PODS")
	if err := d.showStage(ctx, rollout, stage{phase: "Healthy", step: len(steps)}); err != nil {
		return err
	}

	if err := d.setImage(ctx, rollout, newImage); err != nil {
		return err
	}
	promote := client.RawPatch(types.MergePatchType, []byte(`{"status":{"pauseConditions":null}}`))
	weight := 0
	for i, step := range steps {
		if step.SetWeight != nil {
			weight = *step.SetWeight
			continue
		}
		if err := d.showStage(ctx, rollout, stage{phase: "Paused", step: i, weight: weight}); err != nil {
			return err
		}
		if err := d.cluster.Client.Status().Patch(ctx, rollout, promote); err != nil {
			return err
		}
	}
	return d.showStage(ctx, rollout, stage{phase: "Healthy", step: len(steps), weight: 100})
}

func (d *demo) setImage(ctx context.Context, rollout *unstructured.Unstructured, image string) error {
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":%q}]`, image)
	return d.cluster.Client.Patch(ctx, rollout, client.RawPatch(types.JSONPatchType, patch))
}

// awaitStatus waits until the Rollout's status shows the phase and the step, and then accepts it too.
func (d *demo) awaitStatus(
	ctx context.Context, rollout *unstructured.Unstructured, want stage, then func(rolloutView) error,
) error {
	return d.awaitObject(ctx, fmt.Sprintf("the Rollout to be %s at step %d", want.phase, want.step),
		rollout, func() error {
			var view rolloutView
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(rollout.Object, &view); err != nil {
				return err
			}
			status := view.Status
			if status.Phase != want.phase || status.CurrentStepIndex != want.step {
				return fmt.Errorf("it is %q at step %d: %s", status.Phase, status.CurrentStepIndex, status.Message)
			}
			return then(view)
		})
}

// showStage waits until both the Rollout's status and its pods are at the stage, and prints them.
func (d *demo) showStage(ctx context.Context, rollout *unstructured.Unstructured, want stage) error {
	return d.awaitStatus(ctx, rollout, want, func(view rolloutView) error {
		status, replicas := view.Status, view.Spec.Replicas
		pods, err := d.readyPods(ctx, appNamespace)
		if err != nil {
			return err
		}
		ready := map[string]int{}
		for _, pod := range pods {
			ready[pod.Spec.Containers[0].Image]++
		}
		stable, canary := ready[oldImage], ready[newImage]
		if stable+canary != replicas || canary*100 != replicas*want.weight {
			return fmt.Errorf("%d old and %d new pods are ready, for a weight of %d%%", stable, canary, want.weight)
		}
		say("  %-8s %-5s %5d%%  %s%s  %d of v1, %d of v2",
			status.Phase, fmt.Sprintf("%d/%d", status.CurrentStepIndex, len(view.Spec.Strategy.Canary.Steps)), want.weight,
			strings.Repeat("#", canary), strings.Repeat(".", stable), stable, canary)
		return nil
	})
}

func (d *demo) readyPods(ctx context.Context, namespace string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := d.cluster.Client.List(ctx, &pods, client.InNamespace(namespace))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return !slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
			return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		})
	}), err
}
