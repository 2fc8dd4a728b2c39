package observed

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kfields "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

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

// longestTurn keeps a list that hangs, as one of a broken optional API may, from holding up the others.
const longestTurn = 5 * time.Second

// listSummaries holds whole objects only until they are summarized, and for one watch at a time.
// Where the API server cannot stream lists, all kinds at once would be the operator's peak of memory.
func (c *Cache) listSummaries(ctx context.Context, kind plan.Kind, options *client.ListOptions) (runtime.Object, error) {
	select {
	case c.listing <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	endTurn := sync.OnceFunc(func() { <-c.listing })
	defer endTurn()
	defer time.AfterFunc(longestTurn, endTurn).Stop()

	list := newList(c.client.Scheme(), kind)
	if err := c.client.List(ctx, list, options); err != nil {
		return nil, err
	}
	summaries := &metainternalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: list.GetResourceVersion(), Continue: list.GetContinue()}}
	return summaries, meta.EachListItem(list, func(item runtime.Object) error {
		summary, err := summaryOf(c.clusterID, kind, item)
		summaries.Items = append(summaries.Items, summary)
		return err
	})
}

// IsUnserved reports whether a list failed because the cluster does not have that version of the kind.
func IsUnserved(err error) bool {
	return apierrors.IsNotFound(err) || meta.IsNoMatchError(err)
}

func (c *Cache) listerWatcher(selection Watch, refused func(error)) *toolscache.ListWatch {
	options := func(raw metav1.ListOptions) *client.ListOptions {
		raw.LabelSelector = selection.Labels
		if selection.Name != "" {
			raw.FieldSelector = kfields.OneTermEqualSelector(metav1.ObjectNameField, selection.Name).String()
		}
		return &client.ListOptions{Namespace: selection.Namespace, Limit: raw.Limit, Continue: raw.Continue, Raw: &raw}
	}
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			list, err := c.listSummaries(ctx, selection.Kind, options(raw))
			if apierrors.IsServiceUnavailable(err) || apierrors.IsForbidden(err) || IsUnserved(err) {
				refused(err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			return c.client.Watch(ctx, newList(c.client.Scheme(), selection.Kind), options(raw))
		},
	}
}
