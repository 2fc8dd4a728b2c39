package framework

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/manifests"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/crds"
	"github.com/argoproj-labs/argo-rollouts-manager/internal/install/plan"
	"github.com/argoproj-labs/argo-rollouts-manager/test/testenv"
)

// InstallBundle does what OLM would do for a Subscription with env, in a new namespace: it creates
// the bundle's CRDs, permissions and Deployment. Only the images are the suite's. The suite's own
// operator is down until the spec ends. It returns the names of the bundle's CRDs.
func (c *Cluster) InstallBundle(ctx context.Context, dir string, env Env) []string {
	GinkgoHelper()
	bundle, err := manifests.GetBundleFromDir(dir)
	Expect(err).NotTo(HaveOccurred())
	c.Operator.Stop(ctx)
	DeferCleanup(c.Operator.Deploy)

	By("installing the bundle")
	owned := c.replaceCRDs(ctx, bundle)
	namespace := c.NewNamespace(ctx)
	install := bundle.CSV.Spec.InstallStrategy.StrategySpec
	Expect(install.DeploymentSpecs).To(HaveLen(1))

	// For AllNamespaces, OLM grants the namespaced permissions everywhere too.
	for i, permission := range append(install.ClusterPermissions, install.Permissions...) {
		c.grant(ctx, namespace, fmt.Sprintf("%s-%d", namespace, i), permission)
	}
	c.runSubscribed(ctx, namespace, install.DeploymentSpecs[0], env)
	return owned
}

// replaceCRDs leaves no CRD that an earlier spec made, and none of the bundle's for a later spec.
func (c *Cluster) replaceCRDs(ctx context.Context, bundle *manifests.Bundle) []string {
	GinkgoHelper()
	for _, name := range crds.Names {
		c.deleteUnusedCRD(ctx, name)
	}
	var names []string
	for _, object := range bundle.Objects {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		name := object.GetName()
		names = append(names, name)
		c.deleteUnusedCRD(ctx, name)
		Expect(c.Create(ctx, object)).To(Succeed())
		DeferCleanup(c.deleteUnusedCRD, name)
		c.AwaitEstablished(ctx, name)
	}
	return names
}

// deleteUnusedCRD waits for finished specs' objects to go, and so never takes anyone else's with it.
func (c *Cluster) deleteUnusedCRD(ctx context.Context, name string) {
	GinkgoHelper()
	if strings.TrimSpace(c.Kubectl(ctx, "get", "crd", name, "--ignore-not-found", "--output", "name")) == "" {
		return
	}
	Eventually(ctx, func() string {
		return c.Kubectl(ctx, "get", name, "--all-namespaces", "--output", "name")
	}).Should(BeEmpty(), "deleting the CRD %s would delete these", name)
	// An operator that was stopped just after its last RolloutManager went may have left the guard up.
	c.Kubectl(ctx, "annotate", "--overwrite", "crd", name, plan.AnnotationAllowDelete+"=true")
	c.Kubectl(ctx, "delete", "crd", name, "--timeout", Timeout.String())
}

func (c *Cluster) grant(
	ctx context.Context, namespace, name string, permission operatorsv1alpha1.StrategyDeploymentPermissions,
) {
	GinkgoHelper()
	account := &corev1.ServiceAccount{ObjectMeta: testenv.Named(namespace, permission.ServiceAccountName)}
	Expect(client.IgnoreAlreadyExists(c.Create(ctx, account))).To(Succeed())
	for _, object := range []client.Object{
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: permission.Rules},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: account.Name}},
		},
	} {
		Expect(c.Create(ctx, object)).To(Succeed())
		DeferCleanup(func(ctx context.Context) error { return c.Delete(ctx, object) })
	}
}

func (c *Cluster) runSubscribed(
	ctx context.Context, namespace string, spec operatorsv1alpha1.StrategyDeploymentSpec, env Env,
) {
	GinkgoHelper()
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: spec.Name, Labels: spec.Label}, Spec: spec.Spec,
	}
	container := &deployment.Spec.Template.Spec.Containers[0]
	container.Image = Current(ctx, c, c.Operator.Deployment()).Spec.Template.Spec.Containers[0].Image
	subscribed := Operator{shippedEnv: container.Env, env: env, rolloutsImage: c.Operator.rolloutsImage}
	container.Env = subscribed.containerEnv()

	Expect(c.Create(ctx, deployment)).To(Succeed())
	DeferCleanup(func(ctx context.Context) {
		if CurrentSpecReport().Failed() {
			c.show(ctx, fmt.Sprintf("logs --tail 100 deployment/%s --namespace %s", deployment.Name, namespace))
		}
		Expect(c.Delete(ctx, deployment)).To(Succeed())
		c.awaitNoPod(ctx, namespace, deployment.Spec.Selector.MatchLabels)
	})
	c.AwaitOnlyPod(ctx, deployment)
}
