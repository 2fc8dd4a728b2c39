package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/foreign"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// A tool writes one object of an install.
type tool func(*unstructured.Unstructured) error

func creatingAs(manager client.FieldOwner) tool {
	return func(object *unstructured.Unstructured) error { return admin.Create(ctx, object, manager) }
}

func applyingAs(manager client.FieldOwner) tool {
	return func(object *unstructured.Unstructured) error {
		return admin.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), manager)
	}
}

func installForeign(ns string, theirs foreign.Install, write tool) (made []client.Object) {
	GinkgoHelper()
	objects, err := theirs.Objects(ns)
	Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		Expect(write(object)).To(Succeed())
		made = append(made, object)
		if object.GetNamespace() == "" && object.GetName() != appName {
			DeferCleanup(remove, object)
		}
	}
	settle()
	return made
}

func beKeptFromPruning() gomegatypes.GomegaMatcher {
	return And(haveAnnotation("helm.sh/resource-policy", "keep"),
		haveAnnotation("argocd.argoproj.io/sync-options", "Prune=false,Delete=false"),
		haveAnnotation("kustomize.toolkit.fluxcd.io/prune", "disabled"))
}

var _ = Describe("Adoption", func() {
	const heldImage = "quay.io/argoproj/argo-rollouts:v1.9.1"
	var (
		ns string

		helm        = creatingAs("helm")
		chart       = foreign.Install{Release: appName, Version: "v1.9.1", Dashboard: true}
		otherName   = foreign.Install{Release: "delivery", Version: "v1.9.1", Dashboard: true}
		installYAML = foreign.Install{Version: "v1.9.1"}
	)

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	budget := func() *policyv1.PodDisruptionBudget {
		return &policyv1.PodDisruptionBudget{ObjectMeta: named(ns, appName)}
	}
	dashboardOf := func(theirs foreign.Install) *appsv1.Deployment {
		return &appsv1.Deployment{ObjectMeta: named(ns, theirs.Name()+"-dashboard")}
	}
	expectRefusal := func(spec string, parts ...string) *v1alpha1.RolloutManager {
		GinkgoHelper()
		writes := recordInstallWrites()
		rm := submit(ns, "main", spec)
		awaitFailure(rm, "Conflict", parts...)
		settle()
		Expect(writes()).To(BeEmpty())
		return rm
	}
	expectQuietRestart := func() {
		GinkgoHelper()
		settle()
		writes := recordInstallWrites()
		restartOperator()
		Expect(writes()).To(BeEmpty())
	}
	expectAllToSelect := func(selector map[string]string) {
		GinkgoHelper()
		Expect(get(deployment(ns)).Spec.Selector.MatchLabels).To(Equal(selector))
		Expect(get(metricsService(ns)).Spec.Selector).To(Equal(selector))
		Expect(get(networkPolicy(ns)).Spec.PodSelector.MatchLabels).To(Equal(selector))
		Expect(get(budget()).Spec.Selector.MatchLabels).To(Equal(selector))
	}
	expectStillTheUsers := func(keys ...client.Object) {
		GinkgoHelper()
		notifications := &corev1.ConfigMap{ObjectMeta: named(ns, "argo-rollouts-notification-configmap")}
		for _, key := range append(keys, pluginConfig(ns), notificationSecret(ns), notifications) {
			Expect(get(key)).To(And(beKeptFromPruning(), haveNoOwner(), Not(haveLabel(labelManaged, "true"))), describe(key))
		}
		Expect(get(notificationSecret(ns)).Data).To(HaveKeyWithValue("slack-token", []byte("kept")))
		Expect(get(notifications).Data).To(HaveKey("service.slack"))
	}

	DescribeTable("takes an install of our name in place, once it is asked for",
		func(theirs foreign.Install, write tool) {
			made := installForeign(ns, theirs, write)
			before, selector := uids(made...), get(deployment(ns)).Spec.Selector.MatchLabels
			taken := []client.Object{deployment(ns), metricsService(ns), clusterRole(), clusterRoleBinding()}
			if theirs.Release != "" {
				taken = append(taken, budget())
			}
			rm := expectRefusal("{ha: {enabled: true}}", "Deployment", "spec.adopt")

			for _, spec := range []string{
				"{ha: {enabled: true}, adopt: true}", "{ha: {enabled: true}, additionalMetadata: {labels: {team: a}}}",
			} {
				By(spec)
				reconfigure(rm, spec)
				Expect(uids(made...)).To(Equal(before))
				for _, key := range taken {
					Expect(get(key)).To(And(beKeptFromPruning(), haveLabel(labelManaged, "true"),
						Or(beControlledBy(rm), haveAnnotation(annotationOwnerUID, string(rm.UID)))), describe(key))
				}
				expectStillTheUsers(account(ns))
				expectAllToSelect(selector)
				Expect(container(ns)).To(And(HaveField("Image", heldImage),
					HaveField("Args", HaveExactElements("--leader-elect", "true")), HaveField("ReadinessProbe", BeNil())))
				Expect(get(clusterRole()).Rules).NotTo(ContainElement(HaveField("Verbs", ContainElement("*"))))
				Expect(get(budget()).Spec.MinAvailable).To(BeNil())
				makeAvailable(rm)
				awaitStatus(rm, HaveField("Version", "v1.9.1"), HaveField("AvailableVersion", "v1.10.2"))
				expectQuietRestart()
			}
		},
		Entry("from Helm 3", chart, helm),
		Entry("from Helm 4", chart, applyingAs("helm")),
		Entry("from install.yaml", installYAML, creatingAs("kubectl-client-side-apply")),
	)

	It("leaves the chart's dashboard alone, or replaces it if the spec has one", func() {
		installForeign(ns, chart, helm)
		dashboard := get(dashboardOf(chart))
		rm := install(ns, "{adopt: true}")
		settle()
		Expect(get(dashboard).ResourceVersion).To(Equal(dashboard.ResourceVersion))

		reconfigure(rm, "{adopt: true, dashboard: {enabled: true}}")
		ours, service := get(dashboard), get(&corev1.Service{ObjectMeta: named(ns, dashboard.Name)})
		Expect(ours.Spec.Selector).NotTo(Equal(dashboard.Spec.Selector))
		Expect(service.Spec.Selector).To(Equal(ours.Spec.Selector.MatchLabels))
		Expect([]client.Object{ours, service}).To(HaveEach(And(beControlledBy(rm), beKeptFromPruning())))
		expectStillTheUsers(&corev1.ServiceAccount{ObjectMeta: named(ns, dashboard.Name)})
		expectQuietRestart()
	})

	It("deletes the controller of a release under another name only once ours is ready", func() {
		installForeign(ns, otherName, helm)
		old := get(&appsv1.Deployment{ObjectMeta: named(ns, otherName.Name())})
		old.Status = appsv1.DeploymentStatus{
			ObservedGeneration: old.Generation, Replicas: 2, ReadyReplicas: 2, AvailableReplicas: 2,
		}
		Expect(admin.Status().Update(ctx, old)).To(Succeed())
		before := versions(old, dashboardOf(otherName))
		rm := expectRefusal("{}", old.Name, "spec.adopt")

		reconfigure(rm, "{adopt: true, ha: {enabled: true}}")
		setReplicas(ns, 0)
		awaitStatus(rm, havePhase(v1alpha1.PhasePending), haveController(v1alpha1.PhaseAvailable),
			haveStep("Adoption", v1alpha1.StepWaiting))
		expectQuietRestart()
		Expect(versions(old, dashboardOf(otherName))).To(Equal(before))

		makeAvailable(rm)
		awaitAbsent(old)
		reconfigure(rm, "{ha: {enabled: true}}")
		awaitPresent(dashboardOf(otherName))
		expectAllToSelect(map[string]string{labelName: appName, labelComponent: appName})
		expectStillTheUsers()
		Expect(container(ns).Image).To(Equal(heldImage))
		expectQuietRestart()
	})

	DescribeTable("is refused while it would leave two leaders or none",
		func(theirs foreign.Install, arg, spec, cause string) {
			theirs.Args = []string{arg}
			installForeign(ns, theirs, helm)
			expectRefusal(spec, theirs.Name(), cause)
		},
		Entry("another instance id", chart, "--instance-id=blue", "{adopt: true, instanceID: green}", `"blue"`),
		Entry("an instance id that the spec lacks", otherName, "--instance-id=blue", "{adopt: true}", "spec.instanceID"),
		Entry("no election on their side", installYAML, "--leader-elect=false", "{adopt: true}", "--leader-elect=false"),
		Entry("no election on ours", chart, "--qps=50", "{adopt: true, extraCommandArgs: [--leader-elect=false]}",
			"spec.extraCommandArgs"),
	)

	It("is refused to a tenant, if the controller serves every namespace", func() {
		useOperator(namespaceScoped)
		installForeign(ns, chart, helm)
		expectRefusal("{namespaceScoped: true, adopt: true}", "every namespace", "spec.namespaceScoped")
	})

	It("is refused while the spec lacks a plugin that the user listed", func() {
		installForeign(ns, chart, helm)
		patch(pluginConfig(ns), "data: {"+metricKey+`: '[{name: acme/probe, location: "file:///probe"}]'}`)
		rm := expectRefusal("{adopt: true}", `"acme/probe"`, "spec.plugins.metric")

		reconfigure(rm, "{adopt: true, plugins: {metric: [{name: acme/probe, location: 'file:///probe'}]}}")
		Expect(plugins(ns, metricKey)).To(ConsistOf(HaveKeyWithValue("name", "acme/probe")))

		By("taking the plugin out of the spec, now that the list is the operator's")
		reconfigure(rm, "{adopt: true}")
		Expect(plugins(ns, metricKey)).To(BeEmpty())
	})

	It("takes no role while the controller cannot follow, so that giving up costs it nothing", func() {
		installForeign(ns, installYAML, helm)
		before := versions(clusterRole(), clusterRoleBinding())
		rm := submit(ns, "main", "{adopt: true, serviceAccount: {annotations: {identity: cloud}}}")
		awaitFailure(rm, "Conflict", "identity")
		remove(rm)
		awaitAbsent(guardObjects()...)
		awaitAbsent(aggregateRoles()...)
		Expect(versions(clusterRole(), clusterRoleBinding())).To(Equal(before))
	})

	It("goes ahead with the same instance id", func() {
		installForeign(ns, foreign.Install{Version: "v1.9.1", Args: []string{"--instance-id", "blue"}}, helm)
		install(ns, "{adopt: true, instanceID: blue}")
		Expect(container(ns).Args).To(HaveExactElements("--instance-id=blue"))
	})

	It("does not take the cluster role from a controller in another namespace", func() {
		elsewhere := newNamespace()
		installForeign(elsewhere, chart, helm)
		expectRefusal("{adopt: true}", "ClusterRoleBinding", elsewhere)
	})

	Context("with CRDs that another tool made", func() {
		newer, lacking := crd("clusteranalysistemplates.argoproj.io"), crd("analysistemplates.argoproj.io")
		var embedded apiextensionsv1.CustomResourceDefinitionSpec

		replace := func(
			key *apiextensionsv1.CustomResourceDefinition, change func(fields map[string]apiextensionsv1.JSONSchemaProps),
		) {
			theirs := crd(key.Name)
			theirs.Spec = get(key).Spec
			change(theirs.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties)
			uninstallCRD(key)
			Eventually(read(create(theirs))).Should(testenv.BeEstablished())
		}

		BeforeEach(func() {
			embedded = get(lacking).Spec
			DeferCleanup(func() {
				resetCluster()
				uninstallCRD(newer)
				uninstallCRD(lacking)
				useOperator(clusterScoped)
				install(newNamespace(), "{}")
			})
			replace(newer, func(fields map[string]apiextensionsv1.JSONSchemaProps) {
				fields["future"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
			})
			replace(lacking, func(fields map[string]apiextensionsv1.JSONSchemaProps) { delete(fields, "dryRun") })
		})

		It("takes them, and extends the one that lacks fields", func() {
			installForeign(ns, chart, helm)
			before, newerSpec := uids(newer, lacking), get(newer).Spec
			rm := install(ns, "{adopt: true}")
			Eventually(read(lacking)).Should(HaveField("Spec", BeComparableTo(embedded)))
			reconfigure(rm, "{}")
			expectQuietRestart()
			Expect(get(newer).Spec).To(BeComparableTo(newerSpec))
			Expect(uids(newer, lacking)).To(Equal(before))
			Expect([]client.Object{get(newer), get(lacking)}).
				To(HaveEach(And(beKeptFromPruning(), haveLabel(labelManaged, "true"), haveNoOwner())))
		})

		It("gives them the keep annotations again, if they lost those between two adoptions", func() {
			installForeign(ns, chart, helm)
			rm := install(ns, "{adopt: true}")
			remove(rm)
			settle()
			patch(newer, "metadata: {annotations: {helm.sh/resource-policy: null}}")
			install(ns, "{adopt: true}")
			Expect(get(newer)).To(beKeptFromPruning())
		})

		It("gives a tenant nothing outside its namespace", func() {
			useOperator(namespaceScoped)
			outside := append(installForeign(newNamespace(), chart, helm), newer, lacking)
			outside = append(outside, installForeign(newNamespace(), otherName, helm)...)
			for _, key := range aggregateRoles() {
				outside = append(outside, create(key))
			}
			installForeign(ns, foreign.Install{Release: appName, Version: "v1.9.1", Namespaced: true}, helm)
			before, writes := versions(outside...), recordInstallWrites()

			rm := install(ns, "{namespaceScoped: true, adopt: true}")
			makeAvailable(rm)
			Expect([]client.Object{get(deployment(ns)), get(role(ns)), get(roleBinding(ns))}).
				To(HaveEach(And(beControlledBy(rm), beKeptFromPruning())))
			remove(rm)
			settle()
			Expect(writes()).To(HaveEach(Or(HaveField("Namespace", ns), HaveField("Name", guardPolicy().Name))))
			Expect(versions(outside...)).To(Equal(before))
		})
	})
})
