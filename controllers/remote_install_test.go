package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/foreign"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func remoteInstallSpecs() {
	It("makes its namespace and objects there, without owner references, and only the guard here", func() {
		writes := recordInstallWrites()
		ns := fleet + "-there"
		rm := install(fleet, hosted("host", ns, "ha: {enabled: true}", "dashboard: {enabled: true}"))
		var clusterID string
		onHost(func() {
			for _, key := range append(clusterInstall(ns), namespaceObject(ns), crd("rollouts.argoproj.io")) {
				Expect(get(key)).To(haveNoOwner(), describe(key))
			}
			Expect(get(deployment(ns))).To(haveAnnotation(annotationOwnerUID, string(rm.UID)))
			clusterID = string(get(namespaceObject(metav1.NamespaceSystem)).UID)
		})
		reconfigure(rm, hosted("host", ns))
		serveUntil(host.Client, rm, havePhase(v1alpha1.PhaseAvailable), HaveField("ClusterID", clusterID),
			haveStep("Namespace", v1alpha1.StepDone))
		Expect(get(rm).Finalizers).To(ConsistOf("rolloutmanager.argoproj.io/uninstall"))
		Expect(writes()).To(HaveEach(HaveField("Name", guardPolicy().Name)))
	})

	DescribeTable("finds the kubeconfig, and defaults to the RolloutManager's namespace",
		func(key, reference string) {
			storeKubeconfig("host", key, credentialsFor(host, remoteAccount))
			install(fleet, "{namespaceScoped: true, hostCluster: {secretRef: "+reference+"}}")
			onHost(func() { awaitPresent(tenantInstall(fleet)...) })
		},
		Entry("where Cluster API puts it", "value", "{name: host}"),
		Entry("where Flux puts it", "value.yaml", "{name: host}"),
		Entry("under a given key", "other", "{name: host, key: other}"),
	)

	DescribeTable("rejects an edit",
		func(before, change, message string) {
			// No reconcile gets far in a namespace that is not listed.
			rm := submit(metav1.NamespaceDefault, "main", before)
			Expect(admin.Patch(ctx, rm, client.RawPatch(types.MergePatchType, []byte(change)))).
				To(MatchError(ContainSubstring(message)))
		},
		Entry("to another Secret", hosted("a", "b"), `{"spec": {"hostCluster": {"secretRef": {"name": "c"}}}}`, "immutable"),
		Entry("to another namespace", hosted("a", "b"), `{"spec": {"hostCluster": {"namespace": "c"}}}`, "immutable"),
		Entry("that removes hostCluster", hosted("a", "b"), `{"spec": {"hostCluster": null}}`, "immutable"),
		Entry("that removes the spec", hosted("a", "b"), `{"spec": null}`, "immutable"),
		Entry("that adds hostCluster", "{}", `{"spec": {"hostCluster": {"secretRef": {"name": "a"}}}}`, "immutable"),
		Entry("that adds it to no spec", "", `{"spec": {"hostCluster": {"secretRef": {"name": "a"}}}}`, "immutable"),
	)

	It("is refused outside REMOTE_CLUSTER_NAMESPACES, before any contact", func() {
		fleet = create(namespaceObject("unlisted-" + fleet)).Name
		storeKubeconfig("host", "kubeconfig", credentialsFor(host, remoteAccount))
		requests := recordAccount(host, remoteAccount)
		rm := submit(fleet, "main", hosted("host", fleet))
		awaitFailure(rm, "InvalidRolloutManagerNamespace", "REMOTE_CLUSTER_NAMESPACES")
		remove(rm)
		awaitAbsent(rm)
		Expect(requests()).To(BeEmpty())
	})

	It("has drift undone, and a restart writes nothing on either cluster", func() {
		rm := installOnHost()
		onHost(func() {
			expectUndone(metricsService(fleet), func() { patch(metricsService(fleet), "spec: {selector: {extra: key}}") })
			expectUndone(clusterRole(), func() { patch(clusterRole(), "rules: []") })
			for _, key := range clusterInstall(fleet) {
				remove(key)
				Eventually(read(key), "2s").ShouldNot(BeNil(), describe(key))
			}
		})
		settle()
		serveUntil(host.Client, rm, havePhase(v1alpha1.PhaseAvailable))
		settle()
		here, there := recordOnly(testenv.Request.IsWrite), recordWritesOf(host)
		restartAndReconnect()
		Expect(here()).To(BeEmpty())
		Expect(there()).To(BeEmpty())
	})

	It("is left alone while it is suspended", func() {
		rm := installOnHost()
		reconfigure(rm, hosted("host", fleet, "suspend: true"))
		writes := recordWritesOf(host)
		onHost(func() { remove(metricsService(fleet)) })
		awaitStatus(rm, haveStep("MetricsService", v1alpha1.StepWaiting))
		Expect(writes()).To(BeEmpty())
		reconfigure(rm, hosted("host", fleet))
		onHost(func() { awaitPresent(metricsService(fleet)) })
	})

	It("adopts a Helm release in place, once it is asked to", func() {
		var before map[string]types.UID
		onHost(func() {
			create(namespaceObject(fleet))
			objects, err := foreign.Install{Release: appName, Version: "v1.9.1"}.Objects(fleet)
			Expect(err).NotTo(HaveOccurred())
			for _, object := range objects {
				Expect(creatingAs("helm")(object)).To(Succeed())
			}
			before = uids(deployment(fleet), clusterRole())
		})
		rm := submit(fleet, "main", hosted("host", fleet))
		awaitFailure(rm, "Conflict", "spec.adopt")
		reconfigure(rm, hosted("host", fleet, "adopt: true"))
		onHost(func() {
			Expect(uids(deployment(fleet), clusterRole())).To(Equal(before))
			Expect(get(deployment(fleet))).To(And(haveNoOwner(), haveAnnotation(annotationOwnerUID, string(rm.UID))))
		})
		remove(rm)
		awaitAbsent(rm)
		onHost(func() {
			awaitAbsent(deployment(fleet), clusterRole())
			Expect(get(notificationSecret(fleet)).Data).To(HaveKey("slack-token"))
		})
	})

	It("is held at a minor release until that is allowed", func() {
		useOperator(fleetsAllowed, "ARGO_ROLLOUTS_IMAGE=argo:v1.9.1")
		rm := installOnHost()
		useOperator(fleetsAllowed, "ARGO_ROLLOUTS_IMAGE=argo:v1.10.2")
		awaitStatus(rm, HaveField("AvailableVersion", "v1.10.2"))
		onHost(func() { Expect(container(fleet).Image).To(Equal("argo:v1.9.1")) })
		reconfigure(rm, hosted("host", fleet, "autoUpgrade: Minor"))
		onHost(func() { Expect(container(fleet).Image).To(Equal("argo:v1.10.2")) })
	})

	It("has a plugin change taken back when it fails", func() {
		rm := installOnHost("plugins: {metric: [{name: acme/good, location: 'file:///good'}]}")
		serveUntil(host.Client, rm, HaveField("LastGood", Not(BeNil())))
		reconfigure(rm, hosted("host", fleet, "plugins: {metric: [{name: acme/bad, location: 'file:///bad'}]}"))
		onHost(func() {
			Expect(plugins(fleet, metricKey)).To(ConsistOf(HaveKeyWithValue("name", "acme/bad")))
			runPod(fleet, "bad", podCrashed)
			Eventually(plugins).WithArguments(fleet, metricKey).Should(ConsistOf(HaveKeyWithValue("name", "acme/good")))
		})
		awaitStatus(rm, haveCondition("Ready", metav1.ConditionFalse, "ChangeFailed"))
	})
}
