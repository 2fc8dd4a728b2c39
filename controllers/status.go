package controllers

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
)

// reasonTooLarge is that of the Event which stands in for a status that does not fit.
const reasonTooLarge = "TooLarge"

// updateStatus makes the reconcile's one status write, if the status has changed, and says when to come back.
func (r *RolloutManagerReconciler) updateStatus(ctx context.Context, out outcome) (ctrl.Result, error) {
	if _, silent := errors.AsType[remote.NoAnswerError](out.RetryableError()); silent {
		out = out.asUnreachable()
	}
	// The first status that accepts a spec is what package shared goes by. Later ones wait for its writes to succeed or
	// fail, or else a repair of a shared object would make the status of every install flap.
	if out.object.IsAccepted() && slices.ContainsFunc(out.Steps, isAwaitingShared) {
		out.postponed = errAwaitingShared
	}

	next := status.WithDecisions(out.Outcome)
	if out.postponed == nil {
		next = status.Derive(out.Outcome)
	}
	if !equality.Semantic.DeepEqual(out.object.Status, next) {
		patched, err := r.managers.PatchStatus(ctx, out.object, next)
		switch {
		case err == nil && out.postponed == errStoreFirst && patched.ResourceVersion == out.object.ResourceVersion:
			return ctrl.Result{}, errors.New("the API server drops fields of the status; apply this release's CRDs")
		case err == nil:
			r.recordEvents(patched, status.Events(out.Outcome, &next))
			r.noteReported(out, patched)
		case apierrors.IsConflict(err), apierrors.IsNotFound(err):
			out.postponed = errChanged
		case isTooLarge(err):
			// Only an edit can help, and that brings the next reconcile.
			r.recordEvents(out.object, []status.Event{tooLargeEvent(next)})
			return ctrl.Result{}, out.retryErr
		default:
			out.retryErr = errors.Join(out.retryErr, err)
		}
	} else {
		r.noteReported(out, out.object)
	}

	if err := errors.Join(out.retryErr, out.RetryableError()); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: out.requeueAfter()}, nil
}

// requeueAfter is zero if only an event can change the outcome.
func (o outcome) requeueAfter() time.Duration {
	if o.postponed != nil {
		return o.postponed.after
	}
	return o.RecheckAfter(o.recheckAt)
}

// asUnreachable reports a host cluster that went away during the reconcile as such, and not as a failed install. The
// connection's own probe may take some seconds longer to find out.
func (o outcome) asUnreachable() outcome {
	// If only one request was lost, no event will bring the next reconcile.
	o.retryErr = errors.Join(o.retryErr, o.RetryableError())
	o.Refusal = status.Fail(v1alpha1.RolloutManagerReasonHostClusterUnreachable, "the host cluster has stopped answering")
	o.Steps = nil
	o.Unobserved = true
	return o
}

func (r *RolloutManagerReconciler) recordEvents(manager *stored.RolloutManager, events []status.Event) {
	for _, event := range events {
		r.recorder.Eventf(manager.Reference(), nil, event.Type, event.Reason, "Reconcile", "%s", event.Message)
		if event.Reason == v1alpha1.RolloutManagerReasonChangeFailed {
			failedChanges.WithLabelValues(manager.Namespace, manager.Name).Inc()
		}
	}
}

// isTooLarge goes by the text where the API server passes on the error of etcd or its client as a plain 500.
func isTooLarge(err error) bool {
	return apierrors.IsRequestEntityTooLargeError(err) ||
		strings.Contains(err.Error(), "etcdserver: request is too large") ||
		strings.Contains(err.Error(), "message larger than max")
}

func tooLargeEvent(unstored v1alpha1.RolloutManagerStatus) status.Event {
	message := "the RolloutManager is too large for its status to be stored; shorten its spec or metadata"
	ready := meta.FindStatusCondition(unstored.Conditions, v1alpha1.ConditionReady)
	if ready != nil && ready.Message != "" {
		message += ". The status would say: " + ready.Message
	}
	return status.Event{Type: corev1.EventTypeWarning, Reason: reasonTooLarge, Message: status.Shorten(message)}
}
