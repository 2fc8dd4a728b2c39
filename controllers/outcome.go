package controllers

import (
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/reload/webhook"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/shared"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/apply"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/rollback"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/serving"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/status"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

// outcome is what one reconcile found and did.
type outcome struct {
	status.Outcome
	// object is the RolloutManager at the version that the status will be written over.
	object *stored.RolloutManager
	// postponed is set if the reconcile ended with nothing new to report. Only its decisions are stored then.
	postponed *postponedError
	// retryErr is a failure that holds up nothing. It is logged and retried, and is not in the status.
	retryErr error
	// recheckAt is when time alone may change the outcome, if ever.
	recheckAt time.Time
}

// A postponedError ends a reconcile that cannot go on yet. The previous status stands.
type postponedError struct {
	reason string
	// after is zero if a watch event will bring the next reconcile.
	after time.Duration
}

func (e *postponedError) Error() string { return e.reason }

var (
	errAwaitingEvent = &postponedError{reason: "waiting for a watch or a connection"}
	errStoreFirst    = &postponedError{reason: "a decision is stored before it is acted on", after: time.Millisecond}
	errReserved      = &postponedError{reason: "a rival is being reconciled", after: reservationRetry}
	// errAwaitingShared has a delay so that the rest of the install is still looked after while that takes long.
	errAwaitingShared = &postponedError{reason: "waiting for the shared objects", after: 5 * time.Second}
	errReleased       = &postponedError{reason: "the RolloutManager is being deleted, and needs no status"}
	// errChanged has a delay because a webhook or a proxy can answer with a conflict too, and no event follows that.
	errChanged = &postponedError{reason: "the RolloutManager has changed", after: time.Second}
)

func newOutcome(object *stored.RolloutManager, manager *v1alpha1.RolloutManager) outcome {
	return outcome{object: object, Outcome: status.Outcome{Manager: manager, Now: time.Now(), Unobserved: true}}
}

// stoppedBy records why the reconcile went no further.
func (o outcome) stoppedBy(err error) outcome {
	if postponed, ok := errors.AsType[*postponedError](err); ok {
		o.postponed = postponed
	} else {
		o.Refusal = failureOf(o.Manager, err)
	}
	return o
}

func (o outcome) withObserved(current install) outcome {
	o.Unobserved = false
	o.Controller = current.controller
	o.Dashboard = current.dashboard
	o.CRDGaps = current.crdGaps
	return o
}

// withProtection reports on the guard, for a RolloutManager that is accepted or whose controller still runs.
func (o outcome) withProtection(home, target *cluster.Cluster) outcome {
	if o.Refusal == nil || holdsController(target, o.Manager) {
		err := shared.CheckGuard(home, target)
		o.Protection = &status.Protection{Problem: err, Pending: isPending(err)}
	}
	return o
}

// withWebhook reports on reload's webhook, once that has been checked for the RolloutManager's namespace.
func (o outcome) withWebhook(state webhook.State) outcome {
	if slices.Contains(state.Checked, o.Manager.Namespace) {
		o.Pinning = &status.Pinning{Problem: state.Problem}
	}
	return o
}

// withHistory keeps the record of what has served current while the spec is refused. A change that was under way at
// the refusal may yet succeed, and must not be rolled back when its pod crashes some day.
func (o outcome) withHistory(current install) outcome {
	if known := rollback.HistoryOf(&o.Manager.Status); o.Decision == nil && known != nil {
		o.History = known.Record(o.observation(current))
	}
	return o
}

func (o outcome) observation(current install) rollback.Observation {
	return rollback.Observation{
		Controller: current.controller, Plugins: current.pluginsAsSent, Now: o.Now,
		Verdict: ptr.Deref(o.Serving, serving.Verdict{}),
	}
}

// failureOf gives an error its condition reason. It returns nil for nil.
func failureOf(manager *v1alpha1.RolloutManager, err error) *status.Failure {
	if failure, ok := errors.AsType[*status.Failure](err); ok || err == nil {
		return failure
	}
	if name := rejectedDeployment(err); name != "" {
		return status.Fail(v1alpha1.RolloutManagerReasonInvalidSpec,
			"%s; correct the spec", render.InSpecTerms(&manager.Spec, name, err.Error()))
	}
	_, conflict := errors.AsType[*apply.ConflictError](err)
	_, badField := errors.AsType[*field.Error](err)
	obstacle, blocked := errors.AsType[*plan.Obstacle](err)
	switch {
	case conflict, blocked && obstacle.Kind == plan.Foreign:
		return &status.Failure{Reason: v1alpha1.RolloutManagerReasonConflict, Err: err}
	case badField, blocked:
		return &status.Failure{Reason: v1alpha1.RolloutManagerReasonInvalidSpec, Err: err}
	default:
		return &status.Failure{Reason: v1alpha1.RolloutManagerReasonErrorOccurred, Err: err}
	}
}

// rejectedDeployment returns the name of the Deployment that failed Kubernetes' own validation, or "". That validation
// names fields, unlike an admission policy's denial, which has the same code but may be lifted.
func rejectedDeployment(err error) string {
	rejection, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) {
		return ""
	}
	details := rejection.ErrStatus.Details
	if details == nil || details.Kind != string(plan.Deployment) ||
		!slices.ContainsFunc(details.Causes, func(cause metav1.StatusCause) bool { return cause.Field != "" }) {
		return ""
	}
	return details.Name
}
