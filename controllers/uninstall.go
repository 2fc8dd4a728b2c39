package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// namespacePoll is how often a stuck deletion looks whether its namespace has begun to terminate.
const namespacePoll = 30 * time.Second

// addFinalizer also records this cluster, after reclaimRestored has used the one that was recorded before.
func (p *pass) addFinalizer(ctx context.Context) error {
	if p.Manager.Spec.HostCluster == nil {
		return nil
	}
	return p.editMetadata(ctx, func(manager *storedManager) {
		controllerutil.AddFinalizer(manager, plan.FinalizerUninstall)
		metav1.SetMetaDataAnnotation(&manager.ObjectMeta, plan.AnnotationHomeCluster, p.home.id)
	})
}

func (p *pass) editMetadata(ctx context.Context, edit func(*storedManager)) error {
	patched := p.stored.deepCopy()
	edit(patched)
	if equality.Semantic.DeepEqual(patched.ObjectMeta, p.stored.ObjectMeta) {
		return nil
	}
	return p.store(patched, "changing the finalizers", func(patch client.Patch, owner client.FieldOwner) error {
		return p.client.Patch(ctx, patched, patch, owner)
	})
}

// hasRemoteInstall reports whether the finalizer of a RolloutManager with a hostCluster still has work ahead of it.
func (s *storedManager) hasRemoteInstall() bool {
	if !controllerutil.ContainsFinalizer(s, plan.FinalizerUninstall) {
		return false
	}
	if s.DeletionTimestamp == nil || controllerutil.ContainsFinalizer(s, metav1.FinalizerOrphanDependents) {
		return true
	}
	manager, _ := s.decode()
	ready := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionReady)
	uninstalled := ready != nil && ready.Reason == v1alpha1.RolloutManagerReasonUninstalling &&
		!slices.ContainsFunc(s.Status.Steps, func(step v1alpha1.StepStatus) bool { return step.State != v1alpha1.StepDone })
	return !uninstalled && manager.Spec.DeletionPolicy != v1alpha1.DeletionPolicyOrphan
}

// releaseAfterGuard lets the last RolloutManager go only once the guard has stopped refusing. A hub may have
// no cluster roles, which leaves the documented uninstall nothing else to wait for.
func (p *pass) releaseAfterGuard(ctx context.Context) error {
	// A guard that cannot be removed must not hold up a namespace, so this goes on to settleShared's retries.
	if result, _ := p.settleShared(ctx); result.RequeueAfter > 0 {
		p.remoteQueue.AddAfter(requestFor(p.stored), result.RequeueAfter)
		return errOvertaken
	}
	return p.release(ctx)
}

// release lets a deleted RolloutManager go. There is no status to write after that.
func (p *pass) release(ctx context.Context) error {
	err := p.editMetadata(ctx, func(manager *storedManager) { controllerutil.RemoveFinalizer(manager, plan.FinalizerUninstall) })
	if err != nil {
		return err
	}
	p.disconnect(client.ObjectKeyFromObject(p.Manager))
	return errOvertaken
}

// uninstall takes a deleted RolloutManager's install off its host cluster. It reads what is left from
// the cluster, so a crash at any step is resumed.
func (p *pass) uninstall(ctx context.Context) error {
	switch {
	case !controllerutil.ContainsFinalizer(p.stored, plan.FinalizerUninstall), p.Manager.Spec.HostCluster == nil:
		return p.release(ctx)
	case controllerutil.ContainsFinalizer(p.stored, metav1.FinalizerOrphanDependents):
		// This is kubectl delete --cascade=orphan.
		return p.release(ctx)
	case p.Manager.Spec.DeletionPolicy == v1alpha1.DeletionPolicyOrphan:
		return p.releaseAfterGuard(ctx)
	}
	if refusal := p.checkRemoteNamespace(p.Manager); refusal != nil {
		p.disconnect(client.ObjectKeyFromObject(p.Manager))
		return p.abandonIfTerminating(ctx, offerOrphan(refusal))
	}
	if err := p.connect(ctx); errors.Is(err, errSecretMissing) {
		return p.abandonIfTerminating(ctx, offerOrphan(err))
	} else if err != nil {
		return offerOrphan(err)
	}
	p.endTurn = p.takeTurn()
	if err := p.cluster.spareUserData(ctx, p.Manager); err != nil {
		return err
	}

	wanted, err := render.Removal(p.Manager, p.Settings, p.cluster.factsFor(p.Manager))
	if err != nil {
		return err
	}
	p.Steps = make([]status.Step, len(wanted.Steps))
	for i, step := range wanted.Steps {
		p.Steps[i].Name = step.Name
		// Only what records this RolloutManager: one that was refused takes nothing with it.
		wanted.Steps[i].Objects = slices.DeleteFunc(step.Objects, func(object plan.Object) bool {
			current := p.cluster.cache.Get(object.Ref)
			return current == nil || current.OwnerUID != p.Manager.UID
		})
		if len(wanted.Steps[i].Objects) > 0 {
			p.Steps[i].Waiting = "uninstalling from the host cluster"
		}
	}
	if err := p.report(ctx); err != nil {
		return err
	}
	for i, step := range wanted.Steps {
		if p.Steps[i] = outcome(p.Manager, step.Name, p.cluster.applier.Step(ctx, wanted.Owner, step)); !p.Steps[i].Done() {
			return nil
		}
	}
	if err := p.removeSharedIfLast(ctx); err != nil {
		return err
	}
	// The status is where settleShared reads that this one no longer needs the guard.
	if err := p.report(ctx); err != nil {
		return err
	}
	return p.releaseAfterGuard(ctx)
}

// offerOrphan names the way out of a deletion that cannot get to its cluster.
func offerOrphan(err error) error {
	failure, ok := errors.AsType[*status.Failure](err)
	if !ok || failure.Reason == v1alpha1.RolloutManagerReasonHostClusterChanged {
		return err
	}
	return status.Fail(failure.Reason, "%w; or set spec.deletionPolicy to Orphan to delete without uninstalling", failure.Err)
}

// removeSharedIfLast does on another cluster what settleShared does on this one.
func (p *pass) removeSharedIfLast(ctx context.Context) error {
	p.cluster.shared.Lock()
	defer p.cluster.shared.Unlock()
	others, err := p.pinnedTo(ctx, p.cluster.id)
	inUse := slices.ContainsFunc(others, func(other *storedManager) bool {
		return other.DeletionTimestamp == nil && controllerutil.ContainsFinalizer(other, plan.FinalizerUninstall)
	})
	if err != nil || inUse || p.cluster.id == p.home.id || p.cluster.runsController(func(*observed.Object) bool { return true }) {
		return err
	}
	if err := p.cluster.applyGuard(ctx, render.Guard{}); err != nil {
		return err
	}
	return p.cluster.removeAggregateRoles(ctx)
}

// abandonIfTerminating keeps a namespace from hanging for ever when its kubeconfig is gone, or may no longer be used.
func (p *pass) abandonIfTerminating(ctx context.Context, cause error) error {
	var namespace corev1.Namespace
	if err := p.apiReader.Get(ctx, client.ObjectKey{Name: p.Manager.Namespace}, &namespace); err != nil {
		return fmt.Errorf("reading the namespace: %w", err)
	}
	if namespace.DeletionTimestamp == nil {
		p.lookAgain = append(p.lookAgain, p.Now.Add(namespacePoll))
		return cause
	}
	// A terminating namespace takes no new Event, so this one is about the namespace, and lands in default.
	p.recorder.Eventf(&namespace, p.stored, corev1.EventTypeWarning, "InstallOrphaned", "Uninstall",
		"RolloutManager %s lost its kubeconfig with its namespace, so its install stays on the cluster with ID %s",
		client.ObjectKeyFromObject(p.Manager), p.Manager.Status.ClusterID)
	return p.release(ctx)
}
