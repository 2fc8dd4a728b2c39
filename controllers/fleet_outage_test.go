package controllers_test

import (
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// refuseWebReport makes the hub refuse one report of the agents that start from now on, while the result is true.
func refuseWebReport() *atomic.Bool {
	refusing := &atomic.Bool{}
	proxyToHub().SetHook(func(call *testenv.Call) {
		if call.Name == webReport && refusing.Load() {
			call.Refuse(http.StatusUnprocessableEntity)
		} else {
			call.Pass()
		}
	})
	return refusing
}

func agentOutageSpecs() {
	It("counts as unknown while the hub is out of reach, and catches up before it counts again", func() {
		web, old := createRollout(memberNamespace, "web"), createRollout(memberNamespace, "old")
		proxy := proxyToHub()
		cut := passUntilCut(proxy)
		startAgent(nil)
		all := createFleet("all", "staleAfter: 2s", memberName)
		Eventually(fleetStatus(all)).Should(haveSummary("{clusters: 1, total: 2, healthy: 2}"))

		cut()
		Eventually(fleetStatus(all)).Should(And(
			haveSummary("{clusters: 1, staleClusters: 1, total: 2, unknown: 2}"), HaveField("StaleClusters",
				ConsistOf(memberName))))
		abortRollout(web)
		remove(old)
		createRollout(memberNamespace, "new")

		heartbeats := recordHeartbeats()
		proxy.SetHook(nil)
		Eventually(heartbeats).ShouldNot(BeEmpty())
		Expect(phases()).To(Equal(map[string]string{"web": "Degraded", "new": "Healthy"}))
		Eventually(fleetStatus(all)).Should(haveSummary("{clusters: 1, total: 2, healthy: 1, degraded: 1}"))
	})

	It("sweeps what was deleted while it was down, but only once it knows its cluster", func() {
		web, old := createRollout(memberNamespace, "web"), createRollout(memberNamespace, "old")
		createRollout(memberNamespace, "same")
		agent := startAgent(nil)
		awaitPhases("{web: Healthy, old: Healthy, same: Healthy}")
		agent.Kill()
		pauseRollout(web, 1)
		remove(old)

		proxy := proxyTo(member)
		proxy.SetHook(func(call *testenv.Call) {
			if call.Resource == "rollouts" && !call.MetadataOnly() {
				call.Refuse(http.StatusServiceUnavailable)
			} else {
				call.Pass()
			}
		})
		requests, writes := recordAgentOnHub(), recordReportWrites()
		startAgent(proxy)
		Eventually(requests).Should(ContainElement(HaveField("Verb", "watch")))
		// The agent runs on a timer, so this observes the time of five heartbeats.
		Consistently(keepOnly(requests, testenv.Request.IsWrite)).Should(BeEmpty())

		proxy.SetHook(nil)
		awaitPhases("{web: Paused, same: Healthy}")
		awaitHeartbeats()
		Expect(writes()).To(ConsistOf(HaveField("Name", webReport), HaveField("Name", "rollout.shop.old")))
	})

	It("falls silent, and deletes nothing, while it cannot read its own cluster", func() {
		web := createRollout(memberNamespace, "web")
		proxy := proxyTo(member)
		cut := passUntilCut(proxy)
		agent := startAgent(proxy)
		awaitHeartbeats()

		cut()
		Eventually(agent.Log).Should(ContainSubstring("No heartbeat"))
		writes := keepOnly(recordAgentOnHub(), testenv.Request.IsWrite)
		abortRollout(web)
		// The agent runs on a timer, so this observes the time of five heartbeats.
		Consistently(writes).Should(BeEmpty())

		proxy.SetHook(nil)
		awaitPhases("{web: Degraded}")
		awaitHeartbeats()
	})

	It("falls silent while the hub refuses one report, and keeps the others current", func() {
		web, api := createRollout(memberNamespace, "web"), createRollout(memberNamespace, "api")
		refusing := refuseWebReport()
		agent := startAgent(nil)
		awaitHeartbeats()

		refusing.Store(true)
		abortRollout(web)
		Eventually(func() float64 {
			return metricsOf(agent).Sum("rolloutmanager_agent_report_writes_total", "result=error")
		}).Should(BeNumerically(">=", 2))
		Expect(agent.Log()).To(ContainSubstring(webReport))
		heartbeats := recordHeartbeats()
		pauseRollout(api, 1)
		awaitPhases("{web: Healthy, api: Paused}")
		// Five heartbeats would be due in this time.
		Consistently(heartbeats).Should(BeEmpty())

		refusing.Store(false)
		Eventually(heartbeats).ShouldNot(BeEmpty())
		Expect(phases()).To(HaveKeyWithValue("web", "Degraded"))
	})

	It("takes a rotated token, and keeps the old one while the kubeconfig is broken", func() {
		config, err := clientcmd.LoadFromFile(hubKubeconfig)
		Expect(err).NotTo(HaveOccurred())
		dir, account := GinkgoT().TempDir(), config.AuthInfos[testenv.AgentAccount]
		write := func(name, content string) {
			Expect(os.WriteFile(filepath.Join(dir, "next"), []byte(content), 0o600)).To(Succeed())
			Expect(os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, name))).To(Succeed())
		}
		valid := account.Token + "\n"
		account.Token, account.TokenFile = "", "token"
		kubeconfig, err := clientcmd.Write(*config)
		Expect(err).NotTo(HaveOccurred())
		write("kubeconfig", string(kubeconfig))
		write("token", "expired")
		hubKubeconfig = filepath.Join(dir, "kubeconfig")

		web := createRollout(memberNamespace, "web")
		agent := startAgent(nil)
		Eventually(agent.Log).Should(ContainSubstring("Unauthorized"))
		write("token", valid)
		awaitPhases("{web: Healthy}")

		write("kubeconfig", "{token: "+valid)
		Eventually(agent.Log).Should(ContainSubstring("Keeping the previous credential"))
		abortRollout(web)
		awaitPhases("{web: Degraded}")
		Expect(agent.Log()).NotTo(ContainSubstring(valid[:40]))
	})

	It("leaves the hub alone until it leads", func() {
		web := createRollout(memberNamespace, "web")
		leader := startAgent(nil, "--leader-elect")
		awaitPhases("{web: Healthy}")

		var calls atomic.Int32
		proxyToHub().SetHook(func(call *testenv.Call) {
			calls.Add(1)
			call.Pass()
		})
		startAgent(nil, "--leader-elect")
		awaitHeartbeats()
		Expect(calls.Load()).To(BeZero())

		By("stopping the leader, which gives up its Lease")
		lease := &coordinationv1.Lease{ObjectMeta: named(testenv.AgentNamespace, "argo-rollouts-agent-leader")}
		held := get(lease).Spec.HolderIdentity
		Expect(leader.Stop()).To(Succeed())
		Expect(get(lease).Spec.HolderIdentity).NotTo(Equal(held))
		abortRollout(web)
		awaitPhases("{web: Degraded}")
	})
}

func agentNameSpecs() {
	It("keeps its name from another cluster's agent for as long as it lives, even while it sends no heartbeat", func() {
		web, direct := createRollout(memberNamespace, "web"), hubKubeconfig
		refusing := refuseWebReport()
		// The last release's agent leaves a Lease that names no cluster, which its successor takes at once.
		fakeHeartbeat(memberName, time.Now())
		agent := startAgent(nil)
		awaitPhases("{web: Healthy}")
		Expect(agent.Log()).NotTo(ContainSubstring("belongs to"))
		refusing.Store(true)
		abortRollout(web)

		// The hub stands in for a second cluster. It has no Rollout named web, so its agent would delete that report.
		rival, err := cluster.StartAgent(ctx, direct, memberName, testenv.OperatorOptions{Args: []string{"--heartbeat=1s"}})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(rival.Kill)
		Eventually(rival.Log).Should(ContainSubstring("belongs to the cluster with ID"))
		// A Lease lasts for 15 seconds at these heartbeats.
		Consistently(phases, 17*time.Second).Should(Equal(map[string]string{"web": "Healthy"}))

		agent.Kill()
		Eventually(phases).ShouldNot(HaveKey("web"))
		Eventually(startAgent(nil).Log).Should(ContainSubstring("belongs to the cluster with ID"))
	})
}
