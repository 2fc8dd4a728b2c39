package helm

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// A chartValue is one of the chart's values, set to something other than its default.
type chartValue struct {
	path, value string
	// shows is the text that it adds to the manifest or, after a "!", takes from it. If it is empty, a note
	// must name the path.
	shows string
}

const (
	token = "xoxb-never-print-this"
	// switchedOn gives every value an effect.
	switchedOn = `dashboard: {enabled: true, ingress: {enabled: true, hosts: [a.test]},
  httproute: {enabled: true, parentRefs: [{name: edge}]}}
notifications: {notifiers: {service.slack: "token: $slack-token"},
  templates: {template.hello: "message: hi"}, triggers: {trigger.on-rollout-paused: "- send: [hello]"}}`
)

func (v chartValue) file() string {
	keys := strings.Split(v.path, ".")
	return "{" + strings.Join(keys, ": {") + ": " + v.value + strings.Repeat("}", len(keys))
}

func noted(prefix, value, keys string) (list []chartValue) {
	for key := range strings.FieldsSeq(keys) {
		list = append(list, chartValue{prefix + key, value, ""})
	}
	return list
}

func podValues(section string) []chartValue {
	list := []chartValue{
		{"replicas", "3", "replicas: 3"},
		{"component", "other", ""},
		{"deploymentAnnotations", "{a: mark}", map[string]string{"controller": "a: mark"}[section]},
		{"deploymentLabels", "{b: mark}", map[string]string{"controller": "b: mark"}[section]},
		{"podAnnotations", "{scrape: true}", `scrape: "true"`},
		{"podLabels", "{team: shop}", "team: shop"},
		{"nodeSelector", "{pool: " + section + "}", "pool: " + section},
		{"tolerations", "[{key: infra, operator: Exists}]", "key: infra"},
		{"affinity", "{podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack}]}}",
			"topologyKey: rack"},
		{"topologySpreadConstraints", "[{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]",
			"topologyKey: zone"},
		{"terminationGracePeriodSeconds", "0", "terminationGracePeriodSeconds: 0"},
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
		{"containerPorts.metrics", "9000", ""},
		{"containerPorts.healthz", "9001", ""},
		{"image.registry", "mirror.test", "mirror.test/argoproj/"},
		{"image.repository", "team/argo", "quay.io/team/argo"},
		{"image.tag", "v1.8.3", "v1.8.3"},
		{"image.pullPolicy", "Always", "imagePullPolicy: Always"},
		{"logging.level", "debug", "debug"},
		{"logging.kloglevel", "4", "--kloglevel=4"},
		{"extraArgs", "[--request-timeout=5s]", "--request-timeout=5s"},
		{"createClusterRole", "false", ""},
		{"pdb.enabled", "true", ""},
	}
	list = slices.Concat(list, noted("pdb.", "1", "minAvailable maxUnavailable"),
		noted("pdb.", "{a: b}", "labels annotations"))
	for i := range list {
		list[i].path = section + "." + list[i].path
	}
	return list
}

// chartValues is every value of version 2.41 of the chart.
var chartValues = slices.Concat(
	podValues("controller"), podValues("dashboard"),
	noted("", "false",
		"installCRDs keepCRDs createClusterAggregateRoles controller.createConfigmap serviceAccount.create "+
			"dashboard.serviceAccount.create notifications.configmap.create"),
	noted("", "true", "controller.metrics.enabled notifications.secret.create"),
	noted("", "other",
		"nameOverride fullnameOverride kubeVersionOverride serviceAccount.name dashboard.serviceAccount.name "+
			"controller.metrics.service.portName controller.metrics.serviceMonitor.namespace dashboard.ingress.pathType"),
	noted("", "{a: b}", "crdAnnotations apiVersionOverrides serviceAnnotations controller.metrics.service.annotations "+
		"dashboard.serviceAccount.annotations notifications.secret.annotations"),
	noted("", "[{a: b}]",
		"extraObjects providerRBAC.additionalRules dashboard.ingress.extraPaths dashboard.httproute.rules"),
	noted("", "5", "global.revisionHistoryLimit controller.metrics.service.port"),
	noted("controller.metrics.serviceMonitor.", "{a: b}", "additionalAnnotations tlsConfig"),
	noted("controller.metrics.serviceMonitor.", "[{action: drop}]", "relabelings metricRelabelings"),
	noted("providerRBAC.providers.", "false", "contour glooPlatform gatewayAPI"),
	noted("dashboard.service.", "other", "portName loadBalancerClass loadBalancerIP"),
	noted("dashboard.service.", "30080", "targetPort nodePort"),
	noted("dashboard.service.", "[192.0.2.1]", "externalIPs loadBalancerSourceRanges"),
	[]chartValue{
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
		{"controller.metrics.serviceMonitor.enabled", "true", "serviceMonitor:\n      enabled: true"},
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
		{"dashboard.ingress.paths", "[/rollouts]", ""},
		{"dashboard.ingress.tls", "[{secretName: certificate}]", "secretName: certificate"},
		{"dashboard.ingress.labels", "{e: mark}", "e: mark"},
		{"dashboard.ingress.annotations", "{f: mark}", "f: mark"},
		{"dashboard.httproute.enabled", "false", "!httpRoute:"},
		{"dashboard.httproute.parentRefs", "[{name: gate, kind: Gateway, port: 443}]", "port: 443"},
		{"dashboard.httproute.hostnames", "[c.test]", "c.test"},
		{"dashboard.httproute.labels", "{g: mark}", "g: mark"},
		{"dashboard.httproute.annotations", "{h: mark}", "h: mark"},
		{"notifications.secret.items", "{slack-token: " + token + "}", ""},
		{"notifications.subscriptions", `[{recipients: ["slack:releases"], triggers: [on-rollout-paused]}]`,
			"slack:releases"},
		{"notifications.notifiers", `{service.webhook.audit: "url: https://audit.test"}`, "  webhook.audit:"},
		{"notifications.templates", "{template.done: {message: finished}}", "  done:"},
		{"notifications.triggers", `{trigger.on-rollout-completed: "- send: [hello]"}`, "  on-rollout-completed:"},
	},
)

func TestEveryChartValueIsCarriedOrNamed(t *testing.T) {
	base := mustConvert(t, switchedOn)
	NewWithT(t).Expect(base.Notes).To(HaveExactElements(HaveField("Path", "dashboard.enabled")))
	for _, value := range chartValues {
		t.Run(value.path, func(t *testing.T) {
			g, got := NewWithT(t), mustConvert(t, switchedOn, value.file())
			g.Expect(got.notes).NotTo(ContainSubstring(unknownKey))
			with, without := got, base
			text, removes := strings.CutPrefix(value.shows, "!")
			if removes {
				with, without = base, got
			}
			if text == "" {
				g.Expect(got.notes).To(ContainSubstring("2.yaml: " + value.path + ": "))
				return
			}
			g.Expect(with.manifest).To(ContainSubstring(text))
			g.Expect(without.manifest).NotTo(ContainSubstring(text))
		})
	}
}

func TestValuesOfADisabledDashboardAreNamed(t *testing.T) {
	for _, value := range chartValues {
		if strings.HasPrefix(value.path, "dashboard.") && !strings.HasSuffix(value.path, ".enabled") {
			NewWithT(t).Expect(mustConvert(t, value.file()).notes).To(HavePrefix("1.yaml: " + value.path))
		}
	}
}
