package reload_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

// A world is one Rollout with its ReplicaSets and config, and a clock. This file plays the API server and the
// operator, and argo_test.go plays Argo Rollouts.
type world struct {
	g       Gomega
	spec    v1alpha1.ReloadSpec
	now     time.Time
	version int
	rollout *unstructured.Unstructured
	configs map[reload.Ref]*reload.Content
	memory  reload.Memory
	// down keeps the webhook from seeing new ReplicaSets.
	down bool

	replicaSets     []*replicaSet
	current, stable *replicaSet
	aborted         bool
}

// newWorld starts with the data "0" in a and b, a released revision, and no record.
func newWorld(t *testing.T, pod string) *world {
	w := newUnreleasedWorld(t, pod)
	w.control()
	w.promote()
	return w
}

func newUnreleasedWorld(t *testing.T, pod string) *world {
	w := &world{
		g: NewWithT(t), now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), version: 1,
		configs: map[reload.Ref]*reload.Content{},
	}
	w.rollout = rolloutOf(w.g, auto, "", pod)
	w.set(refA, "0")
	w.set(refB, "0")
	return w
}

func digestOf(ref reload.Ref, data string) string {
	return reload.Key("key").Digest("shop", ref, map[string][]byte{"data": []byte(data)})
}

func (w *world) stamp() reload.Stamp {
	w.version++
	return reload.Stamp{At: w.now, ResourceVersion: strconv.Itoa(w.version)}
}

func (w *world) wait(period time.Duration) { w.now = w.now.Add(period) }

func (w *world) set(ref reload.Ref, data string) {
	if known := w.configs[ref]; known == nil || known.Digest != digestOf(ref, data) {
		w.configs[ref] = &reload.Content{Digest: digestOf(ref, data), Since: w.stamp()}
	}
}

func templateOf(g Gomega, object *unstructured.Unstructured) *corev1.PodTemplateSpec {
	template, err := rollout.Template(object)
	g.Expect(err).NotTo(HaveOccurred())
	return &template
}

// patched applies a JSON patch with the library that the API server uses.
func patched(g Gomega, object *unstructured.Unstructured, body []byte) *unstructured.Unstructured {
	patch, err := jsonpatch.DecodePatch(body)
	g.Expect(err).NotTo(HaveOccurred())
	content, err := object.MarshalJSON()
	g.Expect(err).NotTo(HaveOccurred())
	content, err = patch.Apply(content)
	g.Expect(err).NotTo(HaveOccurred(), "%s", body)
	next := &unstructured.Unstructured{}
	g.Expect(next.UnmarshalJSON(content)).To(Succeed())
	return next
}

// apply changes the Rollout.
func (w *world) apply(format string, args ...any) {
	next := patched(w.g, w.rollout, fmt.Appendf(nil, format, args...))
	if fmt.Sprint(next.Object["spec"]) != fmt.Sprint(w.rollout.Object["spec"]) {
		next.SetGeneration(next.GetGeneration() + 1)
	}
	next.SetResourceVersion(w.stamp().ResourceVersion)
	w.rollout = next
}

// store changes a ReplicaSet, and delivers that to the operator's watch.
func (w *world) store(rs *replicaSet, body []byte) {
	if body != nil {
		rs.object = patched(w.g, rs.object, body)
	}
	rs.object.SetResourceVersion(w.stamp().ResourceVersion)
	before := rs.summary
	rs.summary = reload.ReadReplicaSet(rs.object, w.now)
	if before != nil {
		rs.summary.Inherit(before)
	}
}

func (w *world) setImage(image string) {
	w.apply(`[{"op": "add", "path": "/spec/template/spec/containers/0/image", "value": %q}]`, image)
}

// stripMark does to the template what kubectl replace does.
func (w *world) stripMark() {
	w.apply(`[{"op": "add", "path": "/spec/template/metadata", "value": {}}]`)
}

func (w *world) situation() reload.Situation {
	subject := reload.ReadSubject(w.rollout)
	s := reload.Situation{
		Now: w.now, Epoch: epoch, Subject: subject, Workload: &subject.Object, Contents: w.configs,
		Configs: map[reload.Ref]*reload.Config{}, Pins: reload.Pins{}, Record: subject.Record.In(epoch), Memory: w.memory,
	}
	references := slices.Clone(subject.Template.References())
	for _, rs := range w.replicaSets {
		s.ReplicaSets, references = append(s.ReplicaSets, rs.summary), append(references, rs.summary.References()...)
	}
	for _, ref := range references {
		if stem, digest, ok := reload.ParsePinName(ref.Name); ok {
			s.Pins[ref] = reload.Pin{Source: reload.Ref{Kind: ref.Kind, Name: stem}, Digest: digest}
		}
	}
	for ref, content := range w.configs {
		if !content.Absent {
			s.Configs[ref] = &reload.Config{Name: ref.Name}
		}
	}
	if subject.Aborted {
		s.Aborted = subject.Name
	}
	s.Policy = reload.NewPolicy(w.spec, subject.Annotations, &subject.Template, s.Pins)
	return s
}

// admit plays the webhook.
func (w *world) admit(rs *replicaSet, isReused bool) {
	s, summary := w.situation(), reload.ReadReplicaSet(rs.object, w.now)
	if w.down || (isReused && !s.Subject.MayRenew(summary, s.Workload, rollout.HashingSince19)) {
		return
	}
	pins := map[reload.Ref]reload.Ref{}
	for _, ref := range reload.NewPolicy(w.spec, s.Subject.Annotations, &s.Subject.Template, nil).MayPin() {
		if s.Pinnable(ref) {
			pins[ref] = reload.PinOf(ref, w.configs[ref].Digest)
		}
	}
	if patch := reload.Admit(summary, pins).AdmissionPatch(templateOf(w.g, rs.object)); patch != nil {
		rs.object = patched(w.g, rs.object, patch)
	}
}

// reconcile decides, and writes what was decided.
func (w *world) reconcile() reload.Decision {
	w.wait(time.Millisecond)
	s := w.situation()
	for _, rs := range w.replicaSets {
		change := s.Repin(rs.summary)
		renames := maps.Clone(change.Unpin)
		for _, ref := range change.Pin {
			renames[ref] = reload.PinOf(ref, w.configs[ref].Digest).Name
		}
		if len(renames) > 0 {
			w.store(rs, rs.summary.RepinPatch(templateOf(w.g, rs.object), renames, len(change.Pin) > 0))
		}
	}
	d := reload.Decide(s)
	w.memory = d.Memory
	switch {
	case d.Reload:
		w.apply("%s", s.ReloadPatch(d, templateOf(w.g, w.rollout)))
	case d.Record != s.Record:
		w.apply("%s", s.Subject.RecordPatch(d.Record))
	}
	return d
}

// settle runs both controllers until nothing is due within a minute, and counts the reloads.
func (w *world) settle() (reloads int) {
	for range 20 {
		version := w.version
		w.control()
		d := w.reconcile()
		if d.Reload {
			reloads++
		}
		if due := d.RequeueAt; !due.IsZero() && due.Sub(w.now) < time.Minute {
			w.now = due
		} else if w.version == version {
			return reloads
		}
	}
	w.g.Expect(false).To(BeTrue(), "the controllers never come to rest")
	return reloads
}

// restart forgets all that is not stored in the cluster.
func (w *world) restart() {
	w.memory = reload.Memory{}
	for _, content := range w.configs {
		content.Since.At = w.now
	}
	for _, rs := range w.replicaSets {
		rs.summary = reload.ReadReplicaSet(rs.object, w.now)
	}
}
