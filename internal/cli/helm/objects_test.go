package helm

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func objectsAfter(got outcome) []string { return strings.Split(got.manifest, "\n---\n")[1:] }

func TestAdditionalRulesBecomeARoleOfTheUsers(t *testing.T) {
	const rules = "[{apiGroups: [a.test], resources: [things], verbs: [get]}]"
	g, values := NewWithT(t), "providerRBAC: {additionalRules: "+rules+"}"
	for files, want := range map[string]struct{ kind, metadata string }{
		"{}":                    {"ClusterRole", "{name: argo-rollouts-additional-rules-default}"},
		"clusterInstall: false": {"Role", "{name: argo-rollouts-additional-rules, namespace: default}"},
	} {
		got := mustConvert(t, values, files)
		head := "{apiVersion: rbac.authorization.k8s.io/v1, metadata: " + want.metadata + ", kind: " + want.kind
		g.Expect(objectsAfter(got)).To(HaveExactElements(MatchYAML(head+", rules: "+rules+"}"),
			MatchYAML(head+"Binding, subjects: [{kind: ServiceAccount, name: argo-rollouts, namespace: default}], "+
				"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: "+want.kind+", name: "+got.Rights[0].GetName()+"}}")))
		g.Expect(got.notes).To(BeEmpty())
	}
	g.Expect(mustConvert(t, values, "providerRBAC: {enabled: false}").Rights).To(BeEmpty(), "the chart gives none then")
	g.Expect(convert("providerRBAC: {additionalRules: [{verbs: [get]}]}")).Error().
		To(MatchError(ContainSubstring("rule 1 needs apiGroups")))
}

func TestExtraObjectsFollowTheRolloutManager(t *testing.T) {
	g := NewWithT(t)
	got := mustConvert(t, `
controller: {replicas: 3}
extraObjects:
  - apiVersion: argoproj.io/v1alpha1
    kind: ClusterAnalysisTemplate
    metadata: {name: '{{ include "argo-rollouts.fullname" . }}-check'}
    spec: {query: '{{ "{{args.name}}" }}'}
  - |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {count: {{ .Values.controller.replicas | quote }} }}
    ---
    {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: "{{ .Release.Namespace }}-b"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Chart.Version }}'}}
  - {apiVersion: v1, kind: ConfigMap, metadata: nameless}
  - '{{ if .Values.dashboard.enabled }}{apiVersion: v1, kind: Service}{{ end }}'
  - |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ template "argo-rollouts.name" . }}
      namespace: {{ include "argo-rollouts.namespace" . }}
      labels: {{- include "argo-rollouts.labels" . | nindent 4 }}
    data: {{- toYaml .Values.controller.logging | nindent 2 }}`)
	g.Expect(objectsAfter(got)).To(HaveExactElements(
		MatchYAML(`{apiVersion: argoproj.io/v1alpha1, kind: ClusterAnalysisTemplate,
			metadata: {name: argo-rollouts-check}, spec: {query: "{{args.name}}"}}`),
		MatchYAML(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {count: "3"}}`),
		MatchYAML("{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default-b}}"),
		MatchYAML(`{apiVersion: v1, kind: ConfigMap, data: {format: text, kloglevel: "0", level: info},
			metadata: {name: argo-rollouts, namespace: default, labels: {app.kubernetes.io/name: argo-rollouts}}}`)))
	g.Expect(got.Notes).To(HaveExactElements(
		HaveField("Advice", HavePrefix("entry 3 is not carried: its {{ template }} needs Helm")),
		HaveField("Advice", HavePrefix("entry 4 is not carried: it is not a Kubernetes object"))))
}

func TestTheSpecLeavesRoomForExtraObjects(t *testing.T) {
	spec := mustConvert(t, `
dashboard: {enabled: true}
extraObjects:
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: own},
    spec: {selector: {matchLabels: {app.kubernetes.io/name: argo-rollouts}}}}
  - {apiVersion: a.test/v1, kind: Route, metadata: {name: own}, spec: {to: argo-rollouts-dashboard}}`).Manager.Spec
	NewWithT(t).Expect(spec.HA.HasBudget()).To(BeFalse())
	NewWithT(t).Expect(spec.Dashboard.HasLogin()).To(BeTrue())
}

func TestAnExtraObjectThatWillSelectNothingIsNoted(t *testing.T) {
	got := mustConvert(t, `
fullnameOverride: other
dashboard: {enabled: true}
extraObjects:
  - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: own},
    spec: {selector: {matchLabels: {app.kubernetes.io/component: rollouts-controller}}}}
  - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: own},
    spec: {podSelector: {matchLabels: {app.kubernetes.io/name: argo-rollouts-dashboard}}}}`)
	g := NewWithT(t)
	g.Expect(got.notes).To(And(ContainSubstring("entry 1 selects by the chart's"), Not(ContainSubstring("entry 2"))))
	g.Expect(got.Manager.Spec.HA.HasBudget()).To(BeTrue())
	g.Expect(got.Manager.Spec.Dashboard.IsExposed()).To(BeFalse())
}
