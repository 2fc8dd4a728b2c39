package apply

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/fields"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/observed"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
)

// maxRewrites is enough for 10,000 installs whose every object a webhook changes. An entry that is dropped costs one
// more write.
const maxRewrites = 100_000

// rewrites remembers the requests that were stored otherwise than they were sent, as when a mutating webhook points
// an image at a mirror. Sending them again would change nothing.
type rewrites struct {
	byRef *lru.Cache
}

type rewrite struct {
	uid          types.UID
	verb         verb
	sent, stored fields.Digest
	// plugins is the data that was sent, if the object is the plugin ConfigMap.
	plugins map[string]string
}

func newRewrites() *rewrites {
	return &rewrites{byRef: lru.New(maxRewrites)}
}

// note is called with the result of each write.
func (r *rewrites) note(sent decision, stored *observed.Object) {
	if sent.body == nil || sent.digest == stored.Applied {
		r.byRef.Remove(stored.Ref)
		return
	}
	entry := rewrite{uid: stored.UID, verb: sent.verb, sent: sent.digest, stored: stored.Applied}
	if configMap, ok := sent.body.(*corev1.ConfigMap); ok && stored.Name == plan.PluginConfigMapName {
		entry.plugins = configMap.Data
	}
	r.byRef.Add(stored.Ref, entry)
}

// of returns the rewrite that explains an object's present fields, or the zero value.
func (r *rewrites) of(current *observed.Object) rewrite {
	value, _ := r.byRef.Get(current.Ref)
	if entry, ok := value.(rewrite); ok && entry.uid == current.UID && entry.stored == current.Applied {
		return entry
	}
	return rewrite{}
}

// PluginsAsSent returns the lists in the plugin ConfigMap as they were before a webhook changed them. That is the form
// that pods are marked with, and that a rollback must send again.
func (a *Applier) PluginsAsSent(configMap *observed.Object) map[string]string {
	if entry := a.rewrites.of(configMap); entry.verb != none {
		return entry.plugins
	}
	return configMap.Plugins
}
