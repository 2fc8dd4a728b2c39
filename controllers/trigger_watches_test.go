package controllers_test

import (
	"net/http"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("The requests for RolloutTriggers", underRaceDetector, func() {
	var ns string
	var web *unstructured.Unstructured

	BeforeEach(func() { ns, web = newShop() })

	It("begin with the first trigger, and end with the last", func() {
		stopOperator()
		startUp := recordOnly(func(r testenv.Request) bool { return !r.HasSelector() })
		proxy := useProxy(clusterScoped)
		Eventually(startUp).Should(ContainElement(And(HaveField("Verb", "watch"), HaveField("Resource", "rollouttriggers"))))
		settle()
		followed := []any{"rollouts", "analysisruns", "experiments", "serviceaccounts"}
		Expect(startUp()).NotTo(ContainElement(HaveField("Resource", BeElementOf(followed...))))

		watches := trackWatches(proxy)
		gate, idle := armTrigger(ns, "gate", gateOnPause), armTrigger(ns, "idle", jobOnPause+", when: 'false'")
		Eventually(watches).Should(ConsistOf(followed...))
		pauseNextRevision(web)
		Eventually(watches).Should(ConsistOf(append(followed, "jobs")...))
		endJob(awaitJob(ns), batchv1.JobComplete)
		Eventually(watches).Should(ConsistOf(followed...))

		pauseNextRevision(web)
		Eventually(watches).Should(ContainElement("jobs"))
		remove(gate)
		Eventually(watches).Should(ConsistOf(followed...))
		remove(idle)
		Eventually(watches).Should(BeEmpty())

		again := armTrigger(ns, "again", jobOnPause)
		pauseNextRevision(web)
		awaitTrigger(again, haveRuns("Succeeded"))
	})

	It("wait quietly for the CRD, while installs work", func() {
		useOperator(clusterScoped)
		key := crd("rollouttriggers.argoproj.io")
		definition := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: key.ObjectMeta, Spec: get(key).Spec}
		restore := sync.OnceFunc(func() {
			create(definition)
			Eventually(func() error { return dryRunStrictly(triggerManifest(ns, "gate", jobOnPause)) }).Should(Succeed())
		})
		whileDown(func() { uninstallCRD(key) })
		DeferCleanup(restore)
		install(ns, "{}")
		expectNoRequests(time.Second)
		Expect(operator.Log()).NotTo(ContainSubstring("Cannot watch"))

		restore()
		armTrigger(ns, "gate", jobOnPause)
	})

	It("are none while a run waits, and include no write after a restart", func() {
		useOperator(clusterScoped)
		gate := armTrigger(ns, "gate", gateOnPause+", rateLimit: {runs: 5, per: 1h}")
		broken := submitTrigger(ns, "broken", jobOnPause+", when: nothing")
		pauseNextRevision(web)
		endJob(awaitJob(ns), batchv1.JobComplete)
		awaitTrigger(gate, haveRuns("Succeeded"))
		pauseRollout(web, 3)
		job := awaitJob(ns)
		awaitTrigger(broken)
		settle()

		requests := record()
		observeRollout(web, "{availableReplicas: 2}")
		pauseNextRevision(createRollout(ns, "other"))
		settle()
		Expect(requests()).To(BeEmpty())

		writes := recordOnly(func(r testenv.Request) bool { return r.IsWrite() && !isReview(r) })
		actions := recordActions(ns)
		restartOperator()
		Eventually(actions).Should(ContainElement("watch jobs: 200"))
		settle()
		Expect(writes()).To(BeEmpty())
		endJob(job, batchv1.JobComplete)
		awaitTrigger(gate, haveRuns("Succeeded", "Succeeded"))
	})

	It("keep watching an object that has not changed for longer than the API server remembers", func() {
		useProxy(clusterScoped).SetHook(func(call *testenv.Call) {
			if call.Verb == "watch" && call.Resource == "jobs" && !strings.Contains(call.URI, "resourceVersion=0") {
				call.Refuse(http.StatusGone)
			} else {
				call.Pass()
			}
		})
		gate, actions := armTrigger(ns, "gate", gateOnPause), recordActions(ns)
		pauseNextRevision(web)
		Eventually(actions).Should(ContainElements("watch jobs: 200", "get jobs: 200"))

		job := awaitJob(ns)
		endJob(job, batchv1.JobComplete)
		removeJob(job)
		awaitTrigger(gate, haveRuns("Succeeded"))
	})
})
