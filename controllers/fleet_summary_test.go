package controllers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("A RolloutFleet", underRaceDetector, func() {
	var east, west string

	BeforeEach(func() {
		east, west = newNamespace(), newNamespace()
		DeferCleanup(func() {
			for _, ns := range []string{east, west} {
				Expect(admin.DeleteAllOf(ctx, &v1alpha1.WorkloadReport{}, client.InNamespace(ns))).To(Succeed())
			}
		})
	})

	It("counts a report for the namespace that it is in, follows both selectors, and has metrics", func() {
		useOperator(clusterScoped)
		red := map[string]v1alpha1.LabelValue{"team": "red"}
		fakeHeartbeat(east, time.Now())
		fakeReport(east, "api", "Paused", red)
		fakeReport(east, "web", "Degraded", red)
		fakeReport(east, "blue", "Degraded", nil)
		claim := fmt.Sprintf(`{cluster: %[1]s, kubernetes.io/metadata.name: %[1]s, region: %[1]s}`, east)
		patch(fakeReport(west, "web", "Healthy", red),
			fmt.Sprintf("{metadata: {labels: %s}, source: {namespace: %s, labels: %[1]s}}", claim, east))
		patch(namespaceObject(east), "{metadata: {labels: {region: "+east+"}}}")

		region := submitFleet(fleetManifest("region",
			"{clusterSelector: {matchLabels: {region: %s}}, selector: {matchLabels: {team: red}}}", east))
		Eventually(fleetStatus(region)).Should(haveSummary("{clusters: 1, total: 2, paused: 1, degraded: 1}"))

		patch(namespaceObject(west), "{metadata: {labels: {region: "+east+"}}}")
		listed := func(clusterName, name, phase string) OmegaMatcher {
			return And(HaveField("Cluster", clusterName), HaveField("Name", name), HaveField("Phase", phase))
		}
		Eventually(fleetStatus(region)).Should(And(
			haveSummary("{clusters: 2, staleClusters: 1, total: 3, paused: 1, degraded: 1, unknown: 1}"),
			HaveField("Attention",
				HaveExactElements(listed(east, "web", "Degraded"), listed(west, "web", "Unknown"), listed(east, "api", "Paused")))))

		Eventually(func() float64 { return metric("rolloutmanager_fleet_cluster_stale", "fleet=region", "member="+west) }).
			Should(Equal(1.0))
		Eventually(metric).WithArguments("rolloutmanager_fleet_cluster_stale").Should(Equal(1.0))
		Eventually(metric).WithArguments("rolloutmanager_fleet_clusters", "fleet=region", "state=reporting").
			Should(Equal(1.0))
		Eventually(metric).WithArguments("rolloutmanager_fleet_clusters", "fleet=region", "state=stale").Should(Equal(1.0))
		for phase, count := range map[string]float64{
			"Healthy": 0, "Progressing": 0, "Paused": 1, "Degraded": 1, "Unknown": 1,
		} {
			Eventually(metric).WithArguments("rolloutmanager_fleet_workloads", "fleet=region", "phase="+phase).
				Should(Equal(count), phase)
		}
		dashboard, err := os.ReadFile(filepath.Join(cluster.Root, "config", "components", "monitoring",
			"fleet-dashboard.json"))
		Expect(err).NotTo(HaveOccurred())
		Expect(regexp.MustCompile(`rolloutmanager_\w+`).FindAllString(string(dashboard), -1)).To(HaveEach(
			WithTransform(func(name string) float64 { return metric(name, "fleet=region") }, BeNumerically(">", 0))))

		remove(region)
		Eventually(func() string { return httpGet(operator.MetricsURL + "/metrics") }).
			ShouldNot(ContainSubstring("rolloutmanager_fleet_"))
	})

	It("goes by the hub's clock, also after a restart", func() {
		useOperator(clusterScoped)
		fakeReport(east, "web", "Healthy", nil)
		fakeReport(west, "web", "Healthy", nil)
		all := createFleet("all", "staleAfter: 2s", east, west)
		fakeHeartbeat(west, time.Now().AddDate(1, 0, 0))
		Eventually(func() (v1alpha1.RolloutFleetStatus, error) {
			fakeHeartbeat(east, time.Now().AddDate(-1, 0, 0))
			return fleetStatus(all)()
		}).WithPolling(200 * time.Millisecond).Should(And(
			haveSummary("{clusters: 2, staleClusters: 1, total: 2, healthy: 1, unknown: 1}"), HaveField("StaleClusters",
				ConsistOf(west))))
		Eventually(fleetStatus(all)).Should(haveSummary("{clusters: 2, staleClusters: 2, total: 2, unknown: 2}"))

		// A Lease's own times have whole seconds, and the operator gives it the benefit of the doubt.
		time.Sleep(time.Second)
		writes := recordOnly(testenv.Request.IsWrite)
		whileDown(func() {})
		Eventually(func() float64 { return metric("controller_runtime_reconcile_total", "controller=rolloutfleet") }).
			Should(BeNumerically(">=", 2))
		settle()
		Expect(writes()).To(BeEmpty())
	})

	It("takes many changes in few writes, and heartbeats in none", func() {
		useOperator(clusterScoped)
		fakeHeartbeat(east, time.Now())
		all := createFleet("all", "", east)
		Eventually(fleetStatus(all)).Should(haveSummary("{clusters: 1}"))

		writes, start := recordOnly(testenv.Request.IsWrite), time.Now()
		for i := range 60 {
			fakeReport(east, fmt.Sprint("app-", i), "Progressing", nil)
		}
		Eventually(fleetStatus(all)).
			Should(And(haveSummary("{clusters: 1, total: 60, progressing: 60}"), HaveField("Attention", HaveLen(50))))
		Expect(len(writes())).To(BeNumerically("<=", 2+time.Since(start).Seconds()))

		settle()
		requests := record()
		// This lasts longer than the second for which the operator collects changes before it writes.
		Consistently(func() []testenv.Request {
			fakeHeartbeat(east, time.Now())
			return requests()
		}, 1500*time.Millisecond).Should(BeEmpty())
	})

	It("causes its watches with the first fleet, and ends them with the last", func() {
		stopOperator()
		startUp := record()
		proxy := useProxy(clusterScoped)
		Eventually(startUp).Should(ContainElement(And(HaveField("Verb", "watch"), HaveField("Resource", "rolloutfleets"))))
		settle()
		// Leases go by name, as the operator also follows that of an install.
		Expect(startUp()).
			NotTo(ContainElement(HaveField("URI", MatchRegexp(`/namespaces\?|/workloadreports|`+v1alpha1.AgentLease))))

		watches := trackWatches(proxy)
		first, second := createFleet("first", "", east), createFleet("second", "", west)
		Eventually(watches).Should(ConsistOf("namespaces", "leases", "workloadreports"))
		remove(first)
		fakeReport(west, "web", "Healthy", nil)
		Eventually(fleetStatus(second)).Should(HaveField("Summary", HaveValue(HaveField("Total", BeEquivalentTo(1)))))
		remove(second)
		Eventually(watches).Should(BeEmpty())
	})

	It("says what is wrong with its spec", func() {
		useOperator(clusterScoped)
		for _, staleAfter := range []string{"0s", "-1m", "2 minutes", "1d", strings.Repeat("9", 20) + "h"} {
			Expect(dryRunStrictly(fleetManifest("all", "{clusterSelector: {}, staleAfter: %q}", staleAfter))).
				To(MatchError(ContainSubstring("such as 90s or 5m")), staleAfter)
		}
		Expect(dryRunStrictly(fleetManifest("all", "{}"))).To(MatchError(ContainSubstring("spec.clusterSelector: Required")))

		all := createFleet("all", "selector: {matchExpressions: [{key: team, operator: Like}]}", east)
		Eventually(fleetStatus(all)).Should(And(HaveField("Summary", BeNil()), HaveField("Conditions", ContainElement(
			And(HaveField("Type", "Stalled"), HaveField("Reason", "InvalidSpec"),
				HaveField("Message", HavePrefix(`spec.selector: "Like"`)))))))
		patch(all, "{spec: {selector: null}}")
		Eventually(fleetStatus(all)).Should(And(haveSummary("{clusters: 1, staleClusters: 1}"),
			HaveField("ObservedGeneration", BeEquivalentTo(2)),
			HaveField("Conditions", ConsistOf(And(HaveField("Type", "Ready"), HaveField("Reason", "Success"))))))
	})
})
