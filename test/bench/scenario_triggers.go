package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	triggersPerNamespace = 10
	rolloutsPerTrigger   = 2

	// gateManifest is a smoke test with a filter and two expressions. It takes a namespace and a team.
	gateManifest = `{apiVersion: argoproj.io/v1alpha1, kind: RolloutTrigger, metadata: {namespace: %s, name: %[2]s}, spec: {
		serviceAccountName: release-bot,
		dependencies: [{name: paused, selector: {matchLabels: {team: %[2]s}}, event: Paused, filter: event.step == 1}],
		actions: [{name: test, wait: {}, create: {resource: {apiVersion: batch/v1, kind: Job, metadata: {name: "${{ event.rollout }}"},
			spec: {template: {spec: {restartPolicy: Never, containers: [{name: test, image: "${{ event.images[0] }}"}]}}}}}},
			{name: promote, rollout: Promote}],
		onFailure: [{name: abort, rollout: Abort}]}}`
	// gatedManifest takes a namespace, a name and a team.
	gatedManifest = `{apiVersion: argoproj.io/v1alpha1, kind: Rollout,
		metadata: {namespace: %s, name: %[2]s, labels: {team: %[3]s}, annotations: {rollout.argoproj.io/revision: "2"}},
		spec: {selector: {matchLabels: {app: %[2]s}}, strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}]}},
			template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: "app:2"}]}}}}`
	// pausePatch is what the controller writes at the pause. It takes the time.
	pausePatch = `{"status": {"observedGeneration": "1", "phase": "Paused", "currentPodHash": "new", "stableRS": "old", "currentStepIndex": 1,
		"controllerPause": true, "pauseConditions": [{"reason": "CanaryPauseStep", "startTime": %q}]}}`
)

// measureTriggers pauses one Rollout after the other, and times the Job that its trigger creates. No Job
// ends, so the memory includes a run and a watch for each.
func measureTriggers(ctx context.Context, r *rig) error {
	if err := r.startWithOneInstall(ctx, namespaceScope); err != nil {
		return err
	}
	size := r.options.triggers
	rollouts, err := r.addTriggers(ctx, size)
	if err != nil {
		return err
	}
	situation := fmt.Sprintf("%d triggers and %d Rollouts", size, len(rollouts))
	if err := r.reportMemory(situation, triggersMemory[size]); err != nil {
		return err
	}

	times := make([]time.Duration, min(r.options.samples, len(rollouts)))
	log.Printf("  pausing %d Rollouts", len(times))
	for i := range times {
		if times[i], err = r.timeGate(ctx, rollouts[i*len(rollouts)/len(times)]); err != nil {
			return err
		}
	}
	r.report.addTimes("from a pause to its Job, "+situation, times, triggerDelay[size], target{})
	if err := r.awaitRest(ctx); err != nil {
		return err
	}
	return r.reportMemory(fmt.Sprintf("the same with %d runs waiting for Jobs", len(times)), triggersMemory[size])
}

// addTriggers returns the Rollouts, once every trigger is armed.
func (r *rig) addTriggers(ctx context.Context, n int) ([]ref, error) {
	namespaces, err := r.createNamespaces(ctx, (n+triggersPerNamespace-1)/triggersPerNamespace)
	if err != nil {
		return nil, err
	}
	for _, namespace := range namespaces {
		if err := r.cluster.CreateSample(ctx, namespace, testenv.TriggerAccount); err != nil {
			return nil, err
		}
	}
	var rollouts []ref
	group, creating := errgroup.WithContext(ctx)
	group.SetLimit(creators)
	add := func(format string, args ...any) {
		group.Go(func() error {
			object := &unstructured.Unstructured{}
			if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), object); err != nil {
				return err
			}
			return r.cluster.Client.Create(creating, object)
		})
	}
	for i := range n {
		namespace, team := namespaces[i/triggersPerNamespace], fmt.Sprintf("team-%d", i)
		for j := range rolloutsPerTrigger {
			name := fmt.Sprintf("%s-app-%d", team, j)
			rollouts = append(rollouts, ref{"argoproj.io/v1alpha1", "Rollout", namespace, name})
			add(gatedManifest, namespace, name, team)
		}
		add(gateManifest, namespace, team)
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := r.awaitRest(ctx); err != nil {
		return nil, err
	}
	return rollouts, r.checkArmed(ctx)
}

func (r *rig) checkArmed(ctx context.Context) error {
	var triggers v1alpha1.RolloutTriggerList
	if err := r.cluster.Client.List(ctx, &triggers); err != nil {
		return err
	}
	for _, t := range triggers.Items {
		if len(t.Status.Memory.Rollouts) != rolloutsPerTrigger {
			return fmt.Errorf("the trigger %s has not seen its Rollouts: %+v", t.Name, t.Status)
		}
	}
	return nil
}

func (r *rig) timeGate(ctx context.Context, rollout ref) (time.Duration, error) {
	pause := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, pausePatch, time.Now().UTC().Format(time.RFC3339)))
	return r.timeReaction(ctx, ref{"batch/v1", "Job", rollout.namespace, ""},
		func() error { return r.cluster.Client.Status().Patch(ctx, rollout.object(), pause) },
		func(job *unstructured.Unstructured) bool { return strings.HasPrefix(job.GetName(), rollout.name+"-") })
}
