package controllers_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// memberNamespace holds the workloads of the member.
const memberNamespace = "shop"

var (
	// member is the cluster that an agent reports on. The operator's cluster is its hub.
	member *testenv.Cluster
	// memberName is its namespace on the hub, which is new for each spec, and hubKubeconfig leads there.
	memberName, hubKubeconfig string
)

var _ = Describe("An agent", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		var err error
		member, err = testenv.Start()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(member.Stop)
		Expect(member.InstallRolloutCRDs("rollouts")).To(Succeed())
		Expect(member.Client.Create(ctx, namespaceObject(memberNamespace))).To(Succeed())
	})

	BeforeEach(func() {
		useOperator(clusterScoped)
		memberName = newNamespace()
		var err error
		hubKubeconfig, err = cluster.AdmitAgent(ctx, memberName)
		Expect(err).NotTo(HaveOccurred())
		atHome, onHub := recordUser(member, testenv.AgentUser), recordAgentOnHub()

		// The helpers that read and write objects reach the member; those in this file reach the hub.
		admin = member.Client
		DeferCleanup(func() {
			admin = cluster.Client
			Expect(admin.DeleteAllOf(ctx, &v1alpha1.WorkloadReport{}, client.InNamespace(memberName))).To(Succeed())
			Expect(append(atHome(), onHub()...)).NotTo(ContainElement(beForbidden()),
				"the shipped roles must cover everything that the agent does")
			Expect(keepOnly(atHome, testenv.Request.IsWrite)()).
				NotTo(ContainElement(HaveField("Resource", Not(Equal("leases")))))
		})
	})

	Describe("reporting", agentReportSpecs)
	Describe("beside another of its name", agentNameSpecs)
	Describe("in trouble", underRaceDetector, agentOutageSpecs)
})

// startAgent runs an agent until the spec ends. Its way to the member may be a proxy.
func startAgent(toMember *testenv.Proxy, args ...string) *testenv.Operator {
	GinkgoHelper()
	agent, err := member.StartAgent(ctx, hubKubeconfig, memberName,
		testenv.OperatorOptions{Proxy: toMember, Args: append(args, "--heartbeat=200ms")})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() {
		agent.Kill()
		if CurrentSpecReport().Failed() {
			GinkgoWriter.Println("The agent's log:\n" + agent.Log())
		}
	})
	return agent
}

func proxyTo(target *testenv.Cluster) *testenv.Proxy {
	GinkgoHelper()
	proxy, err := target.StartProxy()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(proxy.Close)
	return proxy
}

// proxyToHub is the way to the hub of the agents that start from now on.
func proxyToHub() *testenv.Proxy {
	GinkgoHelper()
	proxy := proxyTo(cluster)
	var err error
	hubKubeconfig, err = proxy.Reroute(hubKubeconfig)
	Expect(err).NotTo(HaveOccurred())
	return proxy
}

// passUntilCut lets everything through until cut is called, which also breaks the open watches.
func passUntilCut(proxy *testenv.Proxy) (cut func()) {
	up, cut := context.WithCancel(ctx)
	proxy.SetHook(func(call *testenv.Call) {
		if up.Err() == nil {
			call.PassUntil(up)
		} else {
			call.Refuse(http.StatusServiceUnavailable)
		}
	})
	return cut
}

func recordAgentOnHub() func() []testenv.Request {
	GinkgoHelper()
	return recordUser(cluster, testenv.AgentUserOnHub(memberName))
}

func recordReportWrites() func() []testenv.Request {
	return keepOnly(recordAgentOnHub(), func(r testenv.Request) bool {
		return r.IsWrite() && r.Resource == "workloadreports"
	})
}

func recordHeartbeats() func() []testenv.Request {
	return keepOnly(recordAgentOnHub(), testenv.Request.IsHeartbeat)
}

// awaitHeartbeats waits for a few, the last of which shows that the hub has all that happened before the call.
func awaitHeartbeats() {
	GinkgoHelper()
	heartbeats := recordHeartbeats()
	Eventually(func() int { return len(heartbeats()) }).Should(BeNumerically(">=", 3))
}

// reports returns the member's, by name.
func reports() (map[string]v1alpha1.WorkloadReport, error) {
	var list v1alpha1.WorkloadReportList
	err := cluster.Client.List(ctx, &list, client.InNamespace(memberName))
	byName := map[string]v1alpha1.WorkloadReport{}
	for _, item := range list.Items {
		byName[item.Name] = item
	}
	return byName, err
}

// phases returns the phase in each of the member's reports, by the name of its source.
func phases() (map[string]string, error) {
	all, err := reports()
	byName := map[string]string{}
	for _, item := range all {
		byName[item.Source.Name] = item.Report.Phase
	}
	return byName, err
}

func awaitPhases(wanted string) {
	GinkgoHelper()
	Eventually(phases).Should(Equal(parse[map[string]string](wanted)))
}

func awaitReport(name string, matchers ...OmegaMatcher) *v1alpha1.WorkloadReport {
	GinkgoHelper()
	found := &v1alpha1.WorkloadReport{}
	Eventually(func() (*v1alpha1.WorkloadReport, error) {
		*found = v1alpha1.WorkloadReport{}
		return found, cluster.Client.Get(ctx, client.ObjectKey{Namespace: memberName, Name: name}, found)
	}).Should(And(matchers...))
	return found
}

func haveState(state string) OmegaMatcher {
	return HaveField("Report", parse[v1alpha1.WorkloadState](state))
}

func fleetManifest(name, spec string, args ...any) *unstructured.Unstructured {
	return manifest("{apiVersion: argoproj.io/v1alpha1, kind: RolloutFleet, metadata: {name: %s}, spec: %s}", name,
		fmt.Sprintf(spec, args...))
}

// createFleet makes a fleet of the given namespaces, with more fields of its spec, and deletes it after the spec.
func createFleet(name, fields string, clusters ...string) *v1alpha1.RolloutFleet {
	GinkgoHelper()
	return submitFleet(fleetManifest(name,
		"{clusterSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [%s]}]}, %s}",
		strings.Join(clusters, ", "), fields))
}

func submitFleet(object *unstructured.Unstructured) *v1alpha1.RolloutFleet {
	GinkgoHelper()
	Expect(cluster.Client.Create(ctx, object)).To(Succeed())
	key := &v1alpha1.RolloutFleet{ObjectMeta: named("", object.GetName())}
	DeferCleanup(func() { Expect(client.IgnoreNotFound(cluster.Client.Delete(ctx, key))).To(Succeed()) })
	return key
}

func fleetStatus(key *v1alpha1.RolloutFleet) func() (v1alpha1.RolloutFleetStatus, error) {
	return func() (v1alpha1.RolloutFleetStatus, error) {
		var current v1alpha1.RolloutFleet
		err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(key), &current)
		return current.Status, err
	}
}

func haveSummary(summary string) OmegaMatcher {
	return HaveField("Summary", HaveValue(Equal(parse[v1alpha1.FleetSummary](summary))))
}

// fakeReport plays an agent.
func fakeReport(clusterName, name, phase string, labels map[string]v1alpha1.LabelValue) *v1alpha1.WorkloadReport {
	GinkgoHelper()
	made := &v1alpha1.WorkloadReport{
		ObjectMeta: named(clusterName, "rollout."+memberNamespace+"."+name),
		Source:     v1alpha1.WorkloadSource{Kind: "Rollout", Namespace: memberNamespace, Name: name, Labels: labels},
		Report:     v1alpha1.WorkloadState{Phase: phase, Message: "it is " + phase},
	}
	Expect(cluster.Client.Create(ctx, made)).To(Succeed())
	return made
}

// fakeHeartbeat plays an agent whose clock shows the given time.
func fakeHeartbeat(clusterName string, clock time.Time) {
	GinkgoHelper()
	lease := manifest("{apiVersion: %s, kind: Lease, metadata: {namespace: %s, name: %s}, spec: {renewTime: %q}}",
		coordinationv1.SchemeGroupVersion, clusterName, v1alpha1.AgentLease, clock.UTC().Format(metav1.RFC3339Micro))
	Expect(cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(lease), user)).To(Succeed())
}
