// Package set keeps the RolloutManagers and the status of each RolloutManagerSet. internal/set makes the decisions.
package set

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/image"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/set"
)

// +kubebuilder:rbac:groups=argoproj.io,resources=rolloutmanagersets,verbs=list;watch;patch
// +kubebuilder:rbac:groups=argoproj.io,resources=rolloutmanagersets/status,verbs=patch
// +kubebuilder:rbac:groups=argoproj.io,resources=rolloutmanagers,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=rolloutmanagersets.argoproj.io,verbs=list;watch

const (
	fieldManager = "argo-rollouts-set"
	// batchPeriod is how long changes to the clusters are collected for one reconcile.
	batchPeriod = 250 * time.Millisecond
	// startupGrace bounds the wait for fresh statuses. By then each connection has succeeded or failed.
	startupGrace = 2 * time.Minute
)

// Reconciler takes each set's template through its waves.
type Reconciler struct {
	// DefaultImage is the operator's.
	DefaultImage image.Reference
	// CheckNamespace says why a namespace may not hold a set.
	CheckNamespace func(namespace string) error
	// IsReported reports whether this process has confirmed the status in a version of a RolloutManager.
	IsReported func(key client.ObjectKey, resourceVersion string) bool

	dynamic   informer.Client
	recorder  events.EventRecorder
	queue     workqueue.TypedDelayingInterface[ctrl.Request]
	startedAt time.Time
	sets      *informer.Informer[set.Set]
	// watches has an *informer.OnDemand[watches] for each admitted namespace that has had a set.
	watches sync.Map
}

// SetupWithManager adds the controller to mgr. It watches RolloutManagerSets. While a namespace has one, startWatches
// adds its RolloutManagers and the metadata of its Secrets.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	r.dynamic, err = informer.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("creating a client: %w", err)
	}
	r.recorder = mgr.GetEventRecorder(fieldManager)
	return ctrl.NewControllerManagedBy(mgr).
		Named("rolloutmanagerset").
		WatchesRawSource(source.Func(r.watchSets)).
		WithOptions(capability.Options()).
		Complete(r)
}

// Reconcile makes a set's next writes, and reports how far it has come.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	current := r.sets.Get(req.Namespace, req.Name)
	if current == nil {
		return ctrl.Result{}, nil
	}
	refusal := r.CheckNamespace(req.Namespace)
	deletes := refusal == nil && current.Deletes()
	hasFinalizer := slices.Contains(current.Finalizers, v1alpha1.FinalizerUninstall)
	switch {
	case current.DeletionTimestamp != nil && !hasFinalizer:
		return ctrl.Result{}, nil
	case deletes != hasFinalizer:
		// That write brings the next reconcile.
		return capability.Result(time.Time{}, 0, r.setFinalizer(ctx, current, deletes))
	case refusal != nil:
		refused := set.Refuse(current, v1alpha1.RolloutManagerReasonInvalidNamespace, refusal, time.Now())
		return capability.Result(time.Time{}, 0, r.updateStatus(ctx, current, refused.Status))
	}

	w := r.watchesOf(req.Namespace).Get()
	if w == nil || !w.HasSynced() {
		// Each informer enqueues its namespace's sets once it has synced.
		return ctrl.Result{}, nil
	}
	if !w.IsCurrent() || r.awaitsStatuses(current, w) {
		// What is known of the clusters may be old, and a soak must not end on that.
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}

	decision := r.decide(current, w, nil)
	var err error
	if len(decision.Writes) > 0 {
		var refused map[string]error
		refused, err = r.writeAll(ctx, current, w, decision.Writes)
		decision = r.decide(current, w, refused)
	}
	switch {
	case errors.Is(err, capability.ErrConflict):
	case decision.Released:
		err = r.setFinalizer(ctx, current, false)
	default:
		err = errors.Join(err, r.updateStatus(ctx, current, decision.Status))
	}
	return capability.Result(decision.RecheckAt, batchPeriod, err)
}

func (r *Reconciler) decide(current *set.Set, w *watches, refused map[string]error) set.Decision {
	return set.Decide(set.Input{
		Set: current, Secrets: w.secrets.All(), Managers: w.managers.All(),
		DefaultImage: r.DefaultImage, Refused: refused, Now: time.Now(),
	})
}

// awaitsStatuses reports whether one of the set's RolloutManagers still has a status from before the operator started.
func (r *Reconciler) awaitsStatuses(current *set.Set, w *watches) bool {
	return time.Since(r.startedAt) < startupGrace && slices.ContainsFunc(w.managers.All(), func(m *set.Manager) bool {
		return m.Set == current.Name && m.Phase == v1alpha1.PhaseAvailable && m.Host.SecretRef.Name != "" &&
			!r.IsReported(client.ObjectKey{Namespace: current.Namespace, Name: m.Name}, m.ResourceVersion)
	})
}

// updateStatus writes the status if it differs, and announces a change of phase.
func (r *Reconciler) updateStatus(ctx context.Context, current *set.Set, next v1alpha1.RolloutManagerSetStatus) error {
	if equality.Semantic.DeepEqual(current.Status, next) {
		return nil
	}
	written, err := r.dynamic.ReplaceStatus(ctx, set.Sets, keyOf(current), current.ResourceVersion, next)
	if err != nil {
		return capability.WriteError("writing the status", err)
	}
	r.sets.Record(written)

	if next.Phase != current.Status.Phase {
		kind, ready := corev1.EventTypeNormal, meta.FindStatusCondition(next.Conditions, v1alpha1.ConditionReady)
		if next.Phase == v1alpha1.SetHalted {
			kind = corev1.EventTypeWarning
		}
		message := cmp.Or(ready.Message, "every cluster is ready with the template")
		r.recorder.Eventf(written, nil, kind, string(next.Phase), "Reconcile", "%s", message)
	}
	return nil
}
