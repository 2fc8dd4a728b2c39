package informer

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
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
