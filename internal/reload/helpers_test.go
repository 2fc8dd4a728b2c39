package reload_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

const (
	domain   = "reloader.stakater.com/"
	auto     = domain + "auto: 'true'"
	debounce = 2 * time.Second
	epoch    = "epoch"
	// usesBoth is a pod that refers to the ConfigMaps a and b.
	usesBoth = "{containers: [{name: app, image: '0', envFrom: [{configMapRef: {name: a}}, {configMapRef: {name: b}}]}]}"
)

var (
	refA = reload.Ref{Kind: reload.ConfigMap, Name: "a"}
	refB = reload.Ref{Kind: reload.ConfigMap, Name: "b"}
)

// rolloutOf returns a Rollout on which any record counts as the operator's.
func rolloutOf(g Gomega, annotations, podAnnotations, pod string) *unstructured.Unstructured {
	content, err := yaml.YAMLToJSON(fmt.Appendf(nil, `{apiVersion: argoproj.io/v1alpha1, kind: Rollout,
		metadata: {namespace: shop, name: web, generation: 1, resourceVersion: "1", annotations: {%s}, managedFields: [
			{manager: argo-rollouts-manager, fieldsV1: {"f:metadata": {"f:annotations": {"f:%s": {}}}}}]},
		spec: {template: {metadata: {annotations: {%s}}, spec: %s}},
		status: {observedGeneration: "1", currentPodHash: first,
		stableRS: first}}`, annotations, reload.AnnotationRecord, podAnnotations, pod))
	g.Expect(err).NotTo(HaveOccurred())
	object := &unstructured.Unstructured{}
	g.Expect(object.UnmarshalJSON(content)).To(Succeed())
	return object
}

func policyOf(spec v1alpha1.ReloadSpec, object *unstructured.Unstructured) *reload.Policy {
	subject := reload.ReadSubject(object)
	return reload.NewPolicy(spec, subject.Annotations, &subject.Template)
}

// A world is one Rollout and its config, with a clock, and an API server's and an operator's parts played by hand.
type world struct {
	g       Gomega
	spec    v1alpha1.ReloadSpec
	now     time.Time
	version int
	object  *unstructured.Unstructured
	subject *reload.Subject
	configs map[reload.Ref]*reload.Content
	waiting time.Time
}

// newWorld starts with the ConfigMaps a and b, and no record.
func newWorld(t *testing.T, strategy v1alpha1.ReloadStrategy, pod string) *world {
	w := &world{
		g: NewWithT(t), spec: v1alpha1.ReloadSpec{Strategy: strategy, Debounce: &metav1.Duration{Duration: debounce}},
		now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), version: 1, configs: map[reload.Ref]*reload.Content{},
	}
	w.object = rolloutOf(w.g, auto, "", pod)
	w.subject = reload.ReadSubject(w.object)
	w.set(refA, "0")
	w.set(refB, "0")
	return w
}

func (w *world) stamp() reload.Stamp {
	w.version++
	return reload.Stamp{At: w.now, ResourceVersion: strconv.Itoa(w.version)}
}

func (w *world) wait(period time.Duration) { w.now = w.now.Add(period) }

func (w *world) set(ref reload.Ref, data string) {
	if known := w.configs[ref]; known == nil || known.Digest != data {
		w.configs[ref] = &reload.Content{Digest: data, Since: w.stamp()}
	}
}

// apply changes the Rollout with a JSON patch, in the library that the API server uses.
func (w *world) apply(body []byte) {
	patch, err := jsonpatch.DecodePatch(body)
	w.g.Expect(err).NotTo(HaveOccurred())
	content, err := w.object.MarshalJSON()
	w.g.Expect(err).NotTo(HaveOccurred())
	content, err = patch.Apply(content)
	w.g.Expect(err).NotTo(HaveOccurred(), "%s", body)
	next := &unstructured.Unstructured{}
	w.g.Expect(next.UnmarshalJSON(content)).To(Succeed())
	if fmt.Sprint(next.Object["spec"]) != fmt.Sprint(w.object.Object["spec"]) {
		next.SetGeneration(next.GetGeneration() + 1)
	}
	next.SetResourceVersion(w.stamp().ResourceVersion)
	before := w.subject
	w.object, w.subject = next, reload.ReadSubject(next)
	w.subject.Inherit(before, w.now)
}

func (w *world) setImage(image string) {
	w.apply(fmt.Appendf(nil, `[{"op": "add", "path": "/spec/template/spec/containers/0/image", "value": %q}]`, image))
}

// report plays Argo Rollouts, which has seen the present spec.
func (w *world) report(current, stable string, aborted bool) {
	w.apply(fmt.Appendf(nil, `[{"op": "add", "path": "/status", "value": {"observedGeneration": "%d", `+
		`"currentPodHash": %q, "stableRS": %q, "abort": %t}}]`,
		w.object.GetGeneration(), current, stable, aborted))
}

// reconcile decides, and writes what was decided.
func (w *world) reconcile() reload.Decision {
	w.wait(time.Millisecond)
	s := reload.Situation{
		Now: w.now, Epoch: epoch, Subject: w.subject, Workload: &w.subject.Object, Policy: policyOf(w.spec, w.object),
		Contents: w.configs, Record: w.subject.Record(epoch), WaitingSince: w.waiting,
	}
	d := reload.Decide(s)
	var body []byte
	var err error
	w.waiting = d.WaitingSince
	switch {
	case d.Reload:
		w.waiting = time.Time{}
		body, err = s.ReloadPatch(d)
	case d.Record != s.Record:
		body = w.subject.RecordPatch(d.Record)
	default:
		return d
	}
	w.g.Expect(err).NotTo(HaveOccurred())
	w.apply(body)
	return d
}

// restart forgets all that is not stored in the cluster.
func (w *world) restart() {
	w.subject, w.waiting = reload.ReadSubject(w.object), time.Time{}
	for _, content := range w.configs {
		content.Since.At = w.now
	}
}
