package reload_test

import (
	"encoding/json"
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

type replicaSet struct {
	object  *unstructured.Unstructured
	summary *reload.ReplicaSet
	// started has the digests that its pods were started with. It is nil if there are none.
	started map[reload.Ref]string
}

// pinned returns the digest of the pin that the ReplicaSet has for a config, or "".
func (rs *replicaSet) pinned(source reload.Ref) string {
	for _, ref := range rs.summary.References() {
		if stem, digest, _ := reload.ParsePinName(ref.Name); stem == source.Name {
			return digest
		}
	}
	return ""
}

// control finds or makes the ReplicaSet of the template, by its hash or else by comparison, and gives pods to that
// one and the stable one.
func (w *world) control() {
	template := templateOf(w.g, w.rollout)
	hash := rollout.HashTemplate(template).Label(rollout.HashingSince19, 0)
	found := slices.IndexFunc(w.replicaSets, func(rs *replicaSet) bool { return rs.summary.Hash == hash })
	if found < 0 {
		found = slices.IndexFunc(w.replicaSets, func(rs *replicaSet) bool {
			return equality.Semantic.DeepEqual(templateOf(w.g, rs.object), template)
		})
	}
	switch {
	case found < 0:
		w.current, w.aborted = w.create(hash), false
	case w.replicaSets[found] != w.current:
		w.current, w.aborted = w.replicaSets[found], false
		if w.current.started == nil {
			w.admit(w.current, true)
		}
		w.store(w.current, nil)
	}

	for _, rs := range w.replicaSets {
		w.scale(rs, rs == w.stable || (rs == w.current && !w.aborted))
	}
	status := map[string]any{
		"observedGeneration": fmt.Sprint(w.rollout.GetGeneration()), "currentPodHash": w.current.summary.Hash,
		"abort": w.aborted,
	}
	if w.stable != nil {
		status["stableRS"] = w.stable.summary.Hash
	}
	if !equality.Semantic.DeepEqual(w.rollout.Object["status"], status) {
		w.apply(`[{"op": "add", "path": "/status", "value": %s}]`, w.json(status))
	}
}

func (w *world) json(value any) []byte {
	content, err := json.Marshal(value)
	w.g.Expect(err).NotTo(HaveOccurred())
	return content
}

func (w *world) create(hash string) *replicaSet {
	rs := &replicaSet{object: &unstructured.Unstructured{}}
	w.g.Expect(rs.object.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {
		"name": "web-%[1]s", "resourceVersion": "1", "labels": {"rollouts-pod-template-hash": %[1]q}, "ownerReferences": [
		{"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "web", "controller": true}]},
		"spec": {"template": %[2]s}}`, hash, w.json(rollout.RawTemplate(w.rollout))))).To(Succeed())
	w.admit(rs, false)
	w.store(rs, nil)
	w.replicaSets = append(w.replicaSets, rs)
	return rs
}

func (w *world) scale(rs *replicaSet, hasPods bool) {
	if hasPods == (rs.started != nil) {
		return
	}
	replicas := 0
	rs.started = nil
	if hasPods {
		replicas, rs.started = 1, map[reload.Ref]string{}
		for ref, content := range w.configs {
			if rs.started[ref] = rs.pinned(ref); rs.started[ref] == "" {
				rs.started[ref] = content.Digest
			}
		}
	}
	w.store(rs, fmt.Appendf(nil, `[{"op": "add", "path": "/spec/replicas", "value": %d}]`, replicas))
}

func (w *world) promote() {
	w.stable = w.current
	w.control()
}

func (w *world) abort(aborted bool) {
	w.aborted = aborted
	w.control()
}

// undo copies a ReplicaSet's template into the Rollout.
func (w *world) undo(to *replicaSet) {
	w.apply(`[{"op": "add", "path": "/spec/template", "value": %s}]`, w.json(rollout.RawTemplate(to.object)))
	w.control()
}
