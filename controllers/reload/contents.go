package reload

import (
	"context"
	"crypto/hmac"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/moby/locker"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
