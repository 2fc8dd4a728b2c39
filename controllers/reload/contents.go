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

	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// contents remembers the digest of each config that was read, so that a change costs one read however many
// Rollouts use it. The data itself is dropped at once.
type contents struct {
	reading locker.Locker
	known   sync.Map
}

type content struct {
	reload.Content
	key             reload.Key
	resourceVersion string
}

func (c *contents) forget(config use) { c.known.Delete(config) }

// contentOf returns nil for a config that is gone.
func (p *pass) contentOf(ctx context.Context, key reload.Key, ref reload.Ref) (*reload.Content, error) {
	c, id := &p.w.contents, use{string(ref.Kind), p.subject.Namespace, ref.Name}
	lock := id.namespace + "/" + ref.String()
	c.reading.Lock(lock)
	defer func() { _ = c.reading.Unlock(lock) }()

	config := p.w.configs[ref.Kind].Get(id.namespace, id.name)
	if config == nil {
		return nil, nil
	}
	entry, _ := c.known.Load(id)
	known, _ := entry.(content)
	if known.resourceVersion == config.Seen.ResourceVersion && hmac.Equal(known.key, key) {
		return &known.Content, nil
	}

	object, data, err := readConfig(ctx, p.Client, client.ObjectKey{Namespace: id.namespace, Name: id.name}, ref.Kind)
	if err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("reading %s: %w", ref, err))
	}
	next := content{
		Content: reload.Content{Digest: key.Digest(id.namespace, ref, data), Since: config.Seen},
		key:     key, resourceVersion: object.GetResourceVersion(),
	}
	if next.resourceVersion != config.Seen.ResourceVersion {
		next.Since = reload.Stamp{At: time.Now(), ResourceVersion: next.resourceVersion}
		p.w.configs[ref.Kind].Record(object)
	}
	if next.Digest == known.Digest {
		next.Since = known.Since
	}
	c.known.Store(id, next)
	return &next.Content, nil
}

func readConfig(ctx context.Context, reader client.Reader, key client.ObjectKey, kind reload.Kind) (client.Object, map[string][]byte, error) {
	if kind == reload.Secret {
		secret := &corev1.Secret{}
		err := reader.Get(ctx, key, secret)
		return secret, secret.Data, err
	}
	configMap := &corev1.ConfigMap{}
	err := reader.Get(ctx, key, configMap)
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for name, text := range configMap.Data {
		data[name] = []byte(text)
	}
	return configMap, data, err
}
