package informer

import (
	"context"
	"encoding/json"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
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
