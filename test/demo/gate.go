package main

import (
	"context"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/simnode"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const gateSample = "trigger-smoke-test.yaml"

// trial is one canary that goes through the gate.
type trial struct {
	image    string
	exitCode int32
	run      v1alpha1.TriggerPhase
	after    stage
}

func (d *demo) showGate(ctx context.Context) error {
	for _, sample := range []string{testenv.TriggerAccount, gateSample} {
		if err := d.cluster.CreateSample(ctx, appNamespace, sample); err != nil {
			return err
		}
	}
	gate := &v1alpha1.RolloutTrigger{ObjectMeta: testenv.Named(appNamespace, "smoke-test")}
	if err := d.awaitObject(ctx, "the trigger to be Ready", gate, func() error {
		if !meta.IsStatusConditionTrue(gate.Status.Conditions, v1alpha1.ConditionReady) {
			return fmt.Errorf("its conditions are %v", gate.Status.Conditions)
		}
		return nil
	}); err != nil {
		return err
	}
	say("config/samples/%s runs a Job at the first pause, and promotes or aborts.", gateSample)
	say("The Job and its controller are real. No test runs: the demo reports its pod's exit code.")

	for _, t := range []trial{
		{image: "example.com/web:v3", exitCode: 1, run: v1alpha1.TriggerFailed, after: stage{phase: "Degraded"}},
		{image: "example.com/web:v4", exitCode: 0, run: v1alpha1.TriggerSucceeded, after: stage{phase: "Paused", step: 3}},
	} {
		if err := d.showTrial(ctx, gate, t); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) showTrial(ctx context.Context, gate *v1alpha1.RolloutTrigger, t trial) error {
	rollout := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(rolloutManifest, rollout); err != nil {
		return err
	}
	if err := d.setImage(ctx, rollout, t.image); err != nil {
		return err
	}
	fmt.Println()
	say("Canary of %s", t.image)
	pod, err := d.awaitTestPod(ctx, t.image)
	if err != nil {
		return err
	}
	say("  The trigger created the Job %s", pod.Labels[batchv1.JobNameLabel])
	if err := simnode.Exit(ctx, d.cluster.Client, pod, t.exitCode); err != nil {
		return err
	}
	say("  Simulated: its pod exits with %d", t.exitCode)

	if err := d.awaitObject(ctx, "the run to end as "+string(t.run), gate, func() error {
		runs := gate.Status.Runs
		if len(runs) == 0 || runs[0].Phase != t.run {
			return fmt.Errorf("the runs are %+v", runs)
		}
		return nil
	}); err != nil {
		return err
	}
	actions := gate.Status.Runs[0].Actions
	say("  The run %s: %s", t.run, actions[len(actions)-1].Message)
	return d.awaitStatus(ctx, rollout, t.after, func(view rolloutView) error {
		say("  The Rollout is %s at step %d: %s", view.Status.Phase, view.Status.CurrentStepIndex, view.Status.Message)
		return nil
	})
}

func (d *demo) awaitTestPod(ctx context.Context, image string) (found *corev1.Pod, err error) {
	err = await(ctx, "a Job's pod with "+image, func() error {
		var pods corev1.PodList
		err := d.cluster.Client.List(ctx, &pods, client.InNamespace(appNamespace), client.HasLabels{batchv1.JobNameLabel})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if pod.Status.Phase == corev1.PodRunning && pod.Spec.Containers[0].Image == image {
				found = &pod
				return nil
			}
		}
		return errors.New("none is running")
	})
	return found, err
}
