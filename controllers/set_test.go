package controllers_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func setManifest(ns, fields string) *unstructured.Unstructured {
	return manifest(`{apiVersion: argoproj.io/v1alpha1, kind: RolloutManagerSet, metadata: {namespace: %s, name: all},
		spec: {clusterSelector: {matchExpressions: [{key: env, operator: Exists}]}, targetNamespace: %[1]s, %s}}`, ns, fields)
}

// createSet makes the set "all" of the Secrets that have the label env. It installs into a namespace of the same name.
func createSet(ns, fields string) *v1alpha1.RolloutManagerSet {
	GinkgoHelper()
	create(setManifest(ns, fields))
	key := &v1alpha1.RolloutManagerSet{ObjectMeta: named(ns, "all")}
	DeferCleanup(func() {
		orphan := testenv.MergePatch(ctx, admin, setManifest(ns, ""), "spec: {deletionPolicy: Orphan}")
		Expect(client.IgnoreNotFound(orphan)).To(Succeed())
		remove(key)
		awaitAbsent(key)
	})
	return key
}

func awaitSet(key *v1alpha1.RolloutManagerSet, phase v1alpha1.SetPhase, matchers ...OmegaMatcher) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		current := get(key)
		g.Expect(current.Status).To(And(HaveField("ObservedGeneration", current.Generation), HaveField("Phase", phase),
			And(matchers...)))
	}).Should(Succeed())
}

func haveStates(states ...v1alpha1.ClusterState) OmegaMatcher {
	var each []OmegaMatcher
	for _, state := range states {
		each = append(each, HaveField("State", state))
	}
	return HaveField("Clusters", HaveExactElements(each))
}

func setSpecs() {
	const waves = "waves: [{name: staging, selector: {matchLabels: {env: staging}}, soak: 2s}]"
	// The Secret "host" is in staging. "home" leads to the operator's own cluster, and is in the rest.
	var first, second *v1alpha1.RolloutManager

	BeforeEach(func() {
		storeKubeconfig("home", "kubeconfig", credentialsForHome())
		patch(fleetSecret("host"), "metadata: {labels: {env: staging}}")
		patch(fleetSecret("home"), "metadata: {labels: {env: production}}")
		first = &v1alpha1.RolloutManager{ObjectMeta: named(fleet, "all-host")}
		second = &v1alpha1.RolloutManager{ObjectMeta: named(fleet, "all-home")}
	})

	serve := func(on *testenv.Cluster, rm *v1alpha1.RolloutManager, version string) {
		GinkgoHelper()
		awaitPresent(rm)
		serveUntil(on.Client, rm, havePhase(v1alpha1.PhaseAvailable), HaveField("Version", version))
	}
	imageOn := func(on *testenv.Cluster) string {
		live, err := testenv.Fetch(ctx, on.Client, deployment(fleet))
		Expect(err).NotTo(HaveOccurred())
		return live.Spec.Template.Spec.Containers[0].Image
	}
	useDefault := func(version string) {
		useOperator(clusterScoped, fleetsAllowed, "ARGO_ROLLOUTS_IMAGE=example.com/rollouts:"+version)
	}

	It("takes an install and a new default version through its waves, halts on a bad edit, and rests", func() {
		useDefault("v1.10.1")
		// A null in a podTemplate deletes a field, so it must get to the RolloutManager and the status as it is.
		all := createSet(fleet, "template: {spec: {podTemplate: {spec: {nodeSelector: null}}}}, "+waves)
		awaitSet(all, v1alpha1.SetProgressing, haveStates("Updating", "Waiting"))
		Expect(admin.Get(ctx, client.ObjectKeyFromObject(second), second)).To(testenv.BeNotFound())
		serve(host, first, "v1.10.1")
		serve(cluster, second, "v1.10.1")
		readyAt := get(all).Status.Clusters[0].Since.Time
		Expect(get(second).CreationTimestamp.Time).To(BeTemporally(">=", readyAt.Add(2*time.Second)))
		awaitSet(all, v1alpha1.SetAvailable, HaveField("Summary", &v1alpha1.SetSummary{Total: 2, Updated: 2, Ready: 2}))
		Expect(podSpec(fleet).NodeSelector).To(BeEmpty())

		By("restarting, which writes nothing")
		writes := recordOnly(testenv.Request.IsWrite)
		restartAndReconnect()
		Eventually(func() float64 {
			return metricsOf(operator).Reconciles("controller=rolloutmanagerset", "result=success")
		}).Should(BeNumerically(">", 0))
		expectNoRequests(time.Second + time.Second/2)
		Expect(writes()).To(BeEmpty())

		By("starting an operator with a new default")
		useDefault("v1.10.2")
		awaitSet(all, v1alpha1.SetProgressing, haveStates("Updating", "Waiting"))
		Eventually(imageOn).WithArguments(host).Should(HaveSuffix(":v1.10.2"))
		Eventually(connectionsUp).Should(Equal(2.0))
		settle()
		Expect(imageOn(cluster)).To(HaveSuffix(":v1.10.1"))
		serve(host, first, "v1.10.2")
		serve(cluster, second, "v1.10.2")
		awaitSet(all, v1alpha1.SetAvailable)

		By("starting one whose default is a minor release, which autoUpgrade holds")
		generation := get(first).Generation
		useDefault("v1.11.0")
		awaitStatus(first, HaveField("AvailableVersion", "v1.11.0"), HaveField("Version", "v1.10.2"))
		awaitSet(all, v1alpha1.SetAvailable, haveMessage("set spec.autoUpgrade to Minor"))
		Expect(get(first).Generation).To(Equal(generation))

		By("making an edit that the first cluster refuses")
		untouched := get(second).Generation
		patch(all, "spec: {template: {spec: {version: 'not a tag'}}}")
		awaitSet(all, v1alpha1.SetHalted, haveStates("Failed", "Waiting"), haveMessage("host in the wave staging"),
			haveMessage("spec.version"), haveCondition("Stalled", metav1.ConditionTrue, "ClusterFailed"))
		Expect(metric("rolloutmanager_set_halted", "namespace="+fleet, "name=all")).To(Equal(1.0))
		Eventually(eventsOn).WithArguments(fleet, "RolloutManagerSet").Should(ContainElement(HavePrefix("Warning Halted")))
		Expect(runManager(cluster.Kubeconfig, "status", "-n", fleet)).
			To(MatchRegexp(`(?s)all +Halted +2 +1 +1 .*staging +Failed +v1.10.2 +1 failed\nrest +Waiting`))
		Expect(get(second).Generation).To(Equal(untouched))

		patch(all, "spec: {template: {spec: {version: null}}}")
		awaitSet(all, v1alpha1.SetAvailable)
		Expect(metric("rolloutmanager_set_halted")).To(BeZero())

		By("letting one cluster go, and deleting the set with the other")
		patch(fleetSecret("home"), "metadata: {labels: {env: null}}")
		patch(all, "spec: {deletionPolicy: Delete}")
		awaitSet(all, v1alpha1.SetAvailable, haveStates("Ready"))
		remove(all)
		awaitAbsent(all)
		Expect(admin.Get(ctx, client.ObjectKeyFromObject(first), first)).To(testenv.BeNotFound())
		onHost(func() { awaitAbsent(deployment(fleet)) })
		Expect(get(second).DeletionTimestamp).To(BeNil())
	})

	It("ends no soak on a status from before the operator was down", func() {
		silent := linkToHost("host")
		patch(fleetSecret("host"), "metadata: {labels: {env: staging}}")
		all := createSet(fleet, strings.Replace(waves, "2s", "1h", 1))
		serve(host, first, "v1.10.2")
		awaitSet(all, v1alpha1.SetProgressing, haveStates("Soaking", "Waiting"))
		whileDown(func() {
			silent.silent.Store(true)
			patch(all, "spec: {"+strings.Replace(waves, "2s", "0s", 1)+"}")
		})
		awaitSet(all, v1alpha1.SetProgressing, haveStates("Unreachable", "Waiting"))
		Expect(admin.Get(ctx, client.ObjectKeyFromObject(second), second)).To(testenv.BeNotFound())

		patch(fleetSecret("host"), "metadata: {annotations: {rolloutmanager.argoproj.io/skip: 'true'}}")
		awaitSet(all, v1alpha1.SetProgressing, haveStates("Skipped", "Updating"))
	})

	It("uninstalls nothing when it is deleted by default, or with --cascade=orphan", func() {
		all := createSet(fleet, waves)
		awaitPresent(first)
		awaitReconciled(first)
		Expect(get(all).Finalizers).To(BeEmpty())
		Expect(get(first)).To(haveNoOwner())

		patch(all, "spec: {deletionPolicy: Delete}")
		Eventually(read(all)).Should(HaveField("Finalizers", HaveLen(1)))
		whileDown(func() {
			Expect(admin.Delete(ctx, all, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
			collect := "metadata: {finalizers: [" + v1alpha1.FinalizerUninstall + "]}"
			Eventually(func() error { return testenv.MergePatch(ctx, admin, get(all), collect, client.DryRunAll) }).
				Should(MatchError(ContainSubstring("has not yet seen that this deletion orphans")))
		})
		Eventually(read(all)).Should(HaveField("Finalizers", ConsistOf(metav1.FinalizerOrphanDependents)))
		patch(all, "metadata: {finalizers: null}")
		Expect(get(first).DeletionTimestamp).To(BeNil())
	})

	It("halts while the API server refuses a RolloutManager, and watches only while it exists", func() {
		// The operator ends with its proxy, and the host needs one in order to be reset.
		DeferCleanup(useOperator, clusterScoped, fleetsAllowed)
		proxy := useProxy(clusterScoped, fleetsAllowed)
		proxy.SetHook(func(call *testenv.Call) {
			if call.Resource == "rolloutmanagers" && call.Verb == "create" {
				call.Refuse(http.StatusUnprocessableEntity)
			} else {
				call.Pass()
			}
		})
		all := createSet(fleet, waves)
		awaitSet(all, v1alpha1.SetHalted, haveMessage("cannot create the RolloutManager all-host"))
		proxy.SetHook(nil)
		awaitSet(all, v1alpha1.SetProgressing, haveStates("Updating", "Waiting"))

		watches := trackWatches(proxy)
		restartOperator()
		Eventually(watches).Should(ConsistOf("secrets"))
		remove(all)
		Eventually(watches).Should(BeEmpty())
	})
}

var _ = Describe("A RolloutManagerSet", func() {
	It("is refused outside REMOTE_CLUSTER_NAMESPACES, where it learns of no Secret", func() {
		useOperator(clusterScoped)
		ns := newNamespace()
		create(manifest("{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: a, labels: {env: a}}}", ns))
		awaitSet(createSet(ns, "deletionPolicy: Delete"), v1alpha1.SetHalted, HaveField("Clusters", BeEmpty()),
			haveCondition("Ready", metav1.ConditionFalse, "InvalidRolloutManagerNamespace"),
			haveMessage("REMOTE_CLUSTER_NAMESPACES"))
		Expect(listOf("argoproj.io/v1alpha1", "RolloutManager", client.InNamespace(ns))).To(BeEmpty())
	})

	DescribeTable("is refused by the API server with", func(fields, message string) {
		set := setManifest("default", "")
		testenv.Merge(set, "%s", fields)
		Expect(admin.Create(ctx, set, client.DryRunAll)).To(MatchError(ContainSubstring(message)))
	},
		Entry("an empty selector", "spec: {clusterSelector: {matchExpressions: []}}", "every Secret would count"),
		Entry("a hostCluster", "spec: {template: {spec: {hostCluster: {secretRef: {name: a}}}}}", "fills in hostCluster"),
		Entry("reload", "spec: {template: {spec: {reload: {}}}}", "only on the operator's own cluster"),
		Entry("a suspended template", "spec: {template: {spec: {suspend: true}}}", "use the set's spec.suspend"),
		Entry("a soak in days", "spec: {waves: [{name: a, soak: 1d}]}", "such as 90s, 10m or 24h"),
		Entry("two waves of one name", "spec: {waves: [{name: a}, {name: a}]}", "the same name"),
		Entry("a wave named as the last one is", "spec: {waves: [{name: rest}]}", "choose another name"),
		Entry("a long name", fmt.Sprintf("metadata: {name: %s}", strings.Repeat("a", 64)), "at most 63"),
	)
})
