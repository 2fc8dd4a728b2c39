package controllers_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/kube/remote"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// runManager runs a command of the binary, and returns all that it printed. A failure has that as its error too.
func runManager(kubeconfig string, args ...string) (string, error) {
	GinkgoHelper()
	binary, err := cluster.Manager(ctx)
	Expect(err).NotTo(HaveOccurred())
	command := exec.CommandContext(ctx, binary, args...)
	command.Env = []string{"KUBECONFIG=" + kubeconfig}
	output, err := command.CombinedOutput()
	Expect(string(output)).NotTo(MatchRegexp(testenv.AnyToken))
	if err != nil {
		return "", errors.New(string(output))
	}
	return string(output), nil
}

// administratorsContexts writes a kubeconfig with a context for each cluster. The current one is the operator's.
func administratorsContexts(clusters map[string]*testenv.Cluster) string {
	GinkgoHelper()
	config := clientcmdapi.NewConfig()
	clusters["hub"], config.CurrentContext = cluster, "hub"
	for name, c := range clusters {
		config.Clusters[name] = &clientcmdapi.Cluster{Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{
			ClientCertificateData: c.Config.CertData, ClientKeyData: c.Config.KeyData,
		}
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	path := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(clientcmd.WriteToFile(*config, path)).To(Succeed())
	return path
}

func tokenIn(secret *corev1.Secret) (*remote.Kubeconfig, remote.Token) {
	GinkgoHelper()
	kubeconfig, err := remote.Parse(get(secret).Data["kubeconfig"])
	Expect(err).NotTo(HaveOccurred())
	token, err := kubeconfig.Token()
	Expect(err).NotTo(HaveOccurred())
	return kubeconfig, token
}

// accessObjects names the accounts, roles, bindings and agents of the cluster that the helpers reach.
func accessObjects() (names []string) {
	GinkgoHelper()
	const rbac = "rbac.authorization.k8s.io/v1"
	for _, object := range slices.Concat(listOf("v1", "ServiceAccount"), listOf("v1", "Secret"), listOf(rbac, "Role"),
		listOf(rbac, "RoleBinding"), listOf(rbac, "ClusterRole"), listOf(rbac, "ClusterRoleBinding"),
		listOf("apps/v1", "Deployment")) {
		names = append(names, object.GetKind()+" "+object.GetNamespace()+"/"+object.GetName())
	}
	return names
}
