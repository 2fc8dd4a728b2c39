package controllers_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
)

var _ = Describe("A warning", func() {
	var ns string
	warnings := func(reason string) func() []string {
		return func() (found []string) {
			for _, event := range events(ns) {
				if strings.HasPrefix(event, "Warning "+reason) {
					found = append(found, event)
				}
			}
			return found
		}
	}
	abandoned := warnings("RolloutsAbandoned")
	labelled := func(id string) string {
		return "{metadata: {labels: {argo-rollouts.argoproj.io/controller-instance-id: " + id + "}}}"
	}

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	It("counts and names the Rollouts that a new instance id leaves without a controller", func() {
		rm := install(ns, "{instanceID: before}")
		for i := range 10 {
			createRollout(ns, fmt.Sprint("left-", i), labelled("before"))
		}
		createRollout(ns, "taken-on", labelled("after"))
		createRollout(ns, "never-served")
		reconfigure(rm, "{instanceID: after}")
		Eventually(abandoned).Should(ConsistOf(And(ContainSubstring("leaves 10 Rollouts"),
			ContainSubstring(ns+"/left-0, "), HaveSuffix(ns+"/left-7, and 2 more"))))
	})

	It("names those that a narrower scope leaves, but no other namespace's to a tenant", func() {
		rm, other := install(ns, "{instanceID: scoped}"), newNamespace()
		createRollout(ns, "inside", labelled("scoped"))
		createRollout(other, "outside", labelled("scoped"))
		useOperator(namespaceScoped)
		reconfigure(rm, "{namespaceScoped: true, instanceID: scoped}")
		Eventually(abandoned).Should(ConsistOf(HaveSuffix(": " + other + "/outside")))

		By("a tenant that makes its Deployment look cluster-wide")
		ns = newNamespace()
		install(ns, "{namespaceScoped: true, instanceID: scoped}")
		edit(deployment(ns), func(d *appsv1.Deployment) {
			d.Spec.Template.Annotations["rolloutmanager.argoproj.io/template"] = "other"
			d.Spec.Template.Spec.Containers[0].Args = []string{"--instance-id=scoped"}
		})
		Eventually(container).WithArguments(ns).Should(HaveField("Args", ContainElement("--namespaced")))
		settle()
		Expect(abandoned()).To(BeEmpty())
	})

	It("names each plugin that is downloaded with no checksum", func() {
		install(ns, `{plugins: {metric: [{name: acme/bare, location: 'https://plugins.test/a'},
			{name: acme/file, location: 'file:///b'},
			{name: acme/checked, location: 'https://plugins.test/c', sha256: '`+strings.Repeat("a", 64)+`'}]}}`)
		Eventually(warnings("UnverifiedPlugins")).Should(ConsistOf(HaveSuffix(": acme/bare")))
	})
})
