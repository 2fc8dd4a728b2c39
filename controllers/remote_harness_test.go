package controllers_test

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

const remoteAccount = testenv.RemoteAccount

var (
	// host is the second cluster. The specs of this container share it.
	host *testenv.Cluster
	// fleet is the present spec's namespace on the operator's cluster. It has the Secret "host".
	fleet string

	fleetsAllowed = strings.Replace(clusterScoped, "CLUSTER_SCOPED_ARGO_ROLLOUTS", "REMOTE_CLUSTER", 1)
)

var _ = Describe("On a host cluster", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		var err error
		host, err = testenv.Start()
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(host.Stop)
		DeferCleanup(func() { host = nil })
		Expect(host.CreateRemoteAccount(ctx)).NotTo(BeEmpty())
		// The first spec's install brings the host its CRDs.
		waitPatiently()
	})
	AfterEach(waitAsUsual)

	BeforeEach(func() {
		useOperator(clusterScoped, fleetsAllowed)
		fleet = newNamespace()
		storeKubeconfig("host", "kubeconfig", credentialsFor(host, remoteAccount))
		requests := recordAccount(host, remoteAccount)
		DeferCleanup(func() {
			resetHost()
			Expect(requests()).NotTo(ContainElement(beForbidden()), "config/remote must cover everything that the operator does")
		})
	})

	Describe("an install", underRaceDetector, remoteInstallSpecs)
	Describe("an uninstall", remoteUninstallSpecs)
	Describe("competition", remoteCompetitionSpecs)
	Describe("the guard", remoteGuardSpecs)
	Describe("a restore", remoteRestoreSpecs)
	Describe("the connection", remoteConnectionSpecs)
	Describe("Argo CD's cluster Secret", argoCDSecretSpecs)
	Describe("the copy of a notification Secret", notificationCopySpecs)
	Describe("a set", setSpecs)
	Describe("manager join", joinSpecs)
})

// onHost points the helpers that read and write objects at the host cluster while do runs.
func onHost(do func()) {
	GinkgoHelper()
	admin = host.Client
	defer func() { admin = cluster.Client }()
	do()
}

// credentialsForHome lets the operator's own cluster stand in as a host cluster for one spec.
func credentialsForHome() *clientcmdapi.Config {
	GinkgoHelper()
	made, err := cluster.CreateRemoteAccount(ctx)
	Expect(err).NotTo(HaveOccurred())
	requests := recordAccount(cluster, remoteAccount)
	DeferCleanup(func() {
		resetHost()
		Expect(requests()).NotTo(ContainElement(beForbidden()))
		for _, object := range made {
			remove(object)
		}
	})
	return credentialsFor(cluster, remoteAccount)
}

// resetHost releases every RolloutManager, whatever state its cluster is in.
func resetHost() {
	GinkgoHelper()
	orphan := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"deletionPolicy": "Orphan"}}`))
	for _, manager := range listOf("argoproj.io/v1alpha1", "RolloutManager") {
		spec, _ := manager.Object["spec"].(map[string]any)
		if spec["hostCluster"] != nil {
			Expect(client.IgnoreNotFound(admin.Patch(ctx, &manager, orphan))).To(Succeed())
		}
		remove(&manager)
		awaitAbsent(&manager)
	}
	Eventually(connections).Should(BeZero())
	onHost(func() {
		for _, object := range clusterObjects() {
			remove(object)
		}
		// An orphaned controller would keep the aggregate roles from going.
		for _, orphan := range listOf("apps/v1", "Deployment") {
			remove(&orphan)
		}
	})
}

// credentialsFor returns a kubeconfig with a new token for an account in kube-system.
func credentialsFor(target *testenv.Cluster, account string) *clientcmdapi.Config {
	GinkgoHelper()
	path, err := target.KubeconfigFor(ctx, metav1.NamespaceSystem, account)
	Expect(err).NotTo(HaveOccurred())
	config, err := clientcmd.LoadFromFile(path)
	Expect(err).NotTo(HaveOccurred())
	return config
}

// storeKubeconfig creates or replaces a Secret in the fleet's namespace.
func storeKubeconfig(name, key string, config *clientcmdapi.Config) {
	GinkgoHelper()
	file, err := clientcmd.Write(*config)
	Expect(err).NotTo(HaveOccurred())
	secret := fleetSecret(name)
	secret.Data = map[string][]byte{key: file}
	if admin.Update(ctx, secret) != nil {
		create(secret)
	}
}

// useNarrowedAccount points the Secret "host" at a new account, whose role is config/remote's with each rule narrowed.
func useNarrowedAccount(name string, narrow func(*rbacv1.PolicyRule)) (restoreRights func()) {
	GinkgoHelper()
	granted := &rbacv1.ClusterRole{ObjectMeta: named("", name)}
	var rules []rbacv1.PolicyRule
	onHost(func() {
		rules = get(&rbacv1.ClusterRole{ObjectMeta: named("", remoteAccount)}).Rules
		for _, rule := range rules {
			narrow(&rule)
			granted.Rules = append(granted.Rules, rule)
		}
		create(granted)
		create(manifest("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: kube-system, name: %s}}", name))
		create(manifest(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
			roleRef: {kind: ClusterRole, name: %[1]s},
			subjects: [{kind: ServiceAccount, namespace: kube-system, name: %[1]s}]}`, name))
	})
	storeKubeconfig("host", "kubeconfig", credentialsFor(host, name))
	return func() {
		onHost(func() { edit(granted, func(role *rbacv1.ClusterRole) { role.Rules = rules }) })
	}
}

func fleetSecret(name string) *corev1.Secret { return &corev1.Secret{ObjectMeta: named(fleet, name)} }

// hosted returns a spec that installs into a namespace of the cluster that a Secret points at.
func hosted(secret, ns string, fields ...string) string {
	target := fmt.Sprintf("hostCluster: {secretRef: {name: %s}, namespace: %s}", secret, ns)
	return "{" + strings.Join(append(fields, target), ", ") + "}"
}

// installOnHost installs into the host's namespace of the same name as the fleet's.
func installOnHost(fields ...string) *v1alpha1.RolloutManager {
	GinkgoHelper()
	return install(fleet, hosted("host", fleet, fields...))
}

func recordAccount(target *testenv.Cluster, account string) func() []testenv.Request {
	GinkgoHelper()
	return recordUser(target, "system:serviceaccount:kube-system:"+account)
}

func recordWritesOf(target *testenv.Cluster) func() []testenv.Request {
	return keepOnly(recordAccount(target, remoteAccount), testenv.Request.IsWrite)
}

func beForbidden() OmegaMatcher { return HaveField("Code", BeEquivalentTo(http.StatusForbidden)) }

func connections() float64 { return metric("rolloutmanager_remote_connections") }

func connectionsUp() float64 { return metric("rolloutmanager_remote_connections", "state=up") }

// restartAndReconnect returns once the new process has looked at every host cluster.
func restartAndReconnect() {
	GinkgoHelper()
	before := connectionsUp()
	restartOperator()
	Eventually(connectionsUp).Should(Equal(before))
	settle()
}
