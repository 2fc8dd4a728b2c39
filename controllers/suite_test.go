// These specs know the operator only as a user does: it runs as a process under its shipped role,
// and they watch the API server. That server stands alone, so the specs play the parts of the
// garbage collector and the Deployment controller. test/e2e has the real ones.
package controllers_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// maxNamespaces bounds the namespaces of one run, because the operator is told of them at its start.
const maxNamespaces = 1000

// forbiddenToAll matches the refusals that have the code 403, and that no role would lift.
const forbiddenToAll = "exceeded quota|because it is being terminated|custom resource definition is terminating"

var (
	ctx     = context.Background()
	cluster *testenv.Cluster
	admin   client.Client

	namespacesUsed int
)

// underRaceDetector marks the specs that CI runs again, against an operator built with the race detector. They are
// those in which workers compete, or in which watches and connections start and stop.
var underRaceDetector = Label("race")

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	waitAsUsual()
	SetDefaultConsistentlyDuration(time.Second)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Controllers")
}

func waitAsUsual() {
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
}

// waitPatiently is for heavy work, which frequent polls would only slow down.
func waitPatiently() {
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
}

var _ = BeforeSuite(func() {
	logf.SetLogger(logr.Discard())
	var err error
	cluster, err = testenv.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	admin = cluster.Client

	// One install brings Argo Rollouts' CRDs, so that each spec finds them whatever the order.
	useOperator(clusterScoped)
	waitPatiently()
	defer waitAsUsual()
	install(newNamespace(), "{}")
	resetCluster()
})

var _ = BeforeEach(func() {
	requests := record()
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			report(requests())
		}
		resetClusterAfter(len(requests()) > 0)
		Expect(requests()).NotTo(
			ContainElement(And(beForbidden(), HaveField("As", ""), HaveField("Message", Not(MatchRegexp(forbiddenToAll))))),
			"the shipped role must cover everything that the operator does in its own name")
	})
})

// resetCluster removes what could reach the next spec. The rest is in namespaces that are not used again.
func resetCluster() {
	GinkgoHelper()
	resetClusterAfter(true)
}

// resetClusterAfter does not wait for an operator that has sent no request and has no RolloutManager.
func resetClusterAfter(operatorActed bool) {
	GinkgoHelper()
	managers := listOf("argoproj.io/v1alpha1", "RolloutManager")
	for i := range managers {
		removeAnyway(&managers[i])
	}
	// A controller that is left would keep its cluster roles, and compete with those of later specs.
	removeControllers := func() {
		for _, controller := range listOf("apps/v1", "Deployment", client.MatchingFields{"metadata.name": appName}) {
			remove(&controller)
		}
	}
	removeControllers()
	if operator != nil && (operatorActed || len(managers) > 0) {
		awaitAbsent(testenv.WebhookConfiguration())
		awaitIdle()
		remove(rolloutManager(testenv.SentinelNamespace, "sentinel"))
		// A reconcile that was under way may have made one again.
		removeControllers()
	}
	for _, object := range append(clusterObjects(), testenv.WebhookObjects()...) {
		remove(object)
	}
}

func report(requests []testenv.Request) {
	const kept = 40
	GinkgoWriter.Println("The operator's last requests:")
	for _, request := range requests[max(0, len(requests)-kept):] {
		GinkgoWriter.Println(" ", request)
	}
	if operator != nil {
		GinkgoWriter.Println("The end of its log:\n" + operator.LogTail(kept))
	}
}

func namespaceName(i int) string { return fmt.Sprintf("team-%03d", i) }

// newNamespace makes a namespace that may hold a cluster-scoped RolloutManager.
func newNamespace() string {
	GinkgoHelper()
	Expect(namespacesUsed).To(BeNumerically("<", maxNamespaces))
	namespacesUsed++
	return create(namespaceObject(namespaceName(namespacesUsed - 1))).Name
}
