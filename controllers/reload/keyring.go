package reload

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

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
	secret, err := k.read(ctx)
	if err != nil {
		return nil, err
	}
	k.key, k.resourceVersion = secret.Data[keyField], secret.ResourceVersion
	secrets.Record(secret)
	return k.key, nil
}

// read goes past the cache, which only the leader has.
func (k *keyring) read(ctx context.Context) (*corev1.Secret, error) {
	secret, err := k.secrets.Get(ctx, keySecret, metav1.GetOptions{})
	if client.IgnoreNotFound(err) == nil && len(secret.Data[keyField]) < keyBytes {
		secret, err = k.generate(ctx, secret.ResourceVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("the key in Secret %s is unavailable; check that POD_NAMESPACE exists: %w", k.name(), err)
	}
	return secret, nil
}

// generate stores a new key, unless the Secret has changed since it was read at the given version.
func (k *keyring) generate(ctx context.Context, resourceVersion string) (*corev1.Secret, error) {
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // It never fails.
	// The resourceVersion "1" lets the apply create the Secret, and conflict with one that has appeared meanwhile.
	wanted := applycorev1.Secret(keySecret, k.namespace).
		WithResourceVersion(cmp.Or(resourceVersion, "1")).WithData(map[string][]byte{keyField: key})
	return k.secrets.Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: reload.FieldManager, Force: true})
}
