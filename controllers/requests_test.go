package controllers_test

import (
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// ownResources are those of the operator's own CRDs.
func ownResources() (plurals []string) {
	GinkgoHelper()
	files, err := filepath.Glob(filepath.Join(cluster.Root, "config", "crd", "bases", "*.yaml"))
	Expect(err).NotTo(HaveOccurred())
	for _, file := range files {
		_, plural, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".yaml"), "_")
		plurals = append(plurals, plural)
	}
	return plurals
}

var _ = Describe("The operator's requests", func() {
	var ns string

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	DescribeTable("include no write after a restart",
		func(spec string) {
			makeAvailable(install(ns, spec))
			settle()
			writes := recordOnly(testenv.Request.IsWrite)
			restartOperator()
			Expect(writes()).To(BeEmpty())
		},
		Entry("with an empty spec", "{}"),
		Entry("with values that the server normalises or completes", `{
			controllerResources: {requests: {cpu: '0.5', memory: 1024Mi}, limits: {cpu: 1, memory: '2e9'}},
			env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}},
				{name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}, {name: EMPTY, value: ''}]}`),
		Entry("with a quantity that the server rounds", "{controllerResources: {requests: {cpu: '0.0001'}}}"),
		Entry("with empty lists and maps", `{env: [], extraCommandArgs: [], controllerResources: {limits: {}, requests: {}},
			nodePlacement: {nodeSelector: {}, tolerations: []}, additionalMetadata: {labels: {}, annotations: {}},
			plugins: {metric: [], trafficManagement: []}, ha: {}, networkPolicy: {}}`),
		Entry("with everything set", `{version: v1.9.1, ha: {enabled: true}, extraCommandArgs: [--loglevel=warn],
			nodePlacement: {nodeSelector: {pool: a}, tolerations: [{operator: Exists}]},
			additionalMetadata: {labels: {team: a, blank: ''}, annotations: {note: b}},
			plugins: {metric: [{name: acme/m, location: 'file:///m'}]},
			networkPolicy: {enabled: false}, skipNotificationSecretDeployment: true}`),
		Entry("with repeats, which were warned of", "{env: [{name: A, value: a}, {name: A, value: b}]}"),
	)

	It("include no write after a restart with a user's objects and a refused RolloutManager", func() {
		create(account(ns))
		create(pluginConfig(ns))
		create(notificationSecret(ns))
		install(ns, onePlugin)
		awaitFailure(submit(ns, "second", "{}"), clusterTaken)
		settle()
		writes := recordOnly(testenv.Request.IsWrite)
		restartOperator()
		Expect(writes()).To(BeEmpty())
	})

	It("number at most 18 for a first install where the CRDs exist", func() {
		restartOperator()
		requests := record()
		install(ns, "{}")
		settle()
		Expect(len(requests())).To(BeNumerically("<=", 18), "%v", requests())
	})

	It("stop when nothing changes, whatever happens to other people's objects", func() {
		makeAvailable(install(ns, "{}"))
		restartOperator() // Watches are renewed after some minutes, so begin with fresh ones.
		requests := record()
		// The last write of the helper settle causes one more reconcile, which may fall into the first try.
		Eventually(func(g Gomega) {
			before := reconciles()
			theirs := metav1.ObjectMeta{Namespace: ns, GenerateName: "theirs-"}
			create(&corev1.Secret{ObjectMeta: theirs})
			create(&corev1.ConfigMap{ObjectMeta: theirs})
			create(&corev1.ServiceAccount{ObjectMeta: theirs})
			// Idleness is a claim about a span of time.
			g.Consistently(reconciles, 3*time.Second).Should(Equal(before))
		}).WithTimeout(5 * time.Second).Should(Succeed())
		Expect(requests()).To(BeEmpty())
	})

	It("never list or watch a whole kind that grows with the cluster", func() {
		reads := recordOnly(func(r testenv.Request) bool { return r.Verb == "list" || r.Verb == "watch" })
		restartOperator()
		makeAvailable(install(ns, onePlugin))
		Expect(reads()).To(ContainElements(HaveField("Resource", "secrets"), HaveField("Resource", "configmaps")))
		Expect(reads()).
			To(HaveEach(Or(HaveField("Resource", BeElementOf(ownResources())), HaveField("HasSelector()", BeTrue()))))
	})
})

var _ = Describe("The requests for one tenant among several", func() {
	var ns string

	BeforeEach(func() {
		useOperator(namespaceScoped)
		ns = newNamespace()
	})

	It("number at most 16 for an install", func() {
		// The first one pays for the shared roles and for discovery.
		install(newNamespace(), tenant)
		settle()
		requests := record()
		rm := install(ns, tenant)
		settle()
		Expect(len(requests())).To(BeNumerically("<=", 16), "%v", requests())

		By("and two writes for the proof that it serves")
		probing := recordOnly(func(r testenv.Request) bool { return r.IsWrite() && r.Resource == "analysisruns" })
		makeAvailable(rm)
		settle()
		Expect(probing()).To(HaveExactElements(HaveField("Verb", "create"), HaveField("Verb", "delete")))
	})

	It("concern only the RolloutManager that was edited", func() {
		const others = 20
		for range others {
			install(newNamespace(), tenant)
		}
		rm := install(ns, tenant)
		settle()
		// The count includes a few reconciles of the sentinel that settle edits.
		local := func() float64 { return metricsOf(operator).Reconciles("controller=rolloutmanager") }
		requests, before := record(), local()
		reconfigure(rm, "{namespaceScoped: true, version: v1.9.1}")
		settle()
		Expect(requests()).To(HaveEach(HaveField("Namespace", ns)))
		Expect(len(requests())).To(BeNumerically("<=", 4), "%v", requests())
		Expect(local() - before).To(BeNumerically("<", others))
	})
})
