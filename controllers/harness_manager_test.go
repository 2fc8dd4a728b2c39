package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// tenant is the least namespace-scoped spec. Specs are given as YAML, which keeps what a Go type
// would normalise: an empty list, or a quantity such as "0.5".
const tenant = "{namespaceScoped: true}"

// submit creates a RolloutManager and returns its name and UID.
func submit(ns, name, spec string) *v1alpha1.RolloutManager {
	GinkgoHelper()
	object := rolloutManager(ns, name)
	if spec != "" {
		object.Object["spec"] = parse[map[string]any](spec)
	}
	create(object)
	return &v1alpha1.RolloutManager{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: name, UID: object.GetUID()}}
}

// install creates a RolloutManager and waits until every object is written.
func install(ns, spec string) *v1alpha1.RolloutManager {
	GinkgoHelper()
	rm := submit(ns, "main", spec)
	awaitReconciled(rm)
	return rm
}

// makeAvailable lets a pod of the present template serve, and waits for the phase to follow.
func makeAvailable(rm *v1alpha1.RolloutManager) {
	GinkgoHelper()
	serveUntil(admin, rm, havePhase(v1alpha1.PhaseAvailable))
}

// serveUntil plays the controller on the cluster that the install is on, until the status satisfies the matchers.
func serveUntil(on client.Client, rm *v1alpha1.RolloutManager, matchers ...gomegatypes.GomegaMatcher) {
	GinkgoHelper()
	ns := get(rm).InstallNamespace()
	Eventually(func(g Gomega) {
		live, err := testenv.Fetch(ctx, on, deployment(ns))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(testenv.PlayDeployment(ctx, on, live)).To(Succeed())
		lease, err := testenv.Fetch(ctx, on, testenv.ControllerLease(ns))
		g.Expect(err).NotTo(HaveOccurred())
		status, err := testenv.ManagerStatus(ctx, admin, rm.Namespace, rm.Name)
		g.Expect(status, err).To(And(HaveField("Leadership.Proven", true), And(matchers...)))
		g.Expect(lease.Spec.HolderIdentity).To(HaveValue(HavePrefix(status.Leader + "_")))
	}).Should(Succeed())
}

// setSpec replaces the whole spec.
func setSpec(rm *v1alpha1.RolloutManager, spec string) {
	GinkgoHelper()
	body, err := yaml.YAMLToJSON([]byte("[{op: add, path: /spec, value: " + spec + "}]"))
	Expect(err).NotTo(HaveOccurred())
	Expect(admin.Patch(ctx, rolloutManager(rm.Namespace, rm.Name), client.RawPatch(types.JSONPatchType, body), user)).
		To(Succeed())
}

// reconfigure replaces the spec and waits until it is applied.
func reconfigure(rm *v1alpha1.RolloutManager, spec string) {
	GinkgoHelper()
	setSpec(rm, spec)
	awaitReconciled(rm)
}

// awaitStatus waits for a status that describes the current spec and satisfies the matchers.
func awaitStatus(
	rm *v1alpha1.RolloutManager, matchers ...gomegatypes.GomegaMatcher,
) (status v1alpha1.RolloutManagerStatus) {
	GinkgoHelper()
	Eventually(func() (_ v1alpha1.RolloutManagerStatus, err error) {
		status, err = testenv.ManagerStatus(ctx, admin, rm.Namespace, rm.Name)
		return status, err
	}).Should(And(matchers...))
	return status
}

func awaitReconciled(rm *v1alpha1.RolloutManager) v1alpha1.RolloutManagerStatus {
	GinkgoHelper()
	return awaitStatus(rm, haveCondition("Reconciled", metav1.ConditionTrue, "Success"))
}

// awaitFailure waits for a failure with this reason, whose message has each of the given parts.
func awaitFailure(rm *v1alpha1.RolloutManager, reason string, parts ...string) v1alpha1.RolloutManagerStatus {
	GinkgoHelper()
	status := awaitStatus(rm, havePhase(v1alpha1.PhaseFailure),
		haveCondition("Reconciled", metav1.ConditionFalse, reason), haveCondition("Ready", metav1.ConditionFalse, reason))
	message := meta.FindStatusCondition(status.Conditions, "Ready").Message
	Expect(meta.FindStatusCondition(status.Conditions, "Reconciled").Message).To(Equal(message))
	for _, part := range parts {
		Expect(message).To(ContainSubstring(part))
	}
	return status
}

func havePhase(phase v1alpha1.RolloutControllerPhase) gomegatypes.GomegaMatcher {
	return HaveField("Phase", phase)
}

func haveController(phase v1alpha1.RolloutControllerPhase) gomegatypes.GomegaMatcher {
	return HaveField("RolloutController", phase)
}

func haveMessage(part string) gomegatypes.GomegaMatcher {
	return HaveField("Conditions",
		ContainElement(And(HaveField("Type", "Ready"), HaveField("Message", ContainSubstring(part)))))
}

func notBeStalled() gomegatypes.GomegaMatcher {
	return HaveField("Conditions", Not(ContainElement(HaveField("Type", "Stalled"))))
}

func haveStep(name string, state v1alpha1.StepState) gomegatypes.GomegaMatcher {
	return HaveField("Steps", ContainElement(And(HaveField("Name", name), HaveField("State", state))))
}

func beControlledBy(rm *v1alpha1.RolloutManager) gomegatypes.GomegaMatcher {
	return HaveField("GetOwnerReferences()", ConsistOf(And(
		HaveField("APIVersion", "argoproj.io/v1alpha1"), HaveField("Kind", "RolloutManager"),
		HaveField("Name", rm.Name), HaveField("UID", rm.UID), HaveField("Controller", HaveValue(BeTrue())))))
}

func haveNoOwner() gomegatypes.GomegaMatcher { return HaveField("GetOwnerReferences()", BeEmpty()) }

func haveLabel(key string, value any) gomegatypes.GomegaMatcher {
	return HaveField("GetLabels()", HaveKeyWithValue(key, value))
}

func haveAnnotation(key string, value any) gomegatypes.GomegaMatcher {
	return HaveField("GetAnnotations()", HaveKeyWithValue(key, value))
}
