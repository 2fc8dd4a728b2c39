package helm

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/render"
)

func TestDefaultsGiveTwoReplicasAndNoNotes(t *testing.T) {
	g := NewWithT(t)
	defaults, err := yaml.Marshal(chartDefaults)
	g.Expect(err).NotTo(HaveOccurred())
	for _, text := range []string{"", "# nothing\n", "{}", "controller:\n", "argo-rollouts:\n", "USER-SUPPLIED VALUES:\n",
		string(defaults)} {
		got := mustConvert(t, text)
		g.Expect(got.notes).To(BeEmpty())
		g.Expect(got.manifest).To(Equal("apiVersion: argoproj.io/v1alpha1\nkind: RolloutManager\n" +
			"metadata:\n  name: rollouts\n  namespace: default\nspec:\n  adopt: true\n  ha:\n    antiAffinity: " +
			"Preferred\n    enabled: true\n"))
	}
	g.Expect(mustConvert(t, string(defaults), "dashboard: {enabled: true}").Manager.Spec.Dashboard).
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
		{"rollouts: {controller: {}}", "rollouts: unknown key, left out; if an umbrella chart"},
		{"{argo-rollouts: {keepCRDs: false}}", "argo-rollouts.keepCRDs: not carried"},
		{"{argo-rollouts: {}, redis: {}}", "redis: is outside argo-rollouts"},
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

func TestNotesSayWhetherBehaviourChanges(t *testing.T) {
	for text, want := range map[string]Effect{
		"{keepCRDs: false, installCRDs: false, extraObjects: [{kind: Job}]}": Harmless,
		"notifications: {secret: {create: true, items: {a: b}}}":             Harmless,
		"controller: {metrics: {enabled: true}, createConfigmap: false}":     Harmless,
		"dashboard: {service: {type: NodePort}}":                             Harmless,
		"dashboard: {enabled: true, service: {nodePort: 30080}}":             Harmless,
		"providerRBAC: {additionalRules: [{verbs: [get]}]}":                  Changes,
		"{fullnameOverride: other, serviceAccount: {name: other}}":           Changes,
		"controller: {replicas: 0, replica: 3}":                              Changes,
	} {
		NewWithT(t).Expect(mustConvert(t, text).Notes).To(HaveEach(HaveField("Effect", want)), text)
	}
	NewWithT(t).Expect(mustConvert(t, "{fullnameOverride: argo-rollouts, serviceAccount: {name: argo-rollouts}}").Notes).
		To(BeEmpty())
}

func TestAnUmbrellaChartsValuesAreUnwrapped(t *testing.T) {
	NewWithT(t).Expect(
		mustConvert(t, "{global: {deploymentLabels: {a: b}}, argo-rollouts: {controller: {replicas: 4}}}").manifest).
		To(Equal(mustConvert(t, "{global: {deploymentLabels: {a: b}}, controller: {replicas: 4}}").manifest))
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
	_, err := convert("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("spec.values")))
}

func TestTokensAreNeverPrinted(t *testing.T) {
	for _, text := range []string{
		token,
		"notifications: " + token,
		"notifications: {secret: " + token + "}",
		"notifications: {secret: {create: " + token + ", slack: " + token + ", items: " + token + "}}",
		"notifications: {secret: {items: [" + token + "]}}",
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
	made := deployments(t, mustConvert(t, `
controller:
  image: {tag: v1.10.2}
  nodeSelector: {pool: infra}
  tolerations: [{key: infra, operator: Exists}]
  volumes: [{name: tmp, configMap: {name: files}}]
  livenessProbe: {httpGet: null, tcpSocket: {port: 8080}}
  readinessProbe: {periodSeconds: 9}
  logging: {level: debug}
  extraArgs: [--loglevel=warn]
dashboard: {enabled: true, rootPath: ui}`))

	pod := made[render.Name].Spec.Template.Spec
	g.Expect(pod.Volumes).To(ContainElement(And(HaveField("Name", "tmp"), HaveField("EmptyDir", BeNil()))))
	g.Expect(pod.Containers[0].Args).To(Equal([]string{"--leader-elect", "true", "--loglevel=warn"}))
	g.Expect(pod.Containers[0].LivenessProbe).
		To(And(HaveField("HTTPGet", BeNil()), HaveField("TCPSocket.Port.IntVal", int32(8080))))
	g.Expect(pod.Containers[0].ReadinessProbe).
		To(And(HaveField("HTTPGet.Path", "/metrics"), HaveField("PeriodSeconds", int32(9))))

	pod = made[render.DashboardName].Spec.Template.Spec
	g.Expect(pod.NodeSelector).To(Equal(map[string]string{corev1.LabelOSStable: "linux"}))
	g.Expect(pod.Tolerations).To(BeEmpty())
	g.Expect(pod.Containers[0].Args).To(Equal([]string{"dashboard", "--root-path=ui", "--address=127.0.0.1"}))
}

func TestOnlyWhatTheValuesExposeIsExposed(t *testing.T) {
	g := NewWithT(t)
	hostless := mustConvert(t,
		"dashboard: {enabled: true, ingress: {enabled: true}, service: {type: ClusterIP, port: 3100}}")
	g.Expect(hostless.notes).To(ContainSubstring("dashboard.ingress: not carried: without hosts"))
	g.Expect(hostless.manifest).NotTo(Or(ContainSubstring("ingress:"), ContainSubstring("service:")))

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
