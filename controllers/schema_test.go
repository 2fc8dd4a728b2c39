package controllers_test

import (
	"fmt"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// dryRunManager asks the API server whether it would take a RolloutManager with this spec.
func dryRunManager(spec any) error {
	object := rolloutManager("default", "main")
	object.Object["spec"] = spec
	return dryRunStrictly(object)
}

func dryRunStrictly(object client.Object) error {
	return admin.Create(ctx, object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
}

var _ = It("The CRDs take every sample", func() {
	folder := filepath.Join(cluster.Root, "config", "samples")
	samples := readYAML(folder, "kustomization.yaml")["resources"]
	Expect(samples).NotTo(BeEmpty())
	for _, name := range samples.([]any) {
		sample := &unstructured.Unstructured{Object: readYAML(folder, name.(string))}
		sample.SetNamespace("default")
		Expect(dryRunStrictly(sample)).To(Succeed(), "%s", name)
	}
})

var _ = DescribeTable("The RolloutManager CRD takes one value and refuses another",
	func(fields, good, bad, complaint string) {
		dryRun := func(value string) error {
			return dryRunManager(parse[map[string]any]("{" + fmt.Sprintf(fields, value) + "}"))
		}
		Expect(dryRun(good)).To(Succeed())
		Expect(dryRun(bad)).To(MatchError(ContainSubstring(complaint)))
	},
	EntryDescription("%[1]s, not %.20[3]s"),
	Entry(nil, "podTemplate: %s", "{spec: {volumes: []}}", "[]", "spec.podTemplate"),
	Entry(nil, "imagePullSecrets: [%s]", "{name: a}", "{}", "name is required"),
	Entry(nil, "imagePullSecrets: [{name: %s}]", "a", "''", "name is required"),
	Entry(nil, "ha: {enabled: true, replicas: %s}", "2", "1", "spec.ha.replicas"),
	Entry(nil, "ha: {disruptionBudget: {minAvailable: %s}}", "50%", "half", "a percentage"),
	Entry(nil, "ha: {disruptionBudget: {maxUnavailable: %s}}", "0", "-1", "a number of pods"),
	Entry(nil, "ha: {disruptionBudget: {minAvailable: 1, %s}}", "enabled: true", "maxUnavailable: 1", "not both"),
	Entry(nil, "monitoring: {serviceMonitor: {relabelings: [{action: %s}]}}", "Drop", "skip", "relabelings[0].action"),
	Entry(nil, "logging: {level: %s}", "warn", "trace", "spec.logging.level"),
	Entry(nil, "logging: {format: %s}", "json", "xml", "spec.logging.format"),
	Entry(nil, "instanceID: %s", "blue.1", "-blue", "spec.instanceID"),
	Entry(nil, "instanceID: %s", strings.Repeat("a", 63), strings.Repeat("a", 64), "spec.instanceID"),
	Entry(nil, "trustedCA: {%s}", "name: roots", "key: ca.crt", "spec.trustedCA.name"),
	Entry(nil, "trustedCA: {name: %s}", "roots", "''", "spec.trustedCA.name"),
	Entry(nil, "trustedCA: {name: roots, key: %s}", "ca.crt", "a/b", "spec.trustedCA.key"),
	Entry(nil, "rbac: {providers: [%s]}", "istio, smi, ambassador, alb, appMesh, traefik, apisix, openshift, nginx",
		"envoy", "Unsupported value"),
	Entry(nil, "rbac: {providers: [%s]}", "", "alb, alb", "Duplicate value"),
	Entry(nil, "plugins: {step: [{name: a/b, %s}]}", "location: 'file:///p'", "disabled: true",
		"set either location or image"),
	Entry(nil, "plugins: {metric: [{name: a/b, image: {reference: i, path: /p}, %s}]}", "args: [a]",
		"location: 'file:///p'",
		"set either location or image"),
	Entry(nil, "plugins: {trafficManagement: [{name: a/b, image: {reference: i, path: %s}}]}", "/p", "p", "image.path"),
	Entry(nil, "plugins: {step: [{name: a/b, image: {reference: %s, path: /p}}]}", "i", "''", "image.reference"),
	Entry(nil, "plugins: {step: [{name: a/b, location: 'https://a.test', headersFrom: [%s]}]}", "{secretRef: {name: a}}",
		"{}", "secretRef"),
	Entry(nil, "notifications: {selfService: true}, namespaceScoped: %s", "false", "true",
		"cannot be used with namespaceScoped"),
	Entry(nil, "notifications: {selfService: %s}, rbac: {listSecrets: false}", "false", "true",
		"cannot be used with rbac.listSecrets"),
	Entry(nil, "reload: {strategy: %s}", "EnvVars", "Restart", "spec.reload.strategy"),
	Entry(nil, "reload: {debounce: %s}", "1m30.5s", "soon", "at most 24h"),
	Entry(nil, "reload: {debounce: %s}", "'0'", "-1s", "at most 24h"),
	Entry(nil, "reload: {debounce: %s}", "24h", "24h1s", "at most 24h"),
	Entry(nil, "reload: {debounce: %s}", "250ms", "99999999999h", "spec.reload.debounce"),
	Entry(nil, "reload: {}, %s", "suspend: false", "hostCluster: {secretRef: {name: a}}",
		"cannot be used with hostCluster"),
	Entry(nil, "monitoring: {serviceMonitor: {interval: %s}}", "1m30s", "soon", "spec.monitoring.serviceMonitor.interval"),
	Entry(nil, "dashboard: {podTemplate: %s}", "{spec: {}}", "text", "spec.dashboard.podTemplate"),
	Entry(nil, "dashboard: {replicas: %s}", "1", "0", "spec.dashboard.replicas"),
	Entry(nil, "dashboard: {service: {type: %s}}", "NodePort", "ExternalName", "spec.dashboard.service.type"),
	Entry(nil, "dashboard: {login: {mode: %s}}", "OIDC", "oidc", "spec.dashboard.login.mode"),
	Entry(nil, "dashboard: {ingress: {hosts: [%s]}}", "a.test", "", "spec.dashboard.ingress.hosts"),
	Entry(nil, "dashboard: {httpRoute: {parentRefs: [%s]}}", "{name: a}", "", "spec.dashboard.httpRoute.parentRefs"),
	Entry(nil, "dashboard: {httpRoute: {parentRefs: [{name: %s}]}}", "a", "''", "parentRefs[0].name"),
	Entry(nil, "dashboard: {httpRoute: {parentRefs: [{name: a, port: %s}]}}", "65535", "65536", "parentRefs[0].port"),
)
