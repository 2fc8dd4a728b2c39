package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// measureReload turns reload on in a cluster whose every Secret and ConfigMap is used by a running Rollout.
func measureReload(ctx context.Context, r *runner) error {
	r.args = []string{testenv.WebhookFlag()}
	if err := r.startWithOneInstall(ctx, clusterScope); err != nil {
		return err
	}
	size := r.options.rollouts
	if err := r.createApps(ctx, 0, size); err != nil {
		return err
	}
	unpinned, err := r.releaseAll(ctx, 0, size)
	if err != nil {
		return err
	}
	usual := percentile(unpinned, 50)
	r.report.add("creating a ReplicaSet with reload off, median", inMilliseconds(usual), milliseconds, target{})

	name := fmt.Sprintf("reload with %d Rollouts", size)
	if err := measureTurningOn(ctx, r, name, size); err != nil {
		return err
	}
	if err := measureRotation(ctx, r, name, size); err != nil {
		return err
	}
	if err := measureAdmission(ctx, r, "one changed ConfigMap", 0, size, usual, admissionDelay[size]); err != nil {
		return err
	}
	if err := r.reportMemory(name+", all reloaded", reloadMemory[size]); err != nil {
		return err
	}
	if err := measureOneChange(ctx, r, min(size, appsPerNamespace)); err != nil {
		return err
	}
	if err := measureReloadRestart(ctx, r, name, size); err != nil {
		return err
	}
	return measureFirstRevisions(ctx, r, size, usual)
}

func measureTurningOn(ctx context.Context, r *runner, name string, size int) error {
	manager := testenv.RolloutManager(r.installs[0], appName)
	start := time.Now()
	baseline, err := r.costOf(ctx, func() error {
		// The debounce must be shorter than the quiet that counts as rest.
		return r.mergePatch(ctx, manager, `{"spec": {"reload": {"debounce": "1s"}}}`)
	})
	if err != nil {
		return err
	}
	if err := expectPatches(baseline, size); err != nil {
		return fmt.Errorf("turning it on: %w", err)
	}
	r.report.add(name+", from turning it on until at rest", time.Since(start).Seconds(), seconds, target{})
	r.report.add(name+", CPU for that", baseline.cpu.Seconds(), seconds, target{})
	return r.reportMemory(name, reloadMemory[size])
}

// measureAdmission reports how much longer than usual it takes to create the next ReplicaSet of some apps.
func measureAdmission(
	ctx context.Context, r *runner, what string, first, end int, usual time.Duration, goal target,
) error {
	revisions, err := r.releaseAll(ctx, first, end)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("admission of %d ReplicaSets with %s, ", len(revisions), what)
	r.report.add(name+"median", inMilliseconds(percentile(revisions, 50)-usual), milliseconds, target{})
	r.report.add(name+"99th percentile", inMilliseconds(percentile(revisions, 99)-usual), milliseconds, goal)
	return errors.Join(expectPinned(revisions), r.awaitRest(ctx))
}

// measureFirstRevisions adds a tenth as many apps, each of whose ConfigMaps has yet to be copied.
func measureFirstRevisions(ctx context.Context, r *runner, size int, usual time.Duration) error {
	first := (size + appsPerNamespace - 1) / appsPerNamespace * appsPerNamespace
	end := first + max(1, size/10)
	if err := errors.Join(r.createApps(ctx, first, end), r.awaitRest(ctx)); err != nil {
		return err
	}
	return measureAdmission(ctx, r, fmt.Sprintf("%d new ConfigMaps", configsPerApp), first, end, usual, target{})
}

// measureOneChange changes the ConfigMap that all Rollouts of a namespace share.
func measureOneChange(ctx context.Context, r *runner, users int) error {
	shared := &corev1.ConfigMap{ObjectMeta: configName(0, 0)}
	cost, err := r.costOf(ctx, func() error { return r.mergePatch(ctx, shared, `{"data": {"changed": "yes"}}`) })
	if err != nil {
		return err
	}
	name := fmt.Sprintf("a config change with %d users, ", users)
	r.report.add(name+"reads", cost.count(isRead), count, changeReads)
	r.report.add(name+"writes for each, without its Event", cost.count(isObjectWrite)/float64(users),
		meanCount, changeWrites)
	r.report.add(name+"all requests", float64(len(cost.requests)), count, target{})

	relabel, err := r.costOf(ctx, func() error {
		return r.mergePatch(ctx, shared, `{"metadata": {"labels": {"changed": "yes"}}}`)
	})
	r.report.add("a change to its labels, writes", relabel.count(testenv.Request.IsWrite), count, relabelWrites)
	return errors.Join(err, expectPatches(cost, users))
}

// measureRotation changes one Secret and one ConfigMap of every Rollout.
func measureRotation(ctx context.Context, r *runner, name string, size int) error {
	cost, err := r.costOf(ctx, func() error {
		for app := range size {
			own := configName(app, 1)
			err := errors.Join(
				r.mergePatch(ctx, &corev1.Secret{ObjectMeta: own}, `{"stringData": {"changed": "yes"}}`),
				r.mergePatch(ctx, &corev1.ConfigMap{ObjectMeta: own}, `{"data": {"changed": "yes"}}`))
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.report.add(name+", all reloaded, CPU for each", inMilliseconds(cost.cpu)/float64(size), milliseconds, target{})
	return expectPatches(cost, size)
}

func measureReloadRestart(ctx context.Context, r *runner, name string, size int) error {
	cost, err := r.restartOperator(ctx)
	if err != nil {
		return err
	}
	r.report.add(name+", restart, writes", cost.count(testenv.Request.IsWrite), count, restartWrites)
	r.report.add(name+", restart, all requests", float64(len(cost.requests)), count, target{})
	r.report.add(name+", restart, CPU until at rest", cost.cpu.Seconds(), seconds, target{})
	return r.reportMemory(name+", after a restart", reloadMemory[size])
}

// expectPatches keeps an operator that does nothing from meeting every target.
func expectPatches(cost usage, want int) error {
	patches := cost.count(func(r testenv.Request) bool {
		return r.Verb == "patch" && r.Resource == "rollouts" && r.Code < 300
	})
	if int(patches) != want {
		return fmt.Errorf("the operator patched Rollouts %.0f times, not %d", patches, want)
	}
	return nil
}

func isRead(r testenv.Request) bool        { return r.Verb == "get" || r.Verb == "list" }
func isObjectWrite(r testenv.Request) bool { return r.IsWrite() && r.Resource != "events" }

func (r *runner) mergePatch(ctx context.Context, object client.Object, patch string) error {
	return testenv.MergePatch(ctx, r.cluster.Client, object, patch)
}
