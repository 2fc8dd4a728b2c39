package controllers_test

import (
	"encoding/json"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	annotationRecord   = "rolloutmanager.argoproj.io/reload-record"
	annotationReloaded = "reloader.stakater.com/last-reloaded-from"

	// quickReload has a debounce that settle outlasts.
	quickReload = "{reload: {debounce: 20ms}}"
	// slowDebounce leaves time for a second change, even on a busy machine.
	slowDebounce = 1500 * time.Millisecond

	configuredPod = `{containers: [{name: app, image: "app:1",
		envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: password}}]}]}`
	usesConfig = "spec: {template: {spec: " + configuredPod + "}}"
	auto       = `reloader.stakater.com/auto: "true"`
	byRestart  = "reloader.stakater.com/rollout-strategy: restart"
)

var slowly = "deployment.reloader.stakater.com/pause-period: " + slowDebounce.String()

func annotated(annotation string) string { return "metadata: {annotations: {" + annotation + "}}" }

// An app is a Rollout that uses the ConfigMap "settings" and the Secret "password" of its namespace.
type app struct {
	ns string
	// workload has the pod template. It may be the Rollout.
	rollout, workload *unstructured.Unstructured
	settings          *corev1.ConfigMap
	password          *corev1.Secret
}

func newConfig(ns string) *app {
	GinkgoHelper()
	DeferCleanup(removePins, ns)
	return &app{
		ns: ns, rollout: rolloutNamed(ns, "web"), workload: rolloutNamed(ns, "web"),
		settings: create(&corev1.ConfigMap{ObjectMeta: named(ns, "settings"), Data: map[string]string{"value": "first"}}),
		password: create(&corev1.Secret{ObjectMeta: named(ns, "password"), StringData: map[string]string{"value": "first"}}),
	}
}

// newApp makes an app that asks for reloads, in a namespace of its own, and waits for its baseline.
func newApp(overlays ...string) *app {
	GinkgoHelper()
	a := newUnseenApp(newNamespace(), overlays...)
	a.awaitRecordOtherThan("")
	return a
}

func newUnseenApp(ns string, overlays ...string) *app {
	GinkgoHelper()
	a := newConfig(ns)
	createRollout(ns, "web", append([]string{usesConfig, annotated(auto)}, overlays...)...)
	return a
}

// newReferringApp is newApp with the pod template in a workload of this kind.
func newReferringApp(kind string, overlays ...string) *app {
	GinkgoHelper()
	const template = "template: {metadata: {labels: {app: web}}, spec: " + configuredPod + "}"
	apiVersion, body := "apps/v1", "spec: {replicas: 0, selector: {matchLabels: {app: web}}, "+template+"}"
	if kind == "PodTemplate" {
		apiVersion, body = "v1", template
	}
	a := newConfig(newNamespace())
	a.workload = create(manifest("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: pods}, %s}", apiVersion,
		kind, a.ns, body))
	ref := fmt.Sprintf("spec: {template: null, workloadRef: {apiVersion: %s, kind: %s, name: pods}}", apiVersion, kind)
	createRollout(a.ns, "web", append([]string{ref, annotated(auto)}, overlays...)...)
	a.awaitRecordOtherThan("")
	return a
}

func (a *app) setSettings(value string) {
	GinkgoHelper()
	patch(a.settings, "data: {value: "+value+"}")
}

func (a *app) changePassword() {
	GinkgoHelper()
	patch(a.password, "stringData: {value: second}")
}

// sync applies the Rollout on the server, as Flux does.
func (a *app) sync(overlays ...string) {
	GinkgoHelper()
	inGit := canary(a.ns, "web", append([]string{usesConfig, annotated(auto)}, overlays...)...)
	Expect(admin.Apply(ctx, client.ApplyConfigurationFromUnstructured(inGit), client.FieldOwner("gitops"),
		client.ForceOwnership)).To(Succeed())
}

func (a *app) record() string { return get(a.rollout).GetAnnotations()[annotationRecord] }

func (a *app) awaitRecordOtherThan(old string) {
	GinkgoHelper()
	Eventually(a.record).ShouldNot(BeElementOf("", old))
}

func (a *app) template() corev1.PodTemplateSpec {
	GinkgoHelper()
	workload := get(a.workload)
	if workload.GetKind() == "PodTemplate" {
		return get(&corev1.PodTemplate{ObjectMeta: named(a.ns, workload.GetName())}).Template
	}
	content, err := json.Marshal(fieldOf[map[string]any](workload, "spec", "template"))
	Expect(err).NotTo(HaveOccurred())
	return parse[corev1.PodTemplateSpec](string(content))
}

func (a *app) mark() string { return a.template().Annotations[annotationReloaded] }

// edits counts the changes to the workload's spec since it was made, whoever made them.
func (a *app) edits() int { return int(get(a.workload).GetGeneration()) - 1 }

// expectEdits waits for this many, and checks that no more follow.
func (a *app) expectEdits(count int) {
	GinkgoHelper()
	Eventually(a.edits).Should(BeNumerically(">=", count))
	settle()
	Expect(a.edits()).To(Equal(count))
}

// events lists those of the namespace's Rollouts as "Type Reason: note", once for each time that one occurred.
func (a *app) events() (lines []string) {
	GinkgoHelper()
	list := &eventsv1.EventList{}
	Expect(admin.List(ctx, list, client.InNamespace(a.ns), client.MatchingFields{"regarding.kind": "Rollout"})).
		To(Succeed())
	return describeEvents(list.Items)
}

// recordTraffic lists the operator's requests in the app's namespace as "verb resource", without Events.
func (a *app) recordTraffic() func() []string {
	GinkgoHelper()
	// The audit log has a request only after its effect can be seen.
	settle()
	requests := recordOnly(func(r testenv.Request) bool { return r.Namespace == a.ns && r.Resource != "events" })
	return func() (lines []string) {
		for _, request := range requests() {
			lines = append(lines, request.Verb+" "+request.Resource)
		}
		return lines
	}
}
