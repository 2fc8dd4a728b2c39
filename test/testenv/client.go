package testenv

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

// NewScheme returns a scheme with the built-in kinds, CRDs and the operator's own kinds.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	utilruntime.Must(kinds.AddToScheme(scheme))
	return scheme
}

// Fetch reads a fresh copy of the object that key names.
func Fetch[T client.Object](ctx context.Context, c client.Reader, key T) (T, error) {
	fresh := reflect.New(reflect.TypeOf(key).Elem()).Interface().(T)
	fresh.GetObjectKind().SetGroupVersionKind(key.GetObjectKind().GroupVersionKind())
	return fresh, c.Get(ctx, client.ObjectKeyFromObject(key), fresh)
}

// MergePatch changes an object as "kubectl patch --type merge" does. The patch is JSON or YAML.
func MergePatch(
	ctx context.Context, c client.Writer, object client.Object, patch string, options ...client.PatchOption,
) error {
	body := []byte(patch)
	if !json.Valid(body) {
		converted, err := yaml.YAMLToJSON(body)
		if err != nil {
			return err
		}
		body = converted
	}
	return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, body), options...)
}

// ManagerStatus reads the status of a RolloutManager, and fails while that describes an older spec.
// The spec is not decoded, because some tests store one that Go cannot read.
func ManagerStatus(ctx context.Context, c client.Reader, ns, name string) (v1alpha1.RolloutManagerStatus, error) {
	var status v1alpha1.RolloutManagerStatus
	manager, err := Fetch(ctx, c, RolloutManager(ns, name))
	if err != nil {
		return status, err
	}
	content, err := json.Marshal(manager.Object["status"])
	if err != nil {
		return status, err
	}
	if err := yaml.UnmarshalStrict(content, &status); err != nil {
		return status, err
	}
	if status.ObservedGeneration != manager.GetGeneration() {
		return status, fmt.Errorf("the status is of generation %d, not %d",
			status.ObservedGeneration, manager.GetGeneration())
	}
	return status, nil
}

// Await calls check until it returns nil. If that takes two minutes or ctx ends, it fails with the last error.
func Await(ctx context.Context, interval time.Duration, what string, check func() error) error {
	var last error
	if err := wait.PollUntilContextTimeout(ctx, interval, startTimeout, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}); err != nil {
		return fmt.Errorf("waiting for %s: %w: %w", what, err, last)
	}
	return nil
}

// Pause lets a span of time go by, for a test that measures that span or paces its load. It fails if ctx ends.
func Pause(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
