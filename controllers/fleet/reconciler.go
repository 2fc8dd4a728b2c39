// Package fleet keeps the status of each RolloutFleet.
package fleet

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/fleet"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

// +kubebuilder:rbac:groups=argoproj.io,resources=rolloutfleets;workloadreports,verbs=list;watch
// +kubebuilder:rbac:groups=argoproj.io,resources=rolloutfleets/status,verbs=patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=rolloutfleets.argoproj.io;workloadreports.argoproj.io,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch

// Reconciler sums up RolloutFleets.
type Reconciler struct {
	Dynamic informer.Client

	queue   workqueue.TypedDelayingInterface[reconcile.Request]
	fleets  *informer.Informer[v1alpha1.RolloutFleet]
	watches informer.OnDemand[watches]
}

// Reconcile counts everything anew, from memory, and writes the status if it differs.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	current, w := r.fleets.Get("", request.Name), r.watches.Get()
	if current == nil || w == nil || !w.haveSynced() {
		return reconcile.Result{}, nil
	}
	status, expires := fleet.Summarize(current, w.clusters(), time.Now())
	if !equality.Semantic.DeepEqual(current.Status, status) {
		switch written, err := r.Dynamic.ReplaceStatus(ctx, fleet.Fleets, request.NamespacedName, current.ResourceVersion, status); {
		case apierrors.IsConflict(err), apierrors.IsNotFound(err):
			// The change that got in the way brings another pass. The wait is for a conflict that had none.
			return reconcile.Result{RequeueAfter: time.Second}, nil
		case err != nil:
			return reconcile.Result{}, fmt.Errorf("writing the status: %w", err)
		default:
			r.fleets.Record(written)
		}
	}
	if expires.IsZero() {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: max(time.Until(expires), coalescing)}, nil
}
