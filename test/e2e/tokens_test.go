//go:build e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("With tokens of the shortest life", Label("tokens"), framework.Local, func() {
	It("a cluster and its agent stay connected through renewals and a restart", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, framework.Env{"REMOTE_CLUSTER_NAMESPACES": "fleet"})
		member := cluster.StartMembers(ctx, "staging")[0]
		DeferCleanup(forgetFleet)
		shown := framework.Shell(ctx, `
			manager join --context staging -n fleet --label environment=production --agent --token-lifetime 10m --wait 2m 2>&1
			kubectl apply -f config/samples/set.yaml -f config/samples/fleet.yaml
			kubectl -n fleet wait rolloutmanagerset/all --for condition=Ready --timeout 2m`)
		fleet := &v1alpha1.RolloutFleet{ObjectMeta: metav1.ObjectMeta{Name: "production"}}
		DeferCleanup(cluster.Kubectl, "delete", "rolloutfleet", fleet.Name)
		manager := &v1alpha1.RolloutManager{ObjectMeta: testenv.Named("fleet", "all-staging")}
		rollout := member.CreateRollout(ctx, member.NewNamespace(ctx))
		healthy := &v1alpha1.FleetSummary{Clusters: 1, Total: 1, Healthy: 1}
		Eventually(ctx, framework.Fetch(ctx, cluster, fleet)).Should(HaveField("Status.Summary", healthy))

		kubeconfigs := func() (both [2][]byte) {
			return [2][]byte{
				framework.Current(ctx, cluster, &corev1.Secret{ObjectMeta: testenv.Named("fleet", "staging")}).Data[remote.Key],
				framework.Current(ctx, member, &corev1.Secret{ObjectMeta: testenv.Named(testenv.AgentNamespace, "hub")}).
					Data[remote.Key],
			}
		}
		first, seen := kubeconfigs(), sets.New[string]()
		stayConnected := func(span time.Duration) {
			GinkgoHelper()
			Consistently(ctx, func(g Gomega) {
				g.Expect(framework.Current(ctx, cluster, manager).Status.Phase).To(Equal(v1alpha1.PhaseAvailable))
				g.Expect(framework.Current(ctx, cluster, fleet).Status.Summary).To(Equal(healthy))
				for _, kubeconfig := range kubeconfigs() {
					seen.Insert(string(kubeconfig))
				}
			}).Within(span).Should(Succeed())
		}
		const logs = `kubectl -n argo-rollouts-manager-system logs deployment/argo-rollouts-manager-controller-manager
			kubectl --context staging -n argo-rollouts-agent logs deployment/argo-rollouts-agent`

		stayConnected(5 * time.Minute)
		shown += framework.Shell(ctx, logs)
		cluster.Operator.Restart(ctx, framework.Env{"REMOTE_CLUSTER_NAMESPACES": "fleet"})
		framework.Shell(ctx, "kubectl --context staging -n argo-rollouts-agent delete pods --all")
		// An API server takes a token for a minute after it has expired.
		stayConnected(6*time.Minute + 30*time.Second)
		Expect(seen.Len()).To(BeNumerically(">=", 2*4), "each token should have been renewed three times")
		AddReportEntry("tokens", seen.Len())

		By("finding that the first tokens are dead, and that both directions work")
		for _, old := range first {
			kubeconfig, err := remote.Parse(old)
			Expect(err).NotTo(HaveOccurred())
			token, err := kubeconfig.Token()
			Expect(err).NotTo(HaveOccurred())
			Expect(kubeconfig.RequestToken(ctx, token)).Error().To(MatchError(ContainSubstring("rejects it")))
		}
		controller := framework.Install{Namespace: "argo-rollouts"}.Deployment()
		Expect(member.Delete(ctx, controller)).To(Succeed())
		rollout.StartCanary(ctx)
		Eventually(ctx, framework.Fetch(ctx, cluster, fleet)).Should(HaveField("Status.Summary.Paused", BeEquivalentTo(1)))

		shown += framework.Shell(ctx, logs+`
			manager status -o json
			kubectl get events,rolloutmanagers,rolloutmanagersets,rolloutfleets -A -o yaml
			kubectl --context staging get events -A -o yaml`)
		Expect(shown).To(ContainSubstring("Renewed a token"))
		Expect(shown).NotTo(Or(MatchRegexp(testenv.AnyToken), ContainSubstring(v1alpha1.ReasonTokenNotRenewed)))
	})
})
