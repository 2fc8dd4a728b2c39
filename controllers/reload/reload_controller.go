// Package reload releases changes to ConfigMaps and Secrets through the Rollouts that use them, and pins each revision
// to the config that it was released with. It watches and writes, and leaves the decisions to internal/reload.
package reload

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/source"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/reload/webhook"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/stored"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// webhookPoll is how often a reload that waits for the webhook's start asks again.
const webhookPoll = 100 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Reconciler releases config changes through Rollouts. Its requests name Rollouts.
type Reconciler struct {
	Managers *stored.Store
	// Webhook has the operator's namespace, which also holds the key for the digests of config.
	Webhook *webhook.Reconciler

	dynamic  informer.Client
	configs  configClient
	keyring  keyring
	recorder events.EventRecorder
	// queue is the reconciler's, and namespaces the collector's.
	queue, namespaces queue
	watches           informer.OnDemand[watches]
}

// SetupWithManager adds this controller, that of the pins that nothing uses, and the webhook. They watch only
// RolloutManagers until one has reload on. Then startWatches adds Rollouts, their workloads and ReplicaSets, ConfigMaps
// and Secrets.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	core, coreErr := typedcorev1.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	dynamic, dynamicErr := informer.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err := errors.Join(coreErr, dynamicErr); err != nil {
		return fmt.Errorf("creating a client: %w", err)
	}
	r.dynamic, r.configs = dynamic, configClient{core: core, metadata: dynamic.Metadata}
	r.keyring.secrets, r.keyring.namespace = core.Secrets(r.Webhook.Namespace), r.Webhook.Namespace
	r.recorder = mgr.GetEventRecorder(reload.FieldManager)
	r.Webhook.Managers, r.Webhook.Handler = r.Managers, admission.HandlerFunc(r.admit)
	r.Webhook.ArePinsRemoved = r.arePinsRemoved

	options, rollouts := capability.OptionsWithQueue("reload")
	r.queue = rollouts
	return errors.Join(
		r.addCollector(mgr),
		r.Webhook.SetupWithManager(mgr),
		ctrl.NewControllerManagedBy(mgr).
			Named("reload").
			WatchesRawSource(source.Func(r.watch)).
			WithOptions(options).
			Complete(r),
	)
}

// watch runs the informers while any RolloutManager has reload on, and after that until the pins are taken out.
func (r *Reconciler) watch(ctx context.Context, _ queue) error {
	isNeeded := func() bool {
		managers, _ := r.Managers.ListReloading(ctx) // It fails only once ctx has ended.
		return len(managers) > 0 || r.Webhook.State().Registration == webhook.Present
	}
	enqueue := func(namespace string) {
		r.watches.Set(ctx, isNeeded, r.startWatches)
		if w := r.watches.Get(); w != nil {
			w.enqueueIn(namespace)
		}
	}
	r.Webhook.Subscribe(func() { enqueue("") })
	return r.Managers.OnReloadChange(ctx, func(manager *stored.RolloutManager) {
		if manager.Status.Reload.Scope == v1alpha1.ScopeNamespace {
			enqueue(manager.Namespace)
		} else {
			enqueue("")
		}
	})
}

// Reconcile compares the config that a Rollout uses with what its ReplicaSets run. It pins or unpins those, and
// releases what has changed.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := r.watches.Get()
	if w == nil || !w.HasSynced() {
		// Each informer enqueues every Rollout once it has synced.
		return ctrl.Result{}, nil
	}
	subject := w.rollouts.Get(req.Namespace, req.Name)
	if subject == nil {
		w.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	settings, err := r.settingsFor(ctx, subject)
	if err != nil {
		return ctrl.Result{}, err
	}
	if !settings.isOn() && len(w.pinsOf(subject)) == 0 {
		w.forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}

	state := w.stateOf(subject)
	requeueAt, err := r.reconcileRollout(ctx, w, subject, settings, state)
	if err == nil {
		delete(state.warnings, reasonFailed)
	} else if !errors.Is(err, capability.ErrConflict) {
		r.warn(subject, state, reasonFailed, err.Error())
	}
	return capability.Result(requeueAt, time.Millisecond, err)
}

// reconcileRollout observes, decides and writes. It returns when to requeue, or zero for never.
func (r *Reconciler) reconcileRollout(
	ctx context.Context, w *watches, subject *reload.Subject, settings settings, state *rolloutState,
) (time.Time, error) {
	seen, err := r.observe(ctx, w, subject, settings, state)
	if seen == nil || err != nil {
		return time.Time{}, err
	}
	// Argo Rollouts itself reports a missing workload.
	if seen.fatalProblem != "" && seen.Workload != reload.MissingWorkload {
		r.warn(subject, state, reasonInvalid, "nothing is reloaded: "+seen.fatalProblem)
	}
	if seen.fatalProblem != "" && settings.Pins() {
		// The annotations of a missing or malformed template are unknown, and may be what asks for the pins.
		return time.Time{}, nil
	}

	// A pin that cannot be made, as under a quota, must not hold up a release.
	pinErr := r.reconcilePins(ctx, w, state, seen)
	if !settings.isOn() || seen.fatalProblem != "" {
		return time.Time{}, pinErr
	}
	r.warn(subject, state, reasonInvalid, strings.Join(seen.Policy.Problems, "; "))

	decision := reload.Decide(seen.Situation)
	r.warn(subject, state, reasonHeld, heldMessage(seen.Situation, decision))
	switch {
	case !decision.Reload:
		state.memory = decision.Memory
		requeueAt, err := r.updateRecord(ctx, w, state, seen.Situation, decision)
		return requeueAt, errors.Join(err, pinErr)
	case len(seen.Policy.MayPin()) > 0 && r.Webhook.IsStarting():
		return seen.Now.Add(webhookPoll), pinErr
	default:
		return time.Time{}, errors.Join(r.release(ctx, w, state, seen.Situation, decision), pinErr)
	}
}
