// Package reload releases changes to ConfigMaps and Secrets through the Rollouts that use them.
// It watches and patches, and leaves the decisions to internal/reload.
package reload

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

const controllerName = "reload"

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Reload's other rights are among those that the operator holds in order to give them to Argo Rollouts.
//
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=argo-rollouts-manager-reload-key,verbs=create;patch

// Reconciler releases config changes through Rollouts. Its requests name Rollouts.
type Reconciler struct {
	// KeyNamespace is the namespace of the Secret that holds the key for the digests of config.
	KeyNamespace string

	dynamic  informer.Client
	core     typedcorev1.CoreV1Interface
	recorder events.EventRecorder
	queue    queue
	watches  informer.OnDemand[watches]

	mu       sync.RWMutex
	managers map[types.NamespacedName]*managerSettings
}

// managerSettings is the status.reload of one RolloutManager.
type managerSettings struct {
	v1alpha1.ReloadStatus
	UID types.UID
}

// ManagerHandler receives a RolloutManager's status.reload, which is nil if it is unset or the RolloutManager is gone.
// The context must last as long as the controller, because informers are started with it.
type ManagerHandler = func(ctx context.Context, key types.NamespacedName, uid types.UID, status *v1alpha1.ReloadStatus)

// SetupWithManager adds the controller to mgr. It watches RolloutManagers through the source that managers returns.
// While any of them has reload on, startWatches adds Rollouts, their workloads, ConfigMaps and Secrets.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, managers func(onChange ManagerHandler) source.Source) error {
	var err error
	r.core, err = typedcorev1.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("creating a client: %w", err)
	}
	r.dynamic, err = informer.NewClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("creating a client: %w", err)
	}
	r.recorder = mgr.GetEventRecorder(reload.FieldManager)
	r.managers = map[types.NamespacedName]*managerSettings{}

	// The queue is made here, because onManagerChange is not handed one.
	options := capability.Options()
	r.queue = priorityqueue.New(controllerName, func(o *priorityqueue.Opts[ctrl.Request]) {
		o.RateLimiter = options.RateLimiter
	})
	options.NewQueue = func(string, workqueue.TypedRateLimiter[ctrl.Request]) queue { return r.queue }
	return ctrl.NewControllerManagedBy(mgr).
		Named(controllerName).
		WatchesRawSource(managers(r.onManagerChange)).
		WithOptions(options).
		Complete(r)
}

// Reconcile compares the config that a Rollout uses with the digests recorded on it, and releases what has changed.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := r.watches.Get()
	if w == nil || !w.HasSynced() {
		// Each informer enqueues every Rollout once it has synced.
		return ctrl.Result{}, nil
	}
	subject := w.rollouts.Get(req.Namespace, req.Name)
	settings := r.settingsFor(subject)
	if settings == nil {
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

// reconcileRollout observes, decides and makes at most one patch. It returns when to requeue, or zero for never.
func (r *Reconciler) reconcileRollout(
	ctx context.Context, w *watches, subject *reload.Subject, settings *managerSettings, state *rolloutState,
) (time.Time, error) {
	s := reload.Situation{Subject: subject, Workload: w.workloadOf(subject, state), WaitingSince: state.waitingSince}
	if s.Workload == nil {
		// Argo Rollouts itself reports a missing workload.
		return time.Time{}, nil
	}
	s.Policy = reload.NewPolicy(settings.ReloadSpec, subject.Annotations, &s.Workload.Template)
	var selected []reload.Ref
	s.Contents, selected = w.selectConfigs(subject, state, s.Policy)
	if problem := fatalProblem(s, settings, len(selected)); problem != "" {
		r.warn(subject, state, reasonInvalid, "nothing is reloaded: "+problem)
		return time.Time{}, nil
	}
	r.warn(subject, state, reasonInvalid, strings.Join(s.Policy.Problems, "; "))

	if len(selected) > 0 || subject.HasRecord() {
		key, err := w.key.get(ctx, w.configs[reload.Secret])
		if err != nil {
			return time.Time{}, err
		}
		s.Epoch = key.Epoch(fmt.Sprintf("%s/%d", settings.UID, settings.SinceGeneration), string(subject.UID))
		for _, ref := range selected {
			s.Contents[ref], err = w.contents.get(ctx, w.configs[ref.Kind], key, subject.Namespace, ref)
			if err != nil {
				return time.Time{}, err
			}
			if s.Contents[ref] == nil {
				delete(s.Contents, ref)
			}
		}
	}
	if w.rollouts.Get(subject.Namespace, subject.Name) != subject {
		// The Rollout changed while its config was read, and that change has enqueued it again.
		return time.Time{}, nil
	}
	s.Now = time.Now()
	s.Record = state.recordOf(subject, s.Epoch)

	decision := reload.Decide(s)
	state.waitingSince = decision.WaitingSince
	r.warn(subject, state, reasonHeld, heldMessage(decision))
	if decision.Reload {
		return time.Time{}, r.release(ctx, w, state, s, decision)
	}
	return r.updateRecord(ctx, w, state, s, decision)
}

// fatalProblem returns what prevents any reload. A malformed template counts only on a Rollout that may use reload.
func fatalProblem(s reload.Situation, settings *managerSettings, selected int) string {
	usesReload := settings.AutoReloadAll || len(s.Subject.Annotations) > 0 || s.Subject.HasRecord()
	if err := s.Workload.Template.Err; err != nil && usesReload {
		return err.Error()
	}
	if selected > reload.MaxConfigs {
		return fmt.Sprintf("%d ConfigMaps and Secrets are selected; narrow the annotations to at most %d",
			selected, reload.MaxConfigs)
	}
	return ""
}

// onManagerChange starts or stops the informers as needed, and enqueues the Rollouts that the change may affect.
func (r *Reconciler) onManagerChange(
	ctx context.Context, key types.NamespacedName, uid types.UID, status *v1alpha1.ReloadStatus,
) {
	var settings *managerSettings
	if status != nil {
		settings = &managerSettings{ReloadStatus: *status, UID: uid}
	}
	if !r.setSettings(key, settings) {
		return
	}
	r.watches.Set(ctx, r.isUsed, r.startWatches)
	switch w := r.watches.Get(); {
	case w == nil:
	case status != nil && status.Scope == v1alpha1.ScopeNamespace:
		w.enqueue(w.rollouts.In(key.Namespace))
	default:
		w.enqueueAll()
	}
}

func (r *Reconciler) setSettings(key types.NamespacedName, settings *managerSettings) (changed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	changed = !equality.Semantic.DeepEqual(r.managers[key], settings)
	if settings == nil {
		delete(r.managers, key)
	} else {
		r.managers[key] = settings
	}
	return changed
}

func (r *Reconciler) isUsed() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.managers) > 0
}

// settingsFor returns the settings of the RolloutManager whose controller serves the Rollout, or nil.
func (r *Reconciler) settingsFor(subject *reload.Subject) (found *managerSettings) {
	if subject == nil {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for key, settings := range r.managers {
		inScope := settings.Scope == v1alpha1.ScopeCluster || key.Namespace == subject.Namespace
		// Two controllers serve one Rollout only by mistake. The lowest UID wins, so that the choice is stable.
		if inScope && settings.InstanceID == subject.InstanceID && (found == nil || settings.UID < found.UID) {
			found = settings
		}
	}
	return found
}
