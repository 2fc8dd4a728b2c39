package reload

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/ptr"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// A pin's name is not known in advance, so RBAC cannot limit these to pins. Reload's other rights are among those that
// the operator holds in order to give them to Argo Rollouts.
//
// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=create;patch;delete

var configResources = map[reload.Kind]schema.GroupVersionResource{
	reload.ConfigMap: corev1.SchemeGroupVersion.WithResource("configmaps"),
	reload.Secret:    corev1.SchemeGroupVersion.WithResource("secrets"),
}

// configClient reads ConfigMaps and Secrets, and writes their pins.
type configClient struct {
	core     typedcorev1.CoreV1Interface
	metadata metadata.Interface
}

func (c configClient) metadataOf(namespace string, kind reload.Kind) metadata.ResourceInterface {
	return c.metadata.Resource(configResources[kind]).Namespace(namespace)
}

// read returns a ConfigMap or a Secret. Along with an error it returns an empty one.
func (c configClient) read(ctx context.Context, namespace string, ref reload.Ref) (object metav1.Object, err error) {
	if ref.Kind == reload.Secret {
		object, err = c.core.Secrets(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	} else {
		object, err = c.core.ConfigMaps(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	}
	if err != nil {
		err = fmt.Errorf("reading %s: %w", ref, err)
	}
	return object, err
}

func dataOf(object metav1.Object) map[string][]byte {
	configMap, ok := object.(*corev1.ConfigMap)
	if !ok {
		return object.(*corev1.Secret).Data
	}
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for name, text := range configMap.Data {
		data[name] = []byte(text)
	}
	return data
}

// pin makes sure that the copy of a config that was read exists, and that the Rollout owns it. It saves the request
// that asks for the copy if the cache has none. w is nil where there is no cache.
func (c configClient) pin(
	ctx context.Context, w *watches, owner *reload.Subject, source reload.Ref, digest string, object metav1.Object,
) (pin metav1.Object, err error) {
	ref := reload.PinOf(source, digest)
	mayExist := w == nil || w.config(owner.Namespace, ref) != nil
	if mayExist {
		pin, err = c.adopt(ctx, owner, ref, object)
	}
	if !mayExist || apierrors.IsNotFound(err) {
		pin, err = c.create(ctx, reload.PinMetadata(owner, source, digest), object)
	}
	if apierrors.IsAlreadyExists(err) {
		// Another Rollout has the same source.
		pin, err = c.adopt(ctx, owner, ref, object)
	}
	if err != nil {
		return nil, fmt.Errorf("pinning %s: %w", source, err)
	}
	return pin, nil
}

// adopt does not go by the name, which anyone who may create config could have taken after the pin was collected.
func (c configClient) adopt(
	ctx context.Context, owner *reload.Subject, ref reload.Ref, source metav1.Object,
) (metav1.Object, error) {
	pin, err := c.read(ctx, owner.Namespace, ref)
	if err != nil {
		return nil, err
	}
	switch config := reload.ReadConfig(pin, time.Now()); {
	case config.Copy == nil, !isImmutable(pin), !maps.EqualFunc(dataOf(pin), dataOf(source), bytes.Equal):
		return nil, fmt.Errorf("%s is not an immutable copy of it; delete that", ref)
	case config.IsPinOwnedBy(&owner.Object):
		return pin, nil
	default:
		return c.own(ctx, owner.Namespace, ref, &owner.Object)
	}
}

func isImmutable(object metav1.Object) bool {
	if configMap, ok := object.(*corev1.ConfigMap); ok {
		return ptr.Deref(configMap.Immutable, false)
	}
	return ptr.Deref(object.(*corev1.Secret).Immutable, false)
}

// create leaves a Secret's type behind, since pods do not see it and some types demand annotations.
func (c configClient) create(ctx context.Context, pin metav1.ObjectMeta, source metav1.Object) (metav1.Object, error) {
	options := metav1.CreateOptions{FieldManager: reload.FieldManager}
	if configMap, ok := source.(*corev1.ConfigMap); ok {
		return c.core.ConfigMaps(pin.Namespace).Create(ctx, &corev1.ConfigMap{
			ObjectMeta: pin, Immutable: new(true), Data: configMap.Data, BinaryData: configMap.BinaryData,
		}, options)
	}
	return c.core.Secrets(pin.Namespace).
		Create(ctx, &corev1.Secret{ObjectMeta: pin, Immutable: new(true), Data: dataOf(source)}, options)
}

// own adds a Rollout or a workload to a pin's owners.
func (c configClient) own(
	ctx context.Context, namespace string, pin reload.Ref, owner *reload.Object,
) (metav1.Object, error) {
	change := metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{owner.AsOwner}}
	return c.patch(ctx, namespace, pin, types.StrategicMergePatchType, change)
}

// ownerPatch is the metadata that replaces the owners of one version of a pin. An empty list must be sent, as null.
type ownerPatch struct {
	ResourceVersion string                  `json:"resourceVersion"`
	OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
}

func (c configClient) patch(
	ctx context.Context, namespace string, pin reload.Ref, patchType types.PatchType, metadata any,
) (metav1.Object, error) {
	body, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return nil, err
	}
	return c.metadataOf(namespace, pin.Kind).
		Patch(ctx, pin.Name, patchType, body, metav1.PatchOptions{FieldManager: reload.FieldManager})
}
