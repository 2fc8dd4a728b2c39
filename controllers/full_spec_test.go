package controllers_test

import (
	"encoding/json"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const dashboardName = "argo-rollouts-dashboard"

func readYAML(path ...string) map[string]any {
	GinkgoHelper()
	file, err := os.ReadFile(filepath.Join(path...))
	Expect(err).NotTo(HaveOccurred())
	return parse[map[string]any](string(file))
}

// goldenSpec returns the spec that one of the renderer's golden files is made from.
func goldenSpec(name string) string {
	GinkgoHelper()
	spec, err := json.Marshal(readYAML(cluster.Root, "internal", "install", "render", "testdata", name+".yaml")["spec"])
	Expect(err).NotTo(HaveOccurred())
	return string(spec)
}

func objectOf(apiVersion, kind, ns, name string) *unstructured.Unstructured {
	return manifest("{apiVersion: %s, kind: %s, metadata: {namespace: %q, name: %s}}", apiVersion, kind, ns, name)
}

func dashboardClusterRBAC() []client.Object {
	const rbac = "rbac.authorization.k8s.io/v1"
	return []client.Object{
		objectOf(rbac, "ClusterRole", "", dashboardName), objectOf(rbac, "ClusterRoleBinding", "", dashboardName),
	}
}

var _ = Describe("A full configuration", func() {
	var (
		ns    string
		rm    *v1alpha1.RolloutManager
		plain []any
	)

	// essence is what an empty spec must come back to.
	essence := func() []any {
		return []any{get(clusterRole()).Rules, get(extra(clusterRole())).Rules, get(deployment(ns)).Spec,
			get(account(ns)).Annotations, get(pluginConfig(ns)).Data}
	}
	installPlain := func() {
		GinkgoHelper()
		useOperator(clusterScoped, "OPENSHIFT_ROUTE_PLUGIN_LOCATION=none")
		ns = newNamespace()
		rm = install(ns, "{}")
		settle()
		plain = essence()
	}
	// expectKeptAndRemoved takes the objects that the present spec adds to an empty one.
	expectKeptAndRemoved := func(added ...client.Object) {
		GinkgoHelper()
		awaitPresent(added...)
		for _, key := range added {
			expectUndone(key, func() { patch(key, "metadata: {labels: {"+labelPartOf+": other}}") })
			remove(key)
			awaitPresent(key)
			// A new account also changes its Deployment.
			settle()
		}
		writes := recordOnly(testenv.Request.IsWrite)
		restartOperator()
		Expect(writes()).To(BeEmpty())

		reconfigure(rm, "{}")
		awaitAbsent(added...)
		Eventually(essence).Should(BeComparableTo(plain))
	}

	It("of the pod and its rights is installed, kept and removed", func() {
		installPlain()
		create(roots(ns, "first"))
		reconfigure(rm, goldenSpec("pod"))
		Expect(get(clusterRole())).To(And(grant("get", "", "secrets"),
			Not(grant("list", "", "secrets")), Not(grant("get", "networking.istio.io", "virtualservices"))))
		Expect(get(extra(role(ns)))).To(grant("list", "", "secrets"))

		for _, drift := range []string{
			"{priorityClassName: null}", "{initContainers: null}", "{imagePullSecrets: [{name: other}]}",
		} {
			expectUndone(deployment(ns), func() { patch(deployment(ns), "spec: {template: {spec: "+drift+"}}") })
		}
		expectUndone(account(ns), func() {
			patch(account(ns), "metadata: {annotations: {eks.amazonaws.com/role-arn: other}}")
		})
		expectKeptAndRemoved(extra(role(ns)), extra(roleBinding(ns)),
			objectOf("policy/v1", "PodDisruptionBudget", ns, appName))
	})

	It("of a pod that the API server adds defaults to is installed, kept and removed", func() {
		installPlain()
		reconfigure(rm, `{podTemplate: {spec: {
			topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}}],
			initContainers: [{name: proxy, image: proxy, restartPolicy: Always, startupProbe: {grpc: {port: 1}}}],
			containers: [{name: sidecar, image: sidecar, ports: [{containerPort: 9000}], resources: {requests: {cpu: '0.0001'}},
				readinessProbe: {httpGet: {port: 9000}}, lifecycle: {preStop: {httpGet: {port: 9000}}},
				env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}},
				{name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]}],
			volumes: [{name: bare}, {name: host, hostPath: {path: /a}}, {name: secret, secret: {secretName: a}},
				{name: facts, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}]}},
				{name: claim, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce],
				resources: {requests: {storage: 1Gi}}}}}}]}}}`)
		expectKeptAndRemoved()
	})

	It("of the plugins that need rights is installed, kept and removed", func() {
		installPlain()
		reconfigure(rm, `{rbac: {providers: []}, plugins: {trafficManagement: [
			{name: argoproj-labs/gatewayAPI, location: 'file:///a'}, {name: argoproj-labs/contour, location: 'file:///b'},
			{name: solo-io/glooplatform, location: 'file:///c'}, {name: argoproj-labs/openshift, location: 'file:///d'}]}}`)
		Expect(get(extra(clusterRole()))).To(And(grant("update", "gateway.networking.k8s.io", "httproutes"),
			grant("create", "", "configmaps"),
			grant("patch", "projectcontour.io", "httpproxies"), grant("patch", "networking.gloo.solo.io", "routetables")))
		Expect(get(clusterRole())).To(grant("update", "route.openshift.io", "routes"))
		expectKeptAndRemoved()
		Expect(get(extra(clusterRole()))).NotTo(grant("create", "", "configmaps"))
	})

	It("of the dashboard and monitoring is installed, kept and removed", func() {
		serve("monitoring.coreos.com", "ServiceMonitor", "servicemonitors")
		serve("monitoring.coreos.com", "PrometheusRule", "prometheusrules")
		serve("gateway.networking.k8s.io", "HTTPRoute", "httproutes")
		serve("route.openshift.io", "Route", "routes")
		installPlain()
		reconfigure(rm, goldenSpec("dashboard"))
		var (
			pods      = objectOf("apps/v1", "Deployment", ns, dashboardName)
			service   = objectOf("v1", "Service", ns, dashboardName)
			ingress   = objectOf("networking.k8s.io/v1", "Ingress", ns, dashboardName)
			httpRoute = objectOf("gateway.networking.k8s.io/v1", "HTTPRoute", ns, dashboardName)
			route     = objectOf("route.openshift.io/v1", "Route", ns, dashboardName)
			alerts    = objectOf("monitoring.coreos.com/v1", "PrometheusRule", ns, appName)
			monitor   = objectOf("monitoring.coreos.com/v1", "ServiceMonitor", ns, appName)
		)
		Eventually(read(monitor)).Should(haveLabel("release", "prometheus"))
		for key, drift := range map[client.Object]string{
			pods:      "{template: {spec: {hostNetwork: true}}}",
			service:   "{loadBalancerSourceRanges: [0.0.0.0/0]}",
			ingress:   "{tls: null, defaultBackend: {service: {name: other, port: {number: 80}}}}",
			httpRoute: "{hostnames: [other.example.com]}",
			route:     "{tls: {insecureEdgeTerminationPolicy: Allow}}",
			alerts:    "{groups: []}",
		} {
			awaitPresent(key)
			expectUndone(key, func() { patch(key.DeepCopyObject().(client.Object), "spec: "+drift) })
		}
		expectKeptAndRemoved(append(dashboardClusterRBAC(),
			objectOf("v1", "ServiceAccount", ns, dashboardName), pods, service, ingress, httpRoute, route, alerts,
			sessionSecret(ns))...)
		Expect(get(monitor).GetLabels()).NotTo(HaveKey("release"))
	})

	It("takes a cluster-scoped dashboard's roles with it when it is deleted", func() {
		installPlain()
		reconfigure(rm, "{dashboard: {enabled: true}}")
		awaitPresent(dashboardClusterRBAC()...)
		remove(rm)
		awaitAbsent(dashboardClusterRBAC()...)
	})

	It("keeps a tenant's dashboard within its namespace", func() {
		useOperator(namespaceScoped)
		ns = newNamespace()
		install(ns, "{namespaceScoped: true, dashboard: {enabled: true, readOnly: false}}")
		own := role(ns)
		own.Name = dashboardName
		Expect(get(own)).To(grant("patch", "argoproj.io", "rollouts/status"))
		awaitAbsent(dashboardClusterRBAC()...)
	})
})
