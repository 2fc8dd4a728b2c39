package helm

import (
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// A chartValue is one of the chart's values, set to something other than its default.
type chartValue struct {
	path, value string
	// shows is the text that it adds to the manifest or, after a "!", takes from it. Or it is one of the two below.
	shows string
}

const (
	// listed is for a value that a note names, and that the manual gives a reason for.
	listed = "listed"
	// harmless is for one that makes no difference.
	harmless = "harmless"

	token = "xoxb-never-print-this"
	// switchedOn gives every value an effect.
	switchedOn = `dashboard: {enabled: true, service: {type: LoadBalancer}, ingress: {enabled: true, hosts: [a.test]},
  httproute: {enabled: true, parentRefs: [{name: edge}]}}
controller: {pdb: {enabled: true}, metrics: {enabled: true, serviceMonitor: {enabled: true}}}
notifications: {secret: {create: true}, notifiers: {service.slack: "token: $slack-token"},
  templates: {template.hello: "message: hi"}, triggers: {trigger.on-rollout-paused: "- send: [hello]"}}`
)

func (v chartValue) file() string {
	keys := strings.Split(v.path, ".")
	return "{" + strings.Join(keys, ": {") + ": " + v.value + strings.Repeat("}", len(keys))
}

func each(shows, prefix, value, keys string) (list []chartValue) {
	for key := range strings.FieldsSeq(keys) {
		list = append(list, chartValue{prefix + key, value, shows})
	}
	return list
}

func podValues(section string) []chartValue {
	either := func(controller, dashboard string) string {
		return map[string]string{"controller": controller, "dashboard": dashboard}[section]
	}
	list := []chartValue{
		{"replicas", "3", "replicas: 3"},
		{"component", "other", listed},
		{"deploymentAnnotations", "{a: mark}", "a: mark"},
		{"deploymentLabels", "{b: mark}", "b: mark"},
		{"podAnnotations", "{scrape: true}", `scrape: "true"`},
		{"podLabels", "{team: shop}", "team: shop"},
		{"nodeSelector", "{pool: " + section + "}", "pool: " + section},
		{"tolerations", "[{key: infra, operator: Exists}]", "key: infra"},
		{"affinity", "{podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack}]}}",
			"topologyKey: rack"},
		{"topologySpreadConstraints", "[{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]",
			"topologyKey: zone"},
		{"terminationGracePeriodSeconds", "5", "terminationGracePeriodSeconds: 5"},
		{"lifecycle", "{preStop: {sleep: {seconds: 7}}}", "seconds: 7"},
		{"priorityClassName", "urgent", "priorityClassName: urgent"},
		{"extraEnv", "[{name: AWS_REGION, value: eu}]", "name: AWS_REGION"},
		{"extraContainers", "[{name: sidecar, image: side}]", "name: sidecar"},
		{"initContainers", "[{name: setup, image: first}]", "name: setup"},
		{"resources", "{limits: {cpu: 0.5}}", "cpu: 500m"},
		{"volumes", "[{name: tmp, configMap: {name: files}}]", "name: files"},
		{"volumeMounts", "[{name: tmp, mountPath: /files}]", "mountPath: /files"},
		{"livenessProbe", "{periodSeconds: 41, httpGet: {port: 8080}}", "periodSeconds: 41"},
		{"readinessProbe", "{periodSeconds: 42, httpGet: {port: 8080}}", "periodSeconds: 42"},
		{"containerPorts.metrics", "9000", either("--metricsport=9000", harmless)},
		{"containerPorts.healthz", "9001", either("--healthzPort=9001", harmless)},
		{"image.registry", "mirror.test", "mirror.test/argoproj/"},
		{"image.repository", "team/argo", "quay.io/team/argo"},
		{"image.tag", "v1.8.3", "v1.8.3"},
		{"image.pullPolicy", "Always", "imagePullPolicy: Always"},
		{"logging.level", "debug", "debug"},
		{"logging.kloglevel", "4", "--kloglevel=4"},
		{"extraArgs", "[--request-timeout=5s]", "--request-timeout=5s"},
		{"createClusterRole", "false", listed},
		{"pdb.enabled", either("false", "true"), either("!disruptionBudget", listed)},
		{"pdb.minAvailable", "'50%'", either("minAvailable: 50%", harmless)},
		{"pdb.maxUnavailable", "'2'", either("maxUnavailable: 2", harmless)},
		{"pdb.labels", "{k: mark}", either("k: mark", harmless)},
		{"pdb.annotations", "{l: mark}", either("l: mark", harmless)},
	}
	for i := range list {
		list[i].path = section + "." + list[i].path
	}
	return list
}

// chartValues is every value of version 2.41 of the chart.
var chartValues = slices.Concat(
	podValues("controller"), podValues("dashboard"),
	each(harmless, "", "false", "installCRDs keepCRDs controller.metrics.enabled notifications.secret.create"),
	each(harmless, "", "{a: b}", "crdAnnotations notifications.secret.annotations"),
	each(harmless, "", "5", "global.revisionHistoryLimit kubeVersionOverride apiVersionOverrides.ingress"),
	each(harmless, "providerRBAC.providers.", "false", "contour glooPlatform gatewayAPI"),
	each(listed, "", "false",
		"createClusterAggregateRoles controller.createConfigmap serviceAccount.create dashboard.serviceAccount.create"),
	each(listed, "", "other", "nameOverride fullnameOverride serviceAccount.name dashboard.serviceAccount.name "+
		"controller.metrics.service.portName controller.metrics.serviceMonitor.namespace dashboard.service.portName"),
	each(listed, "", "{a: b}", "dashboard.serviceAccount.annotations controller.metrics.serviceMonitor.tlsConfig"),
	each(listed, "", "5", "controller.metrics.service.port dashboard.service.targetPort"),
	[]chartValue{
		{"extraObjects", "[{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}]", "name: extra"},
		{"providerRBAC.additionalRules", "[{apiGroups: [a.test], resources: [things], verbs: [get]}]", "- things"},
		{"serviceAnnotations", "{m: mark}", "m: mark"},
		{"controller.metrics.service.annotations", "{o: mark}", "o: mark"},
		{"controller.metrics.serviceMonitor.additionalAnnotations", "{p: mark}", "p: mark"},
		{"controller.metrics.serviceMonitor.relabelings", "[{targetLabel: cluster}]", "targetLabel: cluster"},
		{"controller.metrics.serviceMonitor.metricRelabelings", "[{action: drop}]", "action: drop"},
		{"dashboard.service.nodePort", "30080", "nodePort: 30080"},
		{"dashboard.service.externalIPs", "[192.0.2.1]", "192.0.2.1"},
		{"dashboard.service.loadBalancerIP", "192.0.2.2", "192.0.2.2"},
		{"dashboard.service.loadBalancerClass", "a.test/inner", "a.test/inner"},
		{"dashboard.service.loadBalancerSourceRanges", "[10.0.0.0/8]", "10.0.0.0/8"},
		{"dashboard.ingress.pathType", "ImplementationSpecific", "pathType: ImplementationSpecific"},
		{"dashboard.ingress.extraPaths", "[{pathType: Exact, backend: {service: {name: redirect}}}]", "name: redirect"},
		{"dashboard.httproute.rules", "[{filters: [{type: ExternalAuth}]}]", "type: ExternalAuth"},
		{"notifications.configmap.create", "false", "!services:"},
		{"clusterInstall", "false", "namespaceScoped: true"},
		{"namespaceOverride", "kube-public", "namespace: kube-public"},
		{"podAnnotations", "{port: 8090}", `port: "8090"`},
		{"podLabels", "{tier: base}", "tier: base"},
		{"podSecurityContext", "{fsGroup: 999}", "fsGroup: 999"},
		{"containerSecurityContext", "{runAsUser: 998}", "runAsUser: 998"},
		{"imagePullSecrets", "[{name: pull}]", "name: pull"},
		{"global.deploymentAnnotations", "{c: mark}", "c: mark"},
		{"global.deploymentLabels", "{d: mark}", "d: mark"},
		{"global.dnsConfig", "{searches: [corp.test]}", "corp.test"},
		{"controller.logging.format", "json", "format: json"},
		{"controller.awsVerifyTargetGroup", "true", "--aws-verify-target-group"},
		{"controller.awsTargetGroupBindingAPIVersion", "eks.amazonaws.com/v1",
			"--aws-target-group-binding-api-version=eks.amazonaws.com/v1"},
		{"controller.albTagKeyResourceID", "resource", "--alb-tag-key-resource-id=resource"},
		{"controller.selfServiceNotification", "true", "selfService: true"},
		{"controller.pprofAddress", "localhost:6060", "--enable-pprof-address=localhost:6060"},
		{"controller.metricProviderPlugins", "[{name: a/metric, location: file:///m}]", "a/metric"},
		{"controller.trafficRouterPlugins", "[{name: a/traffic, location: file:///t}]", "a/traffic"},
		{"controller.stepPlugins", "[{name: a/step, location: file:///s, disabled: true}]", "a/step"},
		{"controller.metrics.serviceMonitor.enabled", "false", "serviceMonitor:\n      enabled: false"},
		{"controller.metrics.serviceMonitor.additionalLabels", "{release: prometheus}", "release: prometheus"},
		{"serviceAccount.annotations", "{role: rollouts}", "role: rollouts"},
		{"providerRBAC.enabled", "false", "providers:\n    - nginx\n"},
		{"providerRBAC.providers.istio", "false", "- appMesh\n    - nginx"},
		{"providerRBAC.providers.smi", "false", "- openshift\n    - traefik"},
		{"providerRBAC.providers.ambassador", "false", "- alb\n    - apisix"},
		{"providerRBAC.providers.awsLoadBalancerController", "false", "providers:\n    - ambassador"},
		{"providerRBAC.providers.awsAppMesh", "false", "- apisix\n    - istio"},
		{"providerRBAC.providers.traefik", "false", "- istio\n    - nginx\n    - openshift\n    - smi\n"},
		{"providerRBAC.providers.apisix", "false", "- ambassador\n    - appMesh"},
		{"dashboard.enabled", "false", "!dashboard:"},
		{"dashboard.readonly", "true", "readOnly: true"},
		{"dashboard.rootPath", "ui", "--root-path=ui"},
		{"dashboard.podSecurityContext", "{fsGroup: 997}", "fsGroup: 997"},
		{"dashboard.containerSecurityContext", "{runAsUser: 996}", "runAsUser: 996"},
		{"dashboard.service.type", "NodePort", "type: NodePort"},
		{"dashboard.service.port", `"80"`, "port: 80\n"},
		{"dashboard.service.labels", "{i: mark}", "i: mark"},
		{"dashboard.service.annotations", "{j: mark}", "j: mark"},
		{"dashboard.ingress.enabled", "false", "!ingress:"},
		{"dashboard.ingress.ingressClassName", "inner", "ingressClassName: inner"},
		{"dashboard.ingress.hosts", "[b.test]", "b.test"},
		{"dashboard.ingress.paths", "[/*]", "- /*"},
		{"dashboard.ingress.tls", "[{secretName: certificate}]", "secretName: certificate"},
		{"dashboard.ingress.labels", "{e: mark}", "e: mark"},
		{"dashboard.ingress.annotations", "{f: mark}", "f: mark"},
		{"dashboard.httproute.enabled", "false", "!httpRoute:"},
		{"dashboard.httproute.parentRefs", "[{name: gate, kind: Gateway, port: 443}]", "port: 443"},
		{"dashboard.httproute.hostnames", "[c.test]", "c.test"},
		{"dashboard.httproute.labels", "{g: mark}", "g: mark"},
		{"dashboard.httproute.annotations", "{h: mark}", "h: mark"},
		{"notifications.secret.items", "{slack-token: " + token + "}", listed},
		{"notifications.subscriptions", `[{recipients: ["slack:releases"], triggers: [on-rollout-paused]}]`,
			"slack:releases"},
		{"notifications.notifiers", `{service.webhook.audit: "url: https://audit.test"}`, "  webhook.audit:"},
		{"notifications.templates", "{template.done: {message: finished}}", "  done:"},
		{"notifications.triggers", `{trigger.on-rollout-completed: "- send: [hello]"}`, "  on-rollout-completed:"},
	},
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func TestTheTableHasEveryKeyOfTheChart(t *testing.T) {
	var check func(path string, value any)
	check = func(path string, value any) {
		if slices.ContainsFunc(chartValues, func(v chartValue) bool { return "."+v.path == path }) {
			return
		}
		entries, _ := value.(tree)
		NewWithT(t).Expect(entries).NotTo(BeEmpty(), "chartValues lacks %s", path)
		for key, entry := range entries {
			check(path+"."+key, entry)
		}
	}
	values, err := readValues(defaultsText)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	check("", values)
}

func TestEveryChartValueIsCarriedOrHarmlessOrListed(t *testing.T) {
	base := mustConvert(t, switchedOn)
	NewWithT(t).Expect(base.Notes).To(HaveExactElements(HaveField("Path", "dashboard.enabled")))
	_, manual, _ := strings.Cut(readFile(t, "../../../docs/helm.md"), "### What is not carried")
	for _, value := range chartValues {
		t.Run(value.path, func(t *testing.T) {
			g, got := NewWithT(t), mustConvert(t, switchedOn, value.file())
			if value.shows == listed {
				g.Expect(got.notes).To(And(ContainSubstring("2.yaml: "+value.path+": "), Not(ContainSubstring(unknownKey))))
				g.Expect(manual).To(ContainSubstring("`" + value.path + "`"))
				return
			}
			// The other note is for a mirror with no tag, whose version only the chart knows.
			g.Expect(got.Notes).NotTo(ContainElement(HaveField("Path", Not(BeElementOf("dashboard.enabled",
				"controller.image.tag")))))
			with, without := got, base
			text, removes := strings.CutPrefix(value.shows, "!")
			if removes {
				with, without = base, got
			}
			if value.shows == harmless {
				g.Expect(got.manifest).To(Equal(base.manifest))
				return
			}
			g.Expect(with.manifest).To(ContainSubstring(text))
			g.Expect(without.manifest).NotTo(ContainSubstring(text))
		})
	}
}

func TestTheChartsOwnValuesGiveNoNotes(t *testing.T) {
	g, defaults := NewWithT(t), defaultsText
	g.Expect(mustConvert(t, defaults).notes).To(BeEmpty())
	got := mustConvert(t, defaults, switchedOn)
	g.Expect(got.Notes).To(HaveExactElements(HaveField("Path", "dashboard.enabled")))
	g.Expect(got.manifest).To(Equal(mustConvert(t, switchedOn).manifest))
}

func TestValuesOfADisabledDashboardMakeNoDifference(t *testing.T) {
	base := mustConvert(t, "")
	for _, value := range chartValues {
		if strings.HasPrefix(value.path, "dashboard.") {
			got := mustConvert(t, value.file())
			NewWithT(t).Expect(got.manifest+got.notes).To(Equal(base.manifest), value.path)
		}
	}
}
