package framework

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/argoproj-labs/argo-rollouts-manager/api/v1alpha1"
)

const (
	// suiteLabel marks the namespaces that the suite made, and so may delete.
	suiteLabel = "rolloutmanager.argoproj.io/e2e"
	// maxNamespaces bounds a run's namespaces. Knowing their names beforehand lets the operator
	// allow them all at once, instead of being restarted for each spec.
	maxNamespaces = 200
)

// NewNamespace makes a namespace that enforces the restricted Pod Security level, and that may hold
// a cluster-scoped RolloutManager while the operator runs with ClusterScoped.
func (c *Cluster) NewNamespace(ctx context.Context) string {
	GinkgoHelper()
	Expect(c.namespaceNo).To(BeNumerically("<", maxNamespaces), "raise maxNamespaces")
	name := c.namespaceName(c.namespaceNo)
	c.namespaceNo++
	c.CreateNamespace(ctx, name)
	return name
}

// CreateNamespace is NewNamespace for a spec that depends on the name.
func (c *Cluster) CreateNamespace(ctx context.Context, name string) {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
		suiteLabel:                           "true",
		"pod-security.kubernetes.io/enforce": "restricted",
	}}}
	Expect(c.Create(ctx, namespace)).To(Succeed())
	DeferCleanup(func(ctx context.Context) error { return client.IgnoreNotFound(c.Delete(ctx, namespace)) })
}

func (c *Cluster) namespaceName(number int) string {
	return fmt.Sprintf("e2e-%s-%d", c.runID, number)
}

func (c *Cluster) allNamespaceNames() string {
	names := make([]string, maxNamespaces)
	for i := range names {
		names[i] = c.namespaceName(i)
	}
	return strings.Join(names, ",")
}

// Claim removes what an interrupted run left. It refuses a cluster that has RolloutManagers of its
// own, because the specs stop and reconfigure the operator.
func (c *Cluster) Claim(ctx context.Context) {
	GinkgoHelper()
	c.Kubectl(ctx, "delete", "namespaces", "--selector", suiteLabel, "--timeout", Timeout.String())

	var managers v1alpha1.RolloutManagerList
	err := c.List(ctx, &managers, client.Limit(1))
	if !meta.IsNoMatchError(err) {
		Expect(err).NotTo(HaveOccurred())
	}
	if len(managers.Items) > 0 {
		Fail(fmt.Sprintf("the RolloutManager %s shows that this cluster is in use; the suite needs one of its own",
			client.ObjectKeyFromObject(&managers.Items[0])))
	}
}
