package controllers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/cli/overview"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var _ = Describe("manager status", func() {
	var ns, binary, kubeconfig string

	// The user may list and watch Rollouts in one namespace, and nothing else.
	BeforeEach(func() {
		ns = newNamespace()
		create(botAccount(ns))
		create(&rbacv1.Role{ObjectMeta: named(ns, botName)})
		create(manifest(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: %s, name: %[2]s},
			roleRef: {kind: Role, name: %[2]s}, subjects: [{kind: ServiceAccount, name: %[2]s}]}`, ns, botName))
		setBotRights(ns, rule("argoproj.io", "rollouts", "list watch"))
		var err error
		binary, err = cluster.Manager(ctx)
		Expect(err).NotTo(HaveOccurred())
		kubeconfig, err = cluster.KubeconfigFor(ctx, ns, botName)
		Expect(err).NotTo(HaveOccurred())
	})

	status := func(args ...string) string {
		GinkgoHelper()
		command := exec.CommandContext(ctx, binary, append([]string{"status"}, args...)...)
		command.Stderr, command.Env = GinkgoWriter, []string{"KUBECONFIG=" + kubeconfig}
		output, err := command.Output()
		Expect(err).NotTo(HaveOccurred())
		return string(output)
	}

	It("shows installs, Rollouts, triggers and fleets, with trouble first, to a user who may only list them", func() {
		useOperator(clusterScoped)
		makeAvailable(install(ns, "{}"))
		createRollout(ns, "a-healthy")
		setImage(createRollout(ns, "b-edited"), "app:2")
		observeRollout(createRollout(ns, "c-failing"), `{phase: Degraded, message: "bad\e]0;title\a\x9b2J\u202e\nrow"}`)
		shop, web := newShop()
		armTrigger(shop, "a-idle", jobOnPause+", when: 'false'")
		armTrigger(shop, "b-failed", gateOnPause)
		pauseNextRevision(web)
		endJob(awaitJob(shop), batchv1.JobFailed)
		patch(namespaceObject(ns), fmt.Sprintf("{metadata: {labels: {fleet: %s}}}", ns))
		DeferCleanup(remove, create(manifest(`{apiVersion: argoproj.io/v1alpha1, kind: RolloutFleet, metadata: {name: %s},
			spec: {clusterSelector: {matchLabels: {fleet: %[1]s}}}}`, ns)))
		DeferCleanup(remove, create(&rbacv1.ClusterRole{
			ObjectMeta: named("", ns),
			Rules: []rbacv1.PolicyRule{
				rule("argoproj.io", "rolloutmanagers rolloutmanagersets rollouts rollouttriggers rolloutfleets", "list"),
			},
		}))
		DeferCleanup(remove,
			create(manifest(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %s},
			roleRef: {kind: ClusterRole, name: %[1]s},
			subjects: [{kind: ServiceAccount, namespace: %[1]s, name: %s}]}`, ns, botName)))
		awaitBotMay(ns, rule("argoproj.io", "rolloutfleets", "list"))

		Eventually(func() string { return status() }).Should(And(
			MatchRegexp(ns+` +main +Available +v\S+ +Cluster`),
			MatchRegexp(
				`(?s)c-failing +Degraded [^\n]+ bad�]0;title��2J� row\n.*b-edited +Progressing .*`+
					`a-healthy +Healthy +1 +4/4 +100 +1/1\n`),
			MatchRegexp(`b-failed +Failed +web +2 +0 +1 +0 +action test failed.*\n.* a-idle +Ready`),
			MatchRegexp(ns+` +Unknown +1 +1 .* silent: `+ns)))
		Expect(status("-n", "default")).
			To(And(ContainSubstring("Rollouts in default\nnone\n"), Not(ContainSubstring("Available"))))
	})

	It("reads in pages, from the context that is named, and says what the user may not read", func() {
		const count = 201
		DeferCleanup(func() { Expect(admin.DeleteAllOf(ctx, rolloutNamed(ns, ""), client.InNamespace(ns))).To(Succeed()) })
		for i := range count {
			create(canary(ns, fmt.Sprint("app-", i)))
		}
		config, err := clientcmd.LoadFromFile(kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		config.CurrentContext = ""
		Expect(clientcmd.WriteToFile(*config, kubeconfig)).To(Succeed())
		recording, err := cluster.Record(botUser(ns))
		Expect(err).NotTo(HaveOccurred())

		var seen overview.Overview
		Expect(json.Unmarshal([]byte(status("--context", botName, "-n", ns, "-o", "json")), &seen)).To(Succeed())
		Expect(seen.Rollouts.Items).To(HaveLen(count))
		Expect(seen.Rollouts.Problem).To(BeNil())
		Expect(seen.Installs.Problem).To(HaveField("Reason", overview.Forbidden))
		Expect(seen.Fleets.Problem).To(HaveField("Message", ContainSubstring(`cannot list resource "rolloutfleets"`)))
		Eventually(recording.Requests).Should(And(HaveLen(6), HaveEach(HaveField("URI", ContainSubstring("limit=200")))))
	})

	It("follows changes, and owns up to a watch that is broken", func() {
		web := createRollout(ns, "web")
		proxy, err := cluster.StartProxy()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(proxy.Close)
		working, breakWatches := context.WithCancel(ctx)
		defer breakWatches()
		proxy.SetHook(func(call *testenv.Call) {
			if working.Err() != nil {
				call.Refuse(http.StatusServiceUnavailable)
				return
			}
			call.PassUntil(working)
		})
		rerouted, err := proxy.Reroute(kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		process, err := cluster.StartProcess(binary, []string{"status", "--kubeconfig", rerouted, "-n", ns, "--watch"}, nil)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(process.Kill)
		latest := func() string { return process.Log()[max(strings.LastIndex(process.Log(), "--- "), 0):] }

		Eventually(latest).Should(MatchRegexp(`web +Healthy`))
		pauseRollout(progressRollout(web), 1)
		Eventually(latest).Should(MatchRegexp(`web +Paused +2 +1/4 +20`))
		printed := process.Log()
		patch(web, "{metadata: {labels: {not: shown}}}")
		// A later change could be printed together with this one, and so would prove nothing.
		Consistently(process.Log).Should(Equal(printed))

		breakWatches()
		Eventually(latest).Should(MatchRegexp(`may be out of date: cannot read Rollouts.*\n.*\n.* web +Paused`))
		remove(web)
		proxy.SetHook(nil)
		Eventually(latest).Should(ContainSubstring("Rollouts in " + ns + "\nnone\n"))
		Expect(process.Stop()).To(Succeed())
		Expect(process.Log()).NotTo(Or(ContainSubstring("\x1b"), ContainSubstring("Cannot watch")))
	})
})
