//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
	"github.com/argoproj-labs/argo-rollouts-manager/test/e2e/framework"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

var tenant = v1alpha1.RolloutManagerSpec{NamespaceScoped: true}

var tenantWithHA = v1alpha1.RolloutManagerSpec{
	NamespaceScoped: true,
	HA:              &v1alpha1.RolloutManagerHASpec{Enabled: true, AntiAffinity: v1alpha1.AntiAffinityPreferred},
}

// tenantsAndHosts makes the operator admit all that createInstall creates.
func tenantsAndHosts() framework.Env {
	env := hubEnv()
	env["TENANT_NAMESPACES"] = "*"
	return env
}

// createInstall creates one of several installs in a new namespace, and does not wait. A cluster-scoped spec reaches
// this cluster as its host, so that those paths are covered too. It needs an instance id, which the tenants lack.
func createInstall(ctx context.Context, spec v1alpha1.RolloutManagerSpec) *framework.Manager {
	GinkgoHelper()
	namespace := cluster.NewNamespace(ctx)
	if spec.NamespaceScoped {
		return cluster.CreateManager(ctx, namespace, "argo-rollouts", spec)
	}
	kubeconfig := testenv.Named(cluster.NewNamespace(ctx), "host")
	cluster.RegisterItself(ctx, "../..", kubeconfig)
	spec.HostCluster = &v1alpha1.HostClusterSpec{
		SecretRef: v1alpha1.KubeconfigReference{Name: kubeconfig.Name}, Namespace: namespace,
	}
	manager := cluster.CreateManager(ctx, kubeconfig.Namespace, "argo-rollouts", spec)
	manager.Namespace = namespace
	return manager
}
