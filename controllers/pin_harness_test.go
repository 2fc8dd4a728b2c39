package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	labelPinOf = "rolloutmanager.argoproj.io/pin-of"
	pinned     = `rolloutmanager.argoproj.io/pin: "true"`
	notPinned  = `rolloutmanager.argoproj.io/pin: "false"`
)

func bePinning() gomegatypes.GomegaMatcher {
	return haveCondition("ConfigPinned", metav1.ConditionTrue, "Success")
}

// installPinning returns once the API server reaches the webhook.
func installPinning() *v1alpha1.RolloutManager {
	GinkgoHelper()
	rm := install(newNamespace(), quickReload)
	awaitStatus(rm, bePinning())
	return rm
}

// newRunningApp is newApp with a stable ReplicaSet.
func newRunningApp() (*app, *appsv1.ReplicaSet) {
	GinkgoHelper()
	a := newApp()
	return a, a.release()
}

// revise plays Argo Rollouts, which creates the ReplicaSet of the present pod template and then scales it up. It
// returns the ReplicaSet as it was created.
func (a *app) revise() *appsv1.ReplicaSet {
	GinkgoHelper()
	rs := create(a.nextReplicaSet())
	observeRollout(a.rollout, "{phase: Progressing, currentPodHash: %q, abort: null}", testenv.HashOf(rs))
	patch(rs.DeepCopy(), testenv.ReplicasPatch(1))
	return rs
}

func (a *app) nextReplicaSet() *appsv1.ReplicaSet {
	GinkgoHelper()
	rs, err := testenv.ReplicaSetOf(get(a.rollout), get(a.workload))
	Expect(err).NotTo(HaveOccurred())
	return rs
}

// release is revise with every step passed.
func (a *app) release() *appsv1.ReplicaSet {
	GinkgoHelper()
	rs := a.revise()
	releaseRollout(a.rollout)
	return rs
}

// startCanary changes the settings, and returns the ReplicaSet of the reload.
func (a *app) startCanary(value string) *appsv1.ReplicaSet {
	GinkgoHelper()
	edits := a.edits()
	a.setSettings(value)
	Eventually(a.edits).Should(Equal(edits + 1))
	return a.revise()
}

// settingsOf returns the name under which a ReplicaSet of configuredPod refers to the settings.
func settingsOf(rs *appsv1.ReplicaSet) string {
	return rs.Spec.Template.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name
}

// valueFor returns what a new pod of the ReplicaSet would find in the settings.
func valueFor(rs *appsv1.ReplicaSet) (string, error) {
	config, err := read(&corev1.ConfigMap{ObjectMeta: named(rs.Namespace, settingsOf(get(rs)))})()
	return config.Data["value"], err
}

func isPinned(rs *appsv1.ReplicaSet) bool { return strings.HasPrefix(settingsOf(rs), "settings-pin-") }

func bePinned() gomegatypes.GomegaMatcher { return Satisfy(isPinned) }

func pinOf(rs *appsv1.ReplicaSet) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(rs.Namespace, settingsOf(rs))}
}

// pins lists the names of the copies of both kinds.
func (a *app) pins() (names []string) {
	GinkgoHelper()
	for _, kind := range []string{"ConfigMap", "Secret"} {
		for _, pin := range listOf("v1", kind, client.InNamespace(a.ns), client.HasLabels{labelPinOf}) {
			names = append(names, pin.GetName())
		}
	}
	return names
}

// removePins plays the garbage collector for the Rollouts of a spec, which are deleted by then. The operator would
// otherwise go on to tidy up during the next spec.
func removePins(ns string) {
	GinkgoHelper()
	Expect(admin.DeleteAllOf(ctx, &appsv1.ReplicaSet{}, client.InNamespace(ns))).To(Succeed())
	for _, kind := range []client.Object{&corev1.ConfigMap{}, &corev1.Secret{}} {
		Expect(admin.DeleteAllOf(ctx, kind, client.InNamespace(ns), client.HasLabels{labelPinOf})).To(Succeed())
	}
}
