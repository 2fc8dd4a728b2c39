// Package reload joins internal/reload to the cluster: it watches Rollouts and their config, and patches.
package reload

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// The rest of what reload needs is among the rights that the operator holds in order to grant them.
//
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=argo-rollouts-manager-reload-key,verbs=create;patch

// Reconciler releases config changes through Rollouts. Its requests name Rollouts.
type Reconciler struct {
	Dynamic informer.Client
	// Client must have no cache.
	Client   client.Client
	Recorder events.EventRecorder
	Queue    workqueue.TypedInterface[reconcile.Request]
	// KeyNamespace is the operator's own.
	KeyNamespace string

	mu sync.RWMutex
	// grants are by the namespace and name of their RolloutManagers.
	grants  map[types.NamespacedName]Grant
	watches informer.OnDemand[watches]
}

// Grant is a RolloutManager's reload.
type Grant struct {
	v1alpha1.ReloadStatus
	ManagerUID types.UID
}

func (g Grant) activation() string { return fmt.Sprintf("%s/%d", g.ManagerUID, g.SinceGeneration) }

// Serve sets a RolloutManager's grant, or withdraws it for nil. The watches run while there is one, and end with ctx.
func (r *Reconciler) Serve(ctx context.Context, manager types.NamespacedName, grant *Grant) {
	r.watches.Set(ctx, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.grants == nil {
			r.grants = map[types.NamespacedName]Grant{}
		}
		if delete(r.grants, manager); grant != nil {
			r.grants[manager] = *grant
		}
		return len(r.grants) > 0
	}, r.startWatches)

	switch w := r.watches.Get(); {
	case w == nil:
	case grant != nil && grant.Scope == v1alpha1.ScopeNamespace:
		w.wake(w.rollouts.In(manager.Namespace))
	default:
		w.wake(w.rollouts.All())
	}
}

// grantFor returns the grant of the RolloutManager whose controller serves the Rollout.
func (r *Reconciler) grantFor(subject *reload.Subject) (found Grant, ok bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for manager, grant := range r.grants {
		reaches := grant.Scope == v1alpha1.ScopeCluster || manager.Namespace == subject.Namespace
		// Two controllers serve one Rollout only by mistake. The choice must be stable all the same.
		if reaches && grant.InstanceID == subject.InstanceID && (!ok || grant.ManagerUID < found.ManagerUID) {
			found, ok = grant, true
		}
	}
	return found, ok
}

// Reconcile compares one Rollout's config with its record.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	w := r.watches.Get()
	if w == nil || !w.haveSynced() {
		return reconcile.Result{}, nil
	}
	if subject := w.rollouts.Get(request.Namespace, request.Name); subject != nil {
		if grant, ok := r.grantFor(subject); ok {
			p := &pass{Reconciler: r, w: w, subject: subject, grant: grant, memory: w.memoryOf(subject)}
			return p.run(ctx)
		}
	}
	w.forget(request.NamespacedName)
	return reconcile.Result{}, nil
}
