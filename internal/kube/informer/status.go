package informer

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// ReplaceStatus writes a whole status, or conflicts if the object is no longer at that version.
func (c Client) ReplaceStatus(
	ctx context.Context, resource schema.GroupVersionResource, key types.NamespacedName, resourceVersion string, status any,
) (*unstructured.Unstructured, error) {
	body, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": resourceVersion},
		{"op": "add", "path": "/status", "value": status},
	})
	if err != nil {
		return nil, err
	}
	return c.Objects.Resource(resource).Namespace(key.Namespace).
		Patch(ctx, key.Name, types.JSONPatchType, body, metav1.PatchOptions{FieldManager: plan.FieldManager}, "status")
}
