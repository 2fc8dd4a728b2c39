package controllers_test

import (
	"net"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("The webhook that pins config", underRaceDetector, func() {
	configuration := testenv.WebhookConfiguration()

	beUnavailable := func(cause string) gomegatypes.GomegaMatcher {
		return And(haveCondition("ConfigPinned", metav1.ConditionFalse, "WebhookUnavailable"),
			HaveField("Conditions", ContainElement(HaveField("Message", ContainSubstring(cause)))))
	}
	// startWith runs an operator of the spec's own, in place of the shared one.
	startWith := func(env []string, args ...string) *testenv.Operator {
		GinkgoHelper()
		stopOperator()
		process, err := cluster.StartOperator(ctx, testenv.OperatorOptions{Env: append(env, clusterScoped), Args: args})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(process.Kill)
		return process
	}
	// expectPinning waits for a revision that is pinned from its first pod. The API server takes a moment to adopt a
	// changed configuration, so that need not be the next one.
	expectPinning := func(a *app) {
		GinkgoHelper()
		Eventually(func() bool {
			rs := create(a.nextReplicaSet())
			remove(rs)
			return isPinned(rs)
		}).Should(BeTrue())
	}

	It("exists only while a RolloutManager pins, sees only their namespaces, and blocks nothing", func() {
		useOperator(namespaceScoped)
		rm := install(newNamespace(), "{namespaceScoped: true, reload: {pin: false}}")
		awaitAbsent(testenv.WebhookObjects()...)
		Expect(get(rm).Status.Conditions).NotTo(ContainElement(HaveField("Type", "ConfigPinned")))

		reconfigure(rm, "{namespaceScoped: true, reload: {}}")
		awaitStatus(rm, bePinning())
		Expect(get(configuration).Webhooks).To(ConsistOf(And(
			HaveField("FailurePolicy", HaveValue(Equal(admissionv1.Ignore))),
			HaveField("TimeoutSeconds", HaveValue(BeNumerically("<=", 3))),
			HaveField("NamespaceSelector.MatchExpressions", ConsistOf(HaveField("Values", ConsistOf(rm.Namespace)))))))

		reconfigure(rm, tenant)
		awaitAbsent(testenv.WebhookObjects()...)
	})

	It("is repaired, with a new certificate if need be, and costs a restart no write", func() {
		useOperator(clusterScoped)
		installPinning()
		a, secret := newApp(), testenv.WebhookSecret()
		for _, damage := range []func(){
			func() { remove(secret) },
			func() { patch(secret, "stringData: {tls.key: damaged}") },
		} {
			old := get(secret).Data[corev1.TLSCertKey]
			damage()
			Eventually(read(secret)).Should(HaveField("Data", HaveKeyWithValue(corev1.TLSCertKey, Not(Equal(old)))))
			expectPinning(a)
		}
		edit(configuration, func(c *admissionv1.MutatingWebhookConfiguration) {
			c.Webhooks[0].FailurePolicy = new(admissionv1.Fail)
		})
		Eventually(read(configuration)).
			Should(HaveField("Webhooks", ConsistOf(HaveField("FailurePolicy", HaveValue(Equal(admissionv1.Ignore))))))
		remove(configuration)
		awaitPresent(configuration)
		expectPinning(a)

		a.release()
		settle()
		writes := recordOnly(func(r testenv.Request) bool {
			return r.IsWrite() && (r.Namespace == a.ns || r.Resource == "replicasets" || r.Name == configuration.Name)
		})
		restartOperator()
		Expect(writes()).To(BeEmpty())
	})

	It("answers only the API server", func() {
		useOperator(clusterScoped)
		installPinning()
		target := get(configuration).Webhooks[0].ClientConfig
		caller, err := rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: target.CABundle}})
		Expect(err).NotTo(HaveOccurred())
		Expect(download(caller, *target.URL, "application/json")).To(ContainSubstring("request body is empty"))
		_, bare, _ := strings.Cut(testenv.WebhookFlag(), "=")
		_, err = testenv.Download(ctx, caller, bare, "application/json")
		Expect(err).To(MatchError(ContainSubstring("404")))
	})

	It("says that its Secret is refused, and does not rewrite its configuration for each try", func() {
		proxy := useProxy(clusterScoped)
		awaitAbsent(testenv.WebhookObjects()...)
		proxy.SetHook(func(call *testenv.Call) {
			if call.IsWrite() && call.Resource == "secrets" && call.Name == configuration.Name {
				call.Refuse(http.StatusInternalServerError)
			} else {
				call.Pass()
			}
		})
		writes := recordOnly(func(r testenv.Request) bool { return r.IsWrite() && r.Name == configuration.Name })
		rm := install(newNamespace(), quickReload)
		awaitStatus(rm, beUnavailable("refused by the proxy"))
		Consistently(writes).Should(HaveLen(1))
		proxy.SetHook(nil)
		awaitStatus(rm, bePinning())
	})

	It("is served by a replica that does not lead", func() {
		url := testenv.WebhookFlag()
		addresses, err := testenv.FreeAddresses(ctx, 1)
		Expect(err).NotTo(HaveOccurred())
		env := []string{"POD_NAMESPACE=" + testenv.OperatorNamespace}
		leader := startWith(env, "--leader-elect", url, "--webhook-bind-address="+addresses[0])
		DeferCleanup(leader.Stop)
		rm := install(newNamespace(), quickReload)
		standby := startWith(env, "--leader-elect", url)

		awaitStatus(rm, bePinning())
		Expect(newApp().release()).To(bePinned())
		Expect(metricsOf(standby).Reconciles()).To(BeZero())
	})

	It("says what it needs outside a cluster, while changes are still released and pinned late", func() {
		startWith(nil)
		awaitStatus(install(newNamespace(), quickReload), beUnavailable("--webhook-url"))
		a, _ := newRunningApp()
		Eventually(read(a.startCanary("second"))).Should(bePinned())
	})

	It("says that its port is taken, and recovers", func() {
		stopOperator()
		_, address, _ := strings.Cut(testenv.WebhookFlag(), "https://")
		squatter, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		Expect(err).NotTo(HaveOccurred())
		defer squatter.Close()
		useOperator(clusterScoped)
		rm := install(newNamespace(), quickReload)
		awaitStatus(rm, beUnavailable("--webhook-bind-address"))

		Expect(squatter.Close()).To(Succeed())
		awaitStatus(rm, bePinning())
	})
})
