package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("The operator's environment", func() {
	var ns string

	BeforeEach(func() { ns = newNamespace() })

	It("admits only namespace-scoped RolloutManagers when told so, in any letter case", func() {
		useOperator("NAMESPACE_SCOPED_ARGO_ROLLOUTS=TrUe", clusterScoped)
		install(newNamespace(), tenant)
		status := awaitFailure(submit(ns, "wide", "{}"), "InvalidRolloutManagerScope", "spec.namespaceScoped")
		Expect(status).To(haveController(v1alpha1.PhaseFailure))
		awaitAbsent(append(workloadObjects(ns), clusterRBAC()...)...)
	})

	It("admits only cluster-scoped ones otherwise, and only in the listed namespaces", func() {
		listed := newNamespace()
		useOperator("NAMESPACE_SCOPED_ARGO_ROLLOUTS=false", "CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES= other , "+listed+" ")
		awaitFailure(submit(listed, "narrow", tenant), "InvalidRolloutManagerScope", "spec.namespaceScoped")
		awaitFailure(submit(ns, "unlisted", "{}"), "InvalidRolloutManagerNamespace", ns,
			"CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES")
		settle()
		awaitAbsent(slices.Concat(clusterInstall(ns), tenantInstall(listed))...)
		install(listed, "{}")
	})

	It("admits only its own namespace when none is listed", func() {
		own := newNamespace()
		useOperator("POD_NAMESPACE=" + own)
		awaitFailure(submit(ns, "main", "{}"), "InvalidRolloutManagerNamespace", own)
		makeAvailable(install(own, "{}"))
	})

	It("says in each refusal where the variable is set", func() {
		useOperator("INSTALLED_BY=chart")
		awaitFailure(submit(ns, "wide", "{}"), "InvalidRolloutManagerNamespace", "change clusterScopedNamespaces in")
		awaitFailure(submit(ns, "narrow", tenant), "InvalidRolloutManagerScope", "change tenantNamespaces in")
		awaitFailure(submit(ns, "remote", "{hostCluster: {secretRef: {name: east}}}"), "InvalidRolloutManagerNamespace",
			"change remoteClusterNamespaces in")

		useOperator("INSTALLED_BY=chart", "_OVERRIDE_"+namespaceScoped)
		awaitFailure(submit(newNamespace(), "wide", "{}"), "InvalidRolloutManagerScope", "into the ConfigMap")

		useOperator(namespaceScoped, "OPERATOR_CONDITION_NAME=argo-rollouts-manager.v1.0.0")
		awaitFailure(submit(newNamespace(), "wide", "{}"), "InvalidRolloutManagerScope", "Subscription")
	})

	It("sets the default image and pull policy, which the spec overrides", func() {
		useOperator(clusterScoped, "ARGO_ROLLOUTS_IMAGE=example.test/mirror@"+digest, "IMAGE_PULL_POLICY=Always")
		rm := install(ns, "{}")
		Expect(container(ns)).
			To(And(HaveField("Image", "example.test/mirror@"+digest), HaveField("ImagePullPolicy", corev1.PullAlways)))

		reconfigure(rm, "{version: v1.9.1, imagePullPolicy: Never}")
		Expect(container(ns)).
			To(And(HaveField("Image", "example.test/mirror:v1.9.1"), HaveField("ImagePullPolicy", corev1.PullNever)))

		reconfigure(rm, "{image: 'example.test/own:v1.9.0'}")
		Expect(container(ns).Image).To(Equal("example.test/own:v1.9.0"))
	})

	It("passes proxy settings on, unless the spec has its own", func() {
		// Go sends nothing for a loopback address through a proxy, so the operator never dials these.
		useOperator(clusterScoped, "HTTP_PROXY=http://127.0.0.1:1", "https_proxy=http://127.0.0.1:2",
			"NO_PROXY=.svc", "OTHER=x")
		install(ns, "{env: [{name: NO_PROXY, value: .mine}]}")
		Expect(container(ns).Env).To(ConsistOf(
			corev1.EnvVar{Name: "HTTP_PROXY", Value: "http://127.0.0.1:1"},
			corev1.EnvVar{Name: "https_proxy", Value: "http://127.0.0.1:2"},
			corev1.EnvVar{Name: "NO_PROXY", Value: ".mine"}))
	})

	It("takes the proxy's password out of a tenant's pods, also of those that had it", func() {
		useOperator(namespaceScoped, "HTTPS_PROXY=http://ops:secret@127.0.0.1:1")
		install(ns, tenant)
		wanted := ConsistOf(corev1.EnvVar{Name: "HTTPS_PROXY", Value: "http://127.0.0.1:1"})
		Expect(container(ns).Env).To(wanted)

		whileDown(func() {
			edit(deployment(ns), func(d *appsv1.Deployment) {
				d.Spec.Template.Spec.Containers[0].Env[0].Value = "http://ops:secret@127.0.0.1:1"
			})
		})
		Eventually(func() []corev1.EnvVar { return container(ns).Env }).Should(wanted)
	})

	It("adds the OpenShift plugin from a given location, unless the spec lists it", func() {
		useOperator(clusterScoped, "OPENSHIFT_ROUTE_PLUGIN_LOCATION=file:///from-env")
		rm := install(ns, "{}")
		Expect(plugins(ns, trafficKey)).
			To(ConsistOf(map[string]string{"name": openShiftPlugin, "location": "file:///from-env"}))

		reconfigure(rm, "{plugins: {trafficManagement: [{name: "+openShiftPlugin+", location: 'file:///from-spec'}]}}")
		Expect(plugins(ns, trafficKey)).
			To(ConsistOf(map[string]string{"name": openShiftPlugin, "location": "file:///from-spec"}))
	})

	DescribeTable("stops the start when a value cannot be understood",
		func(variable, value string) {
			stopOperator()
			failing, err := cluster.LaunchOperator(ctx, testenv.OperatorOptions{Env: []string{variable + "=" + value}})
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(failing.Kill)
			Eventually(failing.Done()).Should(BeClosed())
			Expect(failing.ExitCode()).To(Equal(1))
			Expect(failing.Log()).To(ContainSubstring(variable))
		},
		EntryDescription("%s=%s"),
		Entry(nil, "CLUSTER_SCOPED_ARGO_ROLLOUTS_NAMESPACES", "good,Not_A_Namespace"),
		Entry(nil, "TENANT_NAMESPACES", "team-*"),
		Entry(nil, "ARGO_ROLLOUTS_IMAGE", "not an image"),
		Entry(nil, "IMAGE_PULL_POLICY", "Sometimes"),
		Entry(nil, "OPENSHIFT_ROUTE_PLUGIN_LOCATION", "ftp://example.test/plugin"),
		Entry(nil, "POD_NAMESPACE", "Not_A_Namespace"),
	)
})
