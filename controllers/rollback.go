package controllers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/rollback"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// readFallback returns what a rollback puts back. The template comes from the last good ReplicaSet, and is nil if that
// is gone, or if another controller has taken its Rollouts. Nothing else reads ReplicaSets, so they have no watch.
func (r *RolloutManagerReconciler) readFallback(
	ctx context.Context, target *cluster.Cluster, manager *v1alpha1.RolloutManager, lastGood *v1alpha1.LastGood,
	reservation *reservation,
) (render.Fallback, error) {
	fallback := render.Fallback{Plugins: lastGood.Plugins, RBAC: lastGood.RBAC, Replicas: lastGood.Replicas}
	if lastGood.ReplicaSet == "" {
		return fallback, nil
	}
	var set appsv1.ReplicaSet
	err := target.Reader.Get(ctx, client.ObjectKey{Namespace: manager.InstallNamespace(), Name: lastGood.ReplicaSet}, &set)
	if client.IgnoreNotFound(err) != nil {
		return fallback, fmt.Errorf("reading the last good ReplicaSet %s: %w", lastGood.ReplicaSet, err)
	}
	if owner := metav1.GetControllerOf(&set); owner == nil || owner.Name != render.Name {
		return fallback, nil
	}
	if reach := observed.ReachOf(&set.Spec.Template, set.Namespace); !runsAs(target, manager, reach) {
		if !reservation.addReach(target.ID, reach) {
			return fallback, errReserved
		}
		if rival, err := r.runningRival(ctx, target, manager, reach); rival != nil || err != nil {
			return fallback, err
		}
	}
	fallback.Template = &set.Spec.Template
	return fallback, nil
}

// rollBackUnapplied takes back a failed change when the edit that followed it could not be applied. There is no spec
// to render, so the plan is made from the live objects, and leaves the roles as they are.
func (r *RolloutManagerReconciler) rollBackUnapplied(
	ctx context.Context, target *cluster.Cluster, current install, out outcome, reservation *reservation,
) error {
	manager, history := out.Manager, rollback.HistoryOf(new(status.WithDecisions(out.Outcome)))
	lastGood := history.Newest()
	if !r.needsRollback(current, history, out) {
		return nil
	}
	fallback, err := r.readFallback(ctx, target, manager, lastGood, reservation)
	if err != nil {
		return err
	}
	var deployment appsv1.Deployment
	var configMap corev1.ConfigMap
	namespace := manager.InstallNamespace()
	err = errors.Join(
		target.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: render.Name}, &deployment),
		target.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: render.PluginConfigMapName}, &configMap),
	)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if current.controller.Deployment.Digest == lastGood.Template {
		fallback.Template = nil
	}
	owner := plan.Owner{UID: manager.UID, Generation: manager.Generation, HomeCluster: target.HomeID}
	return applyStep(ctx, target, owner, render.FallbackStep(&deployment, &configMap, fallback))
}

func (r *RolloutManagerReconciler) needsRollback(current install, history rollback.History, out outcome) bool {
	applied := slices.ContainsFunc(out.Steps, func(step status.Step) bool {
		return step.Name == render.StepController && step.Done()
	})
	deployment, lastGood := current.controller.Deployment, history.Newest()
	if applied || out.Manager.Spec.Suspend || deployment == nil || lastGood == nil {
		return false
	}
	condemned := deployment.Digest != lastGood.Template && history.Condemns(deployment.Digest, out.observation(current))
	if maps.Equal(lastGood.Plugins, current.pluginsAsSent) {
		return condemned
	}
	// A list that a user wrote is no failed change of ours, and putting the old one back would erase it.
	isUsers := render.CheckUserPlugins(out.Manager, r.settings, current.facts) != nil
	problem, _ := current.controller.Trouble(out.Now)
	// The old template with the new list is a rollback that was cut short between its two writes.
	return !isUsers && (condemned || problem != nil || deployment.Digest == lastGood.Template)
}
