package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

func notificationConfig(ns string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(ns, "argo-rollouts-notification-configmap")}
}

var _ = Describe("The notification ConfigMap", func() {
	const notifying = `{notifications: {
		services: {slack: 'token: $slack-token # as written'}, templates: {hello: {message: Hello}},
		subscriptions: [{recipients: ['slack:releases']}]}}`
	var ns string
	rendered := map[string]string{
		"service.slack":  "token: $slack-token # as written",
		"template.hello": "message: Hello\n",
		"subscriptions":  "- recipients:\n  - slack:releases\n",
	}
	theirs := map[string]string{"template.theirs": "message: Mine"}

	BeforeEach(func() {
		useOperator(clusterScoped)
		ns = newNamespace()
	})

	createTheirs := func() {
		configMap := notificationConfig(ns)
		configMap.Data = theirs
		create(configMap)
	}

	It("follows the field without restarting the controller, and goes with it", func() {
		rm := install(ns, "{}")
		awaitAbsent(notificationConfig(ns))
		generation := get(deployment(ns)).Generation

		reconfigure(rm, notifying)
		Expect(get(notificationConfig(ns))).To(And(beControlledBy(rm), HaveField("Data", Equal(rendered))))
		reconfigure(rm, "{notifications: {defaults: true}}")
		Expect(get(notificationConfig(ns)).Data).
			To(And(HaveKey("trigger.on-rollout-completed"), Not(HaveKey("service.slack"))))
		reconfigure(rm, "{}")
		awaitAbsent(notificationConfig(ns))
		Expect(get(deployment(ns)).Generation).To(Equal(generation))
	})

	It("is repaired", func() {
		install(ns, notifying)
		patch(notificationConfig(ns), "data: {template.hello: broken, subscriptions: null}")
		Eventually(read(notificationConfig(ns))).Should(HaveField("Data", Equal(rendered)))
		remove(notificationConfig(ns))
		Eventually(read(notificationConfig(ns))).Should(HaveField("Data", Equal(rendered)))
	})

	It("is the user's while the field is unset, and a conflict once it is set", func() {
		createTheirs()
		before := versions(notificationConfig(ns))
		rm := install(ns, "{}")

		setSpec(rm, notifying)
		Expect(awaitFailure(rm, "Conflict", notificationConfig(ns).Name)).To(haveStep("Notifications", v1alpha1.StepFailed))
		reconfigure(rm, "{}")
		settle()
		Expect(versions(notificationConfig(ns))).To(Equal(before))
	})

	It("keeps a user's key, which outlives the field", func() {
		rm := install(ns, notifying)
		patch(notificationConfig(ns), "data: {template.theirs: 'message: Mine'}")
		reconfigure(rm, "{notifications: {defaults: true}}")
		Expect(get(notificationConfig(ns)).Data).To(And(HaveKey("template.theirs"), HaveKey("template.rollout-paused")))

		reconfigure(rm, "{}")
		settle()
		Expect(get(notificationConfig(ns))).To(And(haveNoOwner(), HaveField("Data", Equal(theirs))))
	})

	It("stays as it was over a bad entry, whose content is not reported", func() {
		rm := install(ns, notifying)
		settle()
		before := versions(notificationConfig(ns))

		setSpec(rm, "{notifications: {defaults: true, services: {slack: 'token: [xoxb-private'}}}")
		status := awaitFailure(rm, "InvalidSpec", "spec.notifications.services[slack]")
		Expect(status.Conditions).NotTo(ContainElement(HaveField("Message", ContainSubstring("xoxb-private"))))
		settle()
		Expect(versions(notificationConfig(ns))).To(Equal(before))
	})

	It("is not written at a restart", func() {
		makeAvailable(install(ns,
			"{notifications: {defaults: true, services: {webhook.a: {url: $a}, webhook.b: {url: $b}}}}"))
		settle()
		writes := recordInstallWrites()
		restartOperator()
		Expect(writes()).To(BeEmpty())
	})

	Describe("of each namespace", func() {
		It("is read once selfService is set", func() {
			const flag = "--self-service-notification-enabled"
			rm := install(ns, notifying)
			Expect(container(ns).Args).NotTo(ContainElement(flag))
			reconfigure(rm, "{notifications: {selfService: true}}")
			Expect(container(ns).Args).To(ContainElement(flag))
		})

		DescribeTable("cannot be asked for without the rights to read it",
			func(fields, message string) {
				object := rolloutManager(ns, "main")
				object.Object["spec"] = parse[map[string]any]("{notifications: {selfService: true}, " + fields + "}")
				Expect(admin.Create(ctx, object)).To(MatchError(ContainSubstring(message)))
			},
			EntryDescription("%[1]s"),
			Entry(nil, "namespaceScoped: true", "cannot be used with namespaceScoped"),
			Entry(nil, "rbac: {listSecrets: false}", "cannot be used with rbac.listSecrets: false"),
		)
	})
})
