package trigger

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/trigger"
)

// callTimeout is longer than the 30 seconds that a webhook may take, and short enough to leave the reconcile time to
// store the error in the status.
const callTimeout = 35 * time.Second

// maxPods is above the seven that a Job tries by default.
const maxPods = 20

// account makes requests as a trigger's ServiceAccount, in the trigger's namespace and nowhere else.
type account struct {
	namespace, name string
	triggerUID      types.UID
	isAllowed       func() bool
	objects         dynamic.Interface
	httpClient      *http.Client
	mapper          meta.RESTMapper
}

func newAccount(mgr manager.Manager, t *cachedTrigger, allowed *informer.Informer[types.UID]) (*account, error) {
	a := &account{namespace: t.Namespace, name: t.Spec.ServiceAccountName, triggerUID: t.UID, mapper: mgr.GetRESTMapper()}
	a.isAllowed = func() bool { return allowed.Get(a.namespace, a.name) != nil }
	// With no groups named, the API server adds those of a ServiceAccount.
	user := transport.ImpersonationConfig{UserName: "system:serviceaccount:" + a.namespace + ":" + a.name}
	a.httpClient = &http.Client{Transport: transport.NewImpersonatingRoundTripper(user, mgr.GetHTTPClient().Transport)}
	var err error
	a.objects, err = dynamic.NewForConfigAndClient(mgr.GetConfig(), a.httpClient)
	return a, err
}

// clientFor is the only way to a client, so that every request is checked for the account's consent and for scope.
func (a *account) clientFor(kind schema.GroupVersionKind) (dynamic.ResourceInterface, error) {
	if !a.isAllowed() {
		return nil, fmt.Errorf("ServiceAccount %s no longer allows triggers", a.name)
	}
	mapping, err := a.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	switch {
	case meta.IsNoMatchError(err):
		return nil, notServed(kind)
	case err != nil:
		return nil, fmt.Errorf("looking up %s: %w", kind.Kind, err)
	case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
		return nil, trigger.Terminalf("%s is cluster-scoped, and a trigger creates only in its own namespace", kind.Kind)
	}
	return a.objects.Resource(mapping.Resource).Namespace(a.namespace), nil
}

func notServed(kind schema.GroupVersionKind) error {
	return trigger.Terminalf("the cluster does not serve %s %s; install its CRD, or correct the template",
		kind.GroupVersion(), kind.Kind)
}

var transientCodes = []int32{
	http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests,
}

type requestFunc func(context.Context, dynamic.ResourceInterface) error

// call makes requests for one kind. It turns a client error (4xx) that a retry would repeat into a TerminalError.
func (a *account) call(ctx context.Context, kind schema.GroupVersionKind, requests requestFunc) error {
	objects, err := a.clientFor(kind)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err = requests(ctx, objects)
	failure, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err
	}
	code := failure.Status().Code
	if code < http.StatusBadRequest || code >= http.StatusInternalServerError || slices.Contains(transientCodes, code) {
		return err
	}
	return trigger.Terminalf("as ServiceAccount %s: %w", a.name, err)
}

func (a *account) ReadTemplate(ctx context.Context, ref v1alpha1.TemplateReference) (text string, err error) {
	kind := corev1.SchemeGroupVersion.WithKind("ConfigMap")
	err = a.call(ctx, kind, func(ctx context.Context, objects dynamic.ResourceInterface) error {
		configMap, err := objects.Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		var found bool
		text, found, _ = unstructured.NestedString(configMap.Object, "data", ref.Key)
		if !found {
			return trigger.Terminalf("ConfigMap %s has no key %q; add it, or correct configMapRef.key", ref.Name, ref.Key)
		}
		return nil
	})
	return text, err
}

func (a *account) create(
	ctx context.Context, object *unstructured.Unstructured,
) (created *unstructured.Unstructured, err error) {
	err = a.call(ctx, object.GroupVersionKind(), func(ctx context.Context, objects dynamic.ResourceInterface) error {
		// Strict validation makes a mistyped field fail the action, instead of changing what the object does.
		options := metav1.CreateOptions{FieldManager: plan.FieldManager, FieldValidation: metav1.FieldValidationStrict}
		var createErr error
		created, createErr = objects.Create(ctx, object, options)
		if apierrors.IsNotFound(createErr) {
			// The mapper still remembers a kind whose CRD has been removed.
			return notServed(object.GroupVersionKind())
		}
		// Forbidden can mean that the object exists: a quota is checked before the name, and may be full because of the
		// very object that this run created before a crash.
		if !apierrors.IsAlreadyExists(createErr) && !apierrors.IsForbidden(createErr) {
			return createErr
		}
		switch existing, err := objects.Get(ctx, object.GetName(), metav1.GetOptions{}); {
		case err == nil && metav1.IsControlledBy(existing, &metav1.ObjectMeta{UID: a.triggerUID}):
			created = existing
			return nil
		case apierrors.IsForbidden(createErr):
			return createErr
		case err == nil:
			return trigger.Terminalf("%s %s exists, and is not this trigger's; delete it", object.GetKind(), object.GetName())
		case apierrors.IsForbidden(err):
			// An account that may only create cannot read the owner. The name has a digest of the run, so the object is ours.
			created = object
			return nil
		default:
			return fmt.Errorf("%w, but cannot be read: %s", createErr, err.Error())
		}
	})
	return created, err
}

func isSame(object metav1.Object, ref v1alpha1.CreatedObject) bool {
	return ref.UID == "" || object.GetUID() == ref.UID
}

func (a *account) Get(ctx context.Context, ref v1alpha1.CreatedObject) (found *unstructured.Unstructured, err error) {
	err = a.call(ctx, trigger.KindOf(ref), func(ctx context.Context, objects dynamic.ResourceInterface) error {
		object, err := objects.Get(ctx, ref.Name, metav1.GetOptions{})
		if err == nil && isSame(object, ref) {
			found = object
			found.SetManagedFields(nil)
		}
		return client.IgnoreNotFound(err)
	})
	return found, err
}

func (a *account) Delete(ctx context.Context, ref v1alpha1.CreatedObject, dependents metav1.DeletionPropagation) error {
	return a.call(ctx, trigger.KindOf(ref), func(ctx context.Context, objects dynamic.ResourceInterface) error {
		options := metav1.DeleteOptions{PropagationPolicy: &dependents}
		if ref.UID != "" {
			options.Preconditions = metav1.NewUIDPreconditions(string(ref.UID))
		}
		if err := objects.Delete(ctx, ref.Name, options); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return err
		}
		return nil
	})
}

func (a *account) Pods(ctx context.Context, job *batchv1.Job) ([]corev1.Pod, error) {
	var pods corev1.PodList
	kind := corev1.SchemeGroupVersion.WithKind("Pod")
	err := a.call(ctx, kind, func(ctx context.Context, objects dynamic.ResourceInterface) error {
		list, err := objects.List(ctx, metav1.ListOptions{
			LabelSelector: metav1.FormatLabelSelector(job.Spec.Selector), FieldSelector: "status.phase!=Succeeded",
			Limit: maxPods,
		})
		if err != nil {
			return err
		}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), &pods)
	})
	return pods.Items, err
}

func (a *account) Patch(ctx context.Context, name string, patch rollout.Patch) (generation int64, err error) {
	err = a.call(ctx, rollout.Kind, func(ctx context.Context, objects dynamic.ResourceInterface) error {
		options := metav1.PatchOptions{FieldManager: plan.FieldManager}
		patched, err := objects.Patch(ctx, name, types.MergePatchType, patch.Body, options, patch.Subresources...)
		switch {
		case apierrors.IsConflict(err), apierrors.IsNotFound(err):
			return trigger.ErrConflict
		case err == nil:
			generation = patched.GetGeneration()
		}
		return err
	})
	return generation, err
}
