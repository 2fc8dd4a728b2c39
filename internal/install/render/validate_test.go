package render_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

func TestValidateNamesThePathAndTheValue(t *testing.T) {
	plugin := func(fields string) string { return "plugins: {metric: [{" + fields + "}]}" }
	toleration := func(fields string) string { return "nodePlacement: {tolerations: [{" + fields + "}]}" }
	const (
		replacedArgs = "podTemplate: {spec: {containers: [{name: argo-rollouts, args: [--leader-elect=false]}]}}"
		argsPath     = "spec.podTemplate.spec.containers[argo-rollouts].args"
	)
	for _, c := range []struct{ spec, path, value string }{
		{`image: "Not An Image"`, "spec.image", "Not An Image"},
		{`version: "v1 .2"`, "spec.version", "v1 .2"},
		{`version: "sha256:abc"`, "spec.version", "sha256:abc"},
		{`{image: argo, version: 5000/other}`, "spec.version", "5000/other"},
		{`imagePullPolicy: always`, "spec.imagePullPolicy", "always"},
		{`{namespaceScoped: true, extraCommandArgs: [--qps, "9", --namespaced=false]}`, "spec.extraCommandArgs[2]",
			"--namespaced=false"},
		{`{namespaceScoped: true, extraCommandArgs: [--namespaced=0]}`, "spec.extraCommandArgs[0]", "--namespaced=0"},
		{`{namespaceScoped: true, extraCommandArgs: [-nother]}`, "spec.extraCommandArgs[0]", "-nother"},
		{`{namespaceScoped: true, extraCommandArgs: [--namespace, other]}`, "spec.extraCommandArgs[0]", "--namespace"},
		{`{namespaceScoped: true, extraCommandArgs: [--self-service-notification-enabled]}`, "spec.extraCommandArgs[0]",
			"--self-service-notification-enabled"},
		{`extraCommandArgs: [--namespaced]`, "spec.extraCommandArgs[0]", "--namespaced"},
		{`{ha: {enabled: true}, extraCommandArgs: [--leader-elect=false]}`, "spec.extraCommandArgs[0]",
			"--leader-elect=false"},
		{`additionalMetadata: {labels: {"a b": c}}`, "spec.additionalMetadata.labels", "a b"},
		{`additionalMetadata: {labels: {a: "b c"}}`, "spec.additionalMetadata.labels[a]", "b c"},
		{`additionalMetadata: {annotations: {"a/b/c": d}}`, "spec.additionalMetadata.annotations", "a/b/c"},
		{`nodePlacement: {nodeSelector: {a: "b c"}}`, "spec.nodePlacement.nodeSelector[a]", "b c"},
		{toleration(`key: a, operator: Maybe`), "spec.nodePlacement.tolerations[0].operator", "Maybe"},
		{toleration(`operator: Equal`), "spec.nodePlacement.tolerations[0].operator", "Equal"},
		{toleration(`key: a, operator: Exists, value: b`), "spec.nodePlacement.tolerations[0].value", "b"},
		{toleration(`key: a, effect: Never`), "spec.nodePlacement.tolerations[0].effect", "Never"},
		{toleration(`key: a, effect: NoSchedule, tolerationSeconds: 1`), "spec.nodePlacement.tolerations[0].effect",
			"NoSchedule"},
		{`env: [{name: "A=B"}]`, "spec.env[0].name", "A=B"},
		{`env: [{name: A, valueFrom: {}}]`, "spec.env[0]", "A"},
		{`env: [{name: A, value: b, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]`, "spec.env[0]", "A"},
		{`env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nope}}}]`, "spec.env[0].valueFrom.fieldRef.fieldPath",
			"spec.nope"},
		{`env: [{name: A, valueFrom: {secretKeyRef: {name: UP, key: k}}}]`, "spec.env[0].valueFrom.secretKeyRef.name", "UP"},
		{`controllerResources: {requests: {cpu: "2"}, limits: {cpu: "1"}}`, "spec.controllerResources.requests[cpu]", "2"},
		{`controllerResources: {limits: {memory: -1Mi}}`, "spec.controllerResources.limits[memory]", "-1Mi"},
		{`controllerResources: {limits: {mem: 1Mi}}`, "spec.controllerResources.limits", "mem"},
		{plugin(`name: plain, location: "file:/p"`), "spec.plugins.metric[0].name", "plain"},
		{plugin(`name: a/.., location: "file:/p"`), "spec.plugins.metric[0].name", "a/.."},
		{plugin(`name: a/b, location: "ftp://example.com/p"`), "spec.plugins.metric[0].location", "ftp://example.com/p"},
		{plugin(`name: a/b, location: /p`), "spec.plugins.metric[0].location", "/p"},
		{plugin(`name: a/b, location: "file://./plugin-bin/a/b"`), "spec.plugins.metric[0].location",
			"file://./plugin-bin/a/b"},
		{plugin(`name: a/b, location: "file:/p", sha256: ABC`), "spec.plugins.metric[0].sha256", "ABC"},
		{plugin(`name: a/b, location: "file:/p", image: {reference: i, path: /p}`), "spec.plugins.metric[0].location",
			"file:/p"},
		{plugin(`name: a/b, image: {reference: "I I", path: /p}`), "spec.plugins.metric[0].image.reference", "I I"},
		{plugin(`name: a/b, image: {reference: i, path: -r}`), "spec.plugins.metric[0].image.path", "-r"},
		{`plugins: {step: [{name: a/b, location: "file:/p", headersFrom: [{secretRef: {name: A}}]}]}`,
			"spec.plugins.step[0].headersFrom[0].secretRef.name", "A"},
		{`autoUpgrade: Major`, "spec.autoUpgrade", "Major"},
		{`logging: {level: trace}`, "spec.logging.level", "trace"},
		{`{logging: {level: info}, extraCommandArgs: [--loglevel=debug]}`, "spec.extraCommandArgs[0]", "--loglevel=debug"},
		{`{instanceID: a, extraCommandArgs: [--instance-id, b]}`, "spec.extraCommandArgs[0]", "--instance-id"},
		{`{rbac: {listSecrets: false}, extraCommandArgs: [--self-service-notification-enabled]}`, "spec.extraCommandArgs[0]",
			"--self-service-notification-enabled"},
		{`instanceID: "a b"`, "spec.instanceID", "a b"},
		{`rbac: {providers: [envoy]}`, "spec.rbac.providers[0]", "envoy"},
		{`imagePullSecrets: [{name: "a b"}]`, "spec.imagePullSecrets[0].name", "a b"},
		{`serviceAccount: {annotations: {"a b": c}}`, "spec.serviceAccount.annotations", "a b"},
		{`trustedCA: {name: roots, key: ../x}`, "spec.trustedCA.key", "../x"},
		{`{trustedCA: {name: roots}, env: [{name: SSL_CERT_DIR}]}`, "spec.env[0].name", "SSL_CERT_DIR"},
		{`reload: {strategy: Restart}`, "spec.reload.strategy", "Restart"},
		{`reload: {debounce: 25h}`, "spec.reload.debounce", "25h"},
		{`{reload: {}, hostCluster: {secretRef: {name: a}}}`, "spec.reload", "spec.hostCluster"},
		{`monitoring: {serviceMonitor: {interval: soon}}`, "spec.monitoring.serviceMonitor.interval", "soon"},
		{`monitoring: {alerts: {labels: {a: "b c"}}}`, "spec.monitoring.alerts.labels[a]", "b c"},
		{`dashboard: {enabled: true, image: "I I"}`, "spec.dashboard.image", "I I"},
		{`dashboard: {enabled: true, ingress: {hosts: ["https://a"]}}`, "spec.dashboard.ingress.hosts[0]", "https://a"},
		{`dashboard: {enabled: true, ingress: {hosts: ["*"], paths: [ui]}}`, "spec.dashboard.ingress.paths[0]", "ui"},
		{`dashboard: {enabled: true, ingress: {hosts: [a], extraPaths: [{path: /}]}}`,
			"spec.dashboard.ingress.extraPaths[0].pathType", "backend"},
		{`dashboard: {enabled: true, service: {externalIPs: [a]}}`, "spec.dashboard.service.externalIPs[0]", "address"},
		{`dashboard: {enabled: true, service: {loadBalancerIP: 192.0.2.1}}`, "spec.dashboard.service.loadBalancerIP", "type"},
		{`deploymentMetadata: {labels: {a: "b c"}}`, "spec.deploymentMetadata.labels[a]", "b c"},
		{`ha: {disruptionBudget: {minAvailable: half}}`, "spec.ha.disruptionBudget.minAvailable", "half"},
		{`ha: {disruptionBudget: {minAvailable: 1, maxUnavailable: 1}}`, "spec.ha.disruptionBudget.maxUnavailable", "both"},
		{`monitoring: {serviceMonitor: {relabelings: [{regex: "("}]}}`, "spec.monitoring.serviceMonitor.relabelings[0].regex",
			"("},
		{`monitoring: {serviceMonitor: {metricRelabelings: [{action: skip}]}}`,
			"spec.monitoring.serviceMonitor.metricRelabelings[0].action", "skip"},
		{`{namespaceScoped: true, monitoring: {serviceMonitor: {relabelings: [{targetLabel: __address__}]}}}`,
			"spec.monitoring.serviceMonitor.relabelings[0].targetLabel", "beyond the namespace"},
		{`{namespaceScoped: true, monitoring: {serviceMonitor: {metricRelabelings: [{action: LabelMap}]}}}`,
			"spec.monitoring.serviceMonitor.metricRelabelings[0].action", "beyond the namespace"},
		{`dashboard: {enabled: true, replicas: 0}`, "spec.dashboard.replicas", "enabled to false"},
		{`dashboard: {enabled: true, service: {type: ExternalName}}`, "spec.dashboard.service.type", "NodePort"},
		{`dashboard: {enabled: true, service: {port: 0}}`, "spec.dashboard.service.port", "65535"},
		{`dashboard: {enabled: true, service: {nodePort: 30080}}`, "spec.dashboard.service.nodePort", "30080"},
		{`dashboard: {enabled: true, service: {loadBalancerClass: a}}`, "spec.dashboard.service.loadBalancerClass", "type"},
		{`dashboard: {enabled: true, service: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.1]}}`,
			"spec.dashboard.service.loadBalancerSourceRanges[0]", "/32"},
		{`dashboard: {enabled: true, login: {image: mirror.test/manager}}`, "spec.dashboard.login.image", "a tag"},
		{`dashboard: {enabled: true, login: {mode: OIDC}}`, "spec.dashboard.login.oidc", "issuer"},
		{`dashboard: {enabled: true, login: {oidc: {}}}`, "spec.dashboard.login.mode", "OIDC"},
		{`dashboard: {enabled: true, login: {mode: OIDC, oidc: {issuer: "http://a.test", clientID: a}}}`,
			"spec.dashboard.login.oidc.issuer", "https://"},
		{`dashboard: {enabled: true, login: {mode: OIDC, oidc: {issuer: "https://a.test", clientID: a, scopes: [a b]}}}`,
			"spec.dashboard.login.oidc.scopes[0]", "a b"},
		{`podTemplate: {spec: {serviceAccountName: admin}}`, "spec.podTemplate.spec.serviceAccountName", "admin"},
		{`podTemplate: {spec: {serviceAccount: admin}}`, "spec.podTemplate.spec.serviceAccount", "admin"},
		{`podTemplate: {spec: {$patch: replace, containers: [{name: argo-rollouts}]}}`,
			"spec.podTemplate.spec.serviceAccountName", ""},
		{`podTemplate: {spec: {containers: [{name: argo-rollouts, $patch: delete}]}}`, "spec.podTemplate.spec.containers",
			"argo-rollouts"},
		{`podTemplate: {metadata: {labels: {app.kubernetes.io/name: x}}}`,
			"spec.podTemplate.metadata.labels[app.kubernetes.io/name]", "x"},
		{`podTemplate: {spec: {volumes: [{name: a, emptyDir: {sizeLimit: "1e-999999999"}}]}}`,
			"spec.podTemplate.spec.volumes[0].emptyDir.sizeLimit", "1e-999999999"},
		{`podTemplate: {spec: {priorityClass: x}}`, "spec.podTemplate.spec.priorityClass", ""},
		{`{namespaceScoped: true, podTemplate: {spec: {containers: [{name: argo-rollouts, args: [--qps=1]}]}}}`,
			"spec.podTemplate.spec.containers[argo-rollouts].args", "--qps=1"},
		{`{instanceID: a, ` + replacedArgs + `}`, argsPath, "spec.instanceID"},
		{`{notifications: {selfService: true}, ` + replacedArgs + `}`, argsPath, "spec.notifications.selfService"},
		{`{ha: {enabled: true}, ` + replacedArgs + `}`, argsPath, "spec.ha.enabled"},
		{`extraCommandArgs: [--metricsPort, "65536"]`, "spec.extraCommandArgs[0]", "between 1 and 65535"},
		{`extraCommandArgs: [--healthzPort=0]`, "spec.extraCommandArgs[0]", "between 1 and 65535"},
		{`{version: v1.10.0, instanceID: Team_A}`, "spec.instanceID", "would never lead"},
		{`{notifications: {defaults: true}, env: [{name: POD_NAMESPACE, value: b}]}`, "spec.env[POD_NAMESPACE]", `"b"`},
		{`plugins: {metric: [{name: a/b, location: "file:/p"}], step: [{name: a/b, location: "file:/q"}]}`,
			"spec.plugins.step[0].name", "another source"},
		{`{version: v1.9.3, notifications: {services: {teams-workflows: {}}}}`,
			"spec.notifications.services[teams-workflows]", "first upgrade to v1.10.0 or later"},
		{`dashboard: {enabled: true, podTemplate: {spec: {serviceAccountName: argo-rollouts}}}`,
			"spec.dashboard.podTemplate.spec.serviceAccountName", "argo-rollouts"},
	} {
		err := render.Validate(managerFrom(t, c.spec), settingsFrom(t, nil))
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix(c.path+": "), ContainSubstring(c.value))), c.spec)
	}
}

func TestValidateAcceptsWhatContradictsNothing(t *testing.T) {
	for _, spec := range []string{
		`extraCommandArgs: [--unknown-flag, --leader-elect=false, --namespaced=false]`,
		`extraCommandArgs: [--instance-id, --namespaced]`,
		`extraCommandArgs: [--, --namespaced]`,
		`{namespaceScoped: true, extraCommandArgs: [--namespaced=false, --namespaced, "-n", rollouts]}`,
		`env: [{name: A, valueFrom: {}}, {name: A, value: b}]`,
		`env: [{name: A, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a']"}}}]`,
		`plugins: {metric: [{name: a/b, location: "file:///p"}, {name: a/b, location: ignored}]}`,
		`plugins: {metric: [{name: a/b, location: "file:/p"}], step: [{name: a/b, location: "file:/p"}]}`,
		`{version: v1.9.3, instanceID: Team_A}`,
		`extraCommandArgs: ["--metricsPort=$(PORT)"]`,
		`{notifications: {selfService: true}, env: [{name: POD_NAMESPACE, value: other}]}`,
		`notifications: {services: {teams-workflows: {}}}`,
		`nodePlacement: {tolerations: [{operator: Exists}]}`,
		`controllerResources: {limits: {example.com/gpu: 1}}`,
	} {
		NewWithT(t).Expect(render.Validate(managerFrom(t, spec), settingsFrom(t, nil))).To(Succeed(), spec)
	}
}

func TestValidateKeepsItsMessageShort(t *testing.T) {
	g, huge := NewWithT(t), strings.Repeat("x", 200_000)
	manager := managerFrom(t, `{image: X`+huge+`, env: [{name: "=1"}, {name: "=2"}, {name: "=3"}, {name: "=4"}]}`)
	g.Expect(render.Validate(manager, settingsFrom(t, nil))).To(MatchError(And(
		HaveSuffix("and 2 more"), WithTransform(func(message string) int { return len(message) }, BeNumerically("<", 1024)))))

	manager = managerFrom(t, `additionalMetadata: {annotations: {a: `+huge+`}}`)
	g.Expect(render.Validate(manager, settingsFrom(t, nil))).To(MatchError(ContainSubstring("more than 131072 bytes")))
}

func TestRepeats(t *testing.T) {
	manager := managerFrom(t, `
env: [{name: A}, {name: B}, {name: A}, {name: A}]
extraCommandArgs: [--qps=1, --qps, "2", --alb-ingress-classes=a, --alb-ingress-classes=b]
plugins: {trafficManagement: [{name: a/b, location: x}, {name: a/b, location: x}]}`)
	NewWithT(t).Expect(render.Repeats(&manager.Spec)).To(Equal([]string{
		`spec.env repeats "A": the last counts`,
		`spec.extraCommandArgs repeats "--qps": all are passed on`,
		`spec.plugins.trafficManagement repeats "a/b": the first counts`,
	}))
}
