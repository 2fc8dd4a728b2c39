package informer

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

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
	ctx context.Context, resource schema.GroupVersionResource, key types.NamespacedName, resourceVersion string, status any,
) (*unstructured.Unstructured, error) {
	body, err := StatusPatch(resourceVersion, status)
	if err != nil {
		return nil, err
	}
	return c.Objects.Resource(resource).Namespace(key.Namespace).
		Patch(ctx, key.Name, types.JSONPatchType, body, metav1.PatchOptions{FieldManager: fieldManager}, "status")
}
