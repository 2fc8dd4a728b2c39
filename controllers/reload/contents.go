package reload

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/moby/locker"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// contents remembers the digest of each config that was read, so that a change costs one read however many
// Rollouts use it. The data itself is dropped at once.
type contents struct {
	core    typedcorev1.CoreV1Interface
	reading locker.Locker
	known   sync.Map
}

type content struct {
	reload.Content
	key             reload.Key
	resourceVersion string
}

func contentID(namespace string, ref reload.Ref) string { return namespace + "/" + ref.String() }

// get returns the digest of a config, or nil if it is gone. configs is the informer for its kind.
func (c *contents) get(
	ctx context.Context, configs *informer.Informer[reload.Config], key reload.Key, namespace string, ref reload.Ref,
) (*reload.Content, error) {
	id := contentID(namespace, ref)
	c.reading.Lock(id)
	defer func() { _ = c.reading.Unlock(id) }()

	config := configs.Get(namespace, ref.Name)
	if config == nil {
		return nil, nil
	}
	entry, _ := c.known.Load(id)
	known, _ := entry.(content)
	if known.resourceVersion == config.Seen.ResourceVersion && hmac.Equal(known.key, key) {
		return &known.Content, nil
	}

	object, data, err := c.read(ctx, namespace, ref)
	if err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("reading %s: %w", ref, err))
	}
	next := content{
		Content: reload.Content{Digest: key.Digest(namespace, ref, data), Since: config.Seen},
		key:     key, resourceVersion: object.GetResourceVersion(),
	}
	if next.resourceVersion != config.Seen.ResourceVersion {
		next.Since = reload.Stamp{At: time.Now(), ResourceVersion: next.resourceVersion}
		configs.Record(object)
	}
	if next.Digest == known.Digest {
		next.Since = known.Since
	}
	c.known.Store(id, next)
	return &next.Content, nil
}

func (c *contents) read(
	ctx context.Context, namespace string, ref reload.Ref,
) (metav1.Object, map[string][]byte, error) {
	if ref.Kind == reload.Secret {
		secret, err := c.core.Secrets(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		return secret, secret.Data, err
	}
	configMap, err := c.core.ConfigMaps(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for name, text := range configMap.Data {
		data[name] = []byte(text)
	}
	return configMap, data, err
}

const (
	keySecret = "argo-rollouts-manager-reload-key"
	keyField  = "key"
	keyBytes  = 32
)

// keyring caches the HMAC key of the digests, and stores a new key if its Secret has none.
type keyring struct {
	secrets   typedcorev1.SecretInterface
	namespace string

	mu  sync.Mutex
	key reload.Key
	// resourceVersion is that of the Secret from which key was read.
	resourceVersion string
}

func (k *keyring) name() types.NamespacedName {
	return types.NamespacedName{Namespace: k.namespace, Name: keySecret}
}

func (k *keyring) get(ctx context.Context, secrets *informer.Informer[reload.Config]) (reload.Key, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if seen := secrets.Get(k.namespace, keySecret); seen != nil && seen.Seen.ResourceVersion == k.resourceVersion {
		return k.key, nil
	}
	secret, err := k.secrets.Get(ctx, keySecret, metav1.GetOptions{})
	if client.IgnoreNotFound(err) == nil && len(secret.Data[keyField]) < keyBytes {
		secret, err = k.generate(ctx, secret.ResourceVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("the key in Secret %s is unavailable; check that POD_NAMESPACE exists: %w", k.name(), err)
	}
	k.key, k.resourceVersion = secret.Data[keyField], secret.ResourceVersion
	secrets.Record(secret)
	return k.key, nil
}

// generate stores a new key, unless the Secret has changed since it was read at the given version.
func (k *keyring) generate(ctx context.Context, resourceVersion string) (*corev1.Secret, error) {
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // It never fails.
	// RBAC can limit an apply to one name, which it cannot do for a create. The resourceVersion "1" lets the apply
	// create the Secret, and makes it conflict with one that has appeared meanwhile.
	wanted := applycorev1.Secret(keySecret, k.namespace).
		WithResourceVersion(cmp.Or(resourceVersion, "1")).WithData(map[string][]byte{keyField: key})
	return k.secrets.Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: reload.FieldManager, Force: true})
}
