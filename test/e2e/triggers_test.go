//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const (
	// testAction takes a container's image and command, and a timeout.
	testAction = `{name: test, wait: {timeout: %[2]s},
		create: {resource: {apiVersion: batch/v1, kind: Job, spec: {backoffLimit: 0, template: {spec: {
		restartPolicy: Never, terminationGracePeriodSeconds: 1,
		securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}},
		containers: [{name: test, terminationMessagePolicy: FallbackToLogsOnError, %[1]s,
		securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}}}}}`
	gateSpec = `{dependencies: [{name: paused, rollout: %s, event: Paused}],
		actions: [%s, {name: promote, rollout: Promote}], onFailure: [{name: abort, rollout: Abort}]}`
	pairSpec = `{dependencies: [{name: front, rollout: front, event: Paused},
		{name: back, rollout: back, event: Paused}], actions: [%s]}`
)

// copyTest passes if the file exists.
func copyTest(file string) string {
	return fmt.Sprintf(testAction,
		fmt.Sprintf("image: %q, command: [/bin/cp, %s, /dev/null]", os.Getenv("E2E_PLUGIN_IMAGE"), file), "5m")
}

// newShop makes a namespace with the sample account.
func newShop(ctx context.Context) string {
	GinkgoHelper()
	namespace := cluster.NewNamespace(ctx)
	cluster.Kubectl(ctx, "apply", "--namespace", namespace, "--filename", "../../config/samples/accounts/release-bot.yaml")
	return namespace
}

func jobsIn(ctx context.Context, namespace string) ([]batchv1.Job, error) {
	var list batchv1.JobList
	err := cluster.List(ctx, &list, client.InNamespace(namespace))
	return list.Items, err
}

func armTrigger(ctx context.Context, namespace, name, spec string) *v1alpha1.RolloutTrigger {
	GinkgoHelper()
	trigger := &v1alpha1.RolloutTrigger{ObjectMeta: testenv.Named(namespace, name)}
	Expect(yaml.UnmarshalStrict([]byte(spec), &trigger.Spec)).To(Succeed())
	trigger.Spec.ServiceAccountName = "release-bot"
	Expect(cluster.Create(ctx, trigger)).To(Succeed())
	Eventually(ctx, framework.Fetch(ctx, cluster, trigger)).
		Should(HaveField("Status.Conditions", HaveEach(HaveField("Reason", "Success"))))
	return trigger
}

func awaitOnlyRun(ctx context.Context, trigger *v1alpha1.RolloutTrigger, phase v1alpha1.TriggerPhase, message any) {
	GinkgoHelper()
	Eventually(ctx, framework.Fetch(ctx, cluster, trigger)).Should(
		HaveField("Status.Runs", ConsistOf(And(HaveField("Phase", phase), HaveField("Message", message)))), trigger.Name)
}

var _ = Describe("RolloutTriggers", func() {
	// The four cases run side by side, as each mostly waits for pods.
	It("promote on a pass, abort on a failure or a hang, and wait for both of two Rollouts", func(ctx SpecContext) {
		cluster.Operator.RunWith(ctx, cluster.ClusterScoped())
		cluster.Install(ctx, cluster.NewNamespace(ctx), v1alpha1.RolloutManagerSpec{})
		namespace := newShop(ctx)
		rollouts := map[string]*framework.Rollout{}
		for _, name := range []string{"passes", "fails", "hangs", "front", "back"} {
			rollouts[name] = cluster.CreateNamedRollout(ctx, namespace, name)
		}
		passes := armTrigger(ctx, namespace, "passes", fmt.Sprintf(gateSpec, "passes", copyTest("/bin/cp")))
		fails := armTrigger(ctx, namespace, "fails", fmt.Sprintf(gateSpec, "fails", copyTest("/missing")))
		hangs := armTrigger(ctx, namespace, "hangs",
			fmt.Sprintf(gateSpec, "hangs", fmt.Sprintf(testAction, `image: "${{ event.images[0] }}"`, "5s")))
		pair := armTrigger(ctx, namespace, "pair", fmt.Sprintf(pairSpec, copyTest("/bin/cp")))

		for name, rollout := range rollouts {
			rollout.AwaitHealthy(ctx)
			if name != "back" {
				rollout.ChangeImage(ctx)
			}
		}
		Eventually(ctx, framework.Fetch(ctx, cluster, pair)).
			Should(HaveField("Status", And(HaveField("Met", HaveKey("front")), HaveField("Runs", BeEmpty()))))
		rollouts["back"].ChangeImage(ctx)

		awaitOnlyRun(ctx, passes, v1alpha1.TriggerSucceeded, BeEmpty())
		rollouts["passes"].AwaitPromoted(ctx)
		const why = `container test exited with code 1: .*/missing`
		awaitOnlyRun(ctx, fails, v1alpha1.TriggerFailed, MatchRegexp(why))
		rollouts["fails"].AwaitAborted(ctx)
		Eventually(ctx, func() string {
			return cluster.Kubectl(ctx, "describe", "rollouts.argoproj.io/fails", "--namespace", namespace)
		}).Should(MatchRegexp(`Warning +TriggerAbort .*RolloutTrigger fails applied Abort to revision 2, .*` + why))
		awaitOnlyRun(ctx, hangs, v1alpha1.TriggerFailed, ContainSubstring("timed out after 5s, and was deleted"))
		Expect(cluster.Kubectl(ctx, "get", "pods", "--namespace", namespace)).NotTo(ContainSubstring("hangs-test-"))
		rollouts["hangs"].AwaitAborted(ctx)
		awaitOnlyRun(ctx, pair, v1alpha1.TriggerSucceeded, BeEmpty())
		rollouts["front"].AwaitPause(ctx)
		rollouts["back"].AwaitPause(ctx)

		Expect(jobsIn(ctx, namespace)).To(ConsistOf(HaveField("Name", HavePrefix("passes-")),
			HaveField("Name", HavePrefix("fails-")), HaveField("Name", HavePrefix("pair-"))))

		By("deleting the triggers as someone with the built-in role edit, which takes their Jobs")
		cluster.Kubectl(ctx, "create", "rolebinding", "editor", "--namespace", namespace, "--clusterrole", "edit",
			"--user", "editor")
		Eventually(ctx, func() string {
			return cluster.Kubectl(ctx, "auth", "can-i", "--list", "--namespace", namespace, "--as", "editor")
		}).Should(ContainSubstring("rollouttriggers.argoproj.io"))
		cluster.Kubectl(ctx, "delete", "rollouttriggers.argoproj.io", "--all", "--namespace", namespace, "--as", "editor")
		Eventually(ctx, jobsIn).WithArguments(namespace).Should(BeEmpty())
	})
})
