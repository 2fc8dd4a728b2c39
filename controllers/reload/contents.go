package reload

import (
	"context"
	"crypto/hmac"
	"sync"
	"time"

	"github.com/moby/locker"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/informer"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// contents remembers the digest of each config that was read, so that a change costs one read however many
// Rollouts use it. The data itself is dropped at once.
type contents struct {
	client  configClient
	configs map[reload.Kind]*informer.Informer[reload.Config]
	reading locker.Locker
	known   sync.Map
}

type content struct {
	reload.Content
	key             reload.Key
	resourceVersion string
}

func contentID(namespace string, ref reload.Ref) string { return namespace + "/" + ref.String() }

// cached returns what was last read, and whether that is this version of the config.
func (c *contents) cached(
	key reload.Key, namespace string, ref reload.Ref, config *reload.Config,
) (_ reload.Content, isCurrent bool) {
	entry, _ := c.known.Load(contentID(namespace, ref))
	known, _ := entry.(content)
	return known.Content, known.resourceVersion == config.Seen.ResourceVersion && hmac.Equal(known.key, key)
}

// get returns the digest of a config, or nil if it is gone. source is ref itself, unless that is its pin.
func (c *contents) get(
	ctx context.Context, key reload.Key, namespace string, ref, source reload.Ref,
) (*reload.Content, error) {
	id := contentID(namespace, ref)
	c.reading.Lock(id)
	defer func() { _ = c.reading.Unlock(id) }()

	config := c.configs[ref.Kind].Get(namespace, ref.Name)
	if config == nil {
		return nil, nil
	}
	known, isCurrent := c.cached(key, namespace, ref, config)
	if isCurrent {
		return &known, nil
	}

	object, err := c.client.read(ctx, namespace, ref)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	next := content{
		Content: reload.Content{Digest: key.Digest(namespace, source, dataOf(object)), Since: config.Seen},
		key:     key, resourceVersion: object.GetResourceVersion(),
	}
	if next.resourceVersion != config.Seen.ResourceVersion {
		next.Since = reload.Stamp{At: time.Now(), ResourceVersion: next.resourceVersion}
		c.configs[ref.Kind].Record(object)
	}
	if next.Digest == known.Digest {
		next.Since = known.Since
	}
	c.known.Store(id, next)
	return &next.Content, nil
}
