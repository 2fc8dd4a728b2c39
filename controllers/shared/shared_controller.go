// Package shared reconciles the cluster-scoped objects that serve every install on a cluster: Argo Rollouts' CRDs, the
// aggregate roles, and the guard, which is the ValidatingAdmissionPolicy that refuses harmful deletions. It also
// removes the cluster roles that the garbage collector cannot. It runs at each start, so a local install needs no
// finalizer.
//
// It derives what is needed from the statuses of the RolloutManagers, and publishes a cluster.SharedResult. An install
// reads that and the cache through check.go, and calls RequestShared while it waits.
package shared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/apply"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/cluster"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
)

const (
	// workers are many, so that host clusters which have stopped answering do not delay the others.
	workers = 16
	// reconcileTimeout frees a worker from an API server or a webhook that does not answer.
	reconcileTimeout = 2 * time.Minute
)

type queue = workqueue.TypedRateLimitingInterface[*cluster.Cluster]

// Reconciler has one request for each cluster, so it never competes with itself, and needs no lock.
type Reconciler struct {
	Managers *stored.Store
	Clusters *cluster.Set

	// reader goes past the cache, and unlike a cluster's own finds kinds by discovery.
	reader client.Reader
	// guardRemoved is when the home cluster's guard was last deleted, and nextCSVPoll when its ClusterServiceVersions
	// may be listed again. Only that cluster's reconcile uses them.
	guardRemoved, nextCSVPoll time.Time
}

// SetupWithManager adds the reconciler to a manager.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.reader = mgr.GetAPIReader()
	retries := workqueue.NewTypedItemExponentialFailureRateLimiter[*cluster.Cluster](time.Second/4, 30*time.Second)
	return builder.TypedControllerManagedBy[*cluster.Cluster](r.Managers.Wrap(mgr)).
		Named("shared").
		Watches(&stored.RolloutManager{}, handler.TypedEnqueueRequestsFromMapFunc(r.clustersOf),
			builder.WithPredicates(demandChanged())).
		WatchesRawSource(cluster.Source(r.Clusters, r.objectChanged)).
		WatchesRawSource(source.TypedFunc[*cluster.Cluster](func(_ context.Context, q queue) error {
			q.Add(r.Clusters.Home)
			return nil
		})).
		WithOptions(controller.TypedOptions[*cluster.Cluster]{
			MaxConcurrentReconciles: workers,
			ReconciliationTimeout:   reconcileTimeout,
			RateLimiter:             retries,
		}).
		Complete(r)
}

// Reconcile fits one cluster's shared objects to its RolloutManagers, and publishes the result for their statuses.
func (r *Reconciler) Reconcile(ctx context.Context, c *cluster.Cluster) (ctrl.Result, error) {
	err := c.CheckWatches()
	isListing := func(ref plan.Ref) bool { return errors.Is(c.Cache.CheckRef(ref), observed.ErrNotSynced) }
	if c.IsClosed() || errors.Is(err, observed.ErrNotSynced) || slices.ContainsFunc(guardRefs, isListing) {
		// The end of a first list, like a new connection, is an event of its own.
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	wanted, err := r.demandOn(ctx, c)
	if err != nil {
		return ctrl.Result{}, err
	}

	result := &cluster.SharedResult{Errors: map[string]error{}}
	guardErr := r.reconcileGuard(ctx, c, wanted)
	result.Errors[render.StepGuard] = guardErr

	// The documented uninstall waits for the cluster roles, or the last RolloutManager, to go. It then deletes what the
	// guard held, so the guard must have stopped refusing by then.
	if lag := r.guardLag(c); lag > 0 && wanted.isNone() {
		return ctrl.Result{RequeueAfter: lag}, nil
	}
	var rolesErr error
	if guardErr == nil || !wanted.isNone() {
		rolesErr = r.removeUnusedRoles(ctx, c)
		result.Errors[render.StepCRDs] = applyCRDs(ctx, c, wanted)
		result.Errors[render.StepAggregateRoles] = reconcileAggregateRoles(ctx, c, wanted)
	}
	if wanted.isNone() {
		result.RemovalError = cmp.Or(guardErr, result.Errors[render.StepAggregateRoles])
	}
	result.Released = wanted.released

	if !isSame(result, c.SharedResult()) {
		r.Clusters.PublishShared(c, result)
	}
	// No install waits for this step, so its failure goes into no status.
	retryAfter, bundleErr := r.takeBundledCRDs(ctx, c)
	return requeueFor(retryAfter, append(slices.Collect(maps.Values(result.Errors)), rolesErr, bundleErr))
}

func isSame(a, b *cluster.SharedResult) bool {
	for _, step := range []string{render.StepGuard, render.StepCRDs, render.StepAggregateRoles} {
		if fmt.Sprint(a.Errors[step]) != fmt.Sprint(b.Errors[step]) {
			return false
		}
	}
	return slices.Equal(a.Released, b.Released)
}

// requeueFor leaves a WaitingError to the watch event that ends it.
func requeueFor(retryAfter time.Duration, errs []error) (ctrl.Result, error) {
	result := ctrl.Result{RequeueAfter: retryAfter}
	var failures []error
	for _, err := range errs {
		_, waiting := errors.AsType[*apply.WaitingError](err)
		if backoff, ok := errors.AsType[*apply.BackoffError](err); ok {
			result.RequeueAfter = max(result.RequeueAfter, time.Until(backoff.Until), time.Millisecond)
		} else if err != nil && !waiting {
			failures = append(failures, err)
		}
	}
	if len(failures) > 0 {
		return ctrl.Result{}, errors.Join(failures...)
	}
	return result, nil
}

// clustersOf includes the home cluster for every RolloutManager, since its guard protects them all.
func (r *Reconciler) clustersOf(_ context.Context, manager client.Object) []*cluster.Cluster {
	if state, _ := r.Clusters.Remotes.State(client.ObjectKeyFromObject(manager)); state.Cluster != nil {
		return []*cluster.Cluster{r.Clusters.Home, state.Cluster}
	}
	return []*cluster.Cluster{r.Clusters.Home}
}

// demandChanged passes the deletion of a RolloutManager, and a change to one that is not satisfied. So a thousand new
// tenants cause no reconcile here, and neither does a failure whose message varies.
func demandChanged() predicate.Predicate {
	return predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool {
			before, after := e.ObjectOld.(*stored.RolloutManager), e.ObjectNew.(*stored.RolloutManager)
			if after.DeletionTimestamp != nil {
				return before.Generation != after.Generation || isUninstalled(before) != isUninstalled(after) ||
					len(before.Finalizers) != len(after.Finalizers)
			}
			if awaitsRival(before) && after.IsAccepted() {
				// The aggregate roles may still have the labels of the rival that it waited for.
				return true
			}
			return after.StatusIsCurrent() && !isSatisfied(after) &&
				(isSatisfied(before) || !before.StatusIsCurrent() || before.UID != after.UID ||
					before.IsAccepted() != after.IsAccepted() || awaitsRival(before) != awaitsRival(after))
		},
	}
}

func (r *Reconciler) objectChanged(ctx context.Context, e cluster.Event, q queue) {
	if e.Cluster == nil || e.Type == cluster.SharedPublished {
		return
	}
	if e.Ref.Namespace == "" || r.isLeftOver(ctx, e.Cluster, e.Ref) ||
		(e.IsOfController() && e.Cluster.IsBound(e.Ref.Namespace)) {
		q.Add(e.Cluster)
	}
}

// isLeftOver reports whether an object is a controller or a user's data that none of its namespace's RolloutManagers
// answers for. Whether the aggregate roles and the guard may go depends on those.
func (r *Reconciler) isLeftOver(ctx context.Context, c *cluster.Cluster, ref plan.Ref) bool {
	object := c.Cache.Get(ref)
	awaitsHandover := object != nil && object.AwaitsHandover()
	if !c.IsHome() || (ref != render.DeploymentRef(ref.Namespace) && !awaitsHandover) {
		return false
	}
	neighbours, err := r.Managers.List(ctx, ref.Namespace)
	return err != nil || object == nil || !slices.ContainsFunc(neighbours, func(manager *stored.RolloutManager) bool {
		return manager.UID == object.OwnerUID
	})
}
