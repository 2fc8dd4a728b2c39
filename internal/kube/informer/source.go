package informer

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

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

// Source selects what a mirror follows. The objects arrive unstructured, or as metadata alone.
type Source struct {
	Resource schema.GroupVersionResource
	// Namespace and Name are empty for all.
	Namespace, Name string
	MetadataOnly    bool
	// Optional says that the kind comes from a CRD that the cluster may lack. It then has no objects.
	// The client must be allowed to list and watch that CRD.
	Optional bool
	// PageSize is for kinds whose objects are large. The default is 200.
	PageSize int64
}

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

func (s Source) definition() Source {
	return Source{Resource: definitions, Name: s.Resource.GroupResource().String(), MetadataOnly: true}
}

func (s Source) narrow(options metav1.ListOptions) metav1.ListOptions {
	if s.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, s.Name).String()
	}
	return options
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
