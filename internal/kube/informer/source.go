package informer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
)

const (
	// defaultPageSize is small because any object may take 256 KiB, even as metadata: kubectl apply keeps a copy of it
	// in an annotation.
	defaultPageSize = 20
	pageTimeout     = time.Minute
)

var crdResource = schema.GroupVersionResource{
	Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
}

// Source selects the objects of one resource. They arrive unstructured, or as metadata alone.
type Source struct {
	Resource schema.GroupVersionResource
	// Namespace and Name are empty for all.
	Namespace, Name string
	LabelSelector   string
	MetadataOnly    bool
	// Optional says that the resource comes from a CRD that the cluster may lack, and then has no objects.
	// The client must be allowed to list and watch that CRD.
	Optional bool
	// PageSize replaces defaultPageSize, where the objects are known to be small or memory is no concern.
	PageSize int64
}

// ListWatch returns the calls that deliver a source to an informer.
func (c Client) ListWatch(source Source) toolscache.ListerWatcherWithContext {
	return &pagedListWatch{client: c, source: source}
}

type pagedListWatch struct {
	client Client
	source Source
	// absentAt is set while the CRD of an optional source is missing, to the version of the list that showed it.
	absentAt atomic.Pointer[string]
}

// IsWatchListSemanticsUnSupported makes the informer list, which is where a missing CRD is noticed.
func (*pagedListWatch) IsWatchListSemanticsUnSupported() bool { return true }

func (p *pagedListWatch) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	p.absentAt.Store(nil)
	// The informer's own options name a resourceVersion, with which the API server would ignore the limit.
	options = metav1.ListOptions{Limit: cmp.Or(p.source.PageSize, defaultPageSize), Continue: options.Continue}
	page, err := p.client.list(ctx, p.source, options)
	if p.source.Optional && apierrors.IsNotFound(err) {
		definitions, crdErr := p.client.list(ctx, p.crd(), metav1.ListOptions{})
		if crdErr == nil && meta.LenList(definitions) == 0 {
			p.absentAt.Store(new(definitions.GetResourceVersion()))
			return &metav1.List{}, nil
		}
		err = cmp.Or(crdErr, err)
	}
	return page, p.describe(err)
}

func (p *pagedListWatch) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	version := p.absentAt.Load()
	if version == nil {
		events, err := p.client.watch(ctx, p.source, options)
		return events, p.describe(err)
	}
	events, err := p.client.watch(ctx, p.crd(), metav1.ListOptions{ResourceVersion: *version})
	if err != nil {
		return nil, p.describe(err)
	}
	// An informer lists again when its watch has expired, and logs no error for that.
	expired := watch.Event{Type: watch.Error, Object: &apierrors.NewResourceExpired("the CRD has changed").ErrStatus}
	return watch.Filter(events, func(watch.Event) (watch.Event, bool) { return expired, true }), nil
}

func (p *pagedListWatch) crd() Source {
	return Source{Resource: crdResource, Name: p.source.Resource.GroupResource().String(), MetadataOnly: true}
}

func (p *pagedListWatch) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("watching %s: %w", p.source.Resource.GroupResource(), err)
}

func (s Source) narrow(options metav1.ListOptions) metav1.ListOptions {
	options.LabelSelector = s.LabelSelector
	if s.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, s.Name).String()
	}
	return options
}

// Client reaches a cluster without discovery, so that no broken API of others can get in its way.
type Client struct {
	Objects  dynamic.Interface
	Metadata metadata.Interface
}

// NewClient returns a client that sends its requests through httpClient.
func NewClient(config *rest.Config, httpClient *http.Client) (Client, error) {
	objects, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return Client{}, err
	}
	partial, err := metadata.NewForConfigAndClient(config, httpClient)
	return Client{Objects: objects, Metadata: partial}, err
}

type list interface {
	runtime.Object
	metav1.ListInterface
}

func (c Client) list(ctx context.Context, source Source, options metav1.ListOptions) (list, error) {
	if source.MetadataOnly {
		return c.Metadata.Resource(source.Resource).Namespace(source.Namespace).List(ctx, source.narrow(options))
	}
	return c.Objects.Resource(source.Resource).Namespace(source.Namespace).List(ctx, source.narrow(options))
}

func (c Client) watch(ctx context.Context, source Source, options metav1.ListOptions) (watch.Interface, error) {
	if source.MetadataOnly {
		return c.Metadata.Resource(source.Resource).Namespace(source.Namespace).Watch(ctx, source.narrow(options))
	}
	return c.Objects.Resource(source.Resource).Namespace(source.Namespace).Watch(ctx, source.narrow(options))
}

const fieldManager = "argo-rollouts-manager"

// StatusPatch returns a JSON patch that replaces a whole status. It conflicts unless the object is still at the
// given version, which is the one that the status was derived from.
func StatusPatch(resourceVersion string, status any) ([]byte, error) {
	return json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": resourceVersion},
		{"op": "add", "path": "/status", "value": status},
	})
}

// ReplaceStatus sends a StatusPatch.
func (c Client) ReplaceStatus(
	ctx context.Context, resource schema.GroupVersionResource, key types.NamespacedName, version string, status any,
) (*unstructured.Unstructured, error) {
	body, err := StatusPatch(version, status)
	if err != nil {
		return nil, err
	}
	return c.Objects.Resource(resource).Namespace(key.Namespace).
		Patch(ctx, key.Name, types.JSONPatchType, body, metav1.PatchOptions{FieldManager: fieldManager}, "status")
}
