package reload

import (
	"context"
	"crypto/hmac"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/moby/locker"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// contents remembers the digest of each config that was read, so that a change costs one read however many
// Rollouts use it. The data itself is dropped at once.
type contents struct {
	reader  client.Reader
	reading locker.Locker
	known   sync.Map
}

type content struct {
	reload.Content
	key             reload.Key
	resourceVersion string
}

// get returns the digest of a config, or nil if it is gone. configs is the informer for its kind.
func (c *contents) get(
	ctx context.Context, configs *informer.Informer[reload.Config], key reload.Key, namespace string, ref reload.Ref,
) (*reload.Content, error) {
	id := indexKey{string(ref.Kind), namespace, ref.Name}
	lock := namespace + "/" + ref.String()
	c.reading.Lock(lock)
	defer func() { _ = c.reading.Unlock(lock) }()

	config := configs.Get(namespace, ref.Name)
	if config == nil {
		return nil, nil
	}
	entry, _ := c.known.Load(id)
	known, _ := entry.(content)
	if known.resourceVersion == config.Seen.ResourceVersion && hmac.Equal(known.key, key) {
		return &known.Content, nil
	}

	object, data, err := c.read(ctx, ref.Kind, client.ObjectKey{Namespace: namespace, Name: ref.Name})
	if err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("reading %s: %w", ref, err))
	}
	next := content{
		Content: reload.Content{Digest: key.Digest(id.namespace, ref, data), Since: config.Seen},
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
	ctx context.Context, kind reload.Kind, key client.ObjectKey,
) (client.Object, map[string][]byte, error) {
	if kind == reload.Secret {
		secret := &corev1.Secret{}
		err := c.reader.Get(ctx, key, secret)
		return secret, secret.Data, err
	}
	configMap := &corev1.ConfigMap{}
	err := c.reader.Get(ctx, key, configMap)
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for name, text := range configMap.Data {
		data[name] = []byte(text)
	}
	return configMap, data, err
}
