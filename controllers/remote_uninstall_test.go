package controllers_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// protectAccount makes the host deny the deletion of a namespace's accounts, until lift is called.
func protectAccount(ns string) (lift func()) {
	GinkgoHelper()
	tryDeleting := func() error { return host.Client.Delete(ctx, account(ns), client.DryRunAll) }
	const header = "apiVersion: admissionregistration.k8s.io/v1, metadata: {name: %[1]s}"
	binding := manifest(
		"{"+header+", kind: ValidatingAdmissionPolicyBinding, spec: {policyName: %[1]s, validationActions: [Deny]}}", ns)
	onHost(func() {
		create(binding)
		create(manifest("{"+header+`, kind: ValidatingAdmissionPolicy, spec: {
			matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts],
			operations: [DELETE]}]},
			validations: [{expression: "request.namespace != '%[1]s'", message: protected}]}}`, ns))
	})
	Eventually(tryDeleting).Should(MatchError(ContainSubstring("protected")))
	return func() {
		onHost(func() { remove(binding) })
		Eventually(tryDeleting).Should(Succeed())
	}
}

func remoteUninstallSpecs() {
	expectUninstalled := func(rm client.Object) {
		GinkgoHelper()
		awaitAbsent(rm)
		onHost(func() {
			awaitAbsent(clusterInstall(fleet)...)
			Expect(get(namespaceObject(fleet)).DeletionTimestamp).To(BeNil())
			awaitPresent(crd("rollouts.argoproj.io"))
		})
	}
	expectLeftBehind := func(rm *v1alpha1.RolloutManager, deletion func()) {
		GinkgoHelper()
		settle()
		writes := recordWritesOf(host)
		deletion()
		awaitAbsent(rm)
		settle()
		Expect(writes()).To(BeEmpty())
	}

	It("removes the objects in the reverse order of their making, and says so", func() {
		order := func(requests []testenv.Request) (objects []string) {
			for _, request := range requests {
				object := request.Resource + "/" + request.Name
				shared := request.Resource == "namespaces" || request.Resource == "customresourcedefinitions" ||
					slices.ContainsFunc(append(aggregateRoles(), guardPolicy()),
						func(o client.Object) bool { return o.GetName() == request.Name })
				if !shared && !slices.Contains(objects, object) {
					objects = append(objects, object)
				}
			}
			return objects
		}
		// On a cluster that has no CRDs yet, the Deployments would wait for those, and so come last.
		first := installOnHost()
		remove(first)
		expectUninstalled(first)

		writes := recordWritesOf(host)
		rm := installOnHost("ha: {enabled: true}", "dashboard: {enabled: true, service: {}, login: {image: 'manager:1'}}")
		settle()
		backwards := order(writes())
		slices.Reverse(backwards)

		writes = recordWritesOf(host)
		remove(rm)
		expectUninstalled(rm)
		Expect(order(writes())).To(Equal(backwards))
		Eventually(events).WithArguments(fleet).Should(ContainElement(HavePrefix("Normal Uninstalling")))
	})

	It("happens when the operator was down at the deletion", func() {
		rm := installOnHost()
		whileDown(func() { remove(rm) })
		expectUninstalled(rm)
	})

	DescribeTable("does not depend on the spec",
		func(field string) {
			rm := installOnHost()
			setSpec(rm, hosted("host", fleet, field))
			awaitStatus(rm)
			undecoded := rolloutManager(fleet, rm.Name)
			remove(undecoded)
			expectUninstalled(undecoded)
		},
		Entry("being valid", "image: Not An Image"),
		Entry("being readable", "controllerResources: {limits: {cpu: '1e1.5'}}"),
		Entry("having the scope of the install", "namespaceScoped: true, suspend: true"),
	)

	It("shows the step that it is stuck at, and is resumed after a crash", func() {
		rm := installOnHost()
		lift := protectAccount(fleet)
		remove(rm)
		awaitStatus(rm, haveStep("Controller", v1alpha1.StepDone), haveStep("ServiceAccount", v1alpha1.StepFailed))
		onHost(func() { awaitAbsent(deployment(fleet)) })
		whileDown(lift)
		expectUninstalled(rm)
	})

	It("leaves a user's data, even what was added while the operator was down", func() {
		rm := installOnHost()
		onHost(func() { patch(pluginConfig(fleet), "data: {theirs: kept}") })
		whileDown(func() {
			onHost(func() { patch(notificationSecret(fleet), "stringData: {token: kept}") })
			remove(rm)
		})
		awaitAbsent(rm)
		onHost(func() {
			awaitAbsent(deployment(fleet))
			Expect(get(pluginConfig(fleet)).Data).To(HaveKey("theirs"))
			Expect(get(notificationSecret(fleet)).Data).To(HaveKey("token"))
		})
	})

	It("takes the aggregate roles with the last install, and the connection with the last RolloutManager", func() {
		first, last := installOnHost("namespaceScoped: true"), submit(fleet, "last",
			hosted("host", fleet+"-last", "namespaceScoped: true"))
		awaitReconciled(last)
		Expect(connections()).To(Equal(1.0))
		var before map[string]types.UID
		onHost(func() { before = uids(aggregateRoles()...) })
		remove(first)
		awaitAbsent(first)
		onHost(func() {
			awaitAbsent(tenantInstall(fleet)...)
			Expect(uids(aggregateRoles()...)).To(Equal(before))
		})
		Expect(connectionsUp()).To(Equal(1.0))

		remove(last)
		onHost(func() { awaitAbsent(aggregateRoles()...) })
		Eventually(connections).Should(BeZero())
	})

	It("takes the aggregate roles when installs with different Secrets are deleted together", func() {
		for _, name := range []string{"a", "b", "c"} {
			storeKubeconfig(name, "kubeconfig", credentialsFor(host, remoteAccount))
			awaitReconciled(submit(fleet, name, hosted(name, fleet+name, "namespaceScoped: true")))
		}
		Expect(admin.DeleteAllOf(ctx, &v1alpha1.RolloutManager{}, client.InNamespace(fleet))).To(Succeed())
		onHost(func() { awaitAbsent(aggregateRoles()...) })
	})

	It("is left out with Orphan, and a new RolloutManager takes the install as it is", func() {
		rm := installOnHost("deletionPolicy: Orphan")
		var before map[string]types.UID
		onHost(func() { before = uids(clusterInstall(fleet)...) })
		expectLeftBehind(rm, func() { remove(rm) })

		rm = installOnHost()
		onHost(func() { Expect(uids(clusterInstall(fleet)...)).To(Equal(before)) })
		remove(rm)
		expectUninstalled(rm)
	})

	It("waits for a Secret that is missing", func() {
		rm := installOnHost()
		remove(fleetSecret("host"))
		awaitFailure(rm, "InvalidKubeconfig")
		remove(rm)
		awaitFailure(rm, "InvalidKubeconfig", "Orphan")
		storeKubeconfig("host", "kubeconfig", credentialsFor(host, remoteAccount))
		expectUninstalled(rm)
	})

	It("is given up, with a warning, when a terminating namespace has lost the Secret", func() {
		rm := installOnHost()
		expectLeftBehind(rm, func() {
			remove(fleetSecret("host"))
			// A terminating namespace would answer this Event with a 403.
			Eventually(events).WithArguments(fleet).Should(ContainElement(HavePrefix("Warning InvalidKubeconfig")))
			remove(namespaceObject(fleet))
			remove(rm)
		})
		Eventually(func() ([]eventsv1.Event, error) {
			var list eventsv1.EventList
			err := admin.List(ctx, &list, client.InNamespace(metav1.NamespaceDefault))
			return list.Items, err
		}).Should(ContainElement(And(
			HaveField("Type", "Warning"), HaveField("Reason", "InstallOrphaned"), HaveField("Note",
				ContainSubstring(fleet+"/main")))))
	})
}
