package controllers_test

import (
	"fmt"
	"maps"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	gomegatypes "github.com/onsi/gomega/types"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/test/foreign"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	releaseToken  = "xoxb-never-print-this"
	releaseValues = `{keepCRDs: false, notifications: {secret: {create: true, items: {slack-token: ` + releaseToken + `}},
		notifiers: {service.slack: "token: $slack-token"}}}`
)

var (
	releaseOfOurName   = foreign.Install{Release: appName}
	releaseOfOtherName = foreign.Install{Release: "delivery"}

	// releaseData is what every adoption keeps, without Helm's marks.
	releaseData = map[string]bool{
		"ConfigMap argo-rollouts-config": false, "ConfigMap argo-rollouts-notification-configmap": false,
		"Secret argo-rollouts-notification-secret": false,
	}
)

func exitWith(code int, parts ...string) gomegatypes.GomegaMatcher {
	matchers := []gomegatypes.GomegaMatcher{HaveField("Code", code)}
	for _, part := range parts {
		matchers = append(matchers, HaveField("Stderr", ContainSubstring(part)))
	}
	return And(matchers...)
}

var _ = Describe("manager adopt", func() {
	It("gives the controller its additional rules before the operator rewrites the release's role", func() {
		useOperator(clusterScoped)
		r := newHelmRelease(releaseOfOurName).
			store(1, "deployed", "{providerRBAC: {additionalRules: [{apiGroups: [a.test], resources: [b], verbs: [get]}]}}")
		name := named("", "argo-rollouts-additional-rules-"+r.ns)
		role, binding := &rbacv1.ClusterRole{ObjectMeta: name}, &rbacv1.ClusterRoleBinding{ObjectMeta: name}
		DeferCleanup(remove, role)
		DeferCleanup(remove, binding)
		Expect(r.adoptWithoutWrites("--dry-run")).To(And(exitWith(0), HaveField("Stdout", ContainSubstring(name.Name))))

		got := r.adopt()
		Expect(got).To(exitWith(0, "is retired"))
		Expect(got.Stderr).To(MatchRegexp(`(?s)applied ClusterRoleBinding .*created RolloutManager`))
		Expect(get(role)).To(haveRule("b", "get"))
		Expect(get(binding).Subjects).To(ConsistOf(And(HaveField("Namespace", r.ns), HaveField("Name", appName))))
	})

	It("finds the objects of a release whose record is in another namespace, as with Flux's targetNamespace", func() {
		useOperator(clusterScoped)
		r := newHelmRelease(releaseOfOtherName)
		r.storage = newNamespace()
		r.store(1, "deployed", "{}")
		Expect(r.adopt("-n", r.storage)).To(exitWith(0, "is retired"))
		Expect(r.remains()).To(And(HaveEach(false), Not(HaveKey("ClusterRole "+r.Name()))))

		By("finishing a run that was cut short")
		patch(pluginConfig(r.ns),
			"metadata: {annotations: {meta.helm.sh/release-name: delivery, meta.helm.sh/release-namespace: "+r.ns+"}}")
		Expect(r.adopt("-n", r.storage)).To(exitWith(0, "is retired"))
		Expect(r.remains()).To(HaveEach(false))
	})

	BeforeEach(func() { useOperator(clusterScoped) })

	It("takes a release of our name in place, with its tokens and hand-written plugins", func() {
		r := newHelmRelease(releaseOfOurName).store(1, "deployed", releaseValues)
		patch(pluginConfig(r.ns), `{data: {metricProviderPlugins: "[{name: team/metric, location: 'file:///metric'}]"}}`)
		kept := []client.Object{deployment(r.ns), account(r.ns), notificationSecret(r.ns), pluginConfig(r.ns), clusterRole()}
		before := uids(kept...)

		preview := r.adoptWithoutWrites("--dry-run")
		Expect(preview).To(And(exitWith(0), HaveField("Stderr", BeEmpty())))
		Expect(preview.Stdout).To(MatchYAML(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: RolloutManager,
			metadata: {namespace: %s, name: argo-rollouts}, spec: {adopt: true, ha: {enabled: true, antiAffinity: Preferred},
			notifications: {services: {slack: "token: $slack-token"}},
			plugins: {metric: [{name: team/metric, location: "file:///metric"}]}}}`, r.ns)))
		Expect(preview.Stdout).To(
			HaveSuffix("deleted:\n#   Secret " + r.ns + "/sh.helm.release.v1.argo-rollouts.v1, Helm's record of the release\n"))

		session := r.start()
		Eventually(session.Err).Should(gbytes.Say("step Controller: Waiting: "))
		// The command shows nothing more while it waits, so this observes it for a while.
		Consistently(r.remains).Should(HaveKey("Secret sh.helm.release.v1.argo-rollouts.v1"))
		got := r.finish(session)
		Expect(got).To(exitWith(0, "step Controller: Done", "is retired"))
		Expect(strings.Count(got.Stderr, "step Controller: Done")).To(Equal(1))
		Expect(got.Stdout).To(Equal(preview.Stdout))
		Expect(got.Stdout + got.Stderr).NotTo(ContainSubstring(releaseToken))

		settle()
		Expect(r.remains()).To(And(HaveLen(len(r.objects)), HaveEach(false)))
		Expect(uids(kept...)).To(Equal(before))
		Expect(get(notificationSecret(r.ns)).Data).To(HaveKeyWithValue("slack-token", []byte("kept")))
		Expect(plugins(r.ns, "metricProviderPlugins")).To(ConsistOf(HaveKeyWithValue("name", "team/metric")))
		Expect(get(r.savedValues()).Data["values.yaml"]).To(MatchYAML(releaseValues))
		Expect(r.adoptWithoutWrites()).To(exitWith(0, "is retired"))
	})

	It("deletes of a release under another name only what ours replace", func() {
		const ofChart = "labels: {app.kubernetes.io/part-of: argo-rollouts}"
		r := newHelmRelease(foreign.Install{Release: "delivery", Dashboard: true},
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, "+
				"metadata: {name: delivery-argo-rollouts-aggregate-to-view, "+ofChart+"}}",
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, "+
				"metadata: {name: delivery-argo-rollouts-aggregate-to-edit, "+ofChart+"}}",
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: delivery-argo-rollouts}}",
		).store(1, "deployed", "{dashboard: {enabled: true}}")
		create(
			manifest(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: %s, name: readers},
			roleRef: {kind: ClusterRole, name: delivery-argo-rollouts-aggregate-to-view}}`, r.ns))
		patch(r.object("PodDisruptionBudget", r.Name()), "{metadata: {annotations: {meta.helm.sh/release-name: other}}}")
		patch(r.object("Service", r.Name()+"-dashboard"), "{metadata: {annotations: {helm.sh/resource-policy: keep}}}")

		session := r.start()
		Eventually(session.Err).Should(gbytes.Say("created RolloutManager"))
		patch(r.object("Service", r.Name()+"-metrics"), "{metadata: {annotations: {helm.sh/resource-policy: keep}}}")
		got := r.finish(session)
		Expect(got).To(exitWith(0, "aggregate-to-view stays, because the RoleBinding",
			"-dashboard stays, because it has helm.sh/resource-policy"))
		Expect(got.Stdout).To(And(ContainSubstring("#   ClusterRole delivery-argo-rollouts, replaced by argo-rollouts\n"),
			Not(ContainSubstring("to-view"))))

		want := map[string]bool{
			"ClusterRole delivery-argo-rollouts-aggregate-to-view": false, "Role delivery-argo-rollouts": false,
			"Service delivery-argo-rollouts-dashboard": false, "Service delivery-argo-rollouts-metrics": false,
			"PodDisruptionBudget delivery-argo-rollouts": true,
		}
		maps.Copy(want, releaseData)
		Expect(r.remains()).To(Equal(want))
		awaitPresent(clusterInstall(r.ns)...)
	})

	It("leaves an object whose successor is not the operator's", func() {
		r := newHelmRelease(releaseOfOtherName).store(1, "deployed", "{}")
		create(account(r.ns))
		Expect(r.adopt()).To(exitWith(0, "stays, because the operator has made no ServiceAccount"))
		Expect(r.remains()).To(HaveKeyWithValue("ServiceAccount "+r.Name(), false))
	})

	It("adopts a namespace-scoped release", func() {
		useOperator(namespaceScoped)
		r := newHelmRelease(foreign.Install{Release: "delivery", Namespaced: true}).store(1, "deployed",
			"{clusterInstall: false}")
		Expect(r.adopt("--name", "main")).To(exitWith(0, "created RolloutManager "+r.ns+"/main"))
		Expect(r.remains()).To(Equal(releaseData))
	})

	It("finishes what a refused helm uninstall left, with the RolloutManager that is there", func() {
		r := newHelmRelease(releaseOfOurName).store(1, "uninstalling", "{controller: {replicas: 0}}")
		Expect(r.adoptWithoutWrites()).To(exitWith(1, `has the status "uninstalling"`))

		rm := install(r.ns, "{adopt: true}")
		remove(metricsService(r.ns))
		Eventually(func() error { return admin.Delete(ctx, notificationSecret(r.ns), client.DryRunAll) }).
			Should(MatchError(ContainSubstring("manager adopt")))
		got := r.adopt("--name", rm.Name)
		Expect(got).To(exitWith(0, "using the existing RolloutManager"))
		Expect(got.Stdout).To(ContainSubstring("spec:\n  adopt: true\n#"))
		Expect(r.remains()).To(HaveEach(false))
		Expect(admin.Delete(ctx, notificationSecret(r.ns), client.DryRunAll)).To(Succeed())
	})

	It("ends alike when it is killed at any write and run again", func() {
		proxy, err := cluster.StartProxy()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(proxy.Close)
		// One creates, one saves, seven delete and three take marks off.
		const writes = 12
		for write := 1; write <= writes+1; write++ {
			// To the API server, a death just before a write is one just after the write before it.
			wire := &testenv.Tripwire{Write: write, After: true}
			By("killing it " + wire.String())
			r := newHelmRelease(releaseOfOtherName).store(9, "superseded", "{}").store(10, "deployed", releaseValues)
			rerouted, err := proxy.Reroute(r.kubeconfig)
			Expect(err).NotTo(HaveOccurred())
			started := make(chan *gexec.Session, 1)
			proxy.SetHook(func(call *testenv.Call) {
				wire.Hook(call)
				if wire.Tripped() {
					session := <-started
					started <- session.Kill()
				}
			})
			session := r.start("--kubeconfig", rerouted)
			started <- session
			first := r.finish(session)
			if write <= writes {
				Expect(first).To(exitWith(128 + int(syscall.SIGKILL)))
			} else {
				Expect(first).To(exitWith(0))
			}
			left := r.remains()
			if left["Secret sh.helm.release.v1.delivery.v10"] {
				Expect(left).To(HaveKeyWithValue("Secret argo-rollouts-notification-secret", true),
					"the guard must hold while Helm can uninstall")
			}

			Expect(r.adopt()).To(exitWith(0, "is retired"))
			Expect(r.remains()).To(Equal(releaseData))
			Expect(get(r.savedValues()).Data["values.yaml"]).To(MatchYAML(releaseValues))
			Expect(get(notificationSecret(r.ns)).Data).To(HaveKeyWithValue("slack-token", []byte("kept")))
			awaitPresent(clusterInstall(r.ns)...)
			resetCluster()
		}
	})
})
