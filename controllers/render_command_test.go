package controllers_test

import (
	"encoding/json"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rendered runs manager render on a RolloutManager as the API server returns it.
func rendered(ns string) []client.Object {
	GinkgoHelper()
	binary, err := cluster.Manager(ctx)
	Expect(err).NotTo(HaveOccurred())
	input, err := json.Marshal(get(rolloutManager(ns, "main")))
	Expect(err).NotTo(HaveOccurred())
	command := exec.CommandContext(ctx, binary, "render", "-f", "-")
	command.Stdin, command.Stderr, command.Env = strings.NewReader(string(input)), GinkgoWriter, []string{}
	output, err := command.Output()
	Expect(err).NotTo(HaveOccurred())

	var objects []client.Object
	for _, document := range strings.Split(string(output), "---\n")[1:] {
		objects = append(objects, manifest("%s", document))
	}
	return objects
}

var _ = Describe("manager render", func() {
	const busy = `version: v1.9.1, ha: {enabled: true}, extraCommandArgs: [--qps, "9"],
		controllerResources: {requests: {cpu: "0.5"}}, additionalMetadata: {labels: {team: a}, annotations: {note: "yes"}},
		env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],
		plugins: {metric: [{name: acme/m, location: 'file:///m'}]}`

	DescribeTable("prints what the operator installs",
		func(env, spec string, expected func(string) []client.Object) {
			useOperator(env)
			ns := newNamespace()
			install(ns, spec)
			printed := rendered(ns)
			installed := expected(ns)
			if strings.Contains(spec, busy) {
				installed = append(installed, &policyv1.PodDisruptionBudget{ObjectMeta: named(ns, appName)})
			}
			Expect(liveUIDs(printed)).To(ConsistOf(liveUIDs(installed)))

			// Applied in the operator's place, an object that differs in any field would come back changed.
			for _, object := range printed {
				live := get(object.(*unstructured.Unstructured).DeepCopy())
				applied := object.(*unstructured.Unstructured)
				Expect(admin.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied),
					client.FieldOwner("argo-rollouts-manager"), client.ForceOwnership, client.DryRunAll)).To(Succeed())
				Expect(withoutUIDs(applied)).To(BeComparableTo(withoutUIDs(live)), object.GetName())
			}
		},
		Entry("for an empty spec", clusterScoped, "{}", clusterInstall),
		Entry("for a busy one", clusterScoped, "{"+busy+"}", clusterInstall),
		Entry("for a tenant", namespaceScoped, "{namespaceScoped: true, "+busy+"}", func(ns string) []client.Object {
			return append(tenantInstall(ns), aggregateRoles()...)
		}),
	)
})

func liveUIDs(keys []client.Object) (found []types.UID) {
	for _, key := range keys {
		found = append(found, get(key).GetUID())
	}
	return found
}

// withoutUIDs drops what only a cluster can know, and what the API server keeps about that.
func withoutUIDs(object *unstructured.Unstructured) map[string]any {
	for _, field := range []string{"ownerReferences", "managedFields", "generation"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	annotations := object.GetAnnotations()
	delete(annotations, "rolloutmanager.argoproj.io/owner-uid")
	delete(annotations, "rolloutmanager.argoproj.io/home-cluster")
	object.SetAnnotations(annotations)
	if len(annotations) == 0 {
		object.SetAnnotations(nil)
	}
	unstructured.RemoveNestedField(object.Object, "spec", "template", "metadata", "annotations",
		"rolloutmanager.argoproj.io/account-uid")
	return object.Object
}
