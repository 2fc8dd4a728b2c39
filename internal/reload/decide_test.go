package reload_test

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/rollout"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/reload"
)

func recordedWorld(t *testing.T) *world {
	w := newWorld(t, "", usesBoth)
	w.g.Expect(w.reconcile().Changed).To(BeEmpty())
	w.wait(time.Minute)
	return w
}

func TestConfigThatNeverRestsIsReleasedAfterTenDebounces(t *testing.T) {
	w := recordedWorld(t)
	start := w.now
	for i := 1; i < 100; i++ {
		w.set(refA, strconv.Itoa(i))
		if w.reconcile().Reload {
			break
		}
		w.wait(debounce / 2)
	}
	w.g.Expect(w.now).To(BeTemporally("~", start.Add(10*debounce), debounce))
}

func TestALaggingWatchDoesNotPassAnOlderTemplateOffAsTheReload(t *testing.T) {
	w := recordedWorld(t)
	// The image changed first, but the news of it came five seconds after that of the config.
	w.configs[refA] = &reload.Content{
		Digest: "1", Since: reload.Stamp{At: w.now, ResourceVersion: strconv.Itoa(w.version + 2)},
	}
	w.wait(5 * time.Second)
	w.setImage("1")
	w.report("second", "first", false)
	w.g.Expect(w.reconcile().Reload).To(BeTrue())
}

func TestANewTemplateCarriesTheChangeEvenIfTheControllerIsDown(t *testing.T) {
	w := recordedWorld(t)
	w.set(refA, "1")
	w.setImage("1")
	waiting := w.reconcile()
	w.g.Expect(waiting.Changed).To(ConsistOf(refA))
	w.now = waiting.RequeueAt
	w.g.Expect(w.reconcile()).To(And(HaveField("Changed", BeEmpty()),
		HaveField("Record.Digests", HaveKeyWithValue("ConfigMap/a", "1"))))
}

func TestAnImageThatWasAbortedAfterAReloadIsHeld(t *testing.T) {
	w := recordedWorld(t)
	w.set(refA, "1")
	w.wait(debounce)
	w.g.Expect(w.reconcile().Reload).To(BeTrue())
	w.setImage("1")
	w.report("third", "first", true)
	w.set(refA, "2")
	w.wait(debounce)
	w.g.Expect(w.reconcile()).To(And(HaveField("Held", true), HaveField("Reload", false)))
}

func TestVariablesGoToTheFirstContainerThatUsesTheConfig(t *testing.T) {
	w := newWorld(t, v1alpha1.ReloadEnvVars, `{
		containers: [{name: first}, {name: mounts, volumeMounts: [{name: v}]}, {name: too, volumeMounts: [{name: v}]}],
		initContainers: [{name: init, env: [{name: OWN}], envFrom: [{configMapRef: {name: b}}]}], volumes: [{name: v,
		configMap: {name: a}}]}`)
	// These two are not referenced, and have one variable's name.
	refs := []reload.Ref{refA, refB, {Kind: reload.Secret, Name: "x.tls"}, {Kind: reload.Secret, Name: "x--tls"}}
	for round := range 3 {
		for _, ref := range refs {
			w.set(ref, strconv.Itoa(round))
		}
		w.wait(debounce)
		w.g.Expect(w.reconcile().Reload).To(Equal(round > 0))
	}
	pod, err := rollout.Template(w.object)
	w.g.Expect(err).NotTo(HaveOccurred())
	mark := w.subject.Record(epoch).Mark
	w.g.Expect(pod.Spec.Containers).To(HaveExactElements(
		HaveField("Env", []corev1.EnvVar{{Name: "STAKATER_X_TLS_SECRET", Value: mark}}),
		HaveField("Env", []corev1.EnvVar{{Name: "STAKATER_A_CONFIGMAP", Value: mark}}), HaveField("Env", BeEmpty())))
	w.g.Expect(pod.Spec.InitContainers[0].Env).
		To(Equal([]corev1.EnvVar{{Name: "OWN"}, {Name: "STAKATER_B_CONFIGMAP", Value: mark}}))
}

func TestADigestDependsOnTheKeyTheObjectAndEachBoundary(t *testing.T) {
	key, data := reload.Key("key"), map[string][]byte{"ab": []byte("c")}
	NewWithT(t).Expect([]string{
		reload.Key("other").Digest("shop", refA, data),
		key.Digest("other", refA, data),
		key.Digest("shop", refB, data),
		key.Digest("shop", reload.Ref{Kind: reload.Secret, Name: "a"}, data),
		key.Digest("shop", refA, map[string][]byte{"a": []byte("bc")}),
		key.Digest("shop", refA, map[string][]byte{"ab": []byte("c"), "empty": nil}),
	}).NotTo(ContainElement(key.Digest("shop", refA, data)))
}
