package controllers

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
)

// reasonTooLarge is that of the Event which stands in for a status that does not fit.
const reasonTooLarge = "TooLarge"

// errOvertaken ends a pass whose inputs are changing. The event of that change brings another.
var errOvertaken = errors.New("the RolloutManager has changed")

// errPatchConflict is an errOvertaken whose event may never come: a webhook or a proxy can answer 409 too.
var errPatchConflict = fmt.Errorf("%w, says the API server", errOvertaken)

// report stores the status, if it changed, and then announces the change.
func (p *pass) report(ctx context.Context) error {
	if p.Blind = p.cluster == nil; !p.Blind {
		p.Controller, p.Dashboard = p.observeController(ctx), p.cluster.dashboardOf(p.Manager)
	}
	next := status.Derive(p.Pass)
	if equality.Semantic.DeepEqual(p.stored.Status, next) {
		return nil
	}
	switch err := p.storeStatus(ctx, next); {
	case isTooLarge(err):
		// Only an edit can help, and that brings another pass.
		p.announceNoRoom(&next)
		return nil
	case err != nil:
		return err
	}
	for _, event := range status.Events(p.Manager, &next) {
		p.recorder.Eventf(p.stored, nil, event.Type, event.Reason, "Reconcile", "%s", event.Message)
		if event.Reason == v1alpha1.RolloutManagerReasonChangeFailed {
			failedChanges.WithLabelValues(p.Manager.Namespace, p.Manager.Name).Inc()
		}
	}
	p.Manager.Status = next
	return nil
}

func (p *pass) storeStatus(ctx context.Context, next v1alpha1.RolloutManagerStatus) error {
	patched := p.stored.deepCopy()
	patched.Status = *next.DeepCopy()
	return p.store(patched, "writing the status", func(patch client.Patch, owner client.FieldOwner) error {
		return p.client.Status().Patch(ctx, patched, patch, owner)
	})
}

// store sends a changed copy of the RolloutManager, and keeps the response until the cache has it too.
func (p *pass) store(patched *storedManager, doing string, send func(client.Patch, client.FieldOwner) error) error {
	switch err := send(client.MergeFromWithOptions(p.stored, client.MergeFromWithOptimisticLock{}), plan.FieldManager); {
	case apierrors.IsConflict(err):
		return errPatchConflict
	case apierrors.IsNotFound(err):
		return errOvertaken
	case err != nil:
		return fmt.Errorf("%s: %w", doing, err)
	}
	p.stored = patched
	p.patched.Store(client.ObjectKeyFromObject(patched), patched)
	return nil
}

// isTooLarge goes by the text where the API server passes on the error of etcd or its client as a plain 500.
func isTooLarge(err error) bool {
	return err != nil && (apierrors.IsRequestEntityTooLargeError(err) ||
		strings.Contains(err.Error(), "etcdserver: request is too large") || strings.Contains(err.Error(), "message larger than max"))
}

func (p *pass) announceNoRoom(unstored *v1alpha1.RolloutManagerStatus) {
	message := "the RolloutManager is too large for its status to be stored; shorten its spec or metadata"
	if ready := meta.FindStatusCondition(unstored.Conditions, v1alpha1.ConditionReady); ready != nil && ready.Message != "" {
		message += ". The status would say: " + ready.Message
	}
	p.recorder.Eventf(p.stored, nil, corev1.EventTypeWarning, reasonTooLarge, "Reconcile", "%s", status.Shorten(message))
}
