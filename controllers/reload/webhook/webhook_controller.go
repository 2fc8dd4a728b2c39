// Package webhook serves reload's admission webhook, and keeps its configuration, Service and certificate in place for
// as long as a RolloutManager pins config. What it answers is up to its Handler.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/source"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
)

const (
	// patience covers a new pod's readiness probe, and the time until its Service and the API server know of it.
	patience   = 15 * time.Second
	quickRetry = 250 * time.Millisecond
	slowRetry  = 30 * time.Second
)

// theWebhook is the controller's only request.
var theWebhook = ctrl.Request{NamespacedName: types.NamespacedName{Name: objectName}}

// Reconciler registers the webhook, and checks that the API server reaches it.
type Reconciler struct {
	Options Options
	// Namespace and PodName are the operator's own.
	Namespace, PodName string
	Managers           *stored.Store
	Handler            admission.Handler
	// ArePinsRemoved reports whether no pin is left to take out.
	ArePinsRemoved func() bool

	client  informer.Client
	server  *server
	queue   workqueue.TypedRateLimitingInterface[ctrl.Request]
	watches informer.OnDemand[capability.Informers]
	// unsaved is a new certificate that has yet to reach its Secret. Making another for each try would change the
	// configuration each time.
	unsaved certificate

	mu          sync.Mutex
	state       State
	subscribers []func()
	// checkRequestedAt is zero unless a check is due or failing.
	checkRequestedAt, answeredAt time.Time
}

// SetupWithManager adds the server, which runs on every replica, and the controller, which runs on the leader.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	address, addressErr := r.Options.parse()
	client, clientErr := informer.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	r.client = client
	r.server = &server{address: address, namespace: r.Namespace, managers: r.Managers, client: client, handler: r.Handler}
	if err := errors.Join(addressErr, clientErr, mgr.Add(r.server)); err != nil {
		return err
	}
	options, queue := capability.OptionsWithQueue("reload-webhook")
	options.MaxConcurrentReconciles, r.queue = 1, queue
	return ctrl.NewControllerManagedBy(mgr).
		Named("reload-webhook").
		WatchesRawSource(source.Func(r.watch)).
		WithOptions(options).
		Complete(r)
}

// watch follows the RolloutManagers, and the webhook's objects while there are to be any.
func (r *Reconciler) watch(ctx context.Context, _ workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	r.queue.Add(theWebhook)
	return r.Managers.OnReloadChange(ctx, func(*stored.RolloutManager) {
		r.watches.Set(ctx, isWanted(ctx, r.Managers), r.watchObjects)
		r.queue.Add(theWebhook)
	})
}

func (r *Reconciler) watchObjects(ctx context.Context) *capability.Informers {
	group := &capability.Informers{Client: r.client}
	for _, object := range r.objects() {
		capability.Watch(group, object, informer.Options[string]{
			Summarize: func(object metav1.Object) *string { return new(object.GetResourceVersion()) },
			// The delay paces a fight with a writer that keeps undoing a repair.
			Changed: func(types.NamespacedName, *string, *string) { r.queue.AddAfter(theWebhook, quickRetry) },
		})
	}
	group.Start(ctx)
	return group
}

func (r *Reconciler) objects() []informer.Source {
	return []informer.Source{
		{Resource: services, Namespace: r.Namespace, Name: objectName, MetadataOnly: true},
		{Resource: secrets, Namespace: r.Namespace, Name: objectName, MetadataOnly: true},
		{Resource: configurations, Name: objectName, MetadataOnly: true},
	}
}

// Reconcile fits the webhook to the RolloutManagers that pin config, and publishes the State.
func (r *Reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	managers, err := pinningManagers(ctx, r.Managers)
	if err != nil {
		return ctrl.Result{}, err
	}
	if len(managers) == 0 {
		return r.retire(ctx)
	}
	reach := reachOf(managers)
	renewAt, err := r.register(ctx, reach)
	switch {
	case errors.Is(err, errNoAddress):
		r.conclude(reach, err)
		return ctrl.Result{}, nil
	case apierrors.IsForbidden(err):
		err = fmt.Errorf("%w; apply this release's role of the operator", err)
		fallthrough
	case err != nil:
		r.conclude(reach, err)
		return ctrl.Result{}, err
	}

	return ctrl.Result{RequeueAfter: cmp.Or(r.check(ctx, managers), time.Until(renewAt))}, nil
}

// check probes the webhook if a check is due, and returns when to try again, or zero.
func (r *Reconciler) check(ctx context.Context, managers []*stored.RolloutManager) time.Duration {
	dueSince, reach := r.checkDueSince(managers), reachOf(managers)
	if dueSince.IsZero() {
		return 0
	}
	err := r.probe(ctx, reach.Namespaces[0])
	if err != nil && time.Since(dueSince) < patience {
		return quickRetry
	}
	r.conclude(reach, err)
	if err != nil {
		return slowRetry
	}
	return 0
}

// checkDueSince returns zero if no check is due. After a restart the statuses are believed, since a check is a
// write to the audit log.
func (r *Reconciler) checkDueSince(managers []*stored.RolloutManager) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	isUnchecked := func(manager *stored.RolloutManager) bool {
		return !slices.Contains(r.state.Checked, manager.Namespace) &&
			!meta.IsStatusConditionTrue(manager.Status.Conditions, v1alpha1.ConditionConfigPinned)
	}
	if r.checkRequestedAt.IsZero() && (r.state.Problem != "" || slices.ContainsFunc(managers, isUnchecked)) {
		r.checkRequestedAt = time.Now()
	}
	return r.checkRequestedAt
}

func (r *Reconciler) conclude(reach Reach, problem error) {
	r.update(func(state *State) {
		state.Checked, state.Problem = reach.Namespaces, ""
		if problem != nil {
			state.Problem = problem.Error()
		} else {
			r.checkRequestedAt, r.answeredAt = time.Time{}, time.Now()
		}
	})
}

// retire removes the webhook once the pins are taken out.
func (r *Reconciler) retire(ctx context.Context) (ctrl.Result, error) {
	registration := r.State().Registration
	if registration == Unknown {
		_, err := r.client.Metadata.Resource(configurations).Get(ctx, objectName, metav1.GetOptions{})
		switch {
		case err == nil:
			registration = Present
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
			// A role that cannot read it cannot have made it.
			registration = Absent
		default:
			return ctrl.Result{}, err
		}
	}
	r.update(func(state *State) { *state, r.checkRequestedAt = State{Registration: registration}, time.Time{} })
	if registration == Absent {
		return ctrl.Result{}, nil
	}
	if !r.ArePinsRemoved() {
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	if err := r.unregister(ctx); err != nil {
		return ctrl.Result{}, err
	}
	r.update(func(state *State) { state.Registration = Absent })
	return ctrl.Result{}, nil
}
