package controllers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

func joinSpecs() {
	const eks = "arn:aws:eks:eu-west-1:1:cluster/Prod"
	var contexts string
	run := func(command, context string, flags ...string) (string, error) {
		GinkgoHelper()
		return runManager(contexts, slices.Concat([]string{command, "--context", context, "-n", fleet}, flags)...)
	}
	renewNow := func(secret *corev1.Secret) {
		patch(secret, "metadata: {annotations: {rolloutmanager.argoproj.io/renew-now: 'true'}}")
	}
	accessOnHost := func() (names []string) {
		onHost(func() { names = accessObjects() })
		return names
	}

	BeforeEach(func() {
		contexts = administratorsContexts(map[string]*testenv.Cluster{"east": host, "host": host, eks: host})
		// A renewed Secret that stayed would keep the operators of later specs busy.
		DeferCleanup(func() {
			for _, secret := range listOf("v1", "Secret", client.InNamespace(fleet)) {
				remove(&secret)
			}
		})
	})

	It("gives a Secret that installs, is renewed without a break, and is revoked by leaving", underRaceDetector, func() {
		before, secret := accessOnHost(), fleetSecret("east")
		Expect(run("join", "east", "--label", "env=staging", "--token-lifetime", "10m")).To(And(
			ContainSubstring("The operator has reached the cluster"), ContainSubstring("which never expires")))
		Expect(get(secret)).To(And(haveLabel(v1alpha1.LabelCluster, "true"), haveLabel("env", "staging")))
		_, token := tokenIn(secret)
		Expect(token.Lifetime()).To(Equal(10 * time.Minute))
		Expect(metric("rolloutmanager_token_expiration_timestamp_seconds", "namespace="+fleet, "secret=east")).
			To(BeEquivalentTo(token.ExpiresAt.Unix()))
		requests := recordAccount(host, token.Account.Name)
		rm := install(fleet, hosted("east", fleet))
		serveUntil(host.Client, rm, havePhase(v1alpha1.PhaseAvailable))

		By("renewing, and joining again")
		settle()
		untouched, old := versions(rm), get(secret).Data
		renewNow(secret)
		Eventually(read(secret)).Should(HaveField("Data", Not(Equal(old))))
		Expect(run("join", "east", "--label", "region=eu")).To(ContainSubstring("has reached"))
		Expect(get(secret)).To(And(haveLabel("env", "staging"), haveLabel("region", "eu")))
		kubeconfig, token := tokenIn(secret)
		Expect(token.Lifetime()).To(Equal(10 * time.Minute))
		Eventually(connectionsUp).Should(Equal(1.0))
		settle()
		Expect(versions(rm)).To(Equal(untouched), "the status should not have changed")
		Expect(requests()).NotTo(ContainElement(beForbidden()))

		By("warning of a token that cannot be renewed, while the install still works")
		onHost(func() { remove(&rbacv1.RoleBinding{ObjectMeta: named("kube-system", token.Account.Name+"-token")}) })
		Eventually(func() error {
			_, err := kubeconfig.RequestToken(ctx, token)
			return err
		}).Should(HaveOccurred())
		renewNow(secret)
		Eventually(eventsOn).WithArguments(fleet, "RolloutManager").Should(ContainElement(And(
			HavePrefix("Warning TokenNotRenewed"), ContainSubstring("valid until"), ContainSubstring("manager join again"))))
		Expect(metric("rolloutmanager_token_renewal_failing", "secret=east")).To(Equal(1.0))
		Expect(run("join", "east")).To(ContainSubstring("has reached"))
		Eventually(metric).WithArguments("rolloutmanager_token_renewal_failing").Should(BeZero())
		Expect(fmt.Sprint(eventsOn(fleet, "RolloutManager"), eventsOn(fleet, "Secret"), get(rm).Status, operator.Log())).
			NotTo(MatchRegexp(testenv.AnyToken))

		By("leaving")
		Expect(run("leave", "east")).Error().To(MatchError(ContainSubstring("delete rolloutmanager main")))
		remove(rm)
		awaitAbsent(rm)
		Expect(run("leave", "hub", "--name", "east")).Error().To(MatchError(ContainSubstring("another cluster")))
		Expect(run("leave", "east")).To(ContainSubstring("east has left"))
		Expect(run("leave", "east")).To(ContainSubstring("no Secret"))
		Eventually(accessOnHost).Should(ConsistOf(before))
		Eventually(metricsOf).WithArguments(operator).ShouldNot(HaveKey("rolloutmanager_token_renewal_failing"))
	})

	It("takes over a Secret that was made by hand for the cluster, and no other", func() {
		create(&corev1.Secret{ObjectMeta: named(fleet, "east"), StringData: map[string]string{"password": "theirs"}})
		before := accessOnHost()
		Expect(run("join", "east")).Error().To(MatchError(ContainSubstring("pass another --name")))
		Expect(run("join", "hub", "--name", "host")).Error().To(MatchError(ContainSubstring("pass another --name")))
		Expect(run("leave", "host")).Error().To(MatchError(ContainSubstring("did not make")))
		Expect(accessOnHost()).To(Equal(before))

		rm := installOnHost()
		Expect(run("join", "host")).To(ContainSubstring("has reached"))
		reconfigure(rm, hosted("host", fleet, "networkPolicy: {enabled: false}"))
		Expect(run("join", eks)).Error().To(MatchError(ContainSubstring("has joined as host")))
		Expect(run("join", "hub", "--name", "host")).Error().To(MatchError(ContainSubstring("another cluster")))
	})

	It("names a cloud's context, says when the hub cannot reach it, and forgets one that is gone", func() {
		addresses, err := testenv.FreeAddresses(ctx, 1)
		Expect(err).NotTo(HaveOccurred())
		onCluster := accessOnHost()
		Expect(run("join", eks, "--server", "https://"+addresses[0], "--account-namespace", fleet, "--wait", "3s")).Error().
			To(MatchError(And(ContainSubstring("connection refused"), ContainSubstring("pass --server"))))
		Expect(run("join", eks, "--wait", "0")).To(ContainSubstring(addresses[0] + ", as the account " + fleet + "/"))
		secret := get(fleetSecret("arn-aws-eks-eu-west-1-1-cluster-prod"))
		Expect(runManager(contexts, "leave", "-n", fleet, "--name", secret.Name, "--hub-only")).
			To(ContainSubstring("run this again without --hub-only"))
		awaitAbsent(secret)
		Expect(run("leave", eks)).Error().NotTo(HaveOccurred())
		Expect(accessOnHost()).To(ConsistOf(onCluster))

		By("joining the hub itself, in a namespace that the operator does not admit")
		before := accessObjects()
		flags := []string{"--context", "hub", "-n", fleet + "-new"}
		Expect(runManager(contexts, append([]string{"join", "--wait", "1s"}, flags...)...)).
			To(ContainSubstring("check that it runs, with " + fleet + "-new in REMOTE_CLUSTER_NAMESPACES"))
		Expect(runManager(contexts, append([]string{"leave"}, flags...)...)).To(ContainSubstring("has left"))
		Expect(accessObjects()).To(ConsistOf(before))
	})

	It("with --agent runs the operator's image, whose token renews itself too", func() {
		_, err := cluster.AdmitAgent(ctx, newNamespace())
		Expect(err).NotTo(HaveOccurred())
		for ns, image := range map[string]string{fleet: "impostor", testenv.OperatorNamespace: "example.com/manager:v1"} {
			DeferCleanup(remove, create(manifest(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %s},
				spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
				spec: {serviceAccountName: %[2]s, containers: [{name: manager, image: %q}]}}}}`,
				ns, testenv.OperatorAccount, image)))
		}
		name := fleet + "-east"
		onHub, onCluster := accessObjects(), accessOnHost()
		Expect(run("join", "east", "--name", name, "--agent", "--label", "env=staging", "--wait", "0")).Error().
			NotTo(HaveOccurred())
		Expect(get(namespaceObject(name))).To(haveLabel("env", "staging"))

		secret := &corev1.Secret{ObjectMeta: named(testenv.AgentNamespace, "hub")}
		deployed := &appsv1.Deployment{ObjectMeta: named(testenv.AgentNamespace, testenv.AgentAccount)}
		file := filepath.Join(GinkgoT().TempDir(), "hub")
		var pod corev1.Container
		onHost(func() {
			pod = get(deployed).Spec.Template.Spec.Containers[0]
			Expect(get(secret).Data).To(HaveKeyWithValue("cluster-name", []byte(name)))
			Expect(os.WriteFile(file, get(secret).Data["kubeconfig"], 0o600)).To(Succeed())
		})
		Expect(pod.Image).To(Equal("example.com/manager:v1"))
		here, there := recordUser(host, testenv.AgentUser), recordUser(cluster, testenv.AgentUserOnHub(name))
		agent, err := host.StartAgent(ctx, file, name, testenv.OperatorOptions{
			Args: []string{pod.Args[len(pod.Args)-1], "--zap-log-level=10"},
		})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(agent.Kill)
		Eventually(agent.Log).Should(And(ContainSubstring("Renewed a token"), ContainSubstring("The hub is up to date")))

		By("joining again, which keeps what was tuned, and takes no order from the hub's Secret")
		const tuned = `spec: {template: {spec: {containers: [{name: manager, image: old, 
			args: [agent, --cluster-name, east, --heartbeat, 5s],
			resources: {limits: {memory: 1Gi}}}]}}}`
		onHost(func() { patch(deployed, tuned) })
		patch(fleetSecret(name), "metadata: {labels: {pod-security.kubernetes.io/enforce: privileged}}")
		Expect(run("join", "east", "--name", name)).To(ContainSubstring("The agent has reached the hub"))
		Expect(get(namespaceObject(name)).Labels).To(And(HaveKey("env"), Not(HaveKey(HavePrefix("pod-security")))))
		onHost(func() {
			Expect(get(deployed).Spec.Template.Spec.Containers).To(HaveExactElements(And(HaveField("Image", pod.Image),
				HaveField("Args", append(pod.Args, "--heartbeat", "5s")),
				HaveField("Resources.Limits", HaveKeyWithValue(corev1.ResourceMemory, resource.MustParse("1Gi"))))))
		})
		Expect(append(here(), there()...)).NotTo(ContainElement(beForbidden()))
		Expect(agent.Log()).NotTo(MatchRegexp(testenv.AnyToken))
		agent.Kill()

		By("refusing to take that agent, or its name, for another")
		other := newNamespace()
		Expect(runManager(contexts, "join", "--context", "east", "-n", other, "--agent")).Error().
			To(MatchError(ContainSubstring("already reports to")))
		Expect(runManager(contexts, "join", "--context", "hub", "-n", other, "--name", name, "--agent")).Error().
			To(MatchError(ContainSubstring("is that of the cluster with ID")))

		By("moving to another namespace, and leaving from the first")
		moved := []string{"--context", "east", "-n", other, "--name", name}
		Expect(runManager(contexts, append([]string{"join", "--agent", "--wait", "0"}, moved...)...)).Error().
			NotTo(HaveOccurred())
		Expect(run("leave", "east", "--name", name)).To(ContainSubstring("is not this join's, and stays"))
		awaitPresent(&corev1.ServiceAccount{ObjectMeta: named(name, testenv.AgentAccount)})
		onHost(func() { awaitPresent(deployed) })

		By("leaving with no Secret, and with a namespace that has found another use")
		remove(&corev1.Secret{ObjectMeta: named(other, name)})
		theirs := create(&corev1.Secret{ObjectMeta: named(name, "theirs")})
		Expect(runManager(contexts, append([]string{"leave"}, moved...)...)).To(ContainSubstring(name + " stays"))
		Expect(get(namespaceObject(name))).To(And(HaveField("DeletionTimestamp", BeNil()), Not(haveLabel("env", "staging"))))
		remove(theirs)
		Expect(accessObjects()).To(ConsistOf(onHub))
		Expect(accessOnHost()).To(ConsistOf(onCluster))
	})

	It("with --agent=false removes the agent, and neither the cluster nor a namespace that it did not make", func() {
		_, err := cluster.AdmitAgent(ctx, newNamespace())
		Expect(err).NotTo(HaveOccurred())
		home, name := namespaceObject(testenv.AgentNamespace), fleet+"-hub"
		Expect(client.IgnoreAlreadyExists(admin.Create(ctx, home))).To(Succeed())
		agent := &appsv1.Deployment{ObjectMeta: named(testenv.AgentNamespace, testenv.AgentAccount)}
		Expect(run("join", "hub", "--name", name, "--agent", "--wait", "0")).Error().NotTo(HaveOccurred())
		awaitPresent(agent)

		Expect(run("join", "hub", "--name", name, "--agent=false")).To(ContainSubstring("The operator has reached"))
		awaitAbsent(agent)
		Expect(get(namespaceObject(name)).DeletionTimestamp).NotTo(BeNil())
		Expect(get(home).DeletionTimestamp).To(BeNil())
		Expect(run("leave", "hub", "--name", name)).To(ContainSubstring("has left"))
	})
}
