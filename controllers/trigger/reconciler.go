// Package trigger joins internal/trigger to the cluster: it watches, stores, and acts as each trigger's account.
package trigger

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

// +kubebuilder:rbac:groups=argoproj.io,resources=rollouttriggers,verbs=list;watch
// +kubebuilder:rbac:groups=argoproj.io,resources=rollouttriggers/status,verbs=patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=rollouttriggers.argoproj.io,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=list;watch;impersonate

// Reconciler advances RolloutTriggers.
type Reconciler struct {
	Dynamic informer.Client
	// Config and HTTPClient are the operator's, from which each account's client is made.
	Config     *rest.Config
	HTTPClient *http.Client
	Mapper     meta.RESTMapper
	Recorder   events.EventRecorder

	queue    workqueue.TypedInterface[reconcile.Request]
	triggers *informer.Informer[stored]
	watches  informer.OnDemand[watches]
	// lifetime ends the watches of created objects, which outlast a pass.
	lifetime context.Context
	// followers has a *followers for each trigger that waits for an object.
	followers sync.Map
}

// Reconcile advances one trigger as far as it can go without waiting.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	current := r.triggers.Get(key.Namespace, key.Name)
	if current == nil {
		r.forget(key)
		return reconcile.Result{}, nil
	}
	w := r.watches.Get()
	if w == nil || !w.haveSynced() {
		return reconcile.Result{}, nil
	}

	cluster, err := r.clusterFor(current, w)
	if err != nil {
		return reconcile.Result{}, err
	}
	machine := trigger.Machine{
		Trigger: &current.RolloutTrigger, Program: current.program(), Rollouts: w.viewsFor(current),
		AccountAllowed: cluster.isAllowed(), Client: cluster, Now: time.Now,
	}
	wake, err := machine.Advance(ctx)
	cluster.stopIdleFollowers()
	if !wake.IsZero() && err == nil {
		return reconcile.Result{RequeueAfter: max(time.Until(wake), time.Millisecond)}, nil
	}
	if errors.Is(err, errOvertaken) {
		// The change that got in the way brings another pass. The wait is for a conflict that had none.
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	return reconcile.Result{}, err
}

func (r *Reconciler) forget(key types.NamespacedName) {
	if entry, ok := r.followers.LoadAndDelete(key); ok {
		entry.(*followers).keepOnly(nil)
	}
	forgetMetrics(key)
}

func (r *Reconciler) wake(t *stored) {
	r.queue.Add(reconcile.Request{NamespacedName: t.key()})
}
