package helm

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

func TestDefaultsGiveTwoReplicasAndNoNotes(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{"", "# none\n", "{}", "controller:\n", "argo-rollouts:\n", "USER-SUPPLIED VALUES:\n"} {
		got := mustConvert(t, text)
		g.Expect(got.notes).To(BeEmpty())
		g.Expect(got.manifest).To(Equal("apiVersion: argoproj.io/v1alpha1\nkind: RolloutManager\n" +
			"metadata:\n  name: rollouts\n  namespace: default\nspec:\n  adopt: true\n  ha:\n    antiAffinity: " +
			"Preferred\n    enabled: true\n"))
	}
	g.Expect(mustConvert(t, defaultsText, "dashboard: {enabled: true}").Manager.Spec.Dashboard).
		To(Equal(&v1alpha1.DashboardSpec{Enabled: true, ReadOnly: new(false)}))
}

func TestFilesMergeAsInHelm(t *testing.T) {
	g := NewWithT(t)
	spec := mustConvert(t,
		"controller: {replicas: 3, extraArgs: [--a, --b], nodeSelector: {a: first, b: first, c: first}}",
		"controller: {replicas: null, extraArgs: [--c], nodeSelector: {b: second, c: null}}\n---\nclusterInstall: null",
	).Manager.Spec
	g.Expect(spec.HA).To(BeNil())
	g.Expect(spec.NamespaceScoped).To(BeTrue())
	g.Expect(spec.ExtraCommandArgs).To(Equal([]string{"--c"}))
	g.Expect(spec.NodePlacement.NodeSelector).To(Equal(map[string]string{"a": "first", "b": "second"}))
}

func TestPluginListsOfEveryShape(t *testing.T) {
	for _, shape := range []string{
		"[{name: a/b, location: file:///b}]",
		`"- {name: a/b, location: file:///b}"`,
		`"stepPlugins: |-\n  - {name: a/b, location: file:///b}"`,
		`"stepPlugins: [{name: a/b, location: file:///b}]"`,
		`{stepPlugins: "- {name: a/b, location: file:///b}"}`,
	} {
		NewWithT(t).Expect(mustConvert(t, "controller: {stepPlugins: "+shape+"}").Manager.Spec.Plugins.Step).
			To(Equal([]v1alpha1.Plugin{{Name: "a/b", Location: "file:///b"}}), shape)
	}
}

func TestNotesNameFileAndPath(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"controller: {replica: 3}", `controller.replica: unknown key, left out; did you mean "replicas"?`},
		{"controller.replicas: 3", "controller.replicas: unknown key, left out; Helm does not split"},
		{"controller: {volumes: [{name: a, emptydir: {}}]}",
			`controller.volumes[0].emptydir: unknown key, left out; did you mean "emptyDir"?`},
		{"controller: {future: 1}", "controller.future: unknown key, left out; chart 2.41 does not read it"},
		{"{argo-rollouts: {nameOverride: a}}", "argo-rollouts.nameOverride: not carried"},
		{"{argo-rollouts: {enabled: false}}", "argo-rollouts.enabled: an umbrella chart may leave"},
		{"controller: {replicas: 0}", "controller.replicas: not carried"},
		{"controller: {livenessProbe: null}", "controller.livenessProbe: not carried"},
		{"containerSecurityContext: {seccompProfile: null}", "containerSecurityContext.seccompProfile: not carried"},
		{"controller: {image: {registry: mirror.test}}", "controller.image.tag: is unset, so spec.version is v1.9.0"},
		{"notifications: {notifiers: {slack: {}}}",
			`notifications.notifiers.slack: not carried: a key here must start with "service."`},
		{"notifications: {triggers: {defaultTriggers.slack: [on-a]}}",
			"notifications.triggers.defaultTriggers.slack: not carried: add this key to the ConfigMap"},
		{"dashboard: {enabled: on}", "dashboard.enabled: only kubectl port-forward will reach"},
		{"dashboard: {enabled: on, service: {type: NodePort}}", "dashboard.enabled: the dashboard will ask for a"},
	} {
		got := mustConvert(t, c.text)
		NewWithT(t).Expect(got.Notes).To(HaveLen(1), c.text)
		NewWithT(t).Expect(got.notes).To(HavePrefix("1.yaml: " + c.want))
	}
}

func TestWhatChangesNothingGetsNoNote(t *testing.T) {
	for _, text := range []string{
		"{fullnameOverride: argo-rollouts, serviceAccount: {create: false, name: argo-rollouts}}",
		"{clusterInstall: false, createClusterAggregateRoles: false, controller: {createClusterRole: false}}",
		"controller: {replicas: '3'}",
		"{clusterInstall: false, controller: {selfServiceNotification: true}}",
		"notifications: {secret: {items: {a: b}}, configmap: {create: false}, notifiers: {service.slack: a}}",
		"controller: {metrics: {service: {port: 1}, serviceMonitor: {enabled: true, tlsConfig: {a: b}}}}",
		"controller: {metrics: {enabled: true, serviceMonitor: {enabled: true, namespace: default}}}",
		"controller: {logging: {level: debug}, extraArgs: [--loglevel=warn], readinessProbe: null, args: []}",
		`controller: {extraContainers: [{name: a, image: a, args: ["{{ literal }}"]}]}`,
	} {
		NewWithT(t).Expect(mustConvert(t, text).notes).To(BeEmpty(), text)
	}
}

func TestTheChartsReplicasFitOnOneNode(t *testing.T) {
	const own = "controller: {affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: " +
		"[{weight: 5, podAffinityTerm: {topologyKey: rack}}]}}}"
	for text, preferred := range map[string]int{"{}": 2, own: 1} {
		got := planned[*appsv1.Deployment](t, mustConvert(t, text), plan.Deployment, render.Name).Spec
		NewWithT(t).Expect(got).To(And(HaveField("Replicas", HaveValue(BeEquivalentTo(2))),
			HaveField("Strategy.RollingUpdate.MaxUnavailable.IntVal", BeZero()),
			HaveField("Template.Spec.Affinity.PodAntiAffinity", And(
				HaveField("RequiredDuringSchedulingIgnoredDuringExecution", BeEmpty()),
				HaveField("PreferredDuringSchedulingIgnoredDuringExecution", HaveLen(preferred))))), text)
	}
}

func TestTheGatewayPluginMayMakeItsConfigMapBesideEachRoute(t *testing.T) {
	got := mustConvert(t, "controller: {trafficRouterPlugins: [{name: argoproj-labs/gatewayAPI, location: file:///g}]}")
	NewWithT(t).Expect(planned[*rbacv1.ClusterRole](t, got, plan.ClusterRole, render.ExtraRoleName).Rules).
		To(ContainElements(
			And(HaveField("Resources", ConsistOf("configmaps")), HaveField("Verbs", ConsistOf("create"))),
			And(HaveField("ResourceNames", ConsistOf("argo-gatewayapi-configmap")), HaveField("Verbs", ConsistOf("update")))))
}

func TestTheBudgetIsTheChartsOwn(t *testing.T) {
	for fields, want := range map[string]string{
		"pdb: {enabled: true}":                                     "minAvailable: 0",
		"pdb: {enabled: true, maxUnavailable: 0}":                  "minAvailable: 0",
		"pdb: {enabled: true, minAvailable: 1, maxUnavailable: 2}": "minAvailable: 1",
		"pdb: {enabled: true, minAvailable: 0, maxUnavailable: 2}": "maxUnavailable: 2",
		"pdb: {enabled: true, maxUnavailable: '0'}, replicas: 1":   "maxUnavailable: 0",
	} {
		got := mustConvert(t, "controller: {"+fields+"}")
		spec := planned[*policyv1.PodDisruptionBudget](t, got, plan.PodDisruptionBudget, render.Name).Spec
		spec.Selector, spec.UnhealthyPodEvictionPolicy = nil, nil
		NewWithT(t).Expect(yaml.Marshal(spec)).To(MatchYAML(want), fields)
	}
}

func TestErrorsNameFileAndField(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"controller: {image: {tag: 1.10}}", "controller.image.tag: must be text, but is a number; put it in quotes"},
		{"argo-rollouts: {clusterInstall: 'false'}", "argo-rollouts.clusterInstall: must be true or false"},
		{"controller: [a]", "controller: must be a mapping"},
		{"controller: {replicas: 1.5}", "controller.replicas: must be a whole number"},
		{"controller: {replicas: 99999999999}", "controller.replicas: "},
		{"podLabels: {version: 1.10}", "podLabels[version]: must be text"},
		{"controller: {stepPlugins: {other: []}}", "controller.stepPlugins: must be a list"},
		{"controller: {stepPlugins: [{name: bad}]}",
			"controller.stepPlugins: would give an invalid RolloutManager: spec.plugins.step[0].name"},
		{"namespaceOverride: Not Valid", "namespaceOverride: is not a namespace's name"},
	} {
		_, err := convert("{}", c.text, "keepCRDs: true")
		NewWithT(t).Expect(err).To(MatchError(HavePrefix("2.yaml: "+c.want)), c.text)
	}
}

func TestTokensAreNeverPrinted(t *testing.T) {
	for _, text := range []string{
		token,
		"notifications: " + token,
		"notifications: {secret: " + token + "}",
		"notifications: {secret: {create: " + token + ", slack: " + token + ", items: " + token + "}}",
		"notifications: {secret: {items: [" + token + "]}}",
		"{notifications: {secret: {items: {a: &t " + token + "}}}, controller: {extraEnv: [{name: A, value: *t}]}}",
		"{notifications: {secret: {items: {a: &t " + token + "}}}, podLabels: {a: *t}}",
		application("helm: {valuesObject: '{notifications: {secret: {items: {a: " + token + "}}}}'}"),
		"extraObjects: [{apiVersion: v1, kind: SecretList, items: [{apiVersion: v1, kind: Secret, metadata: {name: a}, " +
			"data: {a: " + token + "}}]}, '{apiVersion: v1, kind: A, metadata: {name: a}, b: {{ toJson .Values }} }']",
		"extraObjects: [{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: " + token + "}}]",
		"extraObjects: ['{{ fail \"" + token + "\" }}', '{a: *" + token + "}']",
		"{notifications: {secret: {items: {a: &t " + token + "}}}, " +
			"extraObjects: [{apiVersion: v1, kind: A, metadata: {name: *t}}]}",
		"{notifications: {secret: {items: {a: " + token + "}}}, " +
			"extraObjects: ['{apiVersion: v1, kind: A, data: {{ toJson .Values.notifications }} }']}",
		"notifications: {secret: {items: {a: *" + token + "}}}",
		"notifications: {secret: {items: {a: {{ " + token + " }}}}}",
		"notifications: {secret: {items: {~: " + token + "}}}",
		"notifications: {secret: {items: {a: !!int " + token + "}}}",
		"notifications: {secret: {items: {a: " + token + ", a: " + token + "}}}",
		"notifications: {secret: {items: {a: &t " + token + "}}, notifiers: {service.slack: {token: *t}}}",
		"notifications: {secret: {items: {a: " + token + "}}, notifiers: {service.slack: 'token: " + token + "'}}",
	} {
		got, err := convert(text)
		printed := got.manifest + got.notes
		if err != nil {
			printed = err.Error()
		}
		NewWithT(t).Expect(printed).NotTo(Or(BeEmpty(), ContainSubstring(token)), text)
	}
}

func TestATokenUnderAKeyWithADotGetsAReferenceThatArgoCanRead(t *testing.T) {
	got := mustConvert(t,
		"notifications: {secret: {items: {slack.token: "+token+"}}, notifiers: {service.slack: {token: "+token+"}}}")
	NewWithT(t).Expect(got.manifest).To(ContainSubstring("$slack-token"))
	NewWithT(t).Expect(got.notes).To(ContainSubstring("copy it to the key slack-token"))
}

func TestPatchesGiveTheChartsPods(t *testing.T) {
	g := NewWithT(t)
	got := mustConvert(t, `
controller:
  image: {tag: v1.10.2}
  nodeSelector: {pool: infra}
  tolerations: [{key: infra, operator: Exists}]
  volumes: [{name: tmp, configMap: {name: files}}]
  livenessProbe: {httpGet: null, tcpSocket: {port: 8080}}
  readinessProbe: {periodSeconds: 9}
  logging: {level: debug}
  extraArgs: [--loglevel=warn]
dashboard: {enabled: true, rootPath: ui}`)

	pod := planned[*appsv1.Deployment](t, got, plan.Deployment, render.Name).Spec.Template.Spec
	g.Expect(pod.Volumes).To(ContainElement(And(HaveField("Name", "tmp"), HaveField("EmptyDir", BeNil()))))
	g.Expect(pod.Containers[0].Args).To(Equal([]string{"--leader-elect", "true", "--loglevel=warn"}))
	g.Expect(pod.Containers[0].LivenessProbe).
		To(And(HaveField("HTTPGet", BeNil()), HaveField("TCPSocket.Port.IntVal", int32(8080))))
	g.Expect(pod.Containers[0].ReadinessProbe).
		To(And(HaveField("HTTPGet.Path", "/metrics"), HaveField("PeriodSeconds", int32(9))))

	pod = planned[*appsv1.Deployment](t, got, plan.Deployment, render.DashboardName).Spec.Template.Spec
	g.Expect(pod.NodeSelector).To(Equal(map[string]string{corev1.LabelOSStable: "linux"}))
	g.Expect(pod.Tolerations).To(BeEmpty())
	g.Expect(pod.Containers[0].Args).To(Equal([]string{"dashboard", "--root-path=ui", "--address=127.0.0.1"}))
}

func TestOnlyWhatTheValuesExposeIsExposed(t *testing.T) {
	g := NewWithT(t)
	g.Expect(mustConvert(t, "dashboard: {enabled: true, service: {type: ClusterIP, port: 3100}}").manifest).
		NotTo(ContainSubstring("service:"))

	got := mustConvert(t, "dashboard: {enabled: true, service: {type: NodePort, port: 80, nodePort: 31000}}")
	g.Expect(planned[*corev1.Service](t, got, plan.Service, render.DashboardName).Spec).To(And(
		HaveField("Type", corev1.ServiceTypeNodePort),
		HaveField("Ports", HaveExactElements(And(HaveField("Port", int32(80)), HaveField("NodePort", int32(31000)))))))

	got = mustConvert(t, "dashboard: {enabled: true, ingress: {enabled: true, paths: [/rollouts]}}")
	g.Expect(got.notes).To(ContainSubstring("dashboard.ingress.paths: the login takes /login"))
	g.Expect(planned[*networkingv1.Ingress](t, got, plan.Ingress, render.DashboardName).Spec.Rules).To(ConsistOf(And(
		HaveField("Host", ""), HaveField("HTTP.Paths", HaveExactElements(
			HaveField("Path", "/rollouts"), HaveField("Path", "/login"), HaveField("Path", "/logout"))))))

	g.Expect(mustConvert(t, `dashboard: {enabled: true, service: {type: LoadBalancer, port: 443, nodePort: "30443",
		loadBalancerClass: example.com/inner, loadBalancerSourceRanges: [10.0.0.0/8]}}`).manifest).To(ContainSubstring(`
    service:
      loadBalancerClass: example.com/inner
      loadBalancerSourceRanges:
      - 10.0.0.0/8
      nodePort: 30443
      port: 443
      type: LoadBalancer
`))
}
