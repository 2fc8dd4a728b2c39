package helm

import (
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// someSettings are what a conversion that found nothing would drop.
const someSettings = "{controller: {replicas: 3, image: {tag: v1.8.3}, " +
	"trafficRouterPlugins: [{name: a/b, location: 'file:///b'}]}}"

func application(source string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: argo-rollouts, namespace: argocd}, " +
		"spec: {destination: {namespace: delivery}, source: {chart: argo-rollouts, " + source + "}}}"
}

func helmRelease(spec string) string {
	return "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, " +
		"metadata: {name: argo-rollouts, namespace: delivery}, spec: {chart: {spec: {chart: argo-rollouts}}, " + spec + "}}"
}

func configMap(key, text string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: more}, data: {" + key + ": " + strconv.Quote(text) + "}}"
}

func documents(texts ...string) string { return strings.Join(texts, "\n---\n") }

func TestTheValuesAreFoundWhereverPeopleKeepThem(t *testing.T) {
	const otherChart = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: ingress}, " +
		"spec: {chart: {spec: {chart: ingress-nginx}}, values: {controller: {replicas: 9}}}}"
	inObject := "helm: {valuesObject: " + someSettings + "}"
	want := mustConvert(t, someSettings).manifest
	for name, files := range map[string][]string{
		"an umbrella":      {"{argo-rollouts: " + someSettings + ", redis: {a: b}, global: {domain: a.test}}"},
		"an alias":         {"{argo-cd: {controller: {replicas: 9}}, rollouts: " + someSettings + "}"},
		"any alias":        {"{nameOverride: platform, ingress: {controller: {replicaCount: 9}}, pd: " + someSettings + "}"},
		"nested umbrellas": {"{platform: {argoRollouts: " + someSettings + "}}"},
		"an overlay":       {"rollouts: " + someSettings, "{redis: {a: b}, serviceAccount: {name: of-the-umbrella}}"},
		"beside nginx":     {"{ingress-nginx: {controller: {nodeSelector: {a: b}}}, argo: " + someSettings + "}"},
		"values as text":   {application("helm: {values: " + strconv.Quote(someSettings) + "}")},
		"a valuesObject":   {application("helm: {values: 'clusterInstall: false', valuesObject: " + someSettings + "}")},
		"a List":           {"{apiVersion: v1, kind: List, items: [" + application(inObject) + "]}"},
		"documents": {documents(otherChart, "{apiVersion: v1, kind: Namespace}",
			helmRelease("values: "+someSettings))},
		"parameters": {application(`helm: {valuesObject: {controller: {trafficRouterPlugins: [{name: a/b}]}}, parameters: [
			{name: controller.replicas, value: "3"}, {name: controller.image.tag, value: v1.8.3, forceString: true},
			{name: "controller.trafficRouterPlugins[0].location", value: "file:///b"}]}`)},
		"sources": {"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: argo-rollouts}, spec: " +
			"{sources: [{path: argo-rollouts/more}, {ref: values}, {chart: argo-rollouts, " + inObject + "}]}}"},
		"an umbrella's Application": {
			strings.Replace(application("helm: {valuesObject: {rollouts: "+someSettings+"}}"),
				"chart: argo-rollouts", "chart: platform", 1),
		},
		"valueFiles, which the object's own values beat": {
			application("helm: {valueFiles: [values.yaml, $values/a.yaml], values: 'controller: {replicas: 3}'}"),
			strings.Replace(someSettings, "replicas: 3", "replicas: 4", 1),
		},
		"an ApplicationSet": {"{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: all}, spec: " +
			"{template: {metadata: {name: '{{name}}'}, spec: {source: {chart: argo-rollouts, " + inObject + "}}}}}"},
		"valuesFrom": {documents(helmRelease("valuesFrom: [{kind: ConfigMap, name: more}]"),
			configMap("values.yaml", someSettings))},
		"a targetPath": {documents(configMap("count", "3"), helmRelease(
			"valuesFrom: [{kind: ConfigMap, name: more, valuesKey: count, targetPath: controller.replicas}], values: "+
				strings.Replace(someSettings, "replicas: 3", "replicas: 4", 1)))},
		"valuesFrom, in their order": {
			documents(helmRelease("valuesFrom: [{kind: ConfigMap, name: more}, {kind: Secret, name: last}]"),
				strings.Replace(configMap("values.yaml", "clusterInstall: false"), "name: more", "name: more, namespace: b", 1),
				configMap("values.yaml", "controller: {replicas: 4}")),
			someSettings,
		},
		"a HelmRelease and its patch": {
			strings.Replace(helmRelease("values: {controller: {replicas: 4}}"), "name: argo-rollouts", "name: argo", 1),
			"{apiVersion: v2, kind: HelmRelease, metadata: {name: argo}, spec: {values: " + someSettings + "}}",
		},
		"an Application and its patch": {application(""),
			"{apiVersion: v1, kind: Application, metadata: {name: argo-rollouts}, spec: {source: {" + inObject + "}}}"},
	} {
		got := mustConvert(t, files...)
		NewWithT(t).Expect(got.manifest+got.notes).To(Equal(want), name)
	}
}

func TestParametersAreTypedAsInHelm(t *testing.T) {
	got := mustConvert(t, application(`helm: {parameters: [
		{name: clusterInstall, value: "FALSE"}, {name: controller.replicas, value: "null"},
		{name: controller.image.tag, value: "1.10"}, {name: 'podLabels.a\.test/build', value: "007"},
		{name: controller.extraArgs, value: '{--a=1\,2,--b=$$HOME}'}]}`))
	NewWithT(t).Expect(got.Manager.Spec).To(And(HaveField("NamespaceScoped", true), HaveField("HA", BeNil()),
		HaveField("Version", "1.10"), HaveField("ExtraCommandArgs", HaveExactElements("--a=1,2", "--b=$HOME"))))
	NewWithT(t).Expect(got.manifest).To(ContainSubstring(`a.test/build: "007"`))
}

func TestTheObjectGivesTheNamespaceAndTheReleasesName(t *testing.T) {
	const identity = "values: {serviceAccount: {annotations: {role: a}}}"
	for _, c := range []struct{ text, namespace, notes string }{
		{"{}", "argo-rollouts", "^$"},
		{application(""), "delivery", "^$"},
		{helmRelease(identity), "delivery", "^$"},
		{helmRelease("targetNamespace: ops, " + identity), "ops", "serviceAccount.annotations: the release is not named"},
		{documents(helmRelease("targetNamespace: ops"), helmRelease("")), "ops", "^$"},
		{helmRelease("postRenderers: [{kustomize: {}}]"), "delivery", "spec.postRenderers: not carried"},
		{helmRelease("valuesFrom: [{kind: Secret, name: a, optional: true}]"), "delivery", "the Secret a: may have more"},
	} {
		g := NewWithT(t)
		got, err := convertWith(Options{Name: "main"}, c.text)
		g.Expect(err).NotTo(HaveOccurred(), c.text)
		g.Expect(got.Manager.Namespace).To(Equal(c.namespace), c.text)
		g.Expect(got.notes).To(MatchRegexp(c.notes), c.text)
	}
}

func TestValuesThatAreMissingOrAmbiguousAreRefused(t *testing.T) {
	twoAliases := "{rollouts: " + someSettings + ", rollouts-trial: {clusterInstall: false}}"
	twoReleases := documents(application(""), strings.Replace(helmRelease("values: "+someSettings),
		"name: argo-rollouts", "name: trial", 1))
	twoNamespaces := documents(helmRelease("values: "+someSettings),
		strings.Replace(helmRelease("values: {clusterInstall: false}"), "delivery", "team", 1))
	for _, c := range []struct{ text, want string }{
		{"{redis: {a: b}}", "has no values of the argo-rollouts chart"},
		{"{argo-cd: {controller: {replicas: 1}}}", "has no values"},
		{"{nameOverride: a, b: {controller: {c: d}}}", "with --select"},
		{"{global: {domain: a.test}, argo-cd: {server: {a: b}}}", "has no values"},
		{"{ingress-nginx: {controller: {nodeSelector: {a: b}}}}", "has no values"},
		{"{controller: {replicas: 1}, server: {a: b}, repoServer: {a: b}}", "has no values"},
		{twoNamespaces, "both delivery/argo-rollouts and team/argo-rollouts"},
		{documents(helmRelease(""), "{apiVersion: v1, kind: Kustomization, patches: [a]}"), "kustomize build"},
		{application("plugin: {}"), "spec.source.plugin: only the plugin knows"},
		{"{apiVersion: v1, kind: Namespace}", "has no Application or HelmRelease"},
		{twoAliases, `["rollouts" "rollouts-trial"]; choose one with --select`},
		{twoReleases, "both argocd/argo-rollouts and delivery/trial"},
		{application("helm: {valueFiles: [a.yaml]}"), "more values in a.yaml; pass each"},
		{application("helm: {values: 'a: [b'}"), "spec.source.helm.values: "},
		{application("helm: {values: {a: b}}"), "spec.source.helm.values: must be text"},
		{application("helm: {valuesObject: {controller: {replicas: a}}}"), "helm.valuesObject.controller.replicas"},
		{application("helm: {parameters: [{name: a, value: $ARGOCD_APP_NAME}]}"), "the parameter a: has a $VARIABLE"},
		{application("helm: {parameters: [{name: 'a[1000]'}]}"), "an index below 1000"},
		{strings.Replace(application(""), "chart:", "path:", 1), "more values in argo-rollouts/values.yaml"},
		{helmRelease("valuesFrom: [{kind: Secret, name: a}]"), "more values in the Secret a"},
		{"{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: all}, spec: {template: {spec: " +
			`{source: {chart: argo-rollouts, helm: {values: 'nameOverride: "{{name}}"'}}}}}}`, "its generators fill in"},
	} {
		_, err := convert(c.text)
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("1.yaml: "), ContainSubstring(c.want))), c.text)
	}

	g, options := NewWithT(t), Options{Name: "rollouts", Namespace: "default", Adopt: true}
	for text, selected := range map[string]string{
		twoAliases: "rollouts", twoReleases: "trial", twoNamespaces: "delivery/argo-rollouts",
		"{apiVersion: v2, kind: HelmRelease, metadata: {name: a}, spec: {values: " + someSettings + "}}": "a",
	} {
		options.Select = selected
		g.Expect(convertWith(options, text)).To(HaveField("Manager", mustConvert(t, someSettings).Manager))
	}
	options.Select = "absent"
	g.Expect(convertWith(options, helmRelease(""))).Error().To(MatchError(ContainSubstring(`named "absent"`)))
}
