package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	triggersPerNamespace = 10
	rolloutsPerTrigger   = 2

	// gateManifest is a smoke test with a filter and two expressions. It takes a namespace and a team.
	gateManifest = `{apiVersion: argoproj.io/v1alpha1, kind: RolloutTrigger,
		metadata: {namespace: %s, name: %[2]s}, spec: {
		serviceAccountName: release-bot,
		dependencies: [{name: paused, selector: {matchLabels: {team: %[2]s}}, event: Paused, filter: event.step == 1}],
		actions: [{name: test, wait: {},
		create: {resource: {apiVersion: batch/v1, kind: Job, metadata: {name: "${{ event.rollout }}"},
			spec: {template: {spec: {restartPolicy: Never, containers: [{name: test, image: "${{ event.images[0] }}"}]}}}}}},
			{name: promote, rollout: Promote}],
		onFailure: [{name: abort, rollout: Abort}]}}`
)

// measureTriggers pauses one Rollout after the other, and times the Job that its trigger creates. No Job
// ends, so the memory includes a run and a watch for each.
func measureTriggers(ctx context.Context, r *runner) error {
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
		times[i], err = r.timeGate(ctx, rollouts[i*len(rollouts)/len(times)])
		if err != nil {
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
func (r *runner) addTriggers(ctx context.Context, n int) ([]ref, error) {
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
	var objects []client.Object
	for i := range n {
		namespace, team := namespaces[i/triggersPerNamespace], fmt.Sprintf("team-%d", i)
		for j := range rolloutsPerTrigger {
			name := fmt.Sprintf("%s-app-%d", team, j)
			rollouts = append(rollouts, ref{"argoproj.io/v1alpha1", "Rollout", namespace, name})
			objects = append(objects, testenv.Canary(namespace, name,
				`metadata: {labels: {team: `+team+`}, annotations: {rollout.argoproj.io/revision: "2"}}`))
		}
		objects = append(objects, testenv.Manifest(gateManifest, namespace, team))
	}
	if err := r.createAll(ctx, len(objects), func(i int) client.Object { return objects[i] }); err != nil {
		return nil, err
	}
	if err := r.awaitRest(ctx); err != nil {
		return nil, err
	}
	return rollouts, r.checkArmed(ctx)
}

func (r *runner) checkArmed(ctx context.Context) error {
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

func (r *runner) timeGate(ctx context.Context, rollout ref) (time.Duration, error) {
	paused := testenv.Manifest("{status: %s}", testenv.PausedStatus(1))
	testenv.Merge(paused, `status: {observedGeneration: "1", currentPodHash: new, stableRS: old}`)
	body, err := json.Marshal(paused.Object)
	if err != nil {
		return 0, err
	}
	pause := client.RawPatch(types.MergePatchType, body)
	return r.timeReaction(ctx, ref{"batch/v1", "Job", rollout.namespace, ""},
		func() error { return r.cluster.Client.Status().Patch(ctx, rollout.object(), pause) },
		func(job *unstructured.Unstructured) bool { return strings.HasPrefix(job.GetName(), rollout.name+"-") })
}
