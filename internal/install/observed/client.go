package observed

import (
	"context"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kfields "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// NewScheme has the kinds of a plan that are Kubernetes' own. The others are unstructured.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(
		admissionv1.AddToScheme, apiextensionsv1.AddToScheme, appsv1.AddToScheme, coordinationv1.AddToScheme,
		corev1.AddToScheme, networkingv1.AddToScheme, policyv1.AddToScheme, rbacv1.AddToScheme,
	)
	utilruntime.Must(groups.AddToScheme(scheme))
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	return scheme
}

// NewObject returns an empty object with the given identity, typed if the scheme knows its kind.
func NewObject(scheme *runtime.Scheme, ref plan.Ref) client.Object {
	typed, _ := scheme.New(ref.Kind.GVK())
	object, ok := typed.(client.Object)
	if !ok {
		object = &unstructured.Unstructured{}
		object.GetObjectKind().SetGroupVersionKind(ref.Kind.GVK())
	}
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	return object
}

// NewMapper knows the kinds of a plan without asking a cluster.
func NewMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range plan.Kinds() {
		scope := meta.RESTScopeNamespace
		if kind.ClusterScoped() {
			scope = meta.RESTScopeRoot
		}
		mapper.Add(kind.GVK(), scope)
	}
	return mapper
}

func newList(scheme *runtime.Scheme, kind plan.Kind) client.ObjectList {
	gvk := kind.GVK()
	gvk.Kind += "List"
	typed, _ := scheme.New(gvk)
	list, ok := typed.(client.ObjectList)
	if !ok {
		list = &unstructured.UnstructuredList{}
		list.GetObjectKind().SetGroupVersionKind(gvk)
	}
	return list
}

// longestListWait keeps a list that hangs, as one of a broken optional API may, from holding up the others.
const longestListWait = 5 * time.Second

// awaitOtherLists makes the informers list one at a time. Where the API server cannot stream lists, all kinds at once
// would be the operator's peak of memory.
func (c *Cache) awaitOtherLists(ctx context.Context) (done func()) {
	select {
	case c.listing <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	release := sync.OnceFunc(func() { <-c.listing })
	timer := time.AfterFunc(longestListWait, release)
	return func() {
		timer.Stop()
		release()
	}
}

// listTimeout turns a list that hangs into an error, which a status can report.
const listTimeout = time.Minute

func (c *Cache) listWatch(selector Selector) *toolscache.ListWatch {
	narrow := func(raw metav1.ListOptions) *client.ListOptions {
		raw.LabelSelector = selector.Labels
		if selector.Name != "" {
			raw.FieldSelector = kfields.OneTermEqualSelector(metav1.ObjectNameField, selector.Name).String()
		}
		return &client.ListOptions{Namespace: selector.Namespace, Limit: raw.Limit, Continue: raw.Continue, Raw: &raw}
	}
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			ctx, cancel := context.WithTimeout(ctx, listTimeout)
			defer cancel()
			list := newList(c.client.Scheme(), selector.Kind)
			return list, c.client.List(ctx, list, narrow(raw))
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			return c.client.Watch(ctx, newList(c.client.Scheme(), selector.Kind), narrow(raw))
		},
	}
}
