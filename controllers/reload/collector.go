package reload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/argoproj-labs/argo-rollouts-manager/controllers/internal/capability"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

const (
	// grace is how long a pin rests before each step of its removal. It is the time that a ReplicaSet has to be stored
	// after the webhook has seen its Rollout among the pin's owners.
	grace = 10 * time.Second
	// listPage keeps a large namespace's pods out of memory.
	listPage = 50
)

// addCollector adds the controller of the pins that no Rollout uses. Its requests name namespaces, and come from the
// informers of startWatches.
func (r *Reconciler) addCollector(mgr ctrl.Manager) error {
	options, namespaces := capability.OptionsWithQueue("reload-collector")
	options.MaxConcurrentReconciles, r.namespaces = 1, namespaces
	return ctrl.NewControllerManagedBy(mgr).
		Named("reload-collector").
		WatchesRawSource(source.Func(func(context.Context, queue) error { return nil })).
		WithOptions(options).
		Complete(reconcile.Func(r.collect))
}

// collect removes a pin in two steps: first its owners, and then the pin. The webhook of any replica may be giving it
// to a new ReplicaSet meanwhile. That adds an owner again, so the second step conflicts, or finds the ReplicaSet.
func (r *Reconciler) collect(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := r.watches.Get()
	if w == nil || !w.HasSynced() {
		return ctrl.Result{}, nil
	}
	var requeueAt time.Time
	var errs []error
	ownerless := map[reload.Ref]*reload.Config{}
	for ref, pin := range w.unused(req.Namespace) {
		switch due := pin.Seen.At.Add(grace); {
		case time.Now().Before(due):
			if requeueAt.IsZero() || due.Before(requeueAt) {
				requeueAt = due
			}
		case len(pin.Copy.Owners) > 0:
			errs = append(errs, r.setOwners(ctx, w, ref, pin, nil))
		default:
			ownerless[ref] = pin
		}
	}
	if len(ownerless) > 0 {
		errs = append(errs, r.remove(ctx, w, req.Namespace, ownerless))
	}
	return capability.Result(requeueAt, time.Second, errors.Join(errs...))
}

// remove deletes the pins that nothing refers to. It hands the others to the pods and ReplicaSets that do, so that
// Kubernetes deletes them with the last of those, even if reload is off by then.
func (r *Reconciler) remove(
	ctx context.Context, w *watches, namespace string, pins map[reload.Ref]*reload.Config,
) error {
	users := map[reload.Ref][]metav1.OwnerReference{}
	note := func(apiVersion, kind string, user metav1.Object, pod *corev1.PodSpec) {
		for _, ref := range reload.References(pod) {
			if pins[ref] != nil {
				users[ref] = append(users[ref],
					metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: user.GetName(), UID: user.GetUID()})
			}
		}
	}
	listReplicaSets := r.dynamic.Objects.Resource(replicaSets).Namespace(namespace).List
	err := eachItem(ctx, listReplicaSets, "", func(rs *unstructured.Unstructured) {
		template, _ := rollout.Template(rs) // The API server has validated it.
		note("apps/v1", "ReplicaSet", rs, &template.Spec)
	})
	if err == nil {
		err = r.eachPod(ctx, namespace, "", func(pod *corev1.Pod) { note("v1", "Pod", pod, &pod.Spec) })
	}
	if err != nil {
		return fmt.Errorf("looking for the users of pins: %w", err)
	}

	var errs []error
	for ref, pin := range pins {
		if len(users[ref]) > 0 {
			errs = append(errs, r.setOwners(ctx, w, ref, pin, users[ref]))
			continue
		}
		version := pin.Seen.ResourceVersion
		err := r.configs.metadataOf(namespace, ref.Kind).Delete(ctx, ref.Name, *metav1.NewRVDeletionPrecondition(version))
		if err != nil {
			errs = append(errs, capability.WriteError("deleting "+ref.String(), err))
			continue
		}
		w.configs[ref.Kind].RecordDeletion(namespace, ref.Name, version)
	}
	return errors.Join(errs...)
}

func (r *Reconciler) setOwners(
	ctx context.Context, w *watches, ref reload.Ref, pin *reload.Config, owners []metav1.OwnerReference,
) error {
	change := ownerPatch{ResourceVersion: pin.Seen.ResourceVersion, OwnerReferences: owners}
	patched, err := r.configs.patch(ctx, pin.Copy.Namespace, ref, types.MergePatchType, change)
	if err != nil {
		return capability.WriteError("changing the owners of "+ref.String(), err)
	}
	w.configs[ref.Kind].Record(patched)
	return nil
}

func (r *Reconciler) eachPod(ctx context.Context, namespace, selector string, visit func(*corev1.Pod)) error {
	return eachItem(ctx, r.configs.core.Pods(namespace).List, selector, visit)
}

func eachItem[List, Item runtime.Object](
	ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), selector string, visit func(Item),
) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	pages.PageSize, pages.PageBufferSize = listPage, 0
	return pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
		visit(item.(Item))
		return nil
	})
}

// unused returns the pins of a namespace that no Rollout uses, and that have not been handed over.
func (w *watches) unused(namespace string) map[reload.Ref]*reload.Config {
	pins := map[reload.Ref]*reload.Config{}
	for kind, configs := range w.configs {
		for _, pin := range configs.InGroup(namespace) {
			if !pin.Copy.HandedOver {
				pins[reload.Ref{Kind: kind, Name: pin.Name}] = pin
			}
		}
	}
	for _, subject := range w.rollouts.In(namespace) {
		if len(pins) == 0 {
			break
		}
		for _, ref := range w.pinsOf(subject) {
			delete(pins, ref)
		}
	}
	return pins
}

func (w *watches) namespacesWithPins() []string {
	namespaces := map[string]bool{}
	for _, configs := range w.configs {
		for _, namespace := range configs.Groups() {
			namespaces[namespace] = true
		}
	}
	return slices.Collect(maps.Keys(namespaces))
}
