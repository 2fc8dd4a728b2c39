package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// The operator's identity, as config/default names it.
const (
	OperatorNamespace = "argo-rollouts-manager-system"
	OperatorAccount   = "argo-rollouts-manager-controller-manager"
	OperatorUser      = "system:serviceaccount:" + OperatorNamespace + ":" + OperatorAccount

	operatorRole = "argo-rollouts-manager-manager-role"
)

const tokenLifetime = 7 * 24 * time.Hour

// AnyToken matches the start of a ServiceAccount's token, and of a kubeconfig that is encoded as a Secret's data.
const AnyToken = `eyJhbGciOi|YXBpVmVyc2lvbjogdjEKY2x1c3RlcnM`

// TokenFor returns a token of an existing ServiceAccount, which dies with the account.
func TokenFor(ctx context.Context, c client.Client, namespace, name string) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: Named(namespace, name)}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}
	if err := c.SubResource("token").Create(ctx, account, request); err != nil {
		return "", fmt.Errorf("getting a token for %s/%s: %w", namespace, name, err)
	}
	return request.Status.Token, nil
}

// KubeconfigFor writes a kubeconfig for an existing ServiceAccount and returns its path. The default namespace is the
// account's, as in a pod.
func (c *Cluster) KubeconfigFor(ctx context.Context, namespace, name string) (string, error) {
	token, err := TokenFor(ctx, c.Client, namespace, name)
	if err != nil {
		return "", err
	}
	config := clientcmdapi.NewConfig()
	config.Clusters[name] = &clientcmdapi.Cluster{Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: namespace}
	config.CurrentContext = name
	path := filepath.Join(c.Dir, namespace+"_"+name+".kubeconfig")
	return path, clientcmd.WriteToFile(*config, path)
}

// ShippedRole reads the operator's ClusterRole from config/rbac.
func (c *Cluster) ShippedRole() (*rbacv1.ClusterRole, error) {
	path := filepath.Join(c.Root, "config", "rbac", "role.yaml")
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	role := &rbacv1.ClusterRole{}
	if err := yaml.UnmarshalStrict(content, role); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return role, nil
}

// OperatorKubeconfig makes the operator's account if it is missing, binds the shipped role to it,
// and returns the path of its kubeconfig.
func (c *Cluster) OperatorKubeconfig(ctx context.Context) (string, error) {
	role, err := c.ShippedRole()
	if err != nil {
		return "", err
	}
	role.Name = operatorRole
	for _, object := range []client.Object{
		Namespace(OperatorNamespace),
		&corev1.ServiceAccount{ObjectMeta: Named(OperatorNamespace, OperatorAccount)},
		role,
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: operatorRole + "binding"},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: OperatorNamespace, Name: OperatorAccount}},
		},
	} {
		err := c.Client.Create(ctx, object)
		if client.IgnoreAlreadyExists(err) != nil {
			return "", fmt.Errorf("setting up the operator's account: %w", err)
		}
	}
	return c.KubeconfigFor(ctx, OperatorNamespace, OperatorAccount)
}

// The operator's identity on a host cluster, as config/remote names it.
const (
	RemoteAccount = "argo-rollouts-manager-remote"
	RemoteUser    = "system:serviceaccount:kube-system:" + RemoteAccount
)

// CreateRemoteAccount creates the objects of config/remote, and returns them.
func (c *Cluster) CreateRemoteAccount(ctx context.Context) ([]client.Object, error) {
	objects, err := c.shipped("remote", "role.yaml", "account.yaml")
	if err != nil {
		return nil, err
	}
	return objects, c.Grant(ctx, RemoteUser, toList("", "rollouts"), objects...)
}
