package controllers_test

import (
	"encoding/json"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A large RolloutManager", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
		waitPatiently()
		DeferCleanup(waitAsUsual)
	})

	It("is installed, and has room for its status, with every part near its limit", func() {
		metadata, spec := testenv.LargestManager()
		rm := submit(ns, "main", spec)
		patch(rolloutManager(ns, "main"), "metadata: "+metadata)
		awaitReconciled(rm)
		makeAvailable(rm)
		awaitStatus(rm,
			HaveField("LastGood", HaveField("Plugins", HaveKeyWithValue(metricKey, ContainSubstring(kibibytes(127))))))
		stored, err := json.Marshal(get(rolloutManager(ns, "main")))
		Expect(err).NotTo(HaveOccurred())
		Expect(len(stored)).To(BeNumerically(">", 1300<<10), "the spec is meant to come near etcd's 1,536 KiB")
		Expect(container(ns).Env).To(HaveLen(1000))

		settle()
		writes := recordOnly(testenv.Request.IsWrite)
		restartOperator()
		Expect(writes()).To(BeEmpty())
		// Every later start of the operator would read these.
		collectGarbage(rm)
	})

	It("is refused with the limit that it is over, is not retried, and changes nothing", func() {
		rm := install(ns, "{}")
		makeAvailable(rm)
		settle()
		writes, before := recordInstallWrites(), retries()
		for _, c := range []struct{ fields, problem, limit string }{
			{"env: [{name: A, value: " + kibibytes(1500) + "}]", "shorten spec.env", "1024 KiB"},
			{"extraCommandArgs: [" + numbered(20_000, "a%d") + "]", "shorten spec.extraCommandArgs", "20000 keys and values"},
			{"extraCommandArgs: [" + kibibytes(512) + "]", "Deployment argo-rollouts", "512 KiB"},
			{
				"plugins: {metric: [{name: acme/m, location: 'file:///m', args: [" + kibibytes(800) + "]}]}",
				"spec.plugins", "128 KiB",
			},
			{"notifications: {templates: {" + numbered(9,
				"t%d: {message: "+kibibytes(62)+"}") + "}}", "spec.notifications", "512 KiB"},
			{
				"controllerResources: {limits: {" + numbered(300, "example.com/r%d: 1") + "}}", "spec.controllerResources", "4 KiB",
			},
			{
				"additionalMetadata: {annotations: {a: " + kibibytes(256) + "}}",
				"spec.additionalMetadata.annotations", "131072 bytes",
			},
			{
				"additionalMetadata: {annotations: {a: " + kibibytes(127) + "}}, serviceAccount: {annotations: {b: " +
					kibibytes(127) + "}}",
				"ServiceAccount argo-rollouts annotations", "192 KiB",
			},
		} {
			setSpec(rm, "{"+c.fields+"}")
			Expect(awaitFailure(rm, "InvalidSpec", c.problem, c.limit)).To(And(
				haveCondition("Stalled", metav1.ConditionTrue, "InvalidSpec"), haveController(v1alpha1.PhaseAvailable)))
		}
		settle()
		Expect(writes()).To(BeEmpty())
		Expect(retries()).To(Equal(before))
		reconfigure(rm, "{}")
	})

	It("that leaves no room for any status is told so in an Event, and is not retried", func() {
		const etcdLimit, step = 1536 << 10, 300
		rm, before := &v1alpha1.RolloutManager{ObjectMeta: named(ns, "main")}, metricsOf(operator).RetriedErrors()
		size := etcdLimit
		Eventually(func() error {
			size -= step
			rm.Spec.Env = []corev1.EnvVar{{Name: "A", Value: strings.Repeat("x", size)}}
			return admin.Create(ctx, rm, user)
		}).Should(Succeed())

		Eventually(events).WithArguments(ns).
			Should(ContainElement(And(HavePrefix("Warning TooLarge"), ContainSubstring("shorten spec.env"))))
		expectNoRequests(2 * time.Second)
		Expect(metricsOf(operator).RetriedErrors()).To(Equal(before))
		Expect(get(rm).Status.ObservedGeneration).To(BeEquivalentTo(-1))
		awaitAbsent(clusterInstall(ns)...)
		reconfigure(rm, "{}")
	})
})
